package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/display"
	"github.com/bunnysim/bunnysim/internal/session"
)

// ShellOptions are the flags of `bunnysim env`.
type ShellOptions struct {
	session.Connection
	Shell string
	// Vendor keeps to one vendor's variables.
	Vendor string
	// DataDir keeps the bundle of trusted roots, and az's configuration.
	DataDir string
}

// PrintVariables writes the commands that point a shell's clients at a server.
//
// A server that does not answer is only passed to warn: an `eval` of nothing
// would succeed, and leave the shell's clients pointed at the real service.
func PrintVariables(ctx context.Context, out io.Writer, o ShellOptions, warn func(error)) error {
	assign, err := assignment(o.Shell)
	chosen, unknown := chooseVendors(o.Vendor)
	if err := cmp.Or(err, unknown, o.Check()); err != nil {
		return err
	}
	to, serverCA, err := locate(ctx, o.Connection)
	if err == nil {
		err = to.trustInShell(o.DataDir, serverCA)
	}
	if err != nil {
		warn(err)
	}
	az, err := to.leadAz(chosen, o.DataDir)
	if err != nil {
		warn(err)
	}
	for _, v := range append(to.variables(chosen, os.Environ()), az...) {
		fmt.Fprintln(out, assign(v))
	}
	if display.IsTerminal(out) {
		fmt.Fprintln(out, "# These set no proxy. For a program with api.bunny.net written in, use `bunnysim run`.")
	}
	return nil
}

// UsersShell guesses the syntax that PrintVariables should use.
func UsersShell() string {
	switch shell := os.Getenv("SHELL"); {
	case filepath.Base(shell) == "fish":
		return "fish"
	case filepath.Base(shell) == "pwsh", shell == "" && runtime.GOOS == "windows":
		return "powershell"
	default:
		return "sh"
	}
}

// powerShellQuote matches all that ends a single-quoted string there, typographic quotes included.
var powerShellQuote = api.Pattern("['\u2018-\u201b]")

// assignment returns how a shell exports a variable, whatever its value holds, or removes it.
func assignment(shell string) (func(api.Variable) string, error) {
	switch shell {
	case "sh", "bash", "zsh":
		return func(v api.Variable) string {
			if v.Unset {
				return "unset " + v.Name
			}
			return fmt.Sprintf("export %s='%s'", v.Name, strings.ReplaceAll(v.Value, "'", `'\''`))
		}, nil
	case "fish":
		return func(v api.Variable) string {
			if v.Unset {
				return "set -e " + v.Name + ";"
			}
			return fmt.Sprintf("set -gx %s '%s';", v.Name, strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(v.Value))
		}, nil
	case "powershell", "pwsh":
		return func(v api.Variable) string {
			if v.Unset {
				return "$env:" + v.Name + " = $null"
			}
			return fmt.Sprintf("$env:%s = '%s'", v.Name, powerShellQuote().ReplaceAllString(v.Value, "$0$0"))
		}, nil
	}
	return nil, fmt.Errorf("--shell must be one of sh, fish, powershell, not %q", shell)
}
