package s3_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const bucket = "files"

// zone is a storage zone with S3, on a server of its own. Its clients read no
// configuration, and can dial nothing but loopback.
type zone struct {
	Password, ReadOnlyPassword, S3Hostname string

	*s3.Client
	server *servertest.Server
	t      *testing.T
}

func newZone(t *testing.T) zone { return newZoneOn(t, servertest.Sim(t)) }

func newZoneOn(t *testing.T, server *servertest.Server) zone {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Value(server.CA.PEM())(t))
	server.HTTP.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}

	z := servertest.JSON[zone](server.Call("POST", "/storagezone", `{"Name": "files", "Region": "DE", "StorageZoneType": 1}`).Want(http.StatusCreated))
	z.server, z.t = server, t
	return z.as(bucket, z.Password)
}

// as returns the zone with a new client, since one goes on signing with the first secret of an access key.
func (z zone) as(accessKey, secret string) zone {
	z.Client = s3.New(s3.Options{
		BaseEndpoint: new("https://" + z.S3Hostname), Region: "de", HTTPClient: z.server.HTTP, Retryer: aws.NopRetryer{},
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: secret}, nil
		}),
	})
	return z
}

// plainHTTP makes the SDK sign each body as a whole. Over TLS it sends chunks, with a checksum after them.
func (z zone) plainHTTP(o *s3.Options) { o.BaseEndpoint = new(z.server.BaseURL) }

func upload(key, content string) *s3.PutObjectInput {
	return &s3.PutObjectInput{Bucket: new(bucket), Key: &key, Body: strings.NewReader(content)}
}

func object(key string) *s3.GetObjectInput { return &s3.GetObjectInput{Bucket: new(bucket), Key: &key} }

func (z zone) put(key, content string, options ...func(*s3.Options)) (etag string) {
	z.t.Helper()
	return *testkit.Value(z.PutObject(z.t.Context(), upload(key, content), options...))(z.t).ETag
}

func (z zone) get(input *s3.GetObjectInput, options ...func(*s3.Options)) string {
	z.t.Helper()
	output := testkit.Value(z.GetObject(z.t.Context(), input, options...))(z.t)
	defer output.Body.Close()
	return string(testkit.Value(io.ReadAll(output.Body))(z.t))
}

// send sends a request that is signed in its URL, with headers as pairs of name and value.
func (z zone) send(method, url, body string, headers ...string) (status int, _ http.Header, answer string) {
	z.t.Helper()
	request := testkit.Value(http.NewRequest(method, url, strings.NewReader(body)))(z.t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := z.server.HTTP.Do(request)
	testkit.Must(z.t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(testkit.Value(io.ReadAll(response.Body))(z.t))
}

// codeOf returns the S3 error code of a call's results.
func codeOf[T any](_ T, err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return fmt.Sprint("no refusal: ", err)
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000s", part, text)
	}
}
