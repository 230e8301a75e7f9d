package cdn

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/cache"
	"github.com/bunnysim/bunnysim/internal/edge"
)

const (
	// maxTagBytes is where the origin's CDN-Tag is cut.
	maxTagBytes = 1024
	// timeLayout is that of CDN-CachedAt.
	timeLayout = "01/02/2006 15:04:05"
)

// stored is what the cache keeps of an answer beside its body. Only its atomic fields change.
type stored struct {
	status int
	// header is the origin's, for a body that is not compressed, without what was meant for the first visitor alone.
	header    http.Header
	freshness atomic.Pointer[freshness]
	// updating is set while a new copy is fetched in the background.
	updating atomic.Bool

	// What a purge goes by. keyQuery is the part of the query that is in the key.
	path, keyQuery, tags string
	ignoresQuery         bool

	// madeFor is the request that the origin answered.
	madeFor provenance
}

// freshness is the part of a copy that a revalidation renews.
type freshness struct {
	lifetime
	// expires is by the platform's clock, and cachedAt is the real time, as text.
	expires  time.Time
	cachedAt string
}

func (v *visit) freshFor(l lifetime) *freshness {
	l.why = fmt.Sprintf("Stored for %s. %s", describe(l.length), l.why)
	return &freshness{lifetime: l, expires: v.zone.cdn.config.Now().Add(l.length), cachedAt: time.Now().UTC().Format(timeLayout)}
}

func describe(d time.Duration) string {
	if days := d / (24 * time.Hour); days > 1 && d%(24*time.Hour) == 0 {
		return fmt.Sprintf("%d days", days)
	}
	return d.Round(time.Second).String()
}

// store decides whether an answer is cached. If so, it makes reading the answer's body fill the cache.
func (v *visit) store(answer *http.Response) (storing bool) {
	if v.key == "" {
		return false
	}
	v.lifetime = v.lifetimeOf(answer.StatusCode, answer.Header)
	if v.why = v.lifetime.why; v.lifetime.length == 0 {
		if v.lifetime.bypass {
			v.verdict = Bypass
		}
		// A failure does not outdate the copy, which may yet be needed as a stale one.
		if v.entry != nil && answer.StatusCode < http.StatusInternalServerError {
			v.entry.Remove()
		}
		return false
	}
	decompress(answer)
	s, size := v.newStored(answer)
	writer := v.zone.cache.NewWriter(v.key, v.version, s, size, answer.ContentLength)
	if err := writer.Err(); err != nil {
		v.why = fmt.Sprintf("Not stored, since %v.", err)
		return false
	}
	v.why = s.freshness.Load().why
	answer.Body = &storingBody{ReadCloser: answer.Body, writer: writer, left: answer.ContentLength}
	return true
}

// newStored also returns about how many bytes the result takes.
func (v *visit) newStored(answer *http.Response) (s *stored, size int64) {
	tags := strings.Join(answer.Header["Cdn-Tag"], ",")
	// The parts of a request share its first line, which they must not keep alive.
	s = &stored{
		status: answer.StatusCode, header: maps.Clone(answer.Header),
		path: strings.Clone(v.request.Path), keyQuery: v.keyQuery(), ignoresQuery: v.ignoresQuery(), tags: tags[:min(len(tags), maxTagBytes)],
		madeFor: provenance{query: strings.Clone(v.ownQuery()), credentials: credentialsOf(v.in.Header), pod: get(answer.Header, edge.PodHeader), at: v.began},
	}
	for _, name := range [...]string{"Set-Cookie", "Date", edge.PodHeader, edge.RegionHeader} {
		delete(s.header, name)
	}
	s.freshness.Store(v.freshFor(v.lifetime))

	size = 1024 + int64(len(v.in.RequestURI)+len(s.path)+len(s.keyQuery)+len(s.madeFor.query)+len(tags))
	for name, values := range s.header {
		for _, value := range values {
			size += int64(len(name) + len(value))
		}
	}
	return s, size
}

// renew gives the copy a new lifetime, after the origin has answered that it is unchanged.
func (v *visit) renew(answer *http.Response) {
	s := v.entry.Value
	header := maps.Clone(s.header)
	maps.Copy(header, answer.Header)
	v.matchAnswer(s.status, header) // A refusal follows when the copy is sent.
	s.freshness.Store(v.freshFor(v.lifetimeOf(s.status, header)))
}

// storingBody copies a body into the cache as it is read. Only a whole one is kept.
type storingBody struct {
	io.ReadCloser
	writer *cache.Writer[*stored]
	// left counts down to the end of a body whose length is known, and is negative otherwise.
	left int64
}

// Read commits before it hands over the last byte, so whoever has had all of an answer finds it cached.
func (b *storingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.writer.Add(p[:n])
	if b.left -= int64(n); b.left == 0 || err == io.EOF && b.left < 0 {
		_ = b.writer.Commit() // If the cache is full or was purged, the next visitor has a miss.
	}
	return n, err
}

func (b *storingBody) Close() error {
	b.writer.Discard()
	return b.ReadCloser.Close()
}
