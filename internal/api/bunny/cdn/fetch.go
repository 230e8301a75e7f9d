package cdn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/bunnysim/bunnysim/internal/edge"
)

// maxSilence is how long an answer's body may pause. Like the zone's own
// time-outs it is real time, since a real process is waited for.
const maxSilence = 2 * time.Minute

var errTimeout = errors.New("the origin took too long")

// fetch asks the origin, and about the expired copy if there is one. The caller closes the answer's body.
func (v *visit) fetch(expired *stored) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(v.in.Context())
	w := &watchdog{visit: v, ctx: ctx, cancel: cancel, limit: seconds(v.zone.Settings.OriginResponseTimeout)}
	if w.limit <= 0 {
		w.limit = math.MaxInt64
	}
	w.timer = time.AfterFunc(w.limit, func() { cancel(errTimeout) })

	v.out = v.originRequest(ctx, expired)
	if v.out.Body != nil {
		v.out.Body = &watchedUpload{v.out.Body, w}
	}
	answer, err := v.origin().RoundTrip(v.out)
	w.answered()
	if err != nil {
		if errors.Is(context.Cause(ctx), errTimeout) {
			err = v.timedOut(err, w.limit)
		}
		cancel(nil)
		return nil, err
	}
	v.originStatus, v.originHeader = answer.StatusCode, answer.Header
	if answer.StatusCode != http.StatusSwitchingProtocols {
		for _, name := range [...]string{"Connection", "Keep-Alive", "Trailer", "Upgrade"} {
			delete(answer.Header, name)
		}
		w.body, answer.Body = answer.Body, w
	}
	return answer, nil
}

// timedOut returns the page for an origin that gave no answer in time.
func (v *visit) timedOut(cause error, limit time.Duration) error {
	page := &edge.Error{
		Status: http.StatusGatewayTimeout, Cause: errTimeout,
		Text: fmt.Sprintf("The pull zone %q waits %v for its origin to begin an answer (OriginResponseTimeout), and got none.", v.zone.Name, limit),
	}
	if failure, ok := errors.AsType[*edge.Error](cause); ok {
		page.Pod, page.Region = failure.Pod, failure.Region
	}
	v.originTimedOut(fmt.Sprintf("began no answer in %v", limit))
	return page
}

// fail tells the visitor why the origin gave no answer.
func (v *visit) fail(err error) {
	page, ok := errors.AsType[*edge.Error](err)
	if !ok {
		page = &edge.Error{Status: http.StatusBadGateway, Text: fmt.Sprintf("The origin of the pull zone %q gave no answer: %v.", v.zone.Name, err)}
	}
	v.refuse(cmp.Or(v.matchAnswer(page.Status, nil), &refusal{page: page}))
}

// watchdog gives up on an origin that is silent for too long. Time that is spent waiting for the visitor does not count.
// It is also the answer's body.
type watchdog struct {
	visit  *visit
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	body   io.ReadCloser

	// mu orders the upload's use of the timer before the download's, which needs no lock.
	mu        sync.Mutex
	timer     *time.Timer
	hasAnswer bool
}

func (w *watchdog) answered() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hasAnswer = true
	w.timer.Stop()
}

// restart starts the wait for the answer anew, unless that has begun.
func (w *watchdog) restart(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasAnswer {
		w.timer.Reset(limit)
	}
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(maxSilence)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil && err != io.EOF && errors.Is(context.Cause(w.ctx), errTimeout) {
		w.visit.originTimedOut(fmt.Sprintf("sent nothing more of its answer for %v", maxSilence))
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

// watchedUpload is a request's body. The origin's time starts again with each part that the visitor sends.
type watchedUpload struct {
	io.ReadCloser
	watchdog *watchdog
}

func (u *watchedUpload) Read(p []byte) (int, error) {
	u.watchdog.restart(math.MaxInt64)
	defer u.watchdog.restart(u.watchdog.limit)
	return u.ReadCloser.Read(p)
}
