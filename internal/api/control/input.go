package control

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/problems"
)

// input reads a request's parameters, and gathers what is wrong with them.
type input struct {
	url.Values
	problems problems.List
}

func inputOf(c echo.Context) *input { return &input{Values: c.QueryParams()} }

// refuseUnknownParams refuses parameters that a route does not take: a test with a
// misspelt one would pass for the wrong reason.
func refuseUnknownParams(route api.ControlRoute) echo.HandlerFunc {
	var known []string
	for _, param := range route.Params {
		if !inPath(route, param) {
			known = append(known, param.Name)
		}
	}
	return func(c echo.Context) error {
		values, err := url.ParseQuery(c.QueryString())
		var in input
		in.problems.Check(err == nil, "query", "is not well formed: %v", err)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			in.problems.Check(slices.Contains(known, name), name, "is no parameter of this route, which takes %s", cmp.Or(strings.Join(known, ", "), "none"))
		}
		if err := in.err(); err != nil {
			return err
		}
		return route.Handler(c)
	}
}

func inPath(route api.ControlRoute, param api.Param) bool {
	return strings.Contains(route.Route, "{"+param.Name+"}")
}

func (in *input) err() error {
	if len(in.problems) == 0 {
		return nil
	}
	return api.Invalid(in.problems[0], in.problems[1:]...)
}

func (in *input) flag(name string) bool {
	value, err := strconv.ParseBool(in.Get(name))
	in.problems.Check(err == nil || !in.Has(name), name, "must be true or false")
	return value
}

// number returns a parameter that is not negative.
func (in *input) number(name string, absent int) int {
	if !in.Has(name) {
		return absent
	}
	value, err := strconv.Atoi(in.Get(name))
	in.problems.Check(err == nil && value >= 0, name, "must be a whole number, and not negative")
	return value
}

func (in *input) duration(field, text string, limit time.Duration) time.Duration {
	value, err := time.ParseDuration(text)
	in.problems.Check(err == nil && value > 0 && value <= limit, field, "must be a duration such as 90s or 10m, up to %gh", limit.Hours())
	return value
}

// decode reads a request's body, if it has one.
func decode[T any](c echo.Context) (value T, err error) {
	body, err := api.Body(c)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return value, err
	}
	report, err := api.UnmarshalStrictly(body, &value)
	if err != nil {
		return value, err
	}
	return value, report.Err()
}
