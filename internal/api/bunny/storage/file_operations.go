package storage

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"io"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

func (a Access) list(w http.ResponseWriter, folder string) error {
	entries := []entryAnswer{}
	err := a.Files.View(func(tx *files.Tx) error {
		for entry := range tx.Children(folder, "/", folder) {
			entries = append(entries, a.describe(entry))
		}
		return nil
	})
	if err == nil {
		writeJSON(w, http.StatusOK, entries)
	}
	return err
}

func (a Access) describeKey(w http.ResponseWriter, key string) error {
	var found files.Entry
	err := a.Files.View(func(tx *files.Tx) (err error) {
		if IsFolder(key) {
			for first := range tx.Scan(key, "") {
				found = files.Entry{Key: key, Created: first.Created, Changed: first.Created}
				return nil
			}
		}
		found, err = tx.Get(key)
		return err
	})
	if err == nil {
		writeJSON(w, http.StatusOK, a.describe(found))
	}
	return err
}

func (a Access) download(w http.ResponseWriter, r *http.Request, key string) error {
	entry, content, err := a.Files.Open(key)
	if err != nil {
		return err
	}
	defer content.Close()
	entry.ContentType = TypeOf(entry, "application/octet-stream")
	files.Serve(w, r, entry, content)
	return nil
}

func (a Access) upload(w http.ResponseWriter, r *http.Request, key string) error {
	if IsFolder(key) {
		if err := a.MakeFolder(key, files.Body(r)); err != nil {
			return err
		}
		writeStatus(w, http.StatusCreated, "Directory created.")
		return nil
	}
	labels := files.Labels{ContentType: r.Header.Get("Override-Content-Type")}
	if err := CheckType(labels.ContentType); err != nil {
		return err
	}
	// S3's clients take an ETag for the MD5. Other zones are spared its cost.
	body, sum := files.Body(r), md5.New()
	if a.HasS3() {
		body = io.TeeReader(body, sum)
	}
	draft, err := a.Files.Receive(body)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if labels.ETag = draft.SHA256(); a.HasS3() {
		labels.ETag = hex.EncodeToString(sum.Sum(nil))
	}
	if sent, actual := r.Header.Get("Checksum"), strings.ToUpper(draft.SHA256()); sent != "" && sent != actual {
		return api.Errorf(http.StatusBadRequest, "The Checksum header must be the body's SHA-256 in upper-case hex, which is %s. Nothing was stored.", actual)
	}
	if _, err := a.Files.Put(key, draft, labels); err != nil {
		return err
	}
	writeStatus(w, http.StatusCreated, "File uploaded.")
	return nil
}

// MakeFolder stores an empty folder. It refuses a body, which would be lost.
func (a Access) MakeFolder(key string, body io.Reader) error {
	switch start, err := io.ReadAll(io.LimitReader(body, 1)); {
	case err != nil:
		return err
	case len(start) > 0:
		return api.Errorf(http.StatusBadRequest, "The path names a folder, so the request can have no body. Add the file's name to the path.")
	}
	return a.Files.Update(func(tx *files.Tx) error { return keepFolder(tx, key) })
}

// keepFolder makes a folder stay when it holds nothing. Any other is there only through the keys below it.
func keepFolder(tx *files.Tx, folder string) error {
	if folder == "" || tx.Has(folder) {
		return nil
	}
	return tx.Mark(folder, files.Labels{})
}

func (a Access) remove(w http.ResponseWriter, r *http.Request, key string) error {
	if allowed := cmp.Or(r.URL.Query().Get("allowRootDelete"), r.Header.Get("allowRootDelete")); key == "" && !strings.EqualFold(allowed, "true") {
		return api.Errorf(http.StatusBadRequest, "To delete all files of the zone, send allowRootDelete=true in the query or as a header.")
	}
	err := a.Files.Update(func(tx *files.Tx) error {
		if !IsFolder(key) {
			if err := tx.Delete(key); err != nil {
				return err
			}
		} else if count, err := tx.DeleteAll(key); err != nil {
			return err
		} else if count == 0 && key != "" {
			return files.ErrNotFound
		}
		parent, _ := splitKey(key)
		for range tx.Scan(parent, "") {
			return nil
		}
		return keepFolder(tx, parent)
	})
	if err == nil {
		writeStatus(w, http.StatusOK, "File deleted successfully.")
	}
	return err
}
