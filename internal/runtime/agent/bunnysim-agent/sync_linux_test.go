package main

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http/httputil"
	"os"
	"path/filepath"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestSyncWritesInPlaceAndNeverThroughALink(t *testing.T) {
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	testkit.Must(t, os.MkdirAll(in("folder/sub"), 0o700))
	testkit.Must(t, os.Mkdir(in("was-folder"), 0o700))
	for _, name := range []string{"watched", "precious", "was-file", "gone"} {
		testkit.Must(t, os.WriteFile(in(name), []byte("a longer old text"), 0o600))
	}
	testkit.Must(t, os.Symlink("precious", in("was-link")))
	before := testkit.Value(os.Stat(in("watched")))(t)

	var request, answers bytes.Buffer
	testkit.Must(t, json.NewEncoder(&request).Encode([]string{"/gone", "/missing", "/precious/below"}))
	chunks := httputil.NewChunkedWriter(&request)
	archive := tar.NewWriter(chunks)
	files := []string{"watched", "was-link", "was-folder", "was-file/inner", "new/deep/file", "../../escaped"}
	for _, name := range append([]string{"folder/", "was-file/"}, files...) {
		header, text := tar.Header{Name: name, Mode: 0o755, Uid: os.Getuid(), Gid: os.Getgid()}, ""
		if name[len(name)-1] != '/' {
			header.Size, text = 3, "new"
		}
		testkit.Must(t, archive.WriteHeader(&header))
		testkit.Value(io.WriteString(archive, text))(t)
	}
	testkit.Must(t, errors.Join(archive.Close(), chunks.Close()))
	request.WriteString("null\n0\r\n")
	testkit.Must(t, syncFiles(root, &request, &answers))

	if answers.String() != "\"\"\n\"\"\n" {
		t.Errorf("the answers are %q", &answers)
	}
	for _, name := range files {
		if text, err := os.ReadFile(in(filepath.Join("/", name))); string(text) != "new" {
			t.Errorf("%s holds %q, %v", name, text, err)
		}
	}
	if after := testkit.Value(os.Stat(in("watched")))(t); !os.SameFile(before, after) || after.Mode() != 0o755 {
		t.Errorf("the watched file is another, or has the mode %v", after.Mode())
	}
	if text, _ := os.ReadFile(in("precious")); string(text) == "new" {
		t.Error("a link was written through")
	}
	if _, err := os.Stat(in("gone")); err == nil || testkit.Value(os.Stat(in("folder")))(t).Mode().Perm() != 0o700 {
		t.Error("a removed file is there, or a folder has changed")
	}
}
