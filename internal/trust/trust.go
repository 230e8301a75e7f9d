// Package trust puts a server's certificate authority into this machine's trust stores, and takes it out.
package trust

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/smallstep/truststore"

	"github.com/bunnysim/bunnysim/internal/session"
)

// Install has the system and its browsers trust the server's authority. Unless that is confirmed, it asks first.
func Install(ctx context.Context, s session.Session, confirmed bool) error {
	authority, err := fetch(ctx, s)
	if err != nil {
		return err
	}
	if len(authority.PermittedDNSDomains) == 0 {
		return errors.New("this authority could vouch for any site, which bunnysim's own cannot, so it is not installed")
	}
	s.Progress.Note("Whoever can read the key in the server's data folder can then pose to this machine as: %s.", strings.Join(authority.PermittedDNSDomains, ", "))
	if !confirmed && !session.Interactive() {
		return errors.New("there is no terminal to ask in: add --yes")
	}
	if !confirmed {
		if yes, err := s.Confirm(ctx, "Trust %s?", authority.Subject.CommonName); !yes {
			return cmp.Or[error](err, session.Failed)
		}
	}
	browsers, missing := browserStores()
	if err := truststore.Install(authority, browsers...); err != nil {
		return explain(err)
	}
	if missing {
		s.Progress.Note("Firefox, and Chrome on Linux, keep their own lists: for those, install certutil (libnss3-tools, or brew's nss) and run this again.")
	}
	s.Progress.Done("This machine trusts %s; restart your browser. `bunnysim trust --remove` undoes it", authority.Subject.CommonName)
	return nil
}

// Remove undoes Install.
func Remove(ctx context.Context, s session.Session) error {
	authority, err := fetch(ctx, s)
	if err != nil {
		return err
	}
	browsers, _ := browserStores()
	if err := truststore.Uninstall(authority, browsers...); err != nil {
		return explain(err)
	}
	s.Progress.Done("This machine no longer trusts %s", authority.Subject.CommonName)
	return nil
}

func fetch(ctx context.Context, s session.Session) (*x509.Certificate, error) {
	text, err := s.Sim.CA(ctx)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, fmt.Errorf("%s sent no certificate", s.Sim.URL())
	}
	return x509.ParseCertificate(block.Bytes)
}

// browserStores also reports whether the tool for them is missing.
func browserStores() (options []truststore.Option, missing bool) {
	nss, err := truststore.NewNSSTrust()
	if err != nil {
		return nil, true
	}
	return []truststore.Option{truststore.WithTrust(nss)}, false
}

func explain(err error) error {
	if failed, ok := errors.AsType[*truststore.CmdError](err); ok {
		return fmt.Errorf("%s: %w: %s", strings.Join(failed.Cmd().Args, " "), failed.Err(), strings.TrimSpace(string(failed.Out())))
	}
	return fmt.Errorf("change the trust store: %w", err)
}
