package azure

import (
	"slices"
	"strings"
)

// maxIDLength is the most bytes in the ID of a stored resource.
const maxIDLength = 2048

// address is a path of Resource Manager, taken apart. The IDs in it are prefixes of the path.
type address struct {
	// subscription and group are IDs. Not every resource is in a group.
	subscription, group string
	// root is the ID of the first resource on the path: a child's topmost parent, or what an extension extends.
	root string
	// parent is the ID that the last type follows: that of a resource, a group or a subscription.
	parent string
	// child says that the type goes on from its parent's, as subnets does from virtualNetworks.
	child bool
	// kind is the whole type, such as Microsoft.Network/virtualNetworks/subnets.
	kind string
	// name is empty in the path of a list, or of an action on the parent.
	name string
	path string
}

// parseAddress takes /subscriptions/S[/resourceGroups/G], and then one or more of /providers/NAMESPACE/TYPE/NAME[/TYPE/NAME...].
// The last name may be missing.
func parseAddress(path string) (a address, ok bool) {
	words := strings.Split(path, "/")
	is := func(i int, word string) bool { return i+1 < len(words) && strings.EqualFold(words[i], word) }
	upTo := func(i int) string { return strings.Join(words[:i], "/") }
	if len(path) > maxIDLength || words[0] != "" || !is(1, "subscriptions") || slices.Contains(words[1:], "") {
		return a, false
	}
	i := 3
	a.path, a.subscription = path, upTo(i)
	if is(i, "resourceGroups") {
		i += 2
		a.group = upTo(i)
	}
	if !is(i, "providers") {
		return a, false
	}
	parentEnd := i
	for ; i < len(words); i += 2 {
		parentEnd, a.child = i, !strings.EqualFold(words[i], "providers")
		if !a.child {
			if i += 2; i >= len(words) || !strings.Contains(words[i-1], ".") {
				return a, false
			}
			a.kind = words[i-1]
		}
		a.kind, a.name = a.kind+"/"+words[i], ""
		if i+1 < len(words) {
			a.name = words[i+1]
			if a.root == "" {
				a.root = upTo(i + 2)
			}
		}
	}
	a.parent = upTo(parentEnd)
	return a, true
}

// is reports whether the address is of this type, in any letter case.
func (a address) is(kind string) bool { return strings.EqualFold(a.kind, kind) }

// under reports whether the address's type is this one or below it. A namespace will do too.
func (a address) under(kind string) bool { return within(a.kind, kind) }

// lastWord is the last part of the type, which for a POST names the action.
func (a address) lastWord() string { return a.kind[strings.LastIndexByte(a.kind, '/')+1:] }

// topLevel reports whether the address is directly in a group or subscription.
func (a address) topLevel() bool { return a.parent == a.group || a.parent == a.subscription }

// within reports whether an ID is that of scope, or lies below it.
func within(id, scope string) bool { return strings.HasPrefix(keyOf(id)+"/", keyOf(scope)+"/") }

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }
