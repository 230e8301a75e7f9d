package s3

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
	"github.com/bunnysim/bunnysim/internal/api/bunny/storage"
)

const uploadLifetime = 10 * 24 * time.Hour

// A zone's Parts holds a mark for each multipart upload, and a file for each of its parts.
const (
	uploadsPrefix = "uploads/"
	partsPrefix   = "parts/"
	// idSeparator is in no key, and sorts before all that is.
	idSeparator = "\x00"
)

// upload is an unfinished multipart upload. Its ID starts with the time of its creation.
type upload struct{ key, id string }

func uploadOf(mark files.Entry) upload {
	key, id, _ := strings.Cut(strings.TrimPrefix(mark.Key, uploadsPrefix), idSeparator)
	return upload{key, id}
}

func (u upload) markKey() string           { return uploadsPrefix + u.key + idSeparator + u.id }
func (u upload) partsPrefix() string       { return partsPrefix + u.id + "/" }
func (u upload) partKey(number int) string { return fmt.Sprintf("%s%05d", u.partsPrefix(), number) }

func (u upload) expired(now time.Time) bool { return u.id < uploadIDPrefix(now.Add(-uploadLifetime)) }

func uploadIDPrefix(created time.Time) string { return fmt.Sprintf("%016x", created.UnixMicro()) }

func (u upload) delete(tx *files.Tx) error {
	_, err := tx.DeleteAll(u.partsPrefix())
	return errors.Join(err, tx.Delete(u.markKey()))
}

// upload returns the upload that the request names, and its mark.
func (c *call) upload(tx *files.Tx) (upload, files.Entry, error) {
	u := upload{c.key, c.query.Get("uploadId")}
	mark, err := tx.Get(u.markKey())
	if err != nil || u.expired(c.Now()) {
		return u, mark, refuse(http.StatusNotFound, "NoSuchKey", "The key has no such multipart upload. It may have been completed or aborted, or be over 10 days old.")
	}
	return u, mark, nil
}

// createUpload also removes the uploads that have expired.
func (c *call) createUpload() error {
	c.warnOfDroppedHeaders()
	contentType := c.r.Header.Get("Content-Type")
	if err := storage.CheckType(contentType); err != nil {
		return err
	}
	if storage.IsFolder(c.key) {
		return invalid("The key ends in a slash, so it names a folder, which has no content.")
	}
	now := c.Now()
	created := upload{c.key, uploadIDPrefix(now) + rand.Text()}
	err := c.Parts.Update(func(tx *files.Tx) error {
		for _, mark := range slices.Collect(tx.Scan(uploadsPrefix, "")) {
			if old := uploadOf(mark); old.expired(now) {
				if err := old.delete(tx); err != nil {
					return err
				}
			}
		}
		return tx.Mark(created.markKey(), files.Labels{ContentType: contentType})
	})
	if err != nil {
		return err
	}
	return answer(c, "InitiateMultipartUploadResult", struct {
		Bucket, Key string
		UploadID    string `xml:"UploadId"`
	}{c.Name, c.key, created.id})
}

func (c *call) abortUpload() error {
	err := c.Parts.Update(func(tx *files.Tx) error {
		u, _, err := c.upload(tx)
		if err != nil {
			return err
		}
		return u.delete(tx)
	})
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

type listedUpload struct {
	Key       string
	UploadID  string `xml:"UploadId"`
	Initiated string
}

type uploadList struct {
	Bucket, Prefix     string
	Delimiter          string `xml:",omitempty"`
	KeyMarker          string
	UploadIDMarker     string `xml:"UploadIdMarker"`
	NextKeyMarker      string
	NextUploadIDMarker string `xml:"NextUploadIdMarker"`
	MaxUploads         int
	IsTruncated        bool
	Upload             []listedUpload
	CommonPrefixes     []commonPrefix
}

func (c *call) listUploads() (err error) {
	list := uploadList{
		Bucket: c.Name, Prefix: c.query.Get("prefix"), Delimiter: c.query.Get("delimiter"),
		KeyMarker: c.query.Get("key-marker"), UploadIDMarker: c.query.Get("upload-id-marker"),
	}
	if list.MaxUploads, err = c.pageSize("max-uploads"); err != nil {
		return err
	}
	if list.Delimiter != "" && list.Delimiter != "/" {
		return invalid("The delimiter of a list of uploads must be /.")
	}
	after := upload{list.KeyMarker, list.UploadIDMarker}
	if after.id == "" {
		after.id = "\xff" // past all uploads of that key
	}
	var page []files.Entry
	err = c.Parts.View(func(tx *files.Tx) error {
		page, list.IsTruncated = take(tx.Children(uploadsPrefix+list.Prefix, list.Delimiter, after.markKey()), list.MaxUploads)
		return nil
	})
	if err != nil {
		return err
	}
	for _, mark := range page {
		u := uploadOf(mark)
		list.NextKeyMarker, list.NextUploadIDMarker = u.key, u.id
		if u.id == "" {
			list.CommonPrefixes = append(list.CommonPrefixes, commonPrefix{u.key})
		} else if !u.expired(c.Now()) {
			list.Upload = append(list.Upload, listedUpload{u.key, u.id, timestamp(mark.Created)})
		}
	}
	return answer(c, "ListMultipartUploadsResult", list)
}
