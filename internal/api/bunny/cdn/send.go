package cdn

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/edge"
)

// maxUnasked is the most that is read from the origin just to complete a copy, when the visitor wants less than the whole.
const maxUnasked = 16 << 20

// sendCopy answers from the cache.
func (v *visit) sendCopy(verdict Verdict, why string) {
	s := v.entry.Value
	v.verdict, v.why, v.lifetime = verdict, why, s.freshness.Load().lifetime
	if refusal := v.matchAnswer(s.status, s.header); refusal != nil {
		v.refuse(refusal)
		return
	}
	if verdict != Revalidated {
		v.checkProvenance()
	}
	header := v.w.Header()
	maps.Copy(header, s.header)
	keepUntyped(header)
	if s.status == http.StatusOK && v.sendPartOfCopy() {
		return
	}

	encoding := v.chooseEncoding(header, s.status, v.entry.Size)
	if v.file != nil {
		v.sendBody(s.status, v.file, v.entry.Size, encoding, false)
		return
	}
	body := v.entry.Body
	if encoding != "" {
		body = v.entry.Variant(encoding, func(plain []byte) []byte { return v.zone.cdn.codecs.compress(encoding, plain) })
	}
	if encoding != "" || header["Content-Length"] == nil {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	if v.writeHeader(s.status); v.in.Method != http.MethodHead {
		_, _ = v.w.Write(body) // A visitor who has left needs no body.
	}
}

// sendPartOfCopy answers a request with a range or a condition, and reports whether it has.
func (v *visit) sendPartOfCopy() bool {
	asked, header := v.in.Header, v.w.Header()
	if isUnchanged(asked, header) {
		v.sendNotModified()
		return true
	}
	if asked["Range"] == nil && asked["If-Match"] == nil && asked["If-Unmodified-Since"] == nil {
		return false
	}
	var body io.ReadSeeker = bytes.NewReader(v.entry.Body)
	if v.file != nil {
		body = v.file
	}
	modified, _ := http.ParseTime(get(header, "Last-Modified")) // The zero time stands for none.
	delete(header, "Content-Length")
	http.ServeContent(decorated{v}, v.in, "", modified, body)
	return true
}

// sendAnswer passes the origin's answer on. If it is being stored, the zone also honours conditions.
func (v *visit) sendAnswer(answer *http.Response, storing bool) {
	streams := answer.ContentLength < 0 && !answer.Uncompressed || edge.IsEventStream(answer.Header)
	if encoding := get(answer.Header, "Content-Encoding"); encoding != "" && !accepts(v.in.Header, encoding) {
		decompress(answer)
	}
	header := v.w.Header()
	maps.Copy(header, answer.Header)
	edge.PrepareHeader(header, v.in, answer)

	unchanged := storing && answer.StatusCode == http.StatusOK && isUnchanged(v.in.Header, header)
	if storing && (unchanged || v.in.Method == http.MethodHead) && !edge.IsEventStream(header) {
		completeCopy(answer)
	}
	switch part, ok := v.sliceOf(answer); {
	case unchanged:
		v.sendNotModified()
	case ok:
		v.sendSlice(answer, part)
		if storing {
			completeCopy(answer)
		}
	default:
		v.sendBody(answer.StatusCode, answer.Body, answer.ContentLength, v.chooseEncoding(header, answer.StatusCode, answer.ContentLength), streams)
	}
}

// completeCopy reads what the visitor does not want, so that the cache has the whole, unless that is much.
func completeCopy(answer *http.Response) {
	if answer.ContentLength <= maxUnasked {
		_, _ = io.CopyN(io.Discard, answer.Body, maxUnasked+1) // A body that breaks off is not stored.
	}
}

// sendBody compresses a body if an encoding is given. One that streams is passed on as each part arrives.
func (v *visit) sendBody(status int, body io.Reader, length int64, encoding string, streams bool) {
	if header := v.w.Header(); encoding != "" {
		delete(header, "Content-Length")
	} else if length > 0 && header["Content-Length"] == nil {
		header["Content-Length"] = []string{strconv.FormatInt(length, 10)}
	}
	if v.writeHeader(status); v.in.Method == http.MethodHead {
		return
	}
	if v.file != nil && body == io.Reader(v.file) && encoding == "" {
		_, _ = io.Copy(v.w, v.file) // It is short of its Content-Length if this fails, which the visitor can tell.
		return
	}
	to, flush := io.Writer(v.w), func() error { return nil }
	if streams {
		flush = http.NewResponseController(v.w).Flush
		_ = flush() // Not every writer can.
	}
	if encoding == "" {
		v.copyBody(to, body, flush)
		return
	}
	encoder := v.zone.cdn.codecs.encoder(encoding, to)
	v.copyBody(encoder, body, func() error {
		if !streams {
			return nil
		}
		return errors.Join(encoder.Flush(), flush())
	})
	v.zone.cdn.codecs.finish(encoding, encoder)
}

// copyBody breaks the visitor's connection if the body breaks off, so that it does not look whole.
func (v *visit) copyBody(to io.Writer, body io.Reader, flush func() error) {
	buffer := v.zone.cdn.buffers.Get()
	defer v.zone.cdn.buffers.Put(buffer)
	for {
		n, err := body.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
		switch {
		case err == io.EOF:
			return
		case err != nil:
			_ = http.NewResponseController(v.w).Flush() // What did come is the visitor's.
			panic(http.ErrAbortHandler)
		}
		_ = flush() // If the visitor has left, the next write fails.
	}
}

// keepUntyped keeps the server from guessing a type that the origin did not name.
func keepUntyped(header http.Header) {
	if _, typed := header["Content-Type"]; !typed {
		header["Content-Type"] = nil
	}
}
