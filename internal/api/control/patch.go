package control

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Operation is one step of a JSON Patch, RFC 6902.
type Operation struct {
	// Op is "add", "remove" or "replace".
	Op   string `json:"op"`
	Path string `json:"path"`
	// Value is absent from a "remove".
	Value json.RawMessage `json:"value,omitempty"`
}

// patch gathers the operations that turn one decoded JSON value into another.
type patch []Operation

func (p *patch) put(op, path string, value any) {
	data, _ := json.Marshal(value) // what was decoded can be encoded
	*p = append(*p, Operation{Op: op, Path: path, Value: data})
}

func (p *patch) remove(path string) { *p = append(*p, Operation{Op: "remove", Path: path}) }

// member returns the JSON Pointer of an object's member.
func member(path, name string) string {
	return path + "/" + strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

func (p *patch) diff(path string, old, now any) {
	oldObject, wasObject := old.(map[string]any)
	object, isObject := now.(map[string]any)
	oldList, wasList := old.([]any)
	list, isList := now.([]any)
	switch {
	case wasObject && isObject:
		p.diffObjects(path, oldObject, object)
	case wasList && isList:
		p.diffLists(path, oldList, list)
	case !reflect.DeepEqual(old, now):
		p.put("replace", path, now)
	}
}

func (p *patch) diffObjects(path string, old, now map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if value, kept := now[name]; kept {
			p.diff(member(path, name), old[name], value)
		} else {
			p.remove(member(path, name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if _, had := old[name]; !had {
			p.put("add", member(path, name), now[name])
		}
	}
}

// diffLists knows one kind of move: a probe's history loses its oldest results as it gains new ones.
func (p *patch) diffLists(path string, old, now []any) {
	if len(now) > 0 {
		for range slices.IndexFunc(old, func(item any) bool { return reflect.DeepEqual(item, now[0]) }) {
			p.remove(path + "/0")
			old = old[1:]
		}
	}
	for i, item := range now {
		if i < len(old) {
			p.diff(path+"/"+strconv.Itoa(i), old[i], item)
		} else {
			p.put("add", path+"/-", item)
		}
	}
	for range len(old) - len(now) {
		p.remove(path + "/" + strconv.Itoa(len(now)))
	}
}
