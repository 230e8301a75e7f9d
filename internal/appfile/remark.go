package appfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/problems"
)

// Remark is something said about a file, and a line of it if that is known: an error, or a note.
type Remark struct {
	File    string
	Line    int
	Message string
}

func (r Remark) Error() string {
	if r.Line == 0 {
		return r.File + ": " + r.Message
	}
	return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Message)
}

func remarkf(file string, line int, format string, args ...any) Remark {
	return Remark{file, line, fmt.Sprintf(format, args...)}
}

// located is a list of problems that knows the line of each.
type located struct {
	file     string
	problems problems.List
	lines    []int
}

// add takes words that follow the path of a place.
func (l *located) add(at place, format string, args ...any) {
	if len(l.problems) == problems.Max {
		return
	}
	if l.problems.Add(string(at.path()), format, args...); len(l.problems) > len(l.lines) {
		l.lines = append(l.lines, at.line)
	}
}

func (l *located) err() error {
	var remarks []Remark
	for i, problem := range l.problems {
		remarks = append(remarks, Remark{l.file, l.lines[i], problem.String()})
	}
	return join(remarks)
}

// inOrder also drops repeats, which come of a value that is used twice.
func inOrder(remarks []Remark) []Remark {
	slices.SortFunc(remarks, func(a, b Remark) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Message, b.Message)) })
	return slices.Compact(remarks)
}

func join(remarks []Remark) error {
	var errs []error
	for _, remark := range inOrder(remarks) {
		errs = append(errs, remark)
	}
	return errors.Join(errs...)
}

// Locate puts the server's refusal of App in the file's terms, with a line for
// each problem. It returns any other error as it is.
func (f *File) Locate(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || len(refusal.Problems) == 0 {
		return err
	}
	var remarks []Remark
	for _, problem := range refusal.Problems {
		// A field that is missing is told of at the nearest one that holds it.
		field := problem.Field
		for field != "" && f.origins[field] == (place{}) {
			field = field[:max(strings.LastIndexAny(field, ".["), 0)]
		}
		origin := f.origins[field]
		problem.Field = strings.TrimPrefix(string(origin.path())+problem.Field[len(field):], ".")
		remarks = append(remarks, Remark{f.Path, origin.line, problem.String()})
	}
	return join(remarks)
}
