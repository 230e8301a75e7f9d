package cdn

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// encodings lists those that the CDN speaks, the one that it prefers first.
func encodings() [3]string { return [...]string{"zstd", "br", "gzip"} }

// encoder is what the three libraries' writers have in common.
type encoder interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

// codecs lends encoders, which are costly to make: a pool for each of encodings.
type codecs struct{ pools [3]sync.Pool }

func (c *codecs) pool(encoding string) *sync.Pool {
	all := encodings()
	return &c.pools[slices.Index(all[:], encoding)]
}

// encoder returns one that writes to w. Their levels and windows favour speed and small memory.
func (c *codecs) encoder(encoding string, w io.Writer) encoder {
	if e, ok := c.pool(encoding).Get().(encoder); ok {
		e.Reset(w)
		return e
	}
	// Only a wrong option makes one of these fail.
	switch encoding {
	case "zstd":
		e, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
		return e
	case "br":
		return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: 2, LGWin: 18})
	default:
		e, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		return e
	}
}

// finish ends an encoder's stream, and takes the encoder back.
func (c *codecs) finish(encoding string, e encoder) {
	if e.Close() == nil {
		e.Reset(io.Discard)
		c.pool(encoding).Put(e)
	}
}

func (c *codecs) compress(encoding string, plain []byte) []byte {
	var out bytes.Buffer
	e := c.encoder(encoding, &out)
	_, _ = e.Write(plain) // A buffer takes all.
	c.finish(encoding, e)
	return out.Bytes()
}

// decompress makes an answer plain, if it is in one of encodings.
func decompress(answer *http.Response) {
	encoding, all := strings.ToLower(get(answer.Header, "Content-Encoding")), encodings()
	if !slices.Contains(all[:], encoding) || answer.ContentLength == 0 {
		return
	}
	answer.Body = &decompressedBody{encoding: encoding, compressed: answer.Body}
	answer.ContentLength, answer.Uncompressed = -1, answer.ContentLength > 0
	// The inspector shows the header as the origin sent it.
	answer.Header = maps.Clone(answer.Header)
	delete(answer.Header, "Content-Encoding")
	delete(answer.Header, "Content-Length")
	weakenTag(answer.Header)
}

// decompressedBody opens its reader on first use, since that waits for the origin.
type decompressedBody struct {
	encoding   string
	compressed io.ReadCloser
	plain      io.Reader
}

func (b *decompressedBody) Read(p []byte) (int, error) {
	if b.plain == nil {
		plain, err := b.open()
		if err != nil {
			return 0, err
		}
		b.plain = plain
	}
	return b.plain.Read(p)
}

func (b *decompressedBody) open() (io.Reader, error) {
	switch b.encoding {
	case "zstd":
		// With no concurrency the decoder has no goroutine to stop. The window is the most that HTTP allows.
		return zstd.NewReader(b.compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20))
	case "br":
		return brotli.NewReader(b.compressed), nil
	default:
		return gzip.NewReader(b.compressed)
	}
}

func (b *decompressedBody) Close() error { return b.compressed.Close() }
