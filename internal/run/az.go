package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/azcli"
	"github.com/bunnysim/bunnysim/internal/session"
	"github.com/bunnysim/bunnysim/internal/vendors"
)

// azVendor is the vendor whose variables lead az too.
const azVendor = "azure"

// AzOptions are the flags of `bunnysim az`.
type AzOptions struct {
	session.Connection
	// DataDir keeps az's configuration from one command to the next.
	DataDir string
	// CADir is the folder of the proxy's CA.
	CADir string
	// Quiet leaves out the warnings about the apps that az writes.
	Quiet bool
}

// Az runs Microsoft's az against a running server, with this process's input and output.
// It goes through a proxy, which finds the names below localhost. Its failure is a session.ExitCode.
func Az(interrupt context.Context, options AzOptions, args []string) error {
	program, err := azcli.Find()
	if err != nil {
		return err
	}
	if options.DataDir == "" {
		return errors.New("there is no home folder to keep az's configuration in: name a folder with --data-dir")
	}
	if err := options.Check(); err != nil {
		return err
	}
	r, err := newRunner(Options{Connection: options.Connection})
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	authority, proxyCA, err := openAuthority(options.CADir, r.scratch, vendors.Domains(vendors.All()))
	if err != nil {
		return err
	}
	proxy, to, err := r.startProxy(interrupt, authority, proxyCA)
	if err != nil {
		return err
	}
	defer r.cleanUp(proxy.Close)
	if !options.Quiet {
		finish, err := r.printWarnings(context.WithoutCancel(interrupt))
		if err != nil {
			return err
		}
		defer r.cleanUp(finish)
	}

	az, err := to.az(options.DataDir)
	if err == nil {
		args, err = az.Prepare(args)
	}
	if err != nil {
		return err
	}
	variables := slices.Concat(to.variables(nil, os.Environ()), az.Variables())
	if to.bundle == "" { // as on Windows, where az has no use for the system's roots either
		variables = append(variables, api.Set(to.extra, "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")...)
	}
	return runChild(interrupt, append([]string{program}, args...), variables)
}

// printWarnings prints what az would not: that a setting is only stored, or that an app will misbehave.
func (r *runner) printWarnings(ctx context.Context) (finish func() error, err error) {
	sim, err := r.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return r.watchFindings(ctx, sim, true)
}

// az makes the folder absolute, since a script may change its own.
func (d destination) az(dataDir string) (azcli.Client, error) {
	dir, err := filepath.Abs(dataDir)
	return azcli.Client{DataDir: dir, TLSAddr: d.tls, Key: d.key}, err
}

// leadAz returns the variables that lead a plain az to the server, if its vendor is among the chosen.
// Even with an error, they keep it from the user's own login. The flags are for `bunnysim az`.
func (d destination) leadAz(chosen []api.Vendor, dataDir string, flags ...string) ([]api.Variable, error) {
	if !slices.ContainsFunc(chosen, func(v api.Vendor) bool { return v.Name == azVendor }) {
		return nil, nil
	}
	az, err := d.az(dataDir)
	if dataDir == "" || err != nil {
		az.DataDir = os.DevNull // az can make no folder there, and so does not start.
		return az.Variables(), err
	}
	shim, err := az.Shim(flags...)
	return append(az.Variables(), shim...), err
}
