// Package testkit holds what tests of every package need: failing on an error,
// waiting for a condition, and the rule for a test that lacks something. It
// imports nothing else of the project, so any test can use it.
package testkit

import (
	"testing"
	"time"
)

// Timeout is how long a wait may last before its test fails. It allows for slow Docker on a busy machine.
const Timeout = 2 * time.Minute

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Value returns a call's result, and fails the test on its error. Go lets no
// argument stand beside a call with two results, so t comes last:
//
//	data := testkit.Value(os.ReadFile(name))(t)
func Value[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Must(t, err)
		return value
	}
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Poll(condition) {
		t.Fatalf("waited %v for %s", Timeout, what)
	}
}

// Poll reports whether a condition comes within Timeout.
func Poll(condition func() bool) bool {
	deadline := time.Now().Add(Timeout)
	for gap := time.Millisecond; !condition(); gap = min(2*gap, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(gap)
	}
	return true
}
