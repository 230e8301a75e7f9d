package s3

import (
	"cmp"
	"encoding/base64"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

const maxPageSize = 1000

// listBuckets has the one zone that the credentials open.
func (c *call) listBuckets() error {
	type bucket struct{ Name, CreationDate string }
	return answer(c, "ListAllMyBucketsResult", struct {
		Owner   string   `xml:"Owner>ID"`
		Buckets []bucket `xml:"Buckets>Bucket"`
	}{c.Account, []bucket{{c.Name, timestamp(c.Modified)}}})
}

func (c *call) headBucket() error {
	c.w.Header().Set("X-Amz-Bucket-Region", strings.ToLower(c.Region))
	return nil
}

func (c *call) bucketLocation() error {
	return answer(c, "LocationConstraint", strings.ToLower(c.Region))
}

// createBucket gives the answer that tools such as rclone, which create a bucket to be sure of it, go on after.
// So it is not logged as a refusal.
func (c *call) createBucket() error {
	writeError(c.w, c.r, &api.Error{
		Status: http.StatusConflict, Code: "BucketAlreadyOwnedByYou", Detail: "The zone " + c.Name + " exists. Zones are created with POST /storagezone.",
	})
	return nil
}

type object struct {
	Key, LastModified, ETag string
	Size                    int64
	StorageClass            string
}

type commonPrefix struct{ Prefix string }

// objectList is the answer of both versions of ListObjects.
type objectList struct {
	Name, Prefix string
	Delimiter    string `xml:",omitempty"`
	EncodingType string `xml:",omitempty"`
	MaxKeys      int
	IsTruncated  bool

	Marker     *string
	NextMarker string `xml:",omitempty"`

	KeyCount              *int
	StartAfter            string `xml:",omitempty"`
	ContinuationToken     string `xml:",omitempty"`
	NextContinuationToken string `xml:",omitempty"`

	Contents       []object
	CommonPrefixes []commonPrefix
}

func (c *call) listObjects() error {
	size, err := c.pageSize("max-keys")
	if err != nil {
		return err
	}
	prefix, delimiter, token := c.query.Get("prefix"), c.query.Get("delimiter"), c.query.Get("continuation-token")
	continued, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return invalid("continuation-token must be the NextContinuationToken of the page before.")
	}
	after := cmp.Or(string(continued), c.query.Get("start-after"), c.query.Get("marker"))
	var page []files.Entry
	list := objectList{Name: c.Name, Prefix: c.encoded(prefix), Delimiter: c.encoded(delimiter), EncodingType: c.query.Get("encoding-type"), MaxKeys: size}
	err = c.Files.View(func(tx *files.Tx) error {
		page, list.IsTruncated = take(tx.Children(prefix, delimiter, after), size)
		return nil
	})
	if err != nil {
		return err
	}

	for _, entry := range page {
		if delimiter != "" && strings.Contains(entry.Key[len(prefix):], delimiter) {
			list.CommonPrefixes = append(list.CommonPrefixes, commonPrefix{c.encoded(entry.Key)})
		} else {
			list.Contents = append(list.Contents, object{c.encoded(entry.Key), timestamp(entry.Changed), quoted(cmp.Or(entry.ETag, emptyETag)), entry.Size, "STANDARD"})
		}
	}
	var next string
	if list.IsTruncated {
		next = page[len(page)-1].Key
	}
	if c.query.Get("list-type") == "2" {
		list.KeyCount, list.StartAfter = new(len(page)), c.encoded(c.query.Get("start-after"))
		list.ContinuationToken, list.NextContinuationToken = token, base64.RawURLEncoding.EncodeToString([]byte(next))
	} else {
		list.Marker, list.NextMarker = new(c.encoded(after)), c.encoded(next)
	}
	return answer(c, "ListBucketResult", list)
}

// encoded returns a key as the request wants keys listed.
func (c *call) encoded(key string) string {
	if c.query.Get("encoding-type") == "url" {
		return escapePath(key)
	}
	return key
}

func (c *call) pageSize(param string) (int, error) {
	size, err := strconv.Atoi(cmp.Or(c.query.Get(param), strconv.Itoa(maxPageSize)))
	if err != nil || size < 0 {
		return 0, invalid("%s must be a whole number from 0.", param)
	}
	return min(size, maxPageSize), nil
}

// take returns the first entries, and whether more follow. A page of none has no next one to point to.
func take(entries iter.Seq[files.Entry], size int) (page []files.Entry, more bool) {
	for entry := range entries {
		if len(page) == size {
			return page, size > 0
		}
		page = append(page, entry)
	}
	return page, false
}
