package oci

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

// maxIdleUploads bounds the open files of pushes that were given up.
const maxIdleUploads = 200

// upload is a blob that is being pushed. It does not outlive the server: a client then starts it again.
type upload struct {
	id, account string
	draft       *files.Draft
}

// uploads holds those that no request is working on, oldest first. A request takes one out, and so has it to itself.
type uploads struct {
	mu   sync.Mutex
	idle []*upload
}

func (us *uploads) put(u *upload) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if us.idle = append(us.idle, u); len(us.idle) > maxIdleUploads {
		us.idle[0].draft.Discard()
		us.idle = slices.Delete(us.idle, 0, 1)
	}
}

func (us *uploads) take(account, id string) (*upload, error) {
	us.mu.Lock()
	defer us.mu.Unlock()
	i := slices.IndexFunc(us.idle, func(u *upload) bool { return u.account == account && u.id == id })
	if i < 0 {
		return nil, refuse(http.StatusNotFound, "BLOB_UPLOAD_UNKNOWN", "There is no such upload, or another request is writing to it. Start it again.")
	}
	u := us.idle[i]
	us.idle = slices.Delete(us.idle, i, i+1)
	return u, nil
}

func (us *uploads) dropIf(unwanted func(*upload) bool) {
	us.mu.Lock()
	defer us.mu.Unlock()
	for _, u := range us.idle {
		if unwanted(u) {
			u.draft.Discard()
		}
	}
	us.idle = slices.DeleteFunc(us.idle, unwanted)
}

// startUpload may also be the whole of one, or find that another repository has the blob.
func (c *call) startUpload() error {
	query := c.r.URL.Query()
	if _, err := c.store.Get(blobsPrefix + query.Get("mount")); err == nil {
		c.created(blobRoute, query.Get("mount"))
		return nil
	}
	draft, err := c.store.Create()
	if err != nil {
		return err
	}
	u := &upload{id: uuid.NewString(), account: c.account, draft: draft}
	if query.Has("digest") {
		return c.finish(u)
	}
	c.pause(u, http.StatusAccepted)
	return nil
}

// pause puts an upload back, and tells the client where to go on.
func (c *call) pause(u *upload, status int) {
	c.w.Header().Set("Location", "/v2/"+c.repository+string(uploadRoute)+"/"+u.id)
	c.w.Header().Set("Docker-Upload-Uuid", u.id)
	c.w.Header().Set("Range", fmt.Sprintf("0-%d", max(u.draft.Size()-1, 0)))
	c.uploads.put(u)
	c.w.WriteHeader(status)
}

func (c *call) showUpload() error {
	u, err := c.uploads.take(c.account, c.reference)
	if err == nil {
		c.pause(u, http.StatusNoContent)
	}
	return err
}

func (c *call) cancelUpload() error {
	u, err := c.uploads.take(c.account, c.reference)
	if err == nil {
		u.draft.Discard()
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (c *call) continueUpload() error {
	u, err := c.uploads.take(c.account, c.reference)
	if err != nil {
		return err
	}
	var first int64
	if n, _ := fmt.Sscanf(c.r.Header.Get("Content-Range"), "%d-", &first); n == 1 && first != u.draft.Size() {
		defer c.uploads.put(u)
		return refuse(http.StatusRequestedRangeNotSatisfiable, "BLOB_UPLOAD_INVALID", "The next chunk must start at byte %d, not %d.", u.draft.Size(), first)
	}
	if err := c.append(u); err != nil {
		u.draft.Discard()
		return err
	}
	c.pause(u, http.StatusAccepted)
	return nil
}

func (c *call) finishUpload() error {
	u, err := c.uploads.take(c.account, c.reference)
	if err != nil {
		return err
	}
	return c.finish(u)
}

func (c *call) finish(u *upload) error {
	defer u.draft.Discard()
	digest := c.r.URL.Query().Get("digest")
	if err := checkDigest(digest); err != nil {
		return err
	}
	if err := c.append(u); err != nil {
		return err
	}
	if actual := digestPrefix + u.draft.SHA256(); actual != digest {
		return refuse(http.StatusBadRequest, "DIGEST_INVALID", "The blob's digest is %s, not %s.", actual, digest)
	}
	if err := u.draft.Seal(); err != nil {
		return err
	}
	if err := c.store.Update(func(tx *files.Tx) error { return putBlob(tx, u.draft) }); err != nil {
		return err
	}
	c.created(blobRoute, digest)
	return nil
}

func (c *call) append(u *upload) error {
	room := maxImageBytes - u.draft.Size()
	if c.r.ContentLength > room {
		return errImageTooLarge()
	}
	n, err := io.Copy(u.draft, io.LimitReader(files.Body(c.r), room+1))
	if n > room {
		return errImageTooLarge()
	}
	return err
}
