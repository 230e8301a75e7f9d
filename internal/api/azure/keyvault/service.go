package keyvault

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config is what the vaults' API needs of Resource Manager and its login.
type Config struct {
	Store *state.Store
	// Now is platform time.
	Now func() time.Time
	// Identify returns who makes a request, or a 401.
	Identify func(*http.Request) (Caller, error)
	// Authority returns the URL at which the maker of a request would log in for a vault. It ends in the tenant.
	Authority func(r *http.Request, vault string) string
	// Find returns a vault, or a 404.
	Find  func(tx *state.Tx, name string) (Vault, error)
	Roles func(*state.Tx) Roles
	// Visible returns the names of the vaults that a workload's pods can call.
	Visible func(workload.Key) []string
	// Open lets every caller do everything.
	Open bool
}

// Service returns the API that vaults have under their own host names.
func (c Config) Service() api.Service {
	return api.Service{
		Claims: func(r *http.Request) bool { return vaultAt(r.Host) != "" },
		PodNames: func(caller workload.Key) (names []string) {
			for _, vault := range c.Visible(caller) {
				names = append(names, Hosts(vault)...)
			}
			return names
		},
		PodTLS: true,
		Account: func(r *http.Request) string {
			caller, _ := c.Identify(r)
			return caller.Account
		},
		Serve:      c.serve,
		WriteError: writeError,
	}
}

func (c Config) serve(w http.ResponseWriter, r *http.Request) error {
	if r.TLS == nil {
		return refuse(http.StatusBadRequest, "BadParameter", "A key vault takes only HTTPS.")
	}
	vault := vaultAt(r.Host)
	caller, err := c.Identify(r)
	if err != nil {
		// Clients call without a token first. They insist that the vault's host, with its port, ends in the resource's.
		_, domain, _ := strings.Cut(r.Host, ".")
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer authorization="%s", resource="https://%s"`, c.Authority(r, vault), domain))
		if r.Header.Get("Authorization") == "" { // that is routine, and no refusal to log
			writeError(w, r, api.Errorf(http.StatusUnauthorized, "AKV10000: Request is missing a Bearer or PoP token."))
			return nil
		}
		return err
	}
	op, call, err := parse(w, r)
	if err != nil {
		return err
	}

	transact := c.Store.Update
	if r.Method == http.MethodGet {
		transact = c.Store.View
	}
	var answer json.RawMessage
	err = transact(caller.Account, func(tx *state.Tx) (err error) {
		if call.Secrets, err = c.Secrets(tx, vault, caller.Principal, op.permission, call.name); err == nil {
			answer, err = op.serve(call)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		write(w, http.StatusOK, answer)
	}
	return nil
}

// Secrets opens a vault for a principal that has the permission.
func (c Config) Secrets(tx *state.Tx, name, principal string, p Permission, secret string) (Secrets, error) {
	vault, err := c.Find(tx, name)
	if err == nil && !c.Open {
		err = vault.Authorize(c.Roles(tx), principal, p, secret)
	}
	return Secrets{tx, vault, c.Now()}, err
}

// parse reads all of a request, so that no transaction waits for a client.
func parse(w http.ResponseWriter, r *http.Request) (op operation, c call, err error) {
	c.url = url.URL{Scheme: "https", Host: strings.ToLower(r.Host), Path: r.URL.Path, RawQuery: r.URL.RawQuery}
	if c.url.Query().Get("api-version") == "" {
		return op, c, refuse(http.StatusBadRequest, "BadParameter", "The query needs an api-version, such as ?api-version=7.5.")
	}
	var pattern string
	pattern, c.name, c.version = splitPath(r.URL.Path)
	op, found := operationOf(r.Method + " " + pattern)
	switch {
	case pattern == "certificates/{name}" && c.name == "contacts" && r.Method == http.MethodGet:
		// azurerm asks for these whenever it reads a vault.
		return op, c, refuse(http.StatusNotFound, "ContactsNotFound", "Contacts not found")
	case !found:
		// A 501 would be truer, but clients retry that for minutes.
		return op, c, refuse(http.StatusBadRequest, "NotEmulated", "bunnysim does not emulate %s %.200s: its vaults hold only secrets, and make no backups.", r.Method, r.URL.Path)
	case strings.Contains(pattern, "{name}"):
		err = checkName(c.name)
	}
	if err == nil && (r.Method == http.MethodPut || r.Method == http.MethodPatch) {
		c.change, err = decode(http.MaxBytesReader(w, r.Body, api.MaxBodyBytes))
	}
	return op, c, err
}

func decode(body io.Reader) (change Change, err error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return change, refuse(http.StatusBadRequest, "BadParameter", "The body could not be read: %v.", err)
	}
	report, err := api.Unmarshal(text, &change)
	if err != nil {
		return change, err
	}
	return change, report.Err()
}

// splitPath turns "/secrets/db/1f" into "secrets/{name}/{version}" and its values.
func splitPath(path string) (pattern, name, version string) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if len(parts) > 1 {
		name, parts[1] = parts[1], "{name}"
	}
	if len(parts) > 2 && !strings.EqualFold(parts[2], "versions") && !strings.EqualFold(parts[2], "recover") {
		version, parts[2] = parts[2], "{version}"
	}
	return strings.ToLower(strings.Join(parts, "/")), name, version
}

func writeError(w http.ResponseWriter, _ *http.Request, e *api.Error) {
	type cause struct {
		Code    string `json:"code"`
		Message string `json:"message,omitzero"`
		Inner   *cause `json:"innererror,omitzero"`
	}
	fallback := strings.ReplaceAll(http.StatusText(e.Status), " ", "")
	if e.Status == http.StatusBadRequest {
		fallback = "BadParameter"
	}
	code, inner, _ := strings.Cut(cmp.Or(e.Code, fallback), "/")
	answer := cause{Code: code, Message: e.Error()}
	if inner != "" {
		answer.Inner = &cause{Code: inner}
	}
	text, _ := json.Marshal(map[string]cause{"error": answer}) // strings can always be encoded
	write(w, e.Status, text)
}

func write(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // this fails only when the caller has left
}

// IsRefusal tells Key Vault's answer from a failure of the store.
func IsRefusal(err error) bool {
	_, is := errors.AsType[*api.Error](err)
	return is
}
