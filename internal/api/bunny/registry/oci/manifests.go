package oci

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

// manifest is that of an image, or an index of those for several platforms.
type manifest struct {
	MediaType types.MediaType `json:"mediaType"`
	Config    *v1.Descriptor  `json:"config"`
	Layers    []v1.Descriptor `json:"layers"`
	Manifests []v1.Descriptor `json:"manifests"`
}

// blobs returns the digests of an image's configuration and layers.
func (m manifest) blobs() (digests []string) {
	if m.Config != nil {
		digests = append(digests, m.Config.Digest.String())
	}
	for _, layer := range m.Layers {
		digests = append(digests, layer.Digest.String())
	}
	return digests
}

func (c *call) getManifest() error {
	digest, mediaType, err := c.resolve(c.repository, c.reference)
	if err == nil {
		err = c.send(digest, mediaType)
	}
	return orUnknown(err, "MANIFEST_UNKNOWN", "The repository %s has no image %s.", c.repository, c.reference)
}

func (c *call) getBlob() error {
	return orUnknown(c.send(c.reference, "application/octet-stream"), "BLOB_UNKNOWN", "There is no blob %s.", c.reference)
}

func (c *call) send(digest, mediaType string) error {
	entry, content, err := c.store.Open(blobsPrefix + digest)
	if err != nil {
		return err
	}
	defer content.Close()
	entry.ContentType = mediaType
	c.w.Header().Set("Docker-Content-Digest", digest)
	files.Serve(c.w, c.r, entry, content)
	return nil
}

func (c *call) putManifest() error {
	text, m, err := c.readManifest()
	if err != nil {
		return err
	}
	draft, err := c.store.Receive(bytes.NewReader(text))
	if err != nil {
		return err
	}
	defer draft.Discard()
	digest := digestPrefix + draft.SHA256()
	if isDigest(c.reference) && c.reference != digest {
		return refuse(http.StatusBadRequest, "DIGEST_INVALID", "The manifest's digest is %s, not %s.", digest, c.reference)
	}
	err = c.store.Update(func(tx *files.Tx) error {
		if err := cmp.Or(c.checkParts(tx, m), c.checkRoom(tx), putBlob(tx, draft)); err != nil {
			return err
		}
		needs := strings.Join(append(m.blobs(), digest), " ")
		if err := tx.Mark(manifestKey(c.repository, digest), files.Labels{ContentType: string(m.MediaType), Target: needs}); err != nil || isDigest(c.reference) {
			return err
		}
		return tx.Mark(tagKey(c.repository, c.reference), files.Labels{Target: digest})
	})
	if err == nil {
		c.created(manifestRoute, digest)
	}
	return err
}

func (c *call) created(kind routeKind, digest string) {
	c.w.Header().Set("Location", "/v2/"+c.repository+string(kind)+"/"+digest)
	c.w.Header().Set("Docker-Content-Digest", digest)
	c.w.WriteHeader(http.StatusCreated)
}

func (c *call) readManifest() (text []byte, m manifest, err error) {
	if text, err = io.ReadAll(io.LimitReader(files.Body(c.r), maxDocumentBytes+1)); err != nil {
		return nil, m, err
	}
	if len(text) > maxDocumentBytes {
		return nil, m, refuse(http.StatusRequestEntityTooLarge, "MANIFEST_INVALID", "A manifest can have at most %d bytes.", maxDocumentBytes)
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, m, refuse(http.StatusBadRequest, "MANIFEST_INVALID", "The manifest cannot be read: %.200v.", err)
	}
	m.MediaType = cmp.Or(m.MediaType, types.MediaType(c.r.Header.Get("Content-Type")))
	if !m.MediaType.IsIndex() && (!m.MediaType.IsImage() || m.Config == nil) {
		return nil, m, refuse(http.StatusBadRequest, "MANIFEST_INVALID", "The manifest must be an index, or an image's with a config, in Docker's format 2 or OCI's.")
	}
	return text, m, nil
}

// checkParts refuses a manifest that names something which was not pushed.
func (c *call) checkParts(tx *files.Tx, m manifest) error {
	var size int64
	for _, digest := range m.blobs() {
		blob, err := tx.Get(blobsPrefix + digest)
		if err != nil {
			return refuse(http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN", "The manifest names the blob %s, which was not pushed.", digest)
		}
		if size += blob.Size; size > maxImageBytes {
			return errImageTooLarge()
		}
	}
	for _, child := range m.Manifests {
		if !tx.Has(manifestKey(c.repository, child.Digest.String())) {
			return refuse(http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN", "The index names the manifest %s, which was not pushed.", child.Digest)
		}
	}
	return nil
}

// checkRoom refuses a repository or a tag that would be one too many.
func (c *call) checkRoom(tx *files.Tx) error {
	if all := repositoriesIn(tx); len(all) >= maxRepositories && !slices.Contains(all, c.repository) {
		return overLimit("100 repositories")
	}
	if !isDigest(c.reference) && !tx.Has(tagKey(c.repository, c.reference)) && len(slices.Collect(tx.Scan(tagsPrefix, ""))) >= maxTags {
		return overLimit("1,000 tags")
	}
	return nil
}

// deleteManifest removes a tag alone, or a manifest with its tags and the blobs that no other needs.
func (c *call) deleteManifest() error {
	err := c.store.Update(func(tx *files.Tx) error {
		if !isDigest(c.reference) {
			return tx.Delete(tagKey(c.repository, c.reference))
		}
		mark, err := tx.Get(manifestKey(c.repository, c.reference))
		if err != nil {
			return err
		}
		for _, key := range c.keysThatGoWith(tx, mark) {
			if err := tx.Delete(key); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		c.w.WriteHeader(http.StatusAccepted)
	}
	return orUnknown(err, "MANIFEST_UNKNOWN", "The repository %s has no image %s.", c.repository, c.reference)
}

func (c *call) keysThatGoWith(tx *files.Tx, deleted files.Entry) []string {
	keys := []string{deleted.Key}
	for tag := range tx.Scan(tagKey(c.repository, ""), "") {
		if tag.Target == c.reference {
			keys = append(keys, tag.Key)
		}
	}
	unneeded := map[string]bool{}
	for digest := range strings.FieldsSeq(deleted.Target) {
		unneeded[digest] = true
	}
	for other := range tx.Scan(manifestsPrefix, "") {
		for digest := range strings.FieldsSeq(other.Target) {
			if other.Key != deleted.Key {
				delete(unneeded, digest)
			}
		}
	}
	for digest := range unneeded {
		keys = append(keys, blobsPrefix+digest)
	}
	return keys
}
