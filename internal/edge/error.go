package edge

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// ErrTimeout is the cause of an Error when the route's Timeout has passed.
var ErrTimeout = errors.New("the pod took too long to answer")

// Error is the page that a visitor gets in place of an origin's answer.
type Error struct {
	Status int
	// Text says what happened, and Hint what usually lies behind it.
	Text, Hint string
	// Pod and Region name the pod that was tried last, if any was.
	Pod, Region string
	Cause       error
}

func (e *Error) Error() string { return strings.TrimSpace(e.Text + " " + e.Hint) }

func (e *Error) Unwrap() error { return e.Cause }

// ServeHTTP writes the page.
func (e *Error) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e.Pod != "" {
		w.Header().Set(PodHeader, e.Pod)
		w.Header().Set(RegionHeader, e.Region)
	}
	if e.Hint == "" {
		WritePage(w, r, e.Status, e.Text)
	} else {
		WritePage(w, r, e.Status, e.Text, e.Hint)
	}
}

// WriteError answers with the page of an *Error. Any other error is put down to the request.
func WriteError(w http.ResponseWriter, r *http.Request, err error) {
	page, ok := errors.AsType[*Error](err)
	if !ok {
		page = &Error{Status: http.StatusBadRequest, Text: fmt.Sprintf("The request cannot be passed on: %v.", err)}
	}
	page.ServeHTTP(w, r)
}

// explain says why no pod answered.
func (x *exchange) explain(err error) *Error {
	e, name := &Error{Status: http.StatusBadGateway, Cause: err}, x.route.name
	if x.pod != nil {
		e.Pod, e.Region = x.pod.Pod, x.pod.Region
	}
	switch {
	case x.target == nil:
		e.Status, e.Text = http.StatusServiceUnavailable, fmt.Sprintf("The endpoint %q leads to no app.", name)
	case errors.Is(err, errNoReadyPod):
		e.Status, e.Text = http.StatusServiceUnavailable, fmt.Sprintf("The endpoint %q has no ready pod.", name)
		e.Hint = x.edge.config.Explain(x.target.key)
	case x.pod == nil:
		e.Text = "The request was given up before a pod took it."
	case errors.Is(err, ErrTimeout):
		e.Status = http.StatusGatewayTimeout
		e.Text = fmt.Sprintf("The endpoint %q waits %v for an answer, and pod %s (app %s) gave none.", name, x.route.spec.Timeout, e.Pod, x.target.Workload)
	default:
		e.Text = fmt.Sprintf("The endpoint %q got no answer from port %d of pod %s (app %s, region %s).", name, x.target.Port, e.Pod, x.target.Workload, e.Region)
		e.Hint = x.diagnose(err)
	}
	return e
}

// diagnose says what went wrong with a pod, and what usually lies behind it.
func (x *exchange) diagnose(err error) string {
	_, unsent := errors.AsType[*dialError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case errors.Is(err, workload.ErrRuntimeAway):
		return "The app is not at fault: " + err.Error()
	case x.pod.ctx.Err() != nil:
		return "The pod was stopped before it answered."
	// Windows has an error number of its own for a refusal, and the same word.
	case unsent && (errors.Is(err, syscall.ECONNREFUSED) || strings.Contains(err.Error(), "refused")):
		return fmt.Sprintf("The connection was refused. Does the app listen on port %d, and on 0.0.0.0 rather than 127.0.0.1?", x.target.Port)
	case notTLS:
		return "The endpoint is set to speak TLS to the app, and the app does not speak TLS on that port."
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return "The app closed the connection without answering."
	default:
		return fmt.Sprintf("The cause: %v.", err)
	}
}
