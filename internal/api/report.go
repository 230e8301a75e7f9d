package api

import (
	"strconv"

	"github.com/bunnysim/bunnysim/internal/problems"
)

// MaxProblems is the most problems that one answer lists.
const MaxProblems = problems.Max

// Report gathers what is wrong with a request. The zero value is ready to use.
type Report struct {
	problems.List
	// Unknown holds the paths of keys that the request's type has no field for.
	Unknown []string
}

// Err returns the 400 that lists the problems, or nil if there are none.
func (r *Report) Err() error {
	if len(r.List) == 0 {
		return nil
	}
	return Invalid(r.List[0], r.List[1:]...)
}

// Path is where a value is in a request. The empty path is the body.
type Path string

// Key returns the path of a member of the object at p.
func (p Path) Key(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "." + Path(name)
}

// Index returns the path of an item of the list at p.
func (p Path) Index(i int) Path { return p + "[" + Path(strconv.Itoa(i)) + "]" }

// Field is Key for a Report.
func (p Path) Field(name string) string { return string(p.Key(name)) }
