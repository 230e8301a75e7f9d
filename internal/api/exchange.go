package api

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

// minMaskedKey keeps a key such as "local" from masking ordinary words.
const minMaskedKey = 16

// exchange serves a request to a vendor's API, under the account's faults and
// into its journal. No answer is sent until it is in the journal, so that a
// caller who has it finds it there.
func (r Router) exchange(c echo.Context, account string, handler echo.HandlerFunc) {
	request, sender := c.Request(), c.Response()
	fault := r.server.Faults.hit(account, request.Method, r.spellings(request.URL.Path))
	record := r.recorder(account, request, fault)

	// A stream cannot be held, so a delay always comes before it.
	if r.streaming && fault.Status == 0 && !fault.Drop {
		if !r.delay(request, fault) {
			record(0, nil, nil)
			panic(http.ErrAbortHandler)
		}
		r.stream(c, handler, record)
		return
	}

	answer, refusal := r.underFault(c, fault, handler)
	c.SetResponse(sender)
	if answer == nil {
		record(0, nil, refusal)
		panic(http.ErrAbortHandler)
	}
	record(answer.status, answer.body.Bytes(), refusal)
	answer.send(sender)
}

// recordFunc puts a request into the journal with its answer. A status of 0 says that none was sent.
type recordFunc func(status int, body []byte, refusal error)

func (r Router) recorder(account string, request *http.Request, fault Fault) recordFunc {
	began, words := time.Now(), r.server.secretWords
	var sent []byte
	if !r.streaming {
		sent = PeekBody(request)
	}
	return func(status int, body []byte, refusal error) {
		if account == "" {
			return
		}
		done := Exchange{
			Time: began, Duration: time.Since(began), Method: request.Method, Path: request.URL.Path,
			Query: maskQuery(request.URL.RawQuery, words), Status: status, UserAgent: request.UserAgent(), Fault: fault.ID,
			RequestBody:  maskSecrets(r.readable(request, sent), words, false),
			ResponseBody: maskSecrets(r.readable(request, body), words, refusal == nil && asksForSecrets(request, words)),
		}
		if refusal != nil {
			done.Reasons = asError(refusal).reasons()
		}
		if key := r.dialect.Key(request); len(key) >= minMaskedKey {
			done.maskText(key)
		}
		r.server.Journal.add(account, entry{done, r.spellings(request.URL.Path)})
	}
}

// readable returns a body of the request's exchange as its dialect would have it shown.
func (r Router) readable(request *http.Request, body []byte) []byte {
	if r.dialect.Readable == nil || len(body) == 0 {
		return body
	}
	return r.dialect.Readable(request, body)
}

// underFault returns no answer if the connection is to be dropped.
func (r Router) underFault(c echo.Context, fault Fault, handler echo.HandlerFunc) (answer *heldAnswer, refusal error) {
	if fault.After {
		answer, refusal = r.hold(c, handler)
	}
	switch {
	case !r.delay(c.Request(), fault), fault.Drop:
		return nil, refusal
	case fault.Status != 0:
		r.streaming = false
		return r.hold(c, func(c echo.Context) error {
			if fault.RetryAfter > 0 {
				c.Response().Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
			}
			return fault.Refusal()
		})
	case fault.After:
		return answer, refusal
	}
	return r.hold(c, handler)
}

// delay waits out a fault's delay, and reports whether there is still someone to answer.
func (r Router) delay(request *http.Request, fault Fault) bool {
	if fault.DelayMs == 0 {
		return true
	}
	select {
	case <-time.After(time.Duration(fault.DelayMs) * time.Millisecond):
		return true
	case <-request.Context().Done():
	case <-r.server.config.Stopping:
	}
	return false
}

// spellings returns a path under each of the router's prefixes, so that a
// pattern need not know which of them a client uses.
func (r Router) spellings(path string) []string {
	for _, used := range r.prefixes {
		if rest, ok := strings.CutPrefix(path, used+"/"); ok {
			all := make([]string, len(r.prefixes))
			for i, prefix := range r.prefixes {
				all[i] = prefix + "/" + rest
			}
			return all
		}
	}
	return []string{path}
}

// PeekBody returns a byte more of the body than the journal keeps, and leaves all of it to be read.
func PeekBody(r *http.Request) []byte {
	start, _ := io.ReadAll(io.LimitReader(r.Body, JournalBodyBytes+1)) // the handler meets the error again
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), r.Body), r.Body}
	return start
}

// maskText hides a secret wherever a client may have put it.
func (e *Exchange) maskText(secret string) {
	texts := []*string{&e.Path, &e.Query, &e.UserAgent, &e.RequestBody, &e.ResponseBody}
	for i := range e.Reasons {
		texts = append(texts, &e.Reasons[i])
	}
	for _, text := range texts {
		*text = strings.ReplaceAll(*text, secret, Masked)
	}
}
