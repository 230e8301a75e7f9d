package hrana

import (
	"errors"
	"fmt"
	"slices"
)

// outcome is what became of a step of a batch.
type outcome int

const (
	skipped outcome = iota
	succeeded
	failed
)

// condition decides whether a step runs.
type condition struct {
	Type  string      `json:"type"`
	Step  *uint32     `json:"step"`
	Cond  *condition  `json:"cond"`
	Conds []condition `json:"conds"`
}

func (c condition) check() error {
	switch c.Type {
	case "ok", "error":
		return need(c.Step != nil, "an ok or error condition needs a step")
	case "not":
		if c.Cond == nil {
			return errors.New("a not condition needs a cond")
		}
		return c.Cond.check()
	case "and", "or":
		for _, part := range c.Conds {
			if err := part.check(); err != nil {
				return err
			}
		}
		return nil
	case "is_autocommit":
		return nil
	}
	return fmt.Errorf("a condition's type must be ok, error, not, and, or or is_autocommit, not %.50q", c.Type)
}

// holds takes a step that has not run yet as skipped.
func (c condition) holds(earlier []outcome, autocommit bool) bool {
	holds := func(part condition) bool { return part.holds(earlier, autocommit) }
	was := func(want outcome) bool { return int64(*c.Step) < int64(len(earlier)) && earlier[*c.Step] == want }
	switch c.Type {
	case "ok":
		return was(succeeded)
	case "error":
		return was(failed)
	case "not":
		return !holds(*c.Cond)
	case "and":
		return !slices.ContainsFunc(c.Conds, func(part condition) bool { return !holds(part) })
	case "or":
		return slices.ContainsFunc(c.Conds, holds)
	}
	return autocommit
}
