package s3_test

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestObjectsOfOddNamesComeBack(t *testing.T) {
	z := newZone(t)
	for _, key := range []string{"a.txt", "dir/naïve 写真+1.jpg", "a%2Fb?c=d&e#f", `~!*'()@:;,=$\`} {
		for _, options := range [][]func(*s3.Options){nil, {z.plainHTTP}} {
			equal(t, "ETag", fmt.Sprintf(`"%x"`, md5.Sum([]byte(key))), z.put(key, key, options...))
			equal(t, "content", key, z.get(object(key), options...))
		}
		testkit.Value(z.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: new(bucket), Key: &key}))(t)
		equal(t, "deleted", "NoSuchKey", codeOf(z.GetObject(t.Context(), object(key))))
	}
	equal(t, "a key that climbs", "InvalidRequest", codeOf(z.PutObject(t.Context(), upload("a/../../b", "x"))))
}

func TestBothAPIsShareTheFiles(t *testing.T) {
	z := newZone(t)
	z.put("by/s3", "one")
	_, _, content := z.send("GET", z.server.BaseURL+"/files/by/s3", "", "AccessKey", z.Password)
	equal(t, "content", "one", content)

	z.send("PUT", z.server.BaseURL+"/files/by/http.png", "two", "AccessKey", z.Password)
	head := testkit.Value(z.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new(bucket), Key: new("by/http.png")}))(t)
	equal(t, "head", []string{fmt.Sprintf(`"%x"`, md5.Sum([]byte("two"))), "image/png", "3"}, []string{*head.ETag, *head.ContentType, fmt.Sprint(*head.ContentLength)})
}

func TestRangesAndConditions(t *testing.T) {
	z := newZone(t)
	etag := z.put("a", "0123456789")
	with := func(change func(*s3.GetObjectInput)) *s3.GetObjectInput {
		input := object("a")
		change(input)
		return input
	}
	equal(t, "range", "234", z.get(with(func(i *s3.GetObjectInput) { i.Range, i.IfMatch = new("bytes=2-4"), &etag })))
	equal(t, "suffix", "89", z.get(with(func(i *s3.GetObjectInput) { i.Range = new("bytes=-2") })))
	for want, change := range map[string]func(*s3.GetObjectInput){
		"InvalidRange":       func(i *s3.GetObjectInput) { i.Range = new("bytes=10-") },
		"PreconditionFailed": func(i *s3.GetObjectInput) { i.IfUnmodifiedSince = new(time.Now().Add(-time.Hour)) },
		"NotModified":        func(i *s3.GetObjectInput) { i.IfNoneMatch = &etag },
	} {
		equal(t, "code", want, codeOf(z.GetObject(t.Context(), with(change))))
	}
	equal(t, "an ETag without quotes", "NotModified", codeOf(z.GetObject(t.Context(), with(func(i *s3.GetObjectInput) { i.IfNoneMatch = new(strings.Trim(etag, `"`)) }))))
}

func TestChecksumsAreChecked(t *testing.T) {
	z := newZone(t)
	for _, algorithm := range []types.ChecksumAlgorithm{"CRC32", "CRC32C", "CRC64NVME", "SHA1", "SHA256"} {
		input := upload("a", strings.Repeat("x", 100_000))
		input.ChecksumAlgorithm = algorithm
		testkit.Value(z.PutObject(t.Context(), input))(t)
	}
	bySHA, byMD5 := upload("a", "new"), upload("a", "new")
	bySHA.ChecksumSHA256, byMD5.ContentMD5 = new("47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="), new("1B2M2Y8AsgTpgAmY7PhCfg==")
	equal(t, "SHA-256", "BadDigest", codeOf(z.PutObject(t.Context(), bySHA)))
	equal(t, "MD5", "BadDigest", codeOf(z.PutObject(t.Context(), byMD5)))
	equal(t, "length", 100_000, len(z.get(object("a"))))
}

func TestCopyStaysWithinTheZone(t *testing.T) {
	z := newZone(t)
	source := upload("from here", "content")
	source.ContentType = new("text/x-own")
	etag := testkit.Value(z.PutObject(t.Context(), source))(t).ETag
	copying := func(source string, ifMatch *string) (*s3.CopyObjectOutput, error) {
		return z.CopyObject(t.Context(), &s3.CopyObjectInput{Bucket: new(bucket), Key: new("to"), CopySource: new(url.PathEscape(source)), CopySourceIfMatch: ifMatch})
	}
	equal(t, "ETag", etag, testkit.Value(copying("files/from here", etag))(t).CopyObjectResult.ETag)
	equal(t, "content", "content", z.get(object("to")))
	equal(t, "type", "text/x-own", *testkit.Value(z.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new(bucket), Key: new("to")}))(t).ContentType)
	equal(t, "changed", "PreconditionFailed", codeOf(copying("files/from here", new(`"other"`))))
	equal(t, "missing", "NoSuchKey", codeOf(copying("files/none", nil)))
	equal(t, "other zone", "InvalidRequest", codeOf(copying("other/from here", nil)))
}

