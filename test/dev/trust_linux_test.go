package dev

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// The test has a mount namespace of its own, in which empty folders cover the machine's trust store.
func TestTheStableAddressIsTrustedOnlyWhenAsked(t *testing.T) {
	testkit.OnSmallDisk(t, "8m", func(disk testkit.Disk) {
		curl := testkit.Program(t, "curl")
		testkit.Program(t, "update-ca-certificates", "/usr/sbin/update-ca-certificates")
		if _, err := os.Stat("/etc/pki/ca-trust"); err == nil {
			testkit.Missing(t, "Debian's trust store")
		}
		p := newProject(t)
		for _, dir := range []string{"/usr/local/share/ca-certificates", "/etc/ssl/certs", "/etc/ca-certificates"} {
			testkit.Must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, ""))
		}
		testkit.Must(t, syscall.Mount("/dev/null", "/etc/ca-certificates.conf", "", syscall.MS_BIND, ""))
		// update-ca-certificates would keep the old bundle rather than write an empty one.
		p.sh(`cp "$(ls /usr/share/ca-certificates/mozilla/*.crt | head -1)" /usr/local/share/ca-certificates/other.crt`)
		// The namespace's root needs no sudo, which could leave the namespace.
		testkit.Must(t, os.WriteFile(filepath.Join(disk.Dir, "sudo"), []byte("#!/bin/sh\nshift; exec \"$@\"\n"), 0o700))
		server := servertest.Sim(t, servertest.TimeScale(60))
		p.env = append(p.env, "BUNNYSIM_URL="+server.BaseURL, "HOME="+disk.Dir, "CURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt",
			"PATH="+strings.Join([]string{disk.Dir, filepath.Dir(servertest.Binary(t)), "/usr/sbin:/usr/bin:/bin"}, ":"))

		p.write("compose.yaml", "name: shop\nservices: {web: {image: acme/web, ports: [80]}}")
		visit := curl + " -fsS " + strings.Replace(server.BaseURL, "http://127.0.0.1", "https://shop.localhost", 1)
		p.sh(`bunnysim up`)
		p.refuses(`bunnysim trust`, "--yes")
		p.refuses(visit, "certificate")
		p.sh(`bunnysim trust --yes; ` + visit)
		p.sh(`bunnysim down; bunnysim up; ` + visit)
		p.sh(`bunnysim trust --remove`)
		p.refuses(visit, "certificate")
	})
}
