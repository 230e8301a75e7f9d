package azure

import (
	"encoding/json"
	"maps"
	"strings"
)

// object is a JSON object of which only some members are understood. Their names match in any letter case.
type object map[string]opaque

// get decodes a member, and reports whether it was there and of target's type.
func (o object) get(name string, target any) bool {
	member, ok := o[name]
	for sent := range o {
		if !ok && strings.EqualFold(sent, name) {
			member, ok = o[sent], true
		}
	}
	return ok && string(member) != "null" && json.Unmarshal(member, target) == nil
}

// text returns a member that is a string, or "".
func (o object) text(name string) (value string) {
	o.get(name, &value)
	return value
}

func (o object) remove(name string) {
	maps.DeleteFunc(o, func(sent string, _ opaque) bool { return strings.EqualFold(sent, name) })
}

func (o object) set(name string, value any) {
	o.remove(name)
	o[name], _ = json.Marshal(value) // callers pass plain data
}

func (o object) setDefault(name string, value any) {
	if !o.get(name, new(opaque)) {
		o.set(name, value)
	}
}

// dropPasswords removes the strings whose names end in "password", here and in the objects below. Azure never reads them back.
func (o object) dropPasswords() (dropped bool) {
	for name, member := range o {
		var inner object
		switch {
		case strings.HasSuffix(strings.ToLower(name), "password") && json.Unmarshal(member, new(string)) == nil:
			delete(o, name)
			dropped = true
		case json.Unmarshal(member, &inner) == nil && inner.dropPasswords():
			o[name], _ = json.Marshal(inner) // what was parsed from JSON can be encoded
			dropped = true
		}
	}
	return dropped
}
