// Package clone copies a bunny.net account into a running bunnysim, with its
// IDs, and says where the source's answers differ in shape from bunnysim's.
//
// The source gets nothing but GETs. Its key goes nowhere else.
package clone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/client"
)

const (
	// DefaultSource is the real API.
	DefaultSource = "https://api.bunny.net"
	// KeyVariable is the only place that the source's key is taken from.
	KeyVariable = "BUNNYSIM_CLONE_KEY"
)

// Options say what is copied.
type Options struct {
	// From is the source's URL, and Key its API key.
	From, Key string
	// Secrets copies the values of variables, and the passwords and keys of zones.
	Secrets bool
}

// Run reads the whole account before it writes anything. A resource that is
// refused does not stop the others, and none that is there already is replaced.
func Run(ctx context.Context, target *client.Client, out io.Writer, options Options) error {
	from, err := newSource(options.From, strings.TrimSpace(options.Key))
	if err != nil {
		return err
	}
	defer from.client.CloseIdleConnections()
	resources, err := from.readAccount(ctx)
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	refused := 0
	for _, r := range resources {
		if !options.Secrets {
			r.clear(r.object)
		}
		name := fmt.Sprintf("%s %.64q (%s)", r.noun, r.text(r.name), strings.Trim(fmt.Sprintf("%.64q", r.text(r.id)), `"`))
		switch err := target.StoreClone(ctx, r.route, r.object); statusOf(err) {
		case http.StatusOK:
			fmt.Fprintf(out, "copied   %s%s\n", name, r.remark())
		case http.StatusConflict:
			if other := r.otherOwner(ctx, target); other != "" {
				fmt.Fprintf(out, "skipped  %s: its ID is taken by %.64q, which copies that refer to it now get. For a true copy, reset first\n", name, other)
			} else {
				fmt.Fprintf(out, "skipped  %s: that ID is there already\n", name)
			}
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
			fmt.Fprintf(out, "refused  %s: %q\n", name, err)
			refused++
		default:
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	explain(out, options.Secrets, from.sawKey)
	if err := compare(ctx, from, target, out); err != nil {
		return err
	}
	if refused > 0 {
		return fmt.Errorf("%d of %d resources were refused", refused, len(resources))
	}
	return nil
}

// statusOf is 0 for an error that is no refusal.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status
	}
	if err == nil {
		return http.StatusOK
	}
	return 0
}

// otherOwner names the target's resource that has r's ID and is no copy of r, if there is one.
func (r resource) otherOwner(ctx context.Context, target *client.Client) string {
	// Apps and registries can be renamed, and zones cannot.
	if strings.HasPrefix(r.list, "/mc/") {
		return ""
	}
	body, _ := target.Read(ctx, r.list+"/"+url.PathEscape(r.text(r.id))) // a target that fails is reported by the next request
	value, _ := decode(body)
	if name := asObject(value).text(r.name); !strings.EqualFold(name, r.text(r.name)) {
		return name
	}
	return ""
}

func (r resource) remark() string {
	if r.object["isPublic"] == false && r.object["isPlatformManaged"] != true {
		return ", without its password, which no API gives out"
	}
	return ""
}

func explain(out io.Writer, secrets, sawKey bool) {
	fmt.Fprintln(out, "\nCopied apps are undeployed. Databases, edge scripts and Shield are not copied, nor are files and the data of volumes.")
	if !secrets {
		fmt.Fprintln(out, "Variables are empty, and zones have new passwords and keys. --secrets copies those too.")
	} else {
		fmt.Fprintln(out, "Variables still lead to production: change those of databases and other services before you deploy an app.")
	}
	if sawKey {
		fmt.Fprintln(out, "The account's API key was taken out of the values that held it.")
	}
}

// compare asks the target all that the source was asked.
func compare(ctx context.Context, from *source, target *client.Client, out io.Writer) error {
	var rows []string
	for _, route := range slices.Sorted(maps.Keys(from.visited)) {
		ours := shape{}
		for _, path := range from.visited[route] {
			body, err := target.Read(ctx, path)
			if statusOf(err) == 0 {
				return fmt.Errorf("compare the answers: %w", err)
			}
			if value, err := decode(body); err == nil { // what was refused has no answer
				ours.add("", value)
			}
		}
		for _, d := range differences(from.seen[route], ours) {
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", route, cmp.Or(strings.TrimPrefix(d.path, "."), "(the answer)"), d.theirs, d.ours))
		}
	}
	if len(rows) == 0 {
		fmt.Fprintf(out, "\nThe source's answers on %d routes have the same shape as bunnysim's.\n", len(from.visited))
		return nil
	}
	fmt.Fprint(out, "\nThe source's answers differ in shape from bunnysim's. This table holds no values:\n\n")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "GET\tMEMBER\tSOURCE\tBUNNYSIM\n%s\n", strings.Join(rows, "\n"))
	return table.Flush()
}
