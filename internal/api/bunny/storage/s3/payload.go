package s3

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/files"
)

// payload is a request's decoded body. In place of io.EOF it returns a refusal
// if the body is not what the signature and the checksums say.
type payload struct {
	body   io.Reader
	length int64
	// header holds what the client says of the body, and trailers what it says after it.
	header, trailers http.Header
	// sums are by the header that each is compared with.
	sums map[string]hash.Hash
	// signedHash is empty unless the signature covers the body as a whole, and sha256 is then nil.
	signedHash string
	sha256     hash.Hash
}

// checksums are by their headers.
func checksums() map[string]func() hash.Hash {
	const nvme = 0x9a6c9329ac4bc9b5
	return map[string]func() hash.Hash{
		"content-md5":              md5.New,
		"x-amz-checksum-crc32":     func() hash.Hash { return crc32.NewIEEE() },
		"x-amz-checksum-crc32c":    func() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) },
		"x-amz-checksum-crc64nvme": func() hash.Hash { return crc64.New(crc64.MakeTable(nvme)) },
		"x-amz-checksum-sha1":      sha1.New,
		"x-amz-checksum-sha256":    sha256.New,
		"x-amz-checksum-sha512":    sha512.New,
	}
}

func (c *call) payload() (*payload, error) {
	p := &payload{body: files.Body(c.r), header: c.r.Header, trailers: http.Header{}, sums: map[string]hash.Hash{}}
	switch kind := c.signed.payload; {
	case kind == unsignedPayload:
	case kind == "STREAMING-UNSIGNED-PAYLOAD-TRAILER":
		p.body = newChunkedReader(p.body, nil, p.trailers)
	case strings.TrimSuffix(kind, "-TRAILER") == "STREAMING-"+algorithm+"-PAYLOAD":
		p.body = newChunkedReader(p.body, c.signed, p.trailers)
	case len(kind) == 2*sha256.Size:
		p.signedHash, p.sha256 = strings.ToLower(kind), sha256.New()
		p.body = io.TeeReader(p.body, p.sha256)
	default:
		return nil, invalid("x-amz-content-sha256 must be the body's SHA-256 in hex, %s, or a kind of streaming.", unsignedPayload)
	}
	// The checksums of a request that completes an upload are the object's, and not its own body's.
	if c.r.Method == http.MethodPost {
		return p, nil
	}
	for name, newSum := range checksums() {
		if p.header.Get(name) != "" || strings.EqualFold(p.header.Get("X-Amz-Trailer"), name) {
			p.sums[name] = newSum()
			p.body = io.TeeReader(p.body, p.sums[name])
		}
	}
	return p, nil
}

func (p *payload) Read(buffer []byte) (int, error) {
	n, err := p.body.Read(buffer)
	if p.length += int64(n); err == io.EOF {
		if err := p.check(); err != nil {
			return n, err
		}
	}
	return n, err
}

func (p *payload) check() error {
	if announced := p.header.Get("X-Amz-Decoded-Content-Length"); announced != "" && announced != strconv.FormatInt(p.length, 10) {
		return errIncomplete()
	}
	if p.sha256 != nil && hex.EncodeToString(p.sha256.Sum(nil)) != p.signedHash {
		return refuse(http.StatusBadRequest, "XAmzContentSHA256Mismatch", "The body's SHA-256 is not the one in x-amz-content-sha256, so nothing was stored.")
	}
	for name := range p.sums {
		if actual := p.checksum(name); actual != p.header.Get(name) && actual != p.trailers.Get(name) {
			return refuse(http.StatusBadRequest, "BadDigest", "%s does not match the body, for which it is %s. Nothing was stored.", name, actual)
		}
	}
	return nil
}

func (p *payload) checksum(name string) string {
	return base64.StdEncoding.EncodeToString(p.sums[name].Sum(nil))
}
