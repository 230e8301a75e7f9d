package api

import "strings"

// Destination is the server that variables lead a client to.
type Destination struct {
	URL, Key string
	// TLSAddr is the host and port of the server's TLS port. It is empty if no server runs.
	TLSAddr string
	// Environ is the environment that the client would inherit, as os.Environ gives it.
	Environ []string
}

// Inherited returns the value of an inherited variable, or "".
func (d Destination) Inherited(name string) string {
	for _, entry := range d.Environ {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// InheritedNames returns the names of the inherited variables that match.
func (d Destination) InheritedNames(match func(name string) bool) (names []string) {
	for _, entry := range d.Environ {
		if name, _, _ := strings.Cut(entry, "="); match(name) {
			names = append(names, name)
		}
	}
	return names
}

// Variable is a change to a client's environment.
type Variable struct {
	Name, Value string
	// Unset removes the variable.
	Unset bool
}

// Set returns a variable of each name, all with one value.
func Set(value string, names ...string) []Variable {
	variables := make([]Variable, len(names))
	for i, name := range names {
		variables[i] = Variable{Name: name, Value: value}
	}
	return variables
}
