package check

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/workload"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a test for each step and each finding. JUnit has no warnings: those pass, with their text as output.
func (r *Report) writeJUnit(path string) error {
	suite := junitSuite{Name: "bunnysim check " + r.App}
	for _, step := range r.Steps {
		test := junitCase{Class: r.App, Name: step.Name, Seconds: step.Seconds}
		switch {
		case step.broke:
			test.Failure = &junitMessage{step.Detail, r.logText()}
			suite.Failures++
		case step.Outcome == display.Skipped:
			test.Skipped = &junitMessage{Message: step.Detail}
			suite.Skipped++
		default:
			test.Output = step.Detail
		}
		suite.Cases = append(suite.Cases, test)
	}
	for _, f := range r.Findings {
		test, text := junitCase{Class: r.App, Name: strings.TrimSpace(string(f.Code) + " " + f.Container)}, f.Message+"\nFix: "+f.Fix
		if f.Severity == workload.SeverityError {
			test.Failure = &junitMessage{f.Message, text}
			suite.Failures++
		} else {
			test.Output = "Warning: " + text
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}

func (r *Report) logText() string {
	var text strings.Builder
	for _, line := range r.Log {
		text.WriteString(display.Safe(line.Text) + "\n")
	}
	return text.String()
}
