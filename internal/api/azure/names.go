package azure

import (
	"regexp"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api"
)

// maxLabel is the most characters between two dots of a host name.
const maxLabel = 63

// nameRule is the pattern that a kind of name must match, and how an error describes it.
type nameRule struct {
	pattern     func() *regexp.Regexp
	description string
}

var (
	// hostPart is for the names that become part of a host's.
	hostPart        = nameRule{api.Pattern(`^[a-z0-9]+(-[a-z0-9]+)*$`), "lower-case letters and digits, with single dashes between them"}
	partName        = nameRule{api.Pattern(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`), "lower-case letters and digits, with dashes or dots between them"}
	groupName       = nameRule{api.Pattern(`^[-\pL\pN_.()]*[-\pL\pN_()]$`), "letters, digits and -_.(), the last of them no dot"}
	workspaceName   = nameRule{api.Pattern(`^[A-Za-z0-9][A-Za-z0-9-]{2,}[A-Za-z0-9]$`), "letters and digits, with dashes between them, and at least 4"}
	environmentName = nameRule{api.Pattern(`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`), "letters and digits, with -_. between them"}
	regionName      = nameRule{api.Pattern(`^[a-z][a-z0-9]*$`), "letters and digits that name a location, such as westeurope"}
)

func (n nameRule) check(report *api.Report, field, name string, limit int) {
	if !n.pattern().MatchString(name) || utf8.RuneCountInString(name) > limit {
		report.Add(field, "must be up to %d %s, not %.70q", limit, n.description, name)
	}
}

// uniqueNames reports each name that it is given for a second time.
type uniqueNames struct {
	report *api.Report
	seen   map[string]bool
}

func (u *uniqueNames) add(field, name string) {
	if u.seen == nil {
		u.seen = map[string]bool{}
	}
	if u.seen[name] {
		u.report.Add(field, "must be unique, but %.70q is there already", name)
	}
	u.seen[name] = true
}
