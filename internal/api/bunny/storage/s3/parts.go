package s3

import (
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

const (
	maxParts = 10_000
	// maxPartListBytes is far more than a list of maxParts takes.
	maxPartListBytes = 4 << 20
)

func (c *call) putPart() error {
	number, err := strconv.Atoi(c.query.Get("partNumber"))
	if err != nil || number < 1 || number > maxParts {
		return invalid("partNumber must be from 1 to %d.", maxParts)
	}
	if c.copies() {
		return c.copyPart(number)
	}
	body, err := c.payload()
	if err != nil {
		return err
	}
	entry, err := c.storePart(number, body)
	if err == nil {
		c.acknowledge(entry, body)
	}
	return err
}

func (c *call) copyPart(number int) error {
	source, content, err := c.openSource()
	if err != nil {
		return err
	}
	defer content.Close()
	first, last := int64(0), source.Size-1
	if wanted := c.r.Header.Get("X-Amz-Copy-Source-Range"); wanted != "" {
		if _, err := fmt.Sscanf(wanted, "bytes=%d-%d", &first, &last); err != nil || first < 0 || first > last || last >= source.Size {
			return invalid("x-amz-copy-source-range must be bytes=<first>-<last>, within the source's %d bytes.", source.Size)
		}
	}
	if last-first >= maxCopySize {
		return invalid("One request copies at most 5 GB.")
	}
	if _, err := content.Seek(first, io.SeekStart); err != nil {
		return err
	}
	entry, err := c.storePart(number, io.LimitReader(content, last-first+1))
	if err != nil {
		return err
	}
	return answer(c, "CopyPartResult", copyResult{ETag: quoted(entry.ETag), LastModified: timestamp(entry.Changed)})
}

// storePart looks for the upload twice: before it reads the content, and when it stores it.
func (c *call) storePart(number int, content io.Reader) (entry files.Entry, err error) {
	err = c.Parts.View(func(tx *files.Tx) error {
		_, _, err := c.upload(tx)
		return err
	})
	if err != nil {
		return entry, err
	}
	draft, etag, err := receive(c.Parts, content)
	if err != nil {
		return entry, err
	}
	defer draft.Discard()
	err = c.Parts.Update(func(tx *files.Tx) error {
		u, _, err := c.upload(tx)
		if err == nil {
			entry, err = tx.Put(u.partKey(number), draft, files.Labels{ETag: etag})
		}
		return err
	})
	return entry, err
}

type part struct {
	PartNumber         int
	ETag, LastModified string
	Size               int64
}

type partList struct {
	Bucket, Key                                      string
	UploadID                                         string `xml:"UploadId"`
	PartNumberMarker, NextPartNumberMarker, MaxParts int
	IsTruncated                                      bool
	Part                                             []part
}

func (c *call) listParts() (err error) {
	list := partList{Bucket: c.Name, Key: c.key, UploadID: c.query.Get("uploadId")}
	if list.MaxParts, err = c.pageSize("max-parts"); err != nil {
		return err
	}
	if list.PartNumberMarker, err = strconv.Atoi(cmp.Or(c.query.Get("part-number-marker"), "0")); err != nil {
		return invalid("part-number-marker must be a whole number.")
	}
	err = c.Parts.View(func(tx *files.Tx) error {
		u, _, err := c.upload(tx)
		if err != nil {
			return err
		}
		var page []files.Entry
		page, list.IsTruncated = take(tx.Scan(u.partsPrefix(), u.partKey(min(list.PartNumberMarker, maxParts))), list.MaxParts)
		for _, entry := range page {
			list.NextPartNumberMarker, _ = strconv.Atoi(strings.TrimPrefix(entry.Key, u.partsPrefix())) // partKey wrote it
			list.Part = append(list.Part, part{list.NextPartNumberMarker, quoted(entry.ETag), timestamp(entry.Changed), entry.Size})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return answer(c, "ListPartsResult", list)
}

// completeUpload stores the object before it deletes the upload, so that a kill between the two loses nothing.
func (c *call) completeUpload() error {
	chosen, err := c.readPartList()
	if err != nil {
		return err
	}
	var u upload
	var mark files.Entry
	err = c.Parts.View(func(tx *files.Tx) error {
		u, mark, err = c.upload(tx)
		return err
	})
	if err != nil {
		return err
	}
	draft, err := c.Files.Create()
	if err != nil {
		return err
	}
	defer draft.Discard()
	sum := md5.New()
	for _, p := range chosen {
		if err := c.appendPart(draft, u, p); err != nil {
			return err
		}
		raw, _ := hex.DecodeString(p.ETag) // it is the stored one
		sum.Write(raw)
	}
	if err := draft.Seal(); err != nil {
		return err
	}
	entry, err := c.Files.Put(c.key, draft, files.Labels{ContentType: mark.ContentType, ETag: fmt.Sprintf("%x-%d", sum.Sum(nil), len(chosen))})
	if err != nil {
		return err
	}
	if err := c.Parts.Update(u.delete); err != nil && !errors.Is(err, files.ErrNotFound) {
		return err
	}
	scheme := "https://"
	if c.r.TLS == nil {
		scheme = "http://"
	}
	return answer(c, "CompleteMultipartUploadResult", struct{ Location, Bucket, Key, ETag string }{
		scheme + c.r.Host + c.r.URL.EscapedPath(), c.Name, c.key, quoted(entry.ETag),
	})
}

// readPartList returns the parts that a request completes an upload with, and their ETags without quotes.
func (c *call) readPartList() ([]part, error) {
	body, err := c.payload()
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(body, maxPartListBytes))
	if err != nil {
		return nil, err
	}
	var list struct{ Part []part }
	if err := xml.Unmarshal(text, &list); err != nil || len(list.Part) == 0 {
		return nil, refuse(http.StatusBadRequest, "MalformedXML", "The body must be a CompleteMultipartUpload with 1 to %d parts.", maxParts)
	}
	for i, p := range list.Part {
		if i > 0 && p.PartNumber <= list.Part[i-1].PartNumber {
			return nil, refuse(http.StatusBadRequest, "InvalidPartOrder", "The parts must be listed by rising number, and %d follows %d.", p.PartNumber, list.Part[i-1].PartNumber)
		}
		list.Part[i].ETag = strings.Trim(p.ETag, `"`)
	}
	return list.Part, nil
}

func (c *call) appendPart(draft *files.Draft, u upload, p part) error {
	entry, content, err := c.Parts.Open(u.partKey(p.PartNumber))
	if errors.Is(err, files.ErrNotFound) {
		return refuse(http.StatusBadRequest, "InvalidPart", "Part %d was not uploaded.", p.PartNumber)
	} else if err != nil {
		return err
	}
	defer content.Close()
	if entry.ETag != p.ETag {
		return refuse(http.StatusBadRequest, "InvalidPart", "Part %d has the ETag %s, not %.50q.", p.PartNumber, entry.ETag, p.ETag)
	}
	_, err = io.Copy(draft, content)
	return err
}
