package cdn

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/cache"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/edge"
)

// visit is one request to a zone, and all that is decided about it. It belongs to one goroutine.
type visit struct {
	zone *zone
	// w is nil in the background, where no visitor waits.
	w     http.ResponseWriter
	in    *http.Request
	began time.Time
	id    string

	request   rules.Request
	extension string
	hostname  Hostname
	location  *location
	// pathToken is the token that led the path, and is no part of request's.
	pathToken string
	matches   rules.Matches

	// key is empty if the cache is bypassed.
	key     string
	version cache.Version
	// entry is the cache's copy, and file its body, if that is on disk.
	entry *cache.Entry[*stored]
	file  *os.File

	verdict Verdict
	// why explains the verdict, and notes whatever else the zone did that the app may not expect.
	why      string
	notes    []string
	lifetime lifetime
	// out went to the origin. It is nil if the origin was not asked.
	out *http.Request
	// originStatus and originHeader are what came back, if anything did.
	originStatus int
	originHeader http.Header
}

// ServeHTTP answers a visitor.
func (z *zone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := &visit{zone: z, w: w, in: r, began: time.Now(), id: newRequestID(), verdict: Bypass}
	if err := v.identify(); err != nil {
		edge.WriteError(w, r, err)
		return
	}
	v.matches = z.rules.Match(&v.request)
	if refusal := v.admit(); refusal != nil {
		v.refuse(refusal)
		return
	}
	v.serve()
}

// identify works out who asks for what.
func (v *visit) identify() (err error) {
	r := v.in
	v.request = rules.Request{
		Method: r.Method, Scheme: "http", Host: r.Host, HostName: edge.HostName(r.Host),
		Path: r.URL.Path, RawPath: r.URL.EscapedPath(), Query: r.URL.RawQuery, Header: r.Header, Server: serverID,
	}
	if r.TLS != nil {
		v.request.Scheme = "https"
	}
	if v.zone.mayNeedToken {
		v.takePathToken()
	}
	v.request.Path = cleanPath(v.request.Path)
	v.extension = v.request.Extension()
	var listed bool
	if v.hostname, listed = v.zone.hostname(v.request.HostName); !listed {
		// The edge has other local names for an app. They count as the zone's.
		v.hostname = v.zone.Hostnames[0]
	}
	if v.request.IP, err = edge.VisitorAddress(r); err != nil {
		return err
	}
	v.request.IP = v.request.IP.Unmap()
	if v.location, err = locate(r.Header); err != nil {
		return err
	}
	v.request.Region, v.request.Country, v.request.State = v.location.region, v.location.country, v.location.state
	return nil
}

// cleanPath resolves dots and doubled slashes, so that no spelling of a path gets past a rule or a token.
func cleanPath(p string) string {
	if !strings.Contains(p, "/.") && !strings.Contains(p, "//") {
		return cmp.Or(p, "/")
	}
	clean := path.Clean(p)
	if clean != "/" && (strings.HasSuffix(p, "/") || strings.HasSuffix(p, "/.") || strings.HasSuffix(p, "/..")) {
		clean += "/"
	}
	return clean
}

// inBackground runs work on a copy of the visit that outlasts the visitor.
func (v *visit) inBackground(work func(*visit)) {
	clone := &visit{
		zone: v.zone, in: v.in.Clone(context.Background()), began: v.began, id: newRequestID(),
		request: v.request, extension: v.extension, hostname: v.hostname, location: v.location, pathToken: v.pathToken, matches: v.matches,
		key: v.key, version: v.version, entry: v.entry,
	}
	clone.in.Body, clone.in.ContentLength, clone.request.Header = http.NoBody, 0, clone.in.Header
	v.zone.cdn.config.Go(func(ctx context.Context) {
		clone.in = clone.in.WithContext(ctx)
		work(clone)
	})
}

// reads reports whether the request is one that the cache can answer.
func (v *visit) reads() bool { return v.in.Method == http.MethodGet || v.in.Method == http.MethodHead }

func newRequestID() string {
	var id [16]byte
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	var text [32]byte
	hex.Encode(text[:], id[:])
	return string(text[:])
}

// get is Header.Get for a name in canonical form, which it need not check.
func get(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
