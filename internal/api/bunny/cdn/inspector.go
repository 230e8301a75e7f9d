package cdn

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/edge"
)

const (
	// MaxVisits is how many visits are kept for an account.
	MaxVisits = 200
	// A visit keeps this much of each of its four headers, and of any one text.
	maxHeaderBytes = 4 << 10
	maxTextBytes   = 512
	maxNotes       = 10
)

// Visit is a request to a pull zone, and what the zone did with it. Secrets in it are masked.
type Visit struct {
	// Number rises with each of an account's visits.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// RequestID is the answer's CDN-RequestId.
	RequestID string `json:"requestId"`
	ZoneID    int64  `json:"zoneId"`
	Zone      string `json:"zone"`
	Method    string `json:"method"`
	URL       string `json:"url"`
	Status    int    `json:"status"`
	// Duration is the time until the answer began.
	Duration time.Duration `json:"duration"`
	// Pod is empty if none was asked.
	Pod string `json:"pod,omitzero"`
	// Cache is the verdict, Why explains it or the zone's refusal, and Key is empty if the cache was not asked.
	Cache Verdict `json:"cache"`
	Why   string  `json:"why"`
	Key   string  `json:"key,omitzero"`
	// Rules names the edge rules that matched, in order.
	Rules []string `json:"rules,omitempty"`
	// Notes say what else the zone did that the app may not expect.
	Notes []string `json:"notes,omitempty"`

	// The headers, in the order of their travel. The origin's two are empty if it was not asked.
	FromVisitor []Header `json:"fromVisitor"`
	ToOrigin    []Header `json:"toOrigin,omitempty"`
	FromOrigin  []Header `json:"fromOrigin,omitempty"`
	ToVisitor   []Header `json:"toVisitor"`
}

// Header is one line of a request's or an answer's header.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// visitLog keeps the latest visits. Each costs little, since it is on the path
// of every request: its slot is used again, and its headers stay packed until they are read.
type visitLog struct {
	mu    sync.Mutex
	slots []slot
	count int64
}

type slot struct {
	Visit
	// The parts of the URL.
	scheme, host, uri string
	// packed holds the four headers, a line for each value and an empty line after each header.
	packed []byte
}

// record keeps the visit, as its answer begins.
func (v *visit) record(sent http.Header, status int) {
	s := slot{scheme: v.request.Scheme, host: shorten(v.in.Host), uri: shorten(maskURL(v.in.URL.RequestURI()))}
	s.Visit = Visit{
		Time: v.began, RequestID: v.id, ZoneID: v.zone.ID, Zone: v.zone.Name, Method: shorten(v.in.Method), Status: status, Duration: time.Since(v.began),
		Pod: get(sent, edge.PodHeader), Cache: v.verdict, Why: shorten(v.why), Key: shorten(maskKey(v.key)), Notes: v.notes,
	}
	if len(v.in.RequestURI) > maxTextBytes {
		// These may be parts of the request's long first line, which they would keep alive.
		s.Method, s.Key, s.host, s.uri = strings.Clone(s.Method), strings.Clone(s.Key), strings.Clone(s.host), strings.Clone(s.uri)
	}
	if len(s.Notes) > maxNotes {
		s.Notes = slices.Clone(s.Notes[:maxNotes])
	}
	for _, rule := range v.matches {
		s.Rules = append(s.Rules, shorten(rule.Name))
	}

	log := &v.zone.account.visits
	log.mu.Lock()
	defer log.mu.Unlock()
	i := int(log.count % MaxVisits)
	if i == len(log.slots) {
		log.slots = append(log.slots, slot{})
	}
	log.count++
	s.Number, s.packed = log.count, pack(log.slots[i].packed[:0], v.in.Host, v.in.Header)
	if v.out != nil {
		s.packed = pack(s.packed, v.out.Host, v.out.Header)
	} else {
		s.packed = pack(s.packed, "", nil)
	}
	s.packed = pack(pack(s.packed, "", v.originHeader), "", sent)
	log.slots[i] = s
}

// shorten copies a long text, so that its rest can be freed.
func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}

func pack(packed []byte, host string, header http.Header) []byte {
	limit := len(packed) + maxHeaderBytes
	add := func(name, value string) {
		if len(packed) < limit {
			packed = append(append(append(append(packed, shorten(name)...), ':'), shorten(value)...), '\n')
		}
	}
	if host != "" {
		add("Host", host)
	}
	for name, values := range header {
		for _, value := range values {
			add(name, maskHeader(name, value))
		}
	}
	return append(packed, '\n')
}

// unpack returns the visit in full.
func (s *slot) unpack() Visit {
	visit := s.Visit
	visit.URL = s.scheme + "://" + s.host + s.uri
	headers := []*[]Header{&visit.FromVisitor, &visit.ToOrigin, &visit.FromOrigin, &visit.ToVisitor}
	for line := range strings.Lines(string(s.packed)) {
		if name, value, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ":"); ok {
			*headers[0] = append(*headers[0], Header{name, value})
		} else if slices.SortStableFunc(*headers[0], func(a, b Header) int { return strings.Compare(a.Name, b.Name) }); len(headers) > 1 {
			headers = headers[1:]
		}
	}
	return visit
}

// latest returns the last visits after a number that pass a test, oldest first.
func (l *visitLog) latest(after int64, limit int, test func(*Visit) bool) []Visit {
	l.mu.Lock()
	defer l.mu.Unlock()
	if after > l.count {
		after = 0 // The caller's number is from before a reset or a restart.
	}
	visits := []Visit{}
	for number := l.count; number > max(after, l.count-MaxVisits) && len(visits) < limit; number-- {
		if s := &l.slots[(number-1)%MaxVisits]; test(&s.Visit) {
			visits = append(visits, s.unpack())
		}
	}
	slices.Reverse(visits)
	return visits
}
