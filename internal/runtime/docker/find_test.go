package docker_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime/docker"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestTheEngineIsFoundAsTheCLIFindsIt(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"colima", "desktop"} {
		meta := filepath.Join(dir, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
		testkit.Must(t, os.MkdirAll(meta, 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(meta, "meta.json"), fmt.Appendf(nil, `{"Endpoints":{"docker":{"Host":"unix:///%s.sock"}}}`, name), 0o600))
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"currentContext":"colima"}`), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)

	for _, c := range []struct{ override, host, context, want string }{
		{"", "", "", "unix:///colima.sock"},
		{"", "", "desktop", "unix:///desktop.sock"},
		{"", "unix:///variable.sock", "desktop", "unix:///variable.sock"},
		{"unix:///override.sock", "unix:///variable.sock", "desktop", "unix:///override.sock"},
	} {
		t.Setenv("DOCKER_HOST", c.host)
		t.Setenv("DOCKER_CONTEXT", c.context)
		if got, err := docker.Find(c.override); err != nil || got.Host != c.want {
			t.Errorf("%+v: found %+v, %v", c, got, err)
		}
	}

	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "deleted")
	if _, err := docker.Find(""); err == nil || !strings.Contains(err.Error(), `"deleted"`) {
		t.Errorf("a missing context gives %v", err)
	}
}

func TestNewRefusesAnUnknownWayToDial(t *testing.T) {
	if _, err := docker.New(docker.Config{Instance: "a", Dial: "tunnel"}); err == nil || !strings.Contains(err.Error(), "auto, direct or relay") {
		t.Errorf("New returned %v", err)
	}
}
