package storage

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/edge"
)

const (
	methodDescribe = "DESCRIBE"
	fileMethods    = "GET, HEAD, PUT, DELETE, DESCRIBE"
)

// Service returns the file API.
func (s *Storage) Service() api.Service {
	return api.Service{
		Claims:   s.claims,
		PodNames: s.podNames,
		PodTLS:   true,
		Account: func(r *http.Request) string {
			access, _ := s.unlock(r)
			return access.Account
		},
		Serve: func(w http.ResponseWriter, r *http.Request) error { return files.Refusal(s.serveFiles(w, r)) },
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *api.Error) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			writeStatus(w, e.Status, e.Detail)
		},
	}
}

// claims takes the production names, and on the server's own the paths that start
// with a zone's name. If a route of the API starts so too, the password decides.
func (s *Storage) claims(r *http.Request) bool {
	if !s.server.KnownHost(r.Host) {
		return isFileHost(r.Host)
	}
	name, _ := SplitZone(r.URL.Path)
	if !s.HasZone(name) && !looksLikePassword(api.AccessKey(r)) {
		return false
	}
	if _, err := s.unlock(r); err == nil {
		return true
	}
	return !slices.ContainsFunc(s.server.Routes(), func(route api.Route) bool {
		first, _ := SplitZone(route.Path)
		return strings.EqualFold(first, name)
	})
}

// SplitZone returns the first name in a request's path, and the rest.
func SplitZone(path string) (zone, rest string) {
	zone, rest, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
	return zone, rest
}

func (s *Storage) unlock(r *http.Request) (Access, error) {
	name, _ := SplitZone(r.URL.Path)
	return s.Unlock(r.Context(), name, func(password string) bool {
		return subtle.ConstantTimeCompare([]byte(password), []byte(api.AccessKey(r))) == 1
	})
}

func (s *Storage) serveFiles(w http.ResponseWriter, r *http.Request) error {
	if AllowAnyOrigin(w, r, fileMethods) {
		return nil
	}
	access, err := s.authorize(r)
	if err != nil {
		return err
	}
	_, path := SplitZone(r.URL.Path)
	key, err := CleanPath(path)
	if err != nil {
		return api.Errorf(http.StatusBadRequest, "The path is invalid: %v.", err)
	}
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		if IsFolder(key) {
			return access.list(w, key)
		}
		err = access.download(w, r, key)
	case methodDescribe:
		err = access.describeKey(w, key)
	case http.MethodPut:
		err = access.upload(w, r, key)
	case http.MethodDelete:
		err = access.remove(w, r, key)
	default:
		w.Header().Set("Allow", fileMethods)
		return api.Errorf(http.StatusMethodNotAllowed, "The file API takes %s, not %.20s.", fileMethods, r.Method)
	}
	if !errors.Is(err, files.ErrNotFound) {
		return err
	}
	const notFound = "Object Not Found"
	if r.Method == http.MethodHead || r.Method == methodDescribe { // clients ask so whether a file exists, which is nothing for the log
		writeStatus(w, http.StatusNotFound, notFound)
		return nil
	}
	return api.Errorf(http.StatusNotFound, notFound)
}

// authorize answers 401 for each of several causes, as the platform does, but says which.
func (s *Storage) authorize(r *http.Request) (Access, error) {
	name, _ := SplitZone(r.URL.Path)
	access, err := s.unlock(r)
	switch {
	case errors.Is(err, ErrNoZone):
		err = api.Errorf(http.StatusUnauthorized, "Unauthorized: there is no storage zone %.70q. A path starts with the zone's name.", name)
	case errors.Is(err, ErrWrongPassword):
		err = api.Errorf(http.StatusUnauthorized, "Unauthorized: the AccessKey header must hold a password of the zone %s. The account's API key will not do.", name)
	case err != nil:
	case isFileHost(r.Host) && edge.HostName(r.Host) != fileHost(access.Region):
		err = api.Errorf(http.StatusUnauthorized, "Unauthorized: the zone %s is in %s, so its host is %s.", name, access.Region, fileHost(access.Region))
	case access.ReadOnly && (r.Method == http.MethodPut || r.Method == http.MethodDelete):
		err = api.Errorf(http.StatusUnauthorized, "Unauthorized: the read-only password cannot change files.")
	}
	return access, err
}

// AllowAnyOrigin lets any web page read the answer, and reports whether the request was a preflight, which it has answered.
func AllowAnyOrigin(w http.ResponseWriter, r *http.Request, methods string) (answered bool) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "*")
	if r.Method != http.MethodOptions {
		return false
	}
	w.Header().Set("Access-Control-Allow-Methods", methods)
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusOK)
	return true
}

func writeStatus(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, statusAnswer{HTTPCode: status, Message: message})
}

func writeJSON[T any](w http.ResponseWriter, status int, answer T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // this fails only when the caller has left
}
