package storage

import (
	"path"
	"strings"
	"testing"
)

func FuzzCleanPath(f *testing.F) {
	for _, seed := range []string{"", "/", "//a//b/", "a/../b", " a", "é/\x00", "a/. /b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		key, err := CleanPath(sent)
		if err != nil {
			return
		}
		if again, err := CleanPath(key); err != nil || again != key {
			t.Errorf("%q became %q, and then %q, %v", sent, key, again, err)
		}
		if rooted := "/" + strings.TrimSuffix(key, "/"); rooted != path.Clean(rooted) || rooted != path.Clean("/"+sent) {
			t.Errorf("%q became %q", sent, key)
		}
	})
}
