package s3

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const maxTrailers = 10

// chunkedReader decodes the aws-chunked encoding, in which each chunk may be
// signed and checksums may follow the last. It passes a chunk on before it has
// checked it, so nothing may be kept until it has returned io.EOF.
type chunkedReader struct {
	body *bufio.Reader
	// signed is nil if the chunks are not signed.
	signed *signature
	// trailers gets what follows the last chunk.
	trailers http.Header

	// previous is the last signature that was checked, and claimed that of the current chunk.
	previous, claimed string
	sum               hash.Hash
	left              int64
	started           bool
	err               error
}

func newChunkedReader(body io.Reader, signed *signature, trailers http.Header) *chunkedReader {
	c := &chunkedReader{body: bufio.NewReader(body), signed: signed, trailers: trailers, sum: sha256.New()}
	if signed != nil {
		c.previous = signed.sent
	}
	return c
}

func (c *chunkedReader) Read(p []byte) (int, error) {
	if c.err == nil && c.left == 0 {
		c.err = c.nextChunk()
	}
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.body.Read(p[:min(int64(len(p)), c.left)])
	if c.left -= int64(n); c.signed != nil {
		c.sum.Write(p[:n])
	}
	if errors.Is(err, io.EOF) {
		err = errIncomplete()
	}
	c.err = err
	return n, err
}

// nextChunk ends the current chunk, and reads the head of the next. After the last it returns io.EOF.
func (c *chunkedReader) nextChunk() error {
	if c.started {
		if end, err := c.line(); err != nil {
			return err
		} else if end != "" {
			return invalid("A chunk of the body is longer than its head says.")
		}
		if err := c.checkChunk(); err != nil {
			return err
		}
	}
	head, err := c.line()
	if err != nil {
		return err
	}
	size, claimed, _ := strings.Cut(head, ";chunk-signature=")
	length, err := strconv.ParseUint(size, 16, 62)
	if err != nil {
		return invalid("The body is not in the aws-chunked encoding that x-amz-content-sha256 announces.")
	}
	if c.started, c.claimed, c.left = true, claimed, int64(length); c.left > 0 {
		return nil
	}
	if err := c.checkChunk(); err != nil {
		return err
	}
	return c.readTrailers()
}

func (c *chunkedReader) checkChunk() error {
	if c.signed != nil && !c.signed.matches(c.signed.key, c.claimed, algorithm+"-PAYLOAD", c.previous, hashOf(nil), hex.EncodeToString(c.sum.Sum(nil))) {
		return refuse(http.StatusForbidden, "SignatureDoesNotMatch", "The signature of a chunk of the body does not match.")
	}
	c.previous = c.claimed
	c.sum.Reset()
	return nil
}

// readTrailers returns io.EOF if they are in order. Clients differ in the empty lines that they put among them.
func (c *chunkedReader) readTrailers() error {
	var canonical, claimed string
	for range maxTrailers {
		if _, err := c.body.Peek(1); errors.Is(err, io.EOF) {
			if c.signed != nil && canonical != "" && !c.signed.matches(c.signed.key, claimed, algorithm+"-TRAILER", c.previous, hashOf([]byte(canonical))) {
				return refuse(http.StatusForbidden, "SignatureDoesNotMatch", "The signature of the body's trailer does not match.")
			}
			return io.EOF
		}
		line, err := c.line()
		if err != nil {
			return err
		}
		name, value, _ := strings.Cut(line, ":")
		switch name, value = strings.ToLower(name), strings.TrimSpace(value); name {
		case "":
		case "x-amz-trailer-signature":
			claimed = value
		default:
			c.trailers.Set(name, value)
			canonical += name + ":" + value + "\n"
		}
	}
	return invalid("The body goes on after its last chunk.")
}

func (c *chunkedReader) line() (string, error) {
	line, err := c.body.ReadSlice('\n')
	switch {
	case errors.Is(err, io.EOF):
		return "", errIncomplete()
	case errors.Is(err, bufio.ErrBufferFull):
		return "", invalid("The body is not in the aws-chunked encoding that x-amz-content-sha256 announces.")
	}
	return strings.TrimRight(string(line), "\r\n"), err
}

func errIncomplete() error {
	return refuse(http.StatusBadRequest, "IncompleteBody", "The body is not as long as it was announced to be, so nothing was stored.")
}
