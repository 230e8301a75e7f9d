package appfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

type kind string

const (
	scalar kind = "a single value"
	list   kind = "a list"
	object kind = "an object"
	null   kind = "null"
)

// place is where in a file a value was written. It links to its parent's, so
// that a long key is not copied into the path of every value below it.
type place struct {
	line   int
	parent *place
	// A member of an object has a name, and an item of a list its number, from 1.
	name string
	item int
}

func (p place) key(name string, line int) place { return place{line: line, parent: &p, name: name} }

func (p place) index(i, line int) place { return place{line: line, parent: &p, item: i + 1} }

// path is empty for the whole file.
func (p place) path() api.Path {
	switch {
	case p.parent == nil:
		return ""
	case p.item > 0:
		return p.parent.path().Index(p.item - 1)
	}
	return p.parent.path().Key(fmt.Sprintf("%.100s", p.name))
}

// value is a part of a file. A scalar is the text that was written, whatever it
// looks like: its field decides what it is, so the tag 1.10 stays "1.10".
// A nil value is one that is absent.
type value struct {
	place
	kind    kind
	text    string
	items   []*value
	members []member
	// read is set once a member has been asked for, and opened once an object has been looked into.
	read, opened bool
}

type member struct {
	key string
	*value
}

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

func (v *value) has(key string) bool {
	return v != nil && slices.ContainsFunc(v.members, func(m member) bool { return strings.EqualFold(m.key, key) })
}

// asObject starts an object of the API's form that stands for v.
func (v *value) asObject() *value { return &value{place: v.place, kind: object} }

// asList and asText are like asObject.
func (v *value) asList(items ...*value) *value {
	return &value{place: v.place, kind: list, items: items}
}

func (v *value) asText(text string) *value { return &value{place: v.place, kind: scalar, text: text} }

// with adds a member, unless that is absent.
func (v *value) with(key string, held *value) *value {
	if held != nil {
		v.members = append(v.members, member{key, held})
	}
	return v
}
