//go:build !linux

package testkit

import "testing"

// Isolated skips the test, since only Linux has network namespaces.
func Isolated(t *testing.T, _ func()) {
	t.Skip("this test names real hosts, so it needs a network namespace, which only Linux has")
}
