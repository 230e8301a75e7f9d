package control

// Diff returns the patch from one decoded JSON value to another.
func Diff(old, now any) []Operation {
	var p patch
	p.diff("", old, now)
	return p
}
