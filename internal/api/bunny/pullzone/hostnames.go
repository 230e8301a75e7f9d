package pullzone

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

const hostnameField = "Hostname"

// maxHostnames is the platform's limit for a zone, besides its own.
const maxHostnames = 10

type hostnameRequest struct {
	Hostname string
	ForceSSL *bool
	KeyType  *int
	// Certificate and CertificateKey are PEM, in base64.
	Certificate    string
	CertificateKey string
}

func (r routes) addHostname(c echo.Context) error {
	var req hostnameRequest
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	checkHostname(req.Hostname, report)
	return r.change(c, func(tx *state.Tx, z *zone) error {
		if err := checkFree(tx, hostnameField, req.Hostname, report); err != nil {
			return err
		}
		custom := slices.DeleteFunc(slices.Clone(z.Hostnames), hostname.isOwn)
		report.Check(len(custom) < maxHostnames, hostnameField, "is one too many: a pull zone can have %d", maxHostnames)
		if err := report.Err(); err != nil {
			return err
		}
		return errors.Join(z.addHostname(tx, hostname{Value: req.Hostname}), z.save(tx))
	})
}

// checkHostname keeps a zone from the names that the API itself is reached by:
// addresses, bare names such as localhost, and those of the platform.
func checkHostname(name string, report *api.Report) {
	if !core.IsDomain(strings.TrimPrefix(name, "*.")) {
		report.Add(hostnameField, "must be a domain name such as www.example.com, not %.100q", name)
	}
	for _, domain := range []string{"bunny.net", "bunnycdn.com", cdnDomain, managedDomain, "docker.internal"} {
		if isUnder(name, domain) {
			report.Add(hostnameField, "must not be under %s, which is reserved", domain)
		}
	}
}

// isOwn reports whether the hostname came with its zone.
func (h hostname) isOwn() bool { return h.System || h.Managed }

func isUnder(name, domain string) bool {
	return strings.HasSuffix("."+strings.ToLower(name), "."+domain)
}

// checkFree reports it if a zone answers to host already.
func checkFree(tx *state.Tx, field, host string, report *api.Report) error {
	owner, err := owners.Get(tx, strings.ToLower(host))
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	report.Add(field, "is already taken: pull zone %d answers to %s", owner, host)
	return err
}

func (r routes) removeHostname(c echo.Context) error {
	return r.changeHostname(c, func(z *zone, i int, _ hostnameRequest, report *api.Report) {
		if z.Hostnames[i].isOwn() {
			report.Add(hostnameField, "is the pull zone's own, and cannot be removed")
		}
		z.Hostnames = slices.Delete(z.Hostnames, i, i+1)
	})
}

func (r routes) setForceSSL(c echo.Context) error {
	return r.changeHostname(c, func(z *zone, i int, req hostnameRequest, report *api.Report) {
		if req.ForceSSL == nil {
			report.Add("ForceSSL", "is required")
		}
		assign(&z.Hostnames[i].ForceSSL, req.ForceSSL)
	})
}

func decodeHostname(c echo.Context) (req hostnameRequest, report *api.Report, err error) {
	if report, err = api.Decode(c, &req); err == nil && req.Hostname == "" {
		report.Add(hostnameField, "is required")
		err = report.Err()
	}
	return req, report, err
}

// hostnameEdit changes the hostname of a zone at index i.
type hostnameEdit func(z *zone, i int, req hostnameRequest, report *api.Report)

// changeHostname is editHostname for a route that answers 204.
func (r routes) changeHostname(c echo.Context, edit hostnameEdit) error {
	if err := r.editHostname(c, edit); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// editHostname runs edit on the hostname that the body names, and stores the
// zone unless there is a problem to report.
func (r routes) editHostname(c echo.Context, edit hostnameEdit) error {
	req, report, err := decodeHostname(c)
	if err != nil {
		return err
	}
	return r.edit(c, func(tx *state.Tx, z *zone) error {
		i, err := z.findHostname(req.Hostname)
		if err != nil {
			return err
		}
		edit(z, i, req, report)
		if err := report.Err(); err != nil {
			return err
		}
		return z.save(tx)
	})
}

func (z *zone) findHostname(name string) (int, error) {
	i := slices.IndexFunc(z.Hostnames, func(h hostname) bool { return strings.EqualFold(h.Value, name) })
	if i < 0 {
		return 0, api.Errorf(http.StatusNotFound, "Pull zone %d has no hostname %.100q.", z.ID, name)
	}
	return i, nil
}
