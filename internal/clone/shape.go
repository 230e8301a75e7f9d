package clone

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// shape holds the JSON types that a route's answers had at each path, such as ".items[].id". It holds no value.
type shape map[string]map[string]bool

func (s shape) add(path string, value any) {
	kind := "null"
	switch v := value.(type) {
	case bool:
		kind = "boolean"
	case json.Number:
		kind = "number"
	case string:
		kind = "string"
	case []any:
		kind = "array"
		for _, item := range v {
			s.add(path+"[]", item)
		}
	case map[string]any:
		kind = "object"
		for name, member := range v {
			s.add(path+"."+memberName(name), member)
		}
	}
	if s[path] == nil {
		s[path] = map[string]bool{}
	}
	s[path][kind] = true
}

// memberName hides a name that is no plain word: in a map it is a value, such as a host or a date.
func memberName(name string) string {
	isOdd := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if name == "" || name[0] <= '9' || len(name) > 64 || strings.ContainsFunc(name, isOdd) {
		return "*"
	}
	return name
}

// at names the types at a path, or says that the member is absent. It is empty if the answers cannot tell,
// as with the items of a list that was empty.
func (s shape) at(path string) string {
	if s[path] != nil {
		return strings.Join(slices.Sorted(maps.Keys(s[path])), " or ")
	}
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 && !strings.HasSuffix(path, "[]") && s[path[:dot]]["object"] {
		return "absent"
	}
	return ""
}

// difference is a place where two servers' answers have different types.
type difference struct{ path, theirs, ours string }

func differences(theirs, ours shape) (all []difference) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if d := (difference{path, theirs.at(path), ours.at(path)}); d.theirs != d.ours && d.theirs != "" && d.ours != "" {
			all = append(all, d)
		}
	}
	return all
}