func TestListsArePagedAndGrouped(t *testing.T) {
	z := newZone(t)
	for _, key := range []string{"a b+c", "dir/1", "dir/2", "dir/sub/3", "empty/", "z"} {
		z.put(key, "")
	}
	list := func(prefix, delimiter string) (keys []string) {
		pages := s3.NewListObjectsV2Paginator(z, &s3.ListObjectsV2Input{Bucket: new(bucket), Prefix: &prefix, Delimiter: &delimiter, MaxKeys: new(int32(1))})
		for pages.HasMorePages() {
			page := testkit.Value(pages.NextPage(t.Context()))(t)
			for _, found := range page.Contents {
				keys = append(keys, *found.Key)
			}
			for _, group := range page.CommonPrefixes {
				keys = append(keys, *group.Prefix+"*")
			}
		}
		return keys
	}
	equal(t, "all", []string{"a b+c", "dir/1", "dir/2", "dir/sub/3", "empty/", "z"}, list("", ""))
	equal(t, "root", []string{"a b+c", "dir/*", "empty/*", "z"}, list("", "/"))
	equal(t, "dir", []string{"dir/1", "dir/2", "dir/sub/*"}, list("dir/", "/"))

	first := testkit.Value(z.ListObjects(t.Context(), &s3.ListObjectsInput{Bucket: new(bucket), Marker: new("dir/1"), MaxKeys: new(int32(2))}))(t)
	equal(t, "version 1", []string{"dir/2", "dir/sub/3"}, []string{*first.Contents[0].Key, *first.NextMarker})
	equal(t, "buckets", bucket, *testkit.Value(z.ListBuckets(t.Context(), nil))(t).Buckets[0].Name)
}

func TestWhatThePlatformLacksIsRefusedOrWarnedOf(t *testing.T) {
	z := newZone(t)
	input := upload("a", "content")
	input.Metadata, input.CacheControl = map[string]string{"owner": "me"}, new("max-age=1")
	testkit.Value(z.PutObject(t.Context(), input))(t)
	z.server.WaitLog("ignores these headers of an upload: Cache-Control, X-Amz-Meta-Owner")

	equal(t, "DeleteObjects", "NotImplemented", codeOf(z.DeleteObjects(t.Context(), &s3.DeleteObjectsInput{
		Bucket: new(bucket), Delete: &types.Delete{Objects: []types.ObjectIdentifier{{Key: new("a")}}},
	})))
	equal(t, "PutObjectAcl", "NotImplemented", codeOf(z.PutObjectAcl(t.Context(), &s3.PutObjectAclInput{Bucket: new(bucket), Key: new("a"), ACL: "public-read"})))
	form := testkit.Value(s3.NewPresignClient(z.Client).PresignPostObject(t.Context(), upload("a", "")))(t)
	_, _, refusal := z.send("POST", form.URL, "", "Content-Type", "multipart/form-data; boundary=b")
	contains(t, refusal, "Presign a PUT")
	equal(t, "content", "content", z.get(object("a")))

	z.server.Call("POST", "/_sim/faults", `{"path": "/files/*", "status": 503, "count": 1}`).Want(http.StatusCreated)
	equal(t, "a fault", "SlowDown", codeOf(z.GetObject(t.Context(), object("a"))))
}
