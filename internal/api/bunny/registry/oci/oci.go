// Package oci is bunny.net's own image registry, which speaks the OCI
// distribution protocol. Each account has one store of images, which its API
// key opens and which its apps run from without credentials.
package oci

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"path/filepath"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/podnet"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Host is the registry's production name.
const Host = "registry.bunny.net"

const loginUser = "token"

// Registry holds the images of all accounts.
type Registry struct {
	server  *api.Server
	root    *files.Root
	uploads uploads
}

// Mount adds the registry to the server's ports. It keeps its files below dataDir, apart from those of any other instance.
func Mount(server *api.Server, dataDir, instance string) *Registry {
	reg := &Registry{server: server, root: files.NewRoot(filepath.Join(dataDir, "registry", instance))}
	server.MountService(api.Service{
		Claims:   reg.claims,
		PodNames: reg.podNames,
		PodTLS:   true,
		Account: func(r *http.Request) string {
			account, _ := reg.authorize(r)
			return account
		},
		Serve: func(w http.ResponseWriter, r *http.Request) error {
			err := files.Refusal(reg.serve(w, r))
			if refusal, ok := errors.AsType[*api.Error](err); ok && isRoutine(r, refusal) {
				writeError(w, r, refusal)
				return nil
			}
			return err
		},
		WriteError: writeError,
	})
	return reg
}

// Hooks let apps run the images, and delete those of an account that is reset.
func (reg *Registry) Hooks() api.Hooks {
	return api.Hooks{
		Images: reg.runnable,
		Reset: func(account string) error {
			reg.uploads.dropIf(func(u *upload) bool { return u.account == account })
			return reg.root.RemoveExcept(account, func() (map[string]bool, error) { return nil, nil })
		},
		Close: func() error {
			reg.uploads.dropIf(func(*upload) bool { return true })
			return reg.root.Close()
		},
	}
}

// isRoutine reports the refusals that every push meets, which would crowd the log:
// the first call has no login, and each blob is asked for before it is sent.
func isRoutine(r *http.Request, refusal *api.Error) bool {
	return r.Header.Get("Authorization") == "" && parseRoute(r.URL.Path).kind == pingRoute || r.Method == http.MethodHead && refusal.Status == http.StatusNotFound
}

func (reg *Registry) claims(r *http.Request) bool {
	return edge.HostName(r.Host) == Host || parseRoute(r.URL.Path).kind != "" && reg.server.KnownHost(r.Host)
}

// podNames is empty until the account has pushed an image, since its pods may use the real registry.
func (reg *Registry) podNames(caller workload.Key) []string {
	if repositories, _ := reg.Of(caller.Account).repositories(); len(repositories) == 0 {
		return nil
	}
	return []string{Host}
}

func (reg *Registry) authorize(r *http.Request) (account string, err error) {
	user, key, _ := r.BasicAuth()
	if user != loginUser {
		return "", api.Errorf(http.StatusUnauthorized, "Log in with the user name %s, and the API key as the password.", loginUser)
	}
	if account, err = reg.server.AccountFor(key); err != nil {
		return "", err
	}
	// Any key may open an account, and a pod that could push would choose what the server runs.
	if caller, ok := podnet.CallerOf(r.Context()); ok && (caller.Workload.Account != account || r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return "", api.Errorf(http.StatusForbidden, "A pod can only read its own account's images.")
	}
	return account, nil
}

// call is a request with a valid key.
type call struct {
	Images
	route
	account string
	uploads *uploads
	w       http.ResponseWriter
	r       *http.Request
}

func (reg *Registry) serve(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	account, err := reg.authorize(r)
	if err != nil {
		return err
	}
	c := &call{Images: reg.Of(account), route: parseRoute(r.URL.Path), account: account, uploads: &reg.uploads, w: w, r: r}
	if err := c.check(); err != nil && c.kind == blobRoute && r.Method == http.MethodHead {
		// A push asks this first. It then goes on to a request whose refusal can give the cause.
		return refuse(http.StatusNotFound, "BLOB_UNKNOWN", "There is no such blob.")
	} else if err != nil {
		return err
	}
	operation := c.operations()[r.Method]
	if operation == nil {
		return api.Errorf(http.StatusMethodNotAllowed, "The registry has no operation %.20s %.200s.", r.Method, r.URL.Path)
	}
	return operation()
}

// operations are those of the call's path, by method.
func (c *call) operations() map[string]func() error {
	switch c.kind {
	case pingRoute:
		ping := func() error { return writeJSON(c.w, http.StatusOK, struct{}{}) }
		return map[string]func() error{"GET": ping, "HEAD": ping}
	case catalogRoute:
		return map[string]func() error{"GET": c.listRepositories}
	case tagsRoute:
		return map[string]func() error{"GET": c.listTags}
	case manifestRoute:
		return map[string]func() error{"GET": c.getManifest, "HEAD": c.getManifest, "PUT": c.putManifest, "DELETE": c.deleteManifest}
	case blobRoute:
		return map[string]func() error{"GET": c.getBlob, "HEAD": c.getBlob}
	case uploadRoute:
		if c.reference == "" {
			return map[string]func() error{"POST": c.startUpload}
		}
		return map[string]func() error{"GET": c.showUpload, "PATCH": c.continueUpload, "PUT": c.finishUpload, "DELETE": c.cancelUpload}
	}
	return nil
}

func refuse(status int, code, format string, args ...any) error {
	refusal := api.Errorf(status, format, args...)
	refusal.Code = code
	return refusal
}

// orUnknown turns a missing entry into the 404 of that code.
func orUnknown(err error, code, format string, args ...any) error {
	if errors.Is(err, files.ErrNotFound) {
		return refuse(http.StatusNotFound, code, format, args...)
	}
	return err
}

func writeError(w http.ResponseWriter, _ *http.Request, e *api.Error) {
	if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="bunnysim"`)
	}
	codes := map[int]string{
		http.StatusUnauthorized: "UNAUTHORIZED", http.StatusForbidden: "DENIED",
		http.StatusMethodNotAllowed: "UNSUPPORTED", http.StatusTooManyRequests: "TOOMANYREQUESTS",
	}
	type problem struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	_ = writeJSON(w, e.Status, struct {
		Errors []problem `json:"errors"`
	}{[]problem{{cmp.Or(e.Code, codes[e.Status], "UNKNOWN"), e.Detail}}}) // this fails only when the caller has left
}

func writeJSON[T any](w http.ResponseWriter, status int, answer T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(answer)
}
