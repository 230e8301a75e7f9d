package s3_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestCredentialsMustBeTheZones(t *testing.T) {
	z := newZone(t)
	z.put("a", "content")
	plain := servertest.JSON[zone](z.server.Call("POST", "/storagezone", `{"Name": "plain", "Region": "DE"}`))
	in := func(bucket string) *s3.GetObjectInput { return &s3.GetObjectInput{Bucket: &bucket, Key: new("a")} }

	equal(t, "wrong secret", "SignatureDoesNotMatch", codeOf(z.as(bucket, z.server.Key).GetObject(t.Context(), object("a"))))
	equal(t, "unknown access key", "AccessDenied", codeOf(z.as("nobody", z.Password).GetObject(t.Context(), object("a"))))
	equal(t, "another zone's", "AccessDenied", codeOf(z.as("plain", plain.Password).GetObject(t.Context(), object("a"))))
	equal(t, "unknown bucket", "NoSuchBucket", codeOf(z.GetObject(t.Context(), in("missing"))))
	equal(t, "zone without S3", "ServiceUnavailable", codeOf(z.as("plain", plain.Password).GetObject(t.Context(), in("plain"))))
	equal(t, "read-only write", "AccessDenied", codeOf(z.as(bucket, z.ReadOnlyPassword).PutObject(t.Context(), upload("a", "new"))))
	equal(t, "read-only read", "content", z.as(bucket, z.ReadOnlyPassword).get(object("a")))
}

func TestProductionNamesTakeTheBucketInHostOrPath(t *testing.T) {
	z := newZone(t)
	transport := z.server.HTTP.Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, z.S3Hostname)
	}
	t.Cleanup(transport.CloseIdleConnections)
	at := func(region string, inPath bool) func(*s3.Options) {
		return func(o *s3.Options) {
			o.BaseEndpoint, o.UsePathStyle, o.HTTPClient = new("https://"+region+"-s3.storage.bunnycdn.com"), inPath, &http.Client{Transport: transport}
		}
	}
	z.put("dir/a", "content", at("de", false))
	equal(t, "content", "content", z.get(object("dir/a"), at("de", true)))
	equal(t, "wrong region", "NoSuchBucket", codeOf(z.GetObject(t.Context(), object("dir/a"), at("ny", false))))
}

type clientFunc func(*http.Request) (*http.Response, error)

func (f clientFunc) Do(r *http.Request) (*http.Response, error) { return f(r) }

func TestRequestThatChangesAfterSigningIsRefused(t *testing.T) {
	z := newZone(t)
	for i, c := range []struct {
		code   string
		change func(*http.Request)
	}{
		{"SignatureDoesNotMatch", func(r *http.Request) { r.URL.Path += "x" }},
		{"SignatureDoesNotMatch", func(r *http.Request) { r.URL.RawQuery += "&x=1" }},
		{"SignatureDoesNotMatch", func(r *http.Request) { r.Method = http.MethodDelete }},
		{"SignatureDoesNotMatch", func(r *http.Request) { r.Header.Set("Content-Type", "text/html") }},
		{"XAmzContentSHA256Mismatch", func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("other")) }},
		{"AccessDenied", func(r *http.Request) { r.Header.Set("X-Amz-Copy-Source", "files/secret") }},
	} {
		got := codeOf(z.PutObject(t.Context(), upload("a", "first"), z.plainHTTP, func(o *s3.Options) {
			o.HTTPClient = clientFunc(func(r *http.Request) (*http.Response, error) {
				c.change(r)
				return z.server.HTTP.Do(r)
			})
		}))
		if got != c.code {
			t.Errorf("change %d: got %s, want %s", i, got, c.code)
		}
	}
	equal(t, "stored", "NoSuchKey", codeOf(z.GetObject(t.Context(), object("a"))))
}

func TestPresignedURLsWorkUntilTheyExpire(t *testing.T) {
	z := newZone(t)
	presigner := s3.NewPresignClient(z.Client)
	put := testkit.Value(presigner.PresignPutObject(t.Context(), &s3.PutObjectInput{Bucket: new(bucket), Key: new("page 1.html")}))(t)
	status, header, _ := z.send("OPTIONS", put.URL, "", "Origin", "http://shop.localhost")
	equal(t, "preflight", []any{http.StatusOK, "*"}, []any{status, header.Get("Access-Control-Allow-Origin")})
	z.send("PUT", put.URL, "<p>", "Origin", "http://shop.localhost")

	get := testkit.Value(presigner.PresignGetObject(t.Context(), object("page 1.html")))(t)
	_, header, content := z.send("GET", get.URL, "")
	equal(t, "page", []string{"<p>", "sandbox"}, []string{content, header.Get("Content-Security-Policy")})
	_, _, refusal := z.send("DELETE", get.URL, "")
	contains(t, refusal, "SignatureDoesNotMatch")

	signed := func(ago time.Duration, expires string) string {
		request := testkit.Value(http.NewRequest(http.MethodGet, "https://"+z.S3Hostname+"/files/?X-Amz-Expires="+expires, nil))(t)
		url, _, err := signer.NewSigner().PresignHTTP(t.Context(), aws.Credentials{AccessKeyID: bucket, SecretAccessKey: z.Password},
			request, "UNSIGNED-PAYLOAD", "s3", "de", time.Now().Add(-ago))
		testkit.Must(t, err)
		_, _, answer := z.send("GET", url, "")
		return answer
	}
	contains(t, signed(6*24*time.Hour, "604800"), "<Key>page 1.html</Key>")
	contains(t, signed(time.Minute, "30"), "Request has expired")
	contains(t, signed(0, "604801"), "from 1 to 604800")
	contains(t, signed(-time.Hour, "30"), "RequestTimeTooSkewed")
}
