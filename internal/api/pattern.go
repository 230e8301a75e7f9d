package api

import (
	"regexp"
	"sync"
)

// Pattern is regexp.MustCompile for a package's variable. It compiles at the first use, so that no command's start pays for it.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
