package s3

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// example is one of the two uploads in signed chunks whose signatures Amazon's
// reference gives. Java's SDK and MinIO's send such bodies, and Go's does not.
type example struct {
	headers                      map[string]string
	signedHeaders, seed, trailer string
	chunks                       [3]string
}

const exampleSecret = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"

func examples() map[string]example {
	return map[string]example{
		"plain": {
			headers:       map[string]string{"X-Amz-Content-Sha256": "STREAMING-AWS4-HMAC-SHA256-PAYLOAD"},
			signedHeaders: "content-encoding;content-length;host;x-amz-content-sha256;x-amz-date;x-amz-decoded-content-length;x-amz-storage-class",
			seed:          "4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9",
			chunks: [3]string{
				"ad80c730a21e5b8d04586a2213dd63b9a0e99e0e2307b0ade35a65485a288648",
				"0055627c9e194cb4542bae2aa5492e3c1575bbb81b612b7d234b86a503ef5497",
				"b6c6ea8a5354eaf15b3cb7646744f4275b71ea724fed81ceb9323e279d449df9",
			},
		},
		"with a trailer": {
			headers:       map[string]string{"X-Amz-Content-Sha256": "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER", "X-Amz-Trailer": "x-amz-checksum-crc32c"},
			signedHeaders: "content-encoding;host;x-amz-content-sha256;x-amz-date;x-amz-decoded-content-length;x-amz-storage-class;x-amz-trailer",
			seed:          "106e2a8a18243abcf37539882f36619c00e2dfc72633413f02d3b74544bfeb8e",
			chunks: [3]string{
				"b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2",
				"1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7",
				"2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992",
			},
			trailer: "x-amz-checksum-crc32c:sOO8/Q==\r\nx-amz-trailer-signature:d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435\r\n",
		},
	}
}

func (e example) body() string {
	return "10000;chunk-signature=" + e.chunks[0] + "\r\n" + strings.Repeat("a", 65536) + "\r\n" +
		"400;chunk-signature=" + e.chunks[1] + "\r\n" + strings.Repeat("a", 1024) + "\r\n" +
		"0;chunk-signature=" + e.chunks[2] + "\r\n" + e.trailer + "\r\n"
}

// decode returns the content of the example's request, with body in place of its own.
func (e example) decode(t *testing.T, body string) (string, error) {
	r := httptest.NewRequest(http.MethodPut, "http://s3.amazonaws.com/examplebucket/chunkObject.txt", iotest.HalfReader(strings.NewReader(body)))
	r.ContentLength = int64(len(e.body()))
	r.Header = http.Header{
		"Authorization":    {algorithm + " Credential=example/20130524/us-east-1/s3/aws4_request,SignedHeaders=" + e.signedHeaders + ",Signature=" + e.seed},
		"Content-Encoding": {"aws-chunked"}, "X-Amz-Date": {"20130524T000000Z"},
		"X-Amz-Decoded-Content-Length": {"66560"}, "X-Amz-Storage-Class": {"REDUCED_REDUNDANCY"},
	}
	for name, value := range e.headers {
		r.Header.Set(name, value)
	}
	signed := testkit.Value(readSignature(r))(t)
	if !signed.madeWith(exampleSecret) {
		t.Fatal("the request's own signature does not match")
	}
	content, err := io.ReadAll(testkit.Value((&call{r: r, signed: signed}).payload())(t))
	return string(content), err
}

func TestSignedChunksAreDecodedAndChecked(t *testing.T) {
	for name, e := range examples() {
		if content, err := e.decode(t, e.body()); err != nil || content != strings.Repeat("a", 66560) {
			t.Errorf("%s: got %d bytes, %v", name, len(content), err)
		}
		for body, code := range map[string]string{
			strings.Replace(e.body(), "aaaa", "aaab", 1):           "SignatureDoesNotMatch",
			strings.Replace(e.body(), e.chunks[2], e.chunks[1], 1): "SignatureDoesNotMatch",
			e.body()[:1000]:                    "IncompleteBody",
			strings.Split(e.body(), "400;")[0]: "IncompleteBody",
			strings.Repeat("plain text", 1000): "InvalidRequest",
		} {
			_, err := e.decode(t, body)
			if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code {
				t.Errorf("%s: got %v, want %s", name, err, code)
			}
		}
	}
}

func TestTrailerIsSignedAndRequired(t *testing.T) {
	e := examples()["with a trailer"]
	for _, trailer := range []string{"", strings.Replace(e.trailer, "d81f", "0000", 1)} {
		if _, err := e.decode(t, strings.Replace(e.body(), e.trailer, trailer, 1)); err == nil {
			t.Errorf("the trailer %q was taken", trailer)
		}
	}
}

func FuzzChunkedReader(f *testing.F) {
	f.Add("3\r\nabc\r\n0\r\nx-amz-checksum-crc32:NSRBwg==\r\n\r\n")
	f.Add("ffffffffffffffff\r\n")
	f.Fuzz(func(t *testing.T, body string) {
		content, err := io.ReadAll(newChunkedReader(strings.NewReader(body), nil, http.Header{}))
		if _, refused := errors.AsType[*api.Error](err); err != nil && !refused || len(content) > len(body) {
			t.Errorf("got %d bytes, %v", len(content), err)
		}
	})
}

func FuzzReadSignature(f *testing.F) {
	f.Add(algorithm+" Credential=a/20130524/de/s3/aws4_request,SignedHeaders=host;x-amz-date,Signature=0", "", "20130524T000000Z")
	f.Add("", "X-Amz-Algorithm="+algorithm+"&X-Amz-Date=20130524T000000Z&X-Amz-Credential=a/20130524/de/s3/aws4_request&X-Amz-SignedHeaders=host", "")
	f.Fuzz(func(t *testing.T, authorization, query, date string) {
		r := httptest.NewRequest(http.MethodGet, "/files/a", nil)
		r.URL.RawQuery, r.Header = query, http.Header{"Authorization": {authorization}, "X-Amz-Date": {date}, "X-Amz-Content-Sha256": {unsignedPayload}}
		claimedKey(r)
		if signed, err := readSignature(r); err == nil && signed.madeWith("a secret that the fuzzer cannot guess") {
			t.Error("the signature matches")
		}
	})
}
