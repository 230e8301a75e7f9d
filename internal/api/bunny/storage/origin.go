package storage

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

const default404Path = "bunnycdn_errors/404.html"

// Origin returns what a pull zone fetches a zone's files from. It needs no password, and lists no folder.
func (s *Storage) Origin(account string, zoneID int64) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.serveOrigin(w, r, account, zoneID); err != nil {
			status := http.StatusInternalServerError
			if refusal, ok := errors.AsType[*api.Error](files.Refusal(err)); ok {
				status = refusal.Status
			}
			http.Error(w, err.Error(), status)
		}
	})
}

func (s *Storage) serveOrigin(w http.ResponseWriter, r *http.Request, account string, zoneID int64) error {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		return api.Errorf(http.StatusMethodNotAllowed, "A pull zone can only read from its storage zone.")
	}
	z, err := s.zone(account, zoneID)
	if err != nil {
		return err
	}
	store := s.filesOf(account, z)
	entry, content, err := openPage(store, r.URL.Path)
	if errors.Is(err, files.ErrNotFound) {
		return z.serveMissing(w, r, store)
	} else if err != nil {
		return err
	}
	defer content.Close()
	files.Serve(w, r, entry, content)
	return nil
}

// openPage opens the file at a visitor's path, or the index.html of the folder there.
func openPage(store *files.Store, visited string) (files.Entry, *os.File, error) {
	key, err := CleanPath(visited)
	if err != nil {
		return files.Entry{}, nil, files.ErrNotFound
	}
	entry, content, err := store.Open(key)
	if errors.Is(err, files.ErrNotFound) {
		entry, content, err = store.Open(path.Join(key, "index.html"))
	}
	entry.ContentType = TypeOf(entry, "application/octet-stream")
	return entry, content, err
}

func (z Zone) serveMissing(w http.ResponseWriter, r *http.Request, store *files.Store) error {
	status := http.StatusNotFound
	if z.Rewrite404To200 && path.Ext(r.URL.Path) == "" {
		status = http.StatusOK
	}
	entry, content, err := openPage(store, cmp.Or(z.Custom404Path, default404Path))
	if errors.Is(err, files.ErrNotFound) {
		http.Error(w, "404 Not Found: the storage zone "+z.Name+" has no such file.", status)
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	w.Header().Set("Content-Type", entry.ContentType)
	w.Header().Set("Content-Length", strconv.FormatInt(entry.Size, 10))
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		_, _ = io.Copy(w, content) // the visitor sees from the length if this fails
	}
	return nil
}
