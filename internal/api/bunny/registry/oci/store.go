package oci

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

// The platform's limits. All but the last are for an account.
const (
	maxRepositories = 100
	maxTags         = 1000
	maxBlobs        = 5000
	maxTotalBytes   = 100 << 30
	maxImageBytes   = 10 << 30
)

// maxDocumentBytes bounds a manifest or an image's configuration, which are read into memory.
const maxDocumentBytes = 4 << 20

// An account's store has three kinds of keys.
const (
	// blobs/<digest> is a layer, a configuration or a manifest. All repositories share it.
	blobsPrefix = "blobs/"
	// manifests/<repository>@<digest> is a mark with the manifest's type, whose target lists the digests that it needs.
	manifestsPrefix = "manifests/"
	// tags/<repository>:<tag> is a mark whose target is a manifest's digest.
	tagsPrefix = "tags/"
)

func manifestKey(repository, digest string) string {
	return manifestsPrefix + repository + "@" + digest
}
func tagKey(repository, tag string) string { return tagsPrefix + repository + ":" + tag }

// Images are one account's.
type Images struct{ store *files.Store }

// Of returns an account's images.
func (reg *Registry) Of(account string) Images { return Images{reg.root.Store(account, "images")} }

func (i Images) repositories() (names []string, err error) {
	err = i.store.View(func(tx *files.Tx) error {
		names = repositoriesIn(tx)
		return nil
	})
	return names, err
}

func repositoriesIn(tx *files.Tx) []string {
	names := []string{}
	for group := range tx.Children(manifestsPrefix, "@", "") {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(group.Key, manifestsPrefix), "@"))
	}
	slices.Sort(names)
	return names
}

func (i Images) tags(repository string) (tags []string, err error) {
	err = i.store.View(func(tx *files.Tx) error {
		if !slices.Contains(repositoriesIn(tx), repository) {
			return files.ErrNotFound
		}
		tags = []string{}
		for mark := range tx.Scan(tagKey(repository, ""), "") {
			tags = append(tags, strings.TrimPrefix(mark.Key, tagKey(repository, "")))
		}
		return nil
	})
	return tags, err
}

// resolve returns the digest and the type of the manifest that a tag or a digest names.
func (i Images) resolve(repository, reference string) (digest, mediaType string, err error) {
	err = i.store.View(func(tx *files.Tx) error {
		if digest = reference; !isDigest(reference) {
			tag, err := tx.Get(tagKey(repository, reference))
			if err != nil {
				return err
			}
			digest = tag.Target
		}
		mark, err := tx.Get(manifestKey(repository, digest))
		mediaType = mark.ContentType
		return err
	})
	return digest, mediaType, err
}

// decode reads a blob of JSON.
func decode[T any](i Images, digest string) (document T, err error) {
	_, content, err := i.store.Open(blobsPrefix + digest)
	if err != nil {
		return document, err
	}
	defer content.Close()
	err = json.NewDecoder(io.LimitReader(content, maxDocumentBytes)).Decode(&document)
	return document, err
}

// putBlob stores a sealed draft under its digest, unless that is there already.
func putBlob(tx *files.Tx, draft *files.Draft) error {
	digest := digestPrefix + draft.SHA256()
	switch totals := tx.Totals(); {
	case tx.Has(blobsPrefix + digest):
		return nil
	case totals.Files >= maxBlobs:
		return overLimit("5,000 layers, configurations and manifests")
	case totals.Bytes+draft.Size() > maxTotalBytes:
		return overLimit("100 GB of images")
	}
	_, err := tx.Put(blobsPrefix+digest, draft, files.Labels{ContentType: "application/octet-stream", ETag: digest})
	return err
}

func overLimit(limit string) error {
	return refuse(http.StatusForbidden, "DENIED", "An account can have at most %s. Delete some images first.", limit)
}

func errImageTooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "SIZE_INVALID", "An image can have at most 10 GB.")
}
