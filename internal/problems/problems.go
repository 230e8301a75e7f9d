// Package problems collects what is wrong with a user's input, so that one
// answer tells all of it. Requests, snapshots and scripts all use it.
package problems

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Max is the most problems that a list keeps.
const Max = 200

// Problem is what is wrong with one field.
type Problem struct {
	// Field is a path: "containerTemplates[0].imageTag".
	Field string `json:"field"`
	// Message follows the field's name: "is required".
	Message string `json:"message"`
}

// String returns the problem as a sentence.
func (p Problem) String() string { return strings.TrimSpace(p.Field + " " + p.Message) }

// List holds problems in the order in which they were found. One that is not empty serves as an error.
type List []Problem

// Add notes a problem, in words that follow the field's name: "is required".
// A field that has a problem gets no second one, and nor does anything in it:
// a value of the wrong type is not also missing.
func (l *List) Add(field, format string, args ...any) {
	if len(*l) < Max && !l.Has(field) {
		*l = append(*l, Problem{Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

// Check adds a problem unless ok.
func (l *List) Check(ok bool, field, format string, args ...any) {
	if !ok {
		l.Add(field, format, args...)
	}
}

// Text checks that a required text has at most limit characters.
func (l *List) Text(field, value string, limit int) {
	if strings.TrimSpace(value) == "" {
		l.Add(field, "is required")
	} else if n := utf8.RuneCountInString(value); n > limit {
		l.Add(field, "must have at most %d characters, not %d", limit, n)
	}
}

// Range checks that a number is from low to high.
func (l *List) Range(field string, value, low, high int) {
	l.Check(value >= low && value <= high, field, "must be from %d to %d, not %d", low, high, value)
}

// Has reports whether the field, or one that holds it, has a problem.
func (l List) Has(field string) bool {
	for _, problem := range l {
		if rest, ok := strings.CutPrefix(field, problem.Field); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return true
		}
	}
	return false
}

// Sentences returns each problem as a sentence.
func (l List) Sentences() []string {
	sentences := make([]string, len(l))
	for i, problem := range l {
		sentences[i] = problem.String()
	}
	return sentences
}

func (l List) Error() string { return strings.Join(l.Sentences(), "; ") }
