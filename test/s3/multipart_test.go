package s3_test

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

type multipart struct {
	zone
	key, id *string
}

func (z zone) startMultipart(key string) multipart {
	input := &s3.CreateMultipartUploadInput{Bucket: new(bucket), Key: &key, ContentType: new("text/x-own")}
	return multipart{z, &key, testkit.Value(z.CreateMultipartUpload(z.t.Context(), input))(z.t).UploadId}
}

func (m multipart) tryPart(number int32, content string) (*s3.UploadPartOutput, error) {
	return m.UploadPart(m.t.Context(), &s3.UploadPartInput{Bucket: new(bucket), Key: m.key, UploadId: m.id, PartNumber: &number, Body: strings.NewReader(content)})
}

func (m multipart) part(number int32, content string) types.CompletedPart {
	return types.CompletedPart{PartNumber: &number, ETag: testkit.Value(m.tryPart(number, content))(m.t).ETag}
}

func (m multipart) complete(parts ...types.CompletedPart) (*s3.CompleteMultipartUploadOutput, error) {
	return m.CompleteMultipartUpload(m.t.Context(), &s3.CompleteMultipartUploadInput{
		Bucket: new(bucket), Key: m.key, UploadId: m.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
}

func (z zone) uploads(delimiter string) (keys []string) {
	pages := s3.NewListMultipartUploadsPaginator(z, &s3.ListMultipartUploadsInput{Bucket: new(bucket), Delimiter: &delimiter, MaxUploads: new(int32(1))})
	for pages.HasMorePages() {
		page := testkit.Value(pages.NextPage(z.t.Context()))(z.t)
		for _, upload := range page.Uploads {
			keys = append(keys, *upload.Key)
		}
		for _, group := range page.CommonPrefixes {
			keys = append(keys, *group.Prefix)
		}
	}
	return keys
}

func TestMultipartUploadOutlivesARestart(t *testing.T) {
	z := newZone(t)
	z.put("source", "..two..")
	m := z.startMultipart("big")
	third, first := m.part(10, "three"), m.part(1, "one")
	m.part(5, "left out")
	z.server.Stop()
	z.server.Start()
	copied := testkit.Value(z.UploadPartCopy(t.Context(), &s3.UploadPartCopyInput{
		Bucket: new(bucket), Key: m.key, UploadId: m.id, PartNumber: new(int32(2)), CopySource: new("files/source"), CopySourceRange: new("bytes=2-4"),
	}))(t)
	second := types.CompletedPart{PartNumber: new(int32(2)), ETag: copied.CopyPartResult.ETag}

	var numbers []int32
	for pages := s3.NewListPartsPaginator(z, &s3.ListPartsInput{Bucket: new(bucket), Key: m.key, UploadId: m.id, MaxParts: new(int32(3))}); pages.HasMorePages(); {
		for _, part := range testkit.Value(pages.NextPage(t.Context()))(t).Parts {
			numbers = append(numbers, *part.PartNumber)
		}
	}
	equal(t, "parts", []int32{1, 2, 5, 10}, numbers)
	equal(t, "out of order", "InvalidPartOrder", codeOf(m.complete(second, first)))
	equal(t, "wrong ETag", "InvalidPart", codeOf(m.complete(types.CompletedPart{PartNumber: first.PartNumber, ETag: third.ETag})))
	equal(t, "no parts", "MalformedXML", codeOf(m.complete()))
	equal(t, "part 10,001", "InvalidRequest", codeOf(m.tryPart(10_001, "x")))
	equal(t, "unfinished", "NoSuchKey", codeOf(z.GetObject(t.Context(), object("big"))))

	var sums []byte
	for _, content := range []string{"one", "two", "three"} {
		sum := md5.Sum([]byte(content))
		sums = append(sums, sum[:]...)
	}
	equal(t, "ETag", fmt.Sprintf(`"%x-3"`, md5.Sum(sums)), *testkit.Value(m.complete(first, second, third))(t).ETag)
	equal(t, "content", "onetwothree", z.get(object("big")))
	equal(t, "type", "text/x-own", *testkit.Value(z.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new(bucket), Key: m.key}))(t).ContentType)
	equal(t, "uploads", nil, z.uploads(""))
}

func TestUploadsAreListedAbortedAndExpire(t *testing.T) {
	z := newZone(t)
	aborted, old := z.startMultipart("a"), z.startMultipart("a")
	z.startMultipart("dir/b")
	z.startMultipart("dir/c")
	equal(t, "all", []string{"a", "a", "dir/b", "dir/c"}, z.uploads(""))
	equal(t, "grouped", []string{"a", "a", "dir/"}, z.uploads("/"))

	testkit.Value(z.AbortMultipartUpload(t.Context(), &s3.AbortMultipartUploadInput{Bucket: new(bucket), Key: aborted.key, UploadId: aborted.id}))(t)
	equal(t, "aborted", "NoSuchKey", codeOf(aborted.tryPart(1, "x")))
	old.part(1, "x")
	z.server.Clock.Advance(241 * time.Hour)
	equal(t, "expired", "NoSuchKey", codeOf(old.tryPart(2, "x")))
	z.startMultipart("new")
	equal(t, "left", []string{"new"}, z.uploads(""))
}

func TestPartWithoutAnUploadDoesNotReplaceTheObject(t *testing.T) {
	z := newZone(t)
	z.put("a", "whole")
	request := testkit.Value(http.NewRequest(http.MethodPut, z.server.BaseURL+"/files/a?partNumber=2", nil))(t)
	login := aws.Credentials{AccessKeyID: bucket, SecretAccessKey: z.Password}
	url, _, err := v4.NewSigner().PresignHTTP(t.Context(), login, request, "UNSIGNED-PAYLOAD", "s3", "de", time.Now())
	testkit.Must(t, err)
	_, _, refusal := z.send("PUT", url, "part")
	contains(t, refusal, "no such multipart upload")
	equal(t, "content", "whole", z.get(object("a")))
}
