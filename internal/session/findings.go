package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// FindingPolicy is what the flags --strict and --ignore say.
type FindingPolicy struct {
	// Strict makes a finding that is an error fail the command.
	Strict bool
	Ignore Codes
}

// Counted returns the findings that are not ignored.
func (p FindingPolicy) Counted(all []workload.Finding) []workload.Finding {
	return slices.DeleteFunc(slices.Clone(all), func(f workload.Finding) bool { return slices.Contains(p.Ignore, f.Code) })
}

// Refuse returns the error that a strict command ends with, or nil.
func (p FindingPolicy) Refuse(all []workload.Finding) error {
	var codes Codes
	for _, f := range p.Counted(all) {
		if p.Strict && f.Severity == workload.SeverityError && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	if len(codes) == 0 {
		return nil
	}
	return fmt.Errorf("--strict: this would break in production: %s; mend it, or accept it with --ignore %[1]s", &codes)
}

// Codes is the value of a flag that names findings. It may be repeated, or hold a list with commas.
type Codes []workload.FindingCode

// Set refuses a code that does not exist, which would otherwise silence nothing.
func (c *Codes) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		code, known := workload.FindingCode(strings.ToLower(strings.TrimSpace(name))), Codes(workload.FindingCodes())
		if !slices.Contains(known, code) {
			slices.Sort(known)
			return fmt.Errorf("no finding has the code %q; the codes are %s", name, strings.ReplaceAll(known.String(), ",", ", "))
		}
		*c = append(*c, code)
	}
	return nil
}

func (c *Codes) String() string {
	names := make([]string, len(*c))
	for i, code := range *c {
		names[i] = string(code)
	}
	return strings.Join(names, ",")
}

// Type is what a command's help calls the value.
func (*Codes) Type() string { return "CODE" }
