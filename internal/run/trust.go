package run

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/intercept"
)

// openAuthority prefers the CA in the user's data folder, which can be trusted
// once and for all. Without such a folder, as in some CI jobs, it makes one in scratch.
func openAuthority(dataDir, scratch string, domains intercept.Domains) (*intercept.Authority, []byte, error) {
	if dataDir != "" {
		authority := intercept.NewAuthority(dataDir, domains.All()...)
		if certificate, err := authority.PEM(); err == nil {
			return authority, certificate, nil
		}
	}
	authority := intercept.NewAuthority(scratch, domains.All()...)
	certificate, err := authority.PEM()
	return authority, certificate, err
}

// trust writes the files that make clients trust our CAs, beside all that they trusted before.
func (d *destination) trust(scratch string, ours ...[]byte) error {
	join := func(before ...[]byte) []byte { return bytes.Join(append(before, ours...), []byte("\n")) }
	d.extra = filepath.Join(scratch, "extra.pem")
	err := os.WriteFile(d.extra, join(filesNamedBy("NODE_EXTRA_CA_CERTS", "DENO_CERT")), 0o600)

	// Where the system's roots are in no file, a bundle would hide them from the clients that read it.
	roots := intercept.SystemRoots(os.Getenv("SSL_CERT_FILE"))
	if roots == nil {
		return err
	}
	d.bundle = filepath.Join(scratch, "bundle.pem")
	return errors.Join(err, os.WriteFile(d.bundle, join(roots, filesNamedBy("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE")), 0o600))
}

// needsAWSBundle reports whether AWS's clients would pass over the usual variables for roots: Go does
// except on Linux, and all do for a bundle of the user's. Else AWS_CA_BUNDLE stays unset, since rclone 1.60 fails with it.
func needsAWSBundle(to api.Destination) bool {
	if runtime.GOOS != "linux" || to.Inherited("AWS_CA_BUNDLE") != "" {
		return true
	}
	config, _ := os.ReadFile(cmp.Or(to.Inherited("AWS_CONFIG_FILE"), filepath.Join(to.Inherited("HOME"), ".aws", "config"))) // few have one
	return bytes.Contains(config, []byte("ca_bundle"))
}

// trustInShell writes a bundle that outlasts the command. It is named by its
// content, since other shells go on reading theirs.
func (d *destination) trustInShell(dataDir string, ours []byte) error {
	bundle := intercept.SystemRoots(os.Getenv("SSL_CERT_FILE"))
	if bundle == nil || dataDir == "" {
		return nil
	}
	// A second `eval` finds all of these there already.
	for _, more := range [][]byte{filesNamedBy("CURL_CA_BUNDLE"), filesNamedBy("REQUESTS_CA_BUNDLE"), ours} {
		if !bytes.Contains(bundle, bytes.TrimSpace(more)) {
			bundle = slices.Concat(bundle, []byte("\n"), more)
		}
	}
	path := filepath.Join(dataDir, "bundles", fmt.Sprintf("%.8x.pem", sha256.Sum256(bundle)))
	if written, _ := os.ReadFile(path); !bytes.Equal(written, bundle) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, bundle, 0o600)); err != nil {
			return fmt.Errorf("keep the server's CA: %w", err)
		}
	}
	d.bundle = path
	return nil
}

func filesNamedBy(variables ...string) (all []byte) {
	for _, name := range variables {
		if text, err := os.ReadFile(os.Getenv(name)); err == nil {
			all = append(append(all, text...), '\n')
		}
	}
	return all
}
