package s3

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
)

const (
	defaultType = "binary/octet-stream"
	// emptyETag is the MD5 of nothing, which a folder has.
	emptyETag   = "d41d8cd98f00b204e9800998ecf8427e"
	maxCopySize = 5 << 30
)

func (c *call) getObject() error {
	entry, content, err := c.open(c.key)
	if err != nil {
		return err
	}
	defer content.Close()
	if unchanged, err := checkConditions(c.r.Header, "", entry); err != nil {
		return err
	} else if unchanged { // http.ServeContent would miss an ETag without its quotes
		c.r.Header.Set("If-None-Match", quoted(entry.ETag))
	} else if c.r.Method == http.MethodGet {
		var first int64
		if n, _ := fmt.Sscanf(c.r.Header.Get("Range"), "bytes=%d-", &first); n == 1 && first >= entry.Size {
			return refuse(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The range starts past the object's %d bytes.", entry.Size)
		}
	}
	if c.r.Method == http.MethodHead { // the platform has no ranges for it
		c.r.Header.Del("Range")
	}
	entry.ContentType = storage.TypeOf(entry, defaultType)
	if override := c.query.Get("response-content-type"); override != "" {
		entry.ContentType = override
	}
	for _, name := range []string{"cache-control", "content-disposition", "content-language", "expires"} {
		if value := c.query.Get("response-" + name); value != "" {
			c.w.Header().Set(name, value)
		}
	}
	files.Serve(c.w, c.r, entry, content)
	return nil
}

// open shows a folder that was made by itself as an empty object.
func (c *call) open(key string) (files.Entry, io.ReadSeekCloser, error) {
	if !storage.IsFolder(key) {
		return c.Files.Open(key)
	}
	entry, err := c.Files.Get(key)
	entry.ETag = emptyETag
	return entry, noContent{strings.NewReader("")}, err
}

type noContent struct{ io.ReadSeeker }

func (noContent) Close() error { return nil }

// checkConditions holds an entry to the If headers with that prefix. It refuses
// one that has changed, and reports one that has not although it should have.
func checkConditions(header http.Header, prefix string, entry files.Entry) (unchanged bool, err error) {
	// is reports whether the entry is still the one that an ETag, or else a time, describes.
	is := func(etagHeader, timeHeader string) (same, asked bool) {
		if etags := header.Get(prefix + etagHeader); etags != "" {
			return etags == "*" || strings.Contains(etags, quoted(entry.ETag)) || etags == entry.ETag, true
		}
		since, err := http.ParseTime(header.Get(prefix + timeHeader))
		return !entry.Changed.Truncate(time.Second).After(since), err == nil
	}
	if same, asked := is("If-Match", "If-Unmodified-Since"); asked && !same {
		return false, errPrecondition()
	}
	header.Del(prefix + "If-Match") // http.ServeContent would refuse an ETag without its quotes
	header.Del(prefix + "If-Unmodified-Since")
	same, asked := is("If-None-Match", "If-Modified-Since")
	return asked && same, nil
}

func errPrecondition() error {
	return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the request's conditions does not hold.")
}

func (c *call) putObject() error {
	c.warnOfDroppedHeaders()
	contentType := c.r.Header.Get("Content-Type")
	if err := storage.CheckType(contentType); err != nil {
		return err
	}
	if c.copies() {
		return c.copyObject(contentType)
	}
	body, err := c.payload()
	if err != nil {
		return err
	}
	if storage.IsFolder(c.key) {
		c.w.Header().Set("ETag", quoted(emptyETag))
		return c.MakeFolder(c.key, body)
	}
	entry, err := c.store(body, contentType)
	if err == nil {
		c.acknowledge(entry, body)
	}
	return err
}

// acknowledge answers an upload with its ETag and the checksums that were checked.
func (c *call) acknowledge(entry files.Entry, body *payload) {
	c.w.Header().Set("ETag", quoted(entry.ETag))
	for name := range body.sums {
		if name != "content-md5" {
			c.w.Header().Set(name, body.checksum(name))
		}
	}
}

// store gives the call's key new content.
func (c *call) store(content io.Reader, contentType string) (files.Entry, error) {
	draft, etag, err := receive(c.Files, content)
	if err != nil {
		return files.Entry{}, err
	}
	defer draft.Discard()
	return c.Files.Put(c.key, draft, files.Labels{ContentType: contentType, ETag: etag})
}

// receive is Store.Receive that also returns the content's MD5.
func receive(store *files.Store, content io.Reader) (_ *files.Draft, etag string, _ error) {
	sum := md5.New()
	draft, err := store.Receive(io.TeeReader(content, sum))
	return draft, hex.EncodeToString(sum.Sum(nil)), err
}

func (c *call) copies() bool { return c.r.Header.Get("X-Amz-Copy-Source") != "" }

type copyResult struct {
	ETag           string
	LastModified   string
	ChecksumSHA256 string `xml:",omitempty"`
}

func (c *call) copyObject(sentType string) error {
	source, content, err := c.openSource()
	if err != nil {
		return err
	}
	defer content.Close()
	if source.Size > maxCopySize {
		return invalid("The source has %d bytes, and one request copies at most 5 GB. Copy it in parts.", source.Size)
	}
	if storage.IsFolder(c.key) {
		if err := c.MakeFolder(c.key, content); err != nil {
			return err
		}
		return answer(c, "CopyObjectResult", copyResult{ETag: quoted(emptyETag), LastModified: timestamp(time.Now())})
	}
	contentType := storage.TypeOf(source, "")
	if c.r.Header.Get("X-Amz-Metadata-Directive") == "REPLACE" {
		contentType = sentType
	}
	entry, err := c.store(content, contentType)
	if err != nil {
		return err
	}
	sum, _ := hex.DecodeString(entry.SHA256) // it is hex
	return answer(c, "CopyObjectResult", copyResult{quoted(entry.ETag), timestamp(entry.Changed), base64.StdEncoding.EncodeToString(sum)})
}

// openSource opens the object that x-amz-copy-source names, if it meets the request's conditions.
func (c *call) openSource() (files.Entry, io.ReadSeekCloser, error) {
	escaped, version, _ := strings.Cut(c.r.Header.Get("X-Amz-Copy-Source"), "?")
	source, err := url.PathUnescape(escaped)
	if err != nil || version != "" {
		return files.Entry{}, nil, invalid("x-amz-copy-source must be <bucket>/<key>, URL-encoded and without a version.")
	}
	bucket, path := storage.SplitZone(source)
	if !strings.EqualFold(bucket, c.Name) {
		return files.Entry{}, nil, invalid("Bunny Storage copies only within one zone, and the source is not in %s.", c.Name)
	}
	key, err := cleanKey(path)
	if err != nil {
		return files.Entry{}, nil, err
	}
	entry, content, err := c.open(key)
	if err != nil {
		return files.Entry{}, nil, err
	}
	if unchanged, err := checkConditions(c.r.Header, "X-Amz-Copy-Source-", entry); err != nil || unchanged {
		_ = content.Close()
		return files.Entry{}, nil, errPrecondition()
	}
	return entry, content, nil
}

// deleteObject succeeds for a key that is not there. It leaves what a folder holds.
func (c *call) deleteObject() error {
	if err := c.Files.Update(func(tx *files.Tx) error { return tx.Delete(c.key) }); err != nil && !errors.Is(err, files.ErrNotFound) {
		return err
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}
