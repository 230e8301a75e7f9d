package cdn

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/bunnysim/bunnysim/internal/edge"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// maxComparisons is how many other visitors of one copy the origin is asked about.
	maxComparisons = 3
	// unchangedFor is how long a pod is taken to give the same visitor the same answer.
	unchangedFor = time.Minute
	// comparisonHeader marks the requests that bunnysim makes to compare answers. Production makes none.
	comparisonHeader = "X-Bunnysim-Comparison"
)

// provenance is the request that a copy was made for.
type provenance struct {
	query string
	// credentials is a hash of the Cookie and Authorization, or 0 if there were none.
	credentials uint64
	pod         string
	at          time.Time

	// comparisons counts the other visitors that were compared, and compared is the last one's credentials, inverted.
	comparisons atomic.Int32
	compared    atomic.Uint64
}

func credentialsOf(header http.Header) uint64 {
	cookie, authorization := strings.Join(header["Cookie"], "; "), get(header, "Authorization")
	if cookie == "" && authorization == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(cookie + "\n" + authorization))
	return binary.LittleEndian.Uint64(sum[:])
}

// checkProvenance reports a copy that is served to a request which the origin might answer otherwise.
func (v *visit) checkProvenance() {
	made := &v.entry.Value.madeFor
	if query := v.ownQuery(); query != made.query && !sameParams(query, made.query) {
		v.report(workload.FindingQueryIgnored, "",
			fmt.Sprintf("The query %.100q got the copy that was made for %.100q, because the cache's key leaves it out.", maskQuery(query), maskQuery(made.query)),
			"Set the pull zone's IgnoreQueryStrings to false (cache_vary = [\"querystring\"] in Terraform), and add the parameter to QueryStringVaryParameters if that has any.")
	}
	credentials := credentialsOf(v.in.Header)
	if credentials == made.credentials {
		return
	}
	v.notes = append(v.notes, "The copy was made for a visitor with another Cookie or Authorization.")
	if _, ok := v.zone.app(); ok && v.file == nil && made.comparisons.Load() < maxComparisons && made.compared.Swap(^credentials) != ^credentials {
		made.comparisons.Add(1)
		v.inBackground((*visit).compare)
	}
}

func sameParams(a, b string) bool {
	all := func(string) bool { return true }
	return slices.Equal(slices.Sorted(slices.Values(pairsOf(a, all))), slices.Sorted(slices.Values(pairsOf(b, all))))
}

// compare asks the origin what this visitor would have got. It reports a
// difference that is due to the visitor, and not to a timestamp or a deploy.
func (v *visit) compare() {
	s := v.entry.Value
	v.request.Query = s.madeFor.query
	own, err := v.sample()
	if err != nil || own.status >= http.StatusInternalServerError || own.equals(sample{status: s.status, body: v.entry.Body}) {
		return
	}
	if v.isPersonal(own) {
		v.report(workload.FindingPrivateAnswerCached, "",
			"A visitor got the copy that was made for another Cookie or Authorization, although the origin answers the two differently.",
			"Send Cache-Control: private or no-store with such answers, and set no cache time for them in the zone; or turn on Smart Cache (cache_enabled in Terraform). Then purge the zone.")
	}
}

// isPersonal reports whether an answer that differs from the copy does so because of who asked.
func (v *visit) isPersonal(own sample) bool {
	s := v.entry.Value
	declared := strings.ToLower(strings.Join(slices.Concat(s.header["Vary"], s.header["Cache-Control"]), ","))
	if strings.Contains(declared, "cookie") || strings.Contains(declared, "authorization") || strings.Contains(declared, "private") {
		return true
	}
	signedIn := v.in.Header.Clone()
	v.in.Header.Del("Cookie")
	v.in.Header.Del("Authorization")
	anonymous, anonymousErr := v.sample()
	v.in.Header = signedIn
	again, err := v.sample()
	if cmp.Or(anonymousErr, err) != nil {
		return false
	}
	// A word that this visitor gets twice, and an anonymous one in between does not, is neither a nonce nor the time.
	repeated, public := again.words(), anonymous.words()
	for word := range own.words() {
		if repeated[word] && !public[word] && !strings.Contains(word, own.pod) && word != own.region {
			return true
		}
	}
	// This visitor gets the public page. The copy is then private if the pod made it only just now.
	return s.madeFor.credentials != 0 && own.equals(again) && own.pod == s.madeFor.pod && time.Since(s.madeFor.at) < unchangedFor &&
		(own.status != s.status || len(own.body) != len(v.entry.Body))
}

// sample is an answer that only bunnysim sees.
type sample struct {
	status      int
	body        []byte
	pod, region string
}

func (a sample) equals(b sample) bool { return a.status == b.status && bytes.Equal(a.body, b.body) }

// words returns the set of the body's words, and the status.
func (a sample) words() map[string]bool {
	set := map[string]bool{statusText(a.status): true}
	for word := range strings.FieldsFuncSeq(string(a.body), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' }) {
		set[word] = true
	}
	return set
}

func (v *visit) sample() (sample, error) {
	v.in.Header.Set(comparisonHeader, "true")
	answer, err := v.fetch(nil)
	if err != nil {
		return sample{}, err
	}
	decompress(answer)
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, v.zone.cdn.config.Limits.InMemory+1))
	return sample{answer.StatusCode, body, get(answer.Header, edge.PodHeader), get(answer.Header, edge.RegionHeader)}, err
}
