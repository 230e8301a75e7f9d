package appfile

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

// AddEnvFile sets the variables of a file of NAME=value lines, over those of
// the app file. The argument is FILE for the first container, or CONTAINER=FILE.
func (f *File) AddEnvFile(argument string) error {
	c, path := &f.App.Containers[0], argument
	if name, rest, ok := strings.Cut(argument, "="); ok {
		if i := slices.IndexFunc(f.App.Containers, func(c mc.ContainerRequest) bool { return c.Name == name }); i >= 0 {
			c, path = &f.App.Containers[i], rest
		} else if _, err := os.Stat(argument); err != nil {
			return fmt.Errorf("%s is no file, and %s has no container %q", argument, f.Path, name)
		}
	}
	variables, lines, err := readEnvFile(path)
	c.Variables = append(slices.DeleteFunc(c.Variables, func(old mc.EnvironmentVariable) bool { return lines[old.Name] != 0 }), variables...)
	return err
}

// readEnvFile also returns the line of each name. It expands nothing, since
// passwords have dollar signs. For the same reason its errors repeat no value.
func readEnvFile(path string) (variables []mc.EnvironmentVariable, lines map[string]int, err error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, nil, err
	}
	lines, escapes := map[string]int{}, unescaper(`\$`, "$")
	for entry := range envEntries(text) {
		value, known := entry.text, true
		if !entry.assigned {
			value, known = os.LookupEnv(entry.name)
		} else if entry.quote == '"' {
			value = escapes.Replace(value)
		}
		switch {
		case entry.name == "":
			err = errors.New("this line must be NAME=value, or a comment that starts with #")
		case lines[entry.name] != 0:
			err = fmt.Errorf("%s is set on line %d too: keep one", entry.name, lines[entry.name])
		case !known:
			err = fmt.Errorf("%s has no value, and the environment has none for it", entry.name)
		case entry.unclosed || entry.trailing:
			err = fmt.Errorf("%s has a quote that is not closed, or text after the closing one", entry.name)
		case len(variables) == maxValues:
			err = errors.New("the file " + tooManyValues + ", which is the limit")
		}
		if err != nil {
			return nil, nil, remarkf(path, entry.line, "%v", err)
		}
		variables, lines[entry.name] = append(variables, mc.EnvironmentVariable{Name: entry.name, Value: value}), entry.line
	}
	return variables, lines, nil
}

// envEntry is a line of an environment file, with the further lines that its quotes span.
type envEntry struct {
	line int
	// name is empty if the line does not start with one, and assigned says that "=" follows it.
	name     string
	assigned bool
	// text is the value without its quotes, and with its escapes.
	text  string
	quote byte
	// unclosed says that the file ends in the quotes, and trailing that more than a comment follows them.
	unclosed, trailing bool
}

// envEntries gives all but blank lines and comments.
func envEntries(text string) iter.Seq[envEntry] {
	start := regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][\w.-]*)\s*(=|$)`)
	comment := regexp.MustCompile(`\s#.*`)
	return func(yield func(envEntry) bool) {
		for number := 1; text != ""; number++ {
			whole := strings.TrimLeft(text, " \t")
			var line string
			if line, text, _ = strings.Cut(whole, "\n"); line == "" || line[0] == '#' {
				continue
			}
			entry := envEntry{line: number}
			if match := start.FindStringSubmatch(line); match != nil {
				entry.name, entry.assigned = match[1], match[2] != ""
				entry.text = strings.TrimSpace(comment.ReplaceAllString(line[len(match[0]):], ""))
				if strings.HasPrefix(entry.text, `"`) || strings.HasPrefix(entry.text, "'") {
					text = entry.readQuoted(strings.TrimSpace(whole[len(match[0]):]))
					number += strings.Count(entry.text, "\n")
				}
			}
			if !yield(entry) {
				return
			}
		}
	}
}

// readQuoted takes the value from text that starts with a quote, and returns the lines after it.
func (e *envEntry) readQuoted(text string) (rest string) {
	e.quote = text[0]
	for i := 1; i < len(text); i++ {
		if text[i] == '\\' && e.quote == '"' {
			i++
		} else if text[i] == e.quote {
			after, rest, _ := strings.Cut(text[i+1:], "\n")
			after = strings.TrimSpace(after)
			e.text, e.trailing = text[1:i], after != "" && after[0] != '#'
			return rest
		}
	}
	e.unclosed = true
	return ""
}

// unescaper reads the escapes of a value in double quotes, and more pairs if they are given.
func unescaper(more ...string) *strings.Replacer {
	return strings.NewReplacer(append(more, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\"`, `"`, `\\`, `\`)...)
}
