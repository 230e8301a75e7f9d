package gamelift

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api"
)

// checker is the shared report of problems, with this package's rules as its methods.
type checker struct{ api.Report }

// err returns the InvalidRequestException that lists the problems, or nil if there are none.
func (p *checker) err() error {
	err := p.Err()
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		refusal.Code = invalidRequest
	}
	return err
}

// checkMembers holds each member of a structure, at any depth, to the rules that
// the service's model gives it. They are written in its tags:
//
//	required:"yes"   it is present, which a member that is no pointer is unless it is zero
//	range:"1..128"   bounds a number, or the length of a text or list; "1.." has no top
//	each:"1..255"    bounds the length of a list's texts
//	oneof:"TCP UDP"  lists the values that a text, or each of a list, may have
//	form:"name"      names one of the forms below, which a text, or each of a list, must have
func checkMembers(structure any) *checker {
	p := &checker{}
	p.members("", reflect.ValueOf(structure))
	return p
}

func (p *checker) members(prefix string, structure reflect.Value) {
	for field, value := range structure.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		path := prefix + cmp.Or(name, field.Name)
		switch {
		case field.Anonymous:
			p.members(prefix, value)
		case !value.IsZero():
			p.value(path, reflect.Indirect(value), field.Tag, field.Tag.Get("range"))
		case field.Tag.Get("required") == "":
		case value.CanInt():
			p.value(path, value, field.Tag, field.Tag.Get("range"))
		default:
			p.Add(path, "is required")
		}
	}
}

func (p *checker) value(path string, v reflect.Value, rules reflect.StructTag, bounds string) {
	switch v.Kind() {
	case reflect.Struct:
		p.members(path+".", v)
	case reflect.Int:
		p.bound(path, float64(v.Int()), bounds, "must be %s, not %v")
	case reflect.Float64:
		p.bound(path, v.Float(), bounds, "must be %s, not %v")
	case reflect.Slice:
		p.bound(path, float64(v.Len()), bounds, "must have %s items, not %v")
		for i := range v.Len() {
			p.value(fmt.Sprintf("%s[%d]", path, i), v.Index(i), rules, rules.Get("each"))
		}
	case reflect.String:
		if p.bound(path, float64(utf8.RuneCountInString(v.String())), bounds, "must have %s characters, not %v") {
			p.text(path, v.String(), rules)
		}
	}
}

func (p *checker) bound(path string, n float64, bounds, format string) (kept bool) {
	from, to, bounded := strings.Cut(bounds, "..")
	low, _ := strconv.ParseFloat(from, 64)
	high, wanted := math.Inf(1), "at least "+from
	if to != "" {
		high, _ = strconv.ParseFloat(to, 64)
		wanted = "from " + from + " to " + to
	}
	if kept = !bounded || low <= n && n <= high; !kept {
		p.Add(path, format, wanted, strconv.FormatFloat(n, 'f', -1, 64))
	}
	return kept
}

func (p *checker) text(path, text string, rules reflect.StructTag) {
	if allowed := strings.Fields(rules.Get("oneof")); len(allowed) > 0 && !slices.Contains(allowed, text) {
		p.Add(path, "must be one of %s, not %.64q", strings.Join(allowed, ", "), text)
	}
	if name := rules.Get("form"); name != "" && !forms[name].pattern().MatchString(text) {
		p.Add(path, "must be %s, not %.128q", forms[name].wanted, text)
	}
}

type form struct {
	// pattern is compiled at its first use, which most starts of bunnysim never reach.
	pattern func() *regexp.Regexp
	wanted  string
}

func formOf(pattern, wanted string) form {
	return form{api.Pattern(`^(?:` + pattern + `)$`), wanted}
}

var forms = map[string]form{
	"name":       formOf(`[a-zA-Z0-9-]+`, "made of letters, digits and dashes"),
	"definition": formOf(`[a-zA-Z0-9-]+|arn:.*:containergroupdefinition/[a-zA-Z0-9-]+(:\d+)?`, "a definition's name or ARN"),
	"fleet":      formOf(`(arn:.*:[a-z]*fleet/)?[a-z]*fleet-[a-zA-Z0-9-]+`, "a fleet's ID or ARN"),
	"role":       formOf(`arn:.*:role/[\w+=,.@-].*`, "a role's ARN, such as arn:aws:iam::"+accountNumber+":role/fleet"),
	"image":      formOf(`[\w.@/:-]+`, "made of letters, digits and - _ . @ / :"),
	"digest":     formOf(`sha256:[a-fA-F0-9]{64}`, "sha256: and 64 hex digits"),
	"version":    formOf(`\d+\.\d+\.\d+`, "three numbers, such as 5.2.0"),
	"path":       formOf(`(?s)/.*`, "an absolute path"),
	"logGroup":   formOf(`[a-zA-Z0-9:/*-]+`, "a log group's ARN"),
	"token":      formOf(`[A-Za-z0-9+/=-]+`, "made of letters, digits and - + / ="),
	"iamName":    formOf(`[\w+=,.@-]+`, "made of letters, digits and _ + = , . @ -"),
	"iamPath":    formOf(`/([!-~]+/)?`, "a path that starts and ends with /"),
	"policy":     formOf(`arn:[\w-]+:iam::\w+:policy/[!-~]+`, "a policy's ARN, such as arn:aws:iam::aws:policy/GameLiftContainerFleetPolicy"),
	"fleetID":    formOf(`[a-z]*fleet-[a-zA-Z0-9-]+`, "a fleet's ID"),
	"alias":      formOf(`(arn:.*:alias/)?alias-\S+`, "an alias's ID or ARN"),
	"session":    formOf(`[a-zA-Z0-9:/-]+`, "a game session's ID"),
	"player":     formOf(`psess-\S+`, "a player session's ID"),
	"compute":    formOf(`[a-zA-Z0-9-]+(/[a-zA-Z0-9-]+)?`, "made of letters, digits, dashes and at most one /"),
	"custom":     formOf(`custom-[a-zA-Z0-9-]+`, "custom- and then letters, digits and dashes"),
	"host":       formOf(`[\w.-]+`, "a host name"),
	"cost":       formOf(`\d{1,5}(\.\d{1,5})?`, "a number such as 0.25"),
	"words":      formOf(`(?s).*\S.*`, "more than white space"),
	"capability": formOf(`AUDIT_(CONTROL|WRITE)|BLOCK_SUSPEND|CHOWN|DAC_(OVERRIDE|READ_SEARCH)|FOWNER|FSETID|IPC_(LOCK|OWNER)|KILL|`+
		`LEASE|LINUX_IMMUTABLE|MAC_(ADMIN|OVERRIDE)|MKNOD|NET_(ADMIN|BIND_SERVICE|BROADCAST|RAW)|SET(FCAP|GID|PCAP|UID)|`+
		`SYS_(ADMIN|BOOT|CHROOT|MODULE|NICE|PACCT|PTRACE|RAWIO|RESOURCE|TIME|TTY_CONFIG)|SYSLOG|WAKE_ALARM`,
		"a Linux capability without CAP_, such as NET_ADMIN"),
}
