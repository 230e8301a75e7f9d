package edge

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
)

// Local makes an origin of a handler in this process. Bodies are streamed, and nothing can be upgraded.
func Local(handler http.Handler) http.RoundTripper { return localOrigin{handler} }

type localOrigin struct{ handler http.Handler }

// RoundTrip runs the handler in a goroutine, which closing the response's body stops and waits for.
func (o localOrigin) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	in := r.WithContext(ctx)
	if in.Body == nil {
		in.Body = http.NoBody
	}
	reader, writer := io.Pipe()
	body := &localBody{PipeReader: reader, cancel: cancel}
	w := &localWriter{header: http.Header{}, body: writer, begun: make(chan struct{})}
	body.running.Go(func() { w.run(o.handler, in) })

	<-w.begun
	if w.response == nil {
		body.Close()
		return nil, &Error{Status: http.StatusBadGateway, Text: fmt.Sprintf("The origin gave no answer: %v.", w.failure), Cause: w.failure}
	}
	w.response.Body, w.response.Request = body, r
	return w.response, nil
}

type localBody struct {
	*io.PipeReader
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (b *localBody) Close() error {
	b.cancel()
	defer b.running.Wait()
	return b.PipeReader.Close()
}

// localWriter turns what a handler writes into a response.
type localWriter struct {
	header http.Header
	body   *io.PipeWriter
	// begun is closed once response or failure is set.
	begun    chan struct{}
	response *http.Response
	failure  error
}

// run treats a panic as an HTTP server does: it breaks this one answer off.
func (w *localWriter) run(handler http.Handler, r *http.Request) {
	defer func() {
		// A handler that was told to stop may have stopped short.
		failure := context.Cause(r.Context())
		if cause := recover(); cause != nil {
			failure = fmt.Errorf("%v", cause)
		}
		if w.response == nil {
			w.failure = failure
			close(w.begun)
		}
		w.body.CloseWithError(failure)
	}()
	if handler.ServeHTTP(w, r); r.Context().Err() == nil {
		w.WriteHeader(http.StatusOK)
	}
}

func (w *localWriter) Header() http.Header { return w.header }

func (w *localWriter) WriteHeader(status int) {
	if w.response != nil || status < http.StatusOK {
		return
	}
	length, err := strconv.ParseInt(w.header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	w.response = &http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Header: w.header.Clone(), ContentLength: length}
	close(w.begun)
}

func (w *localWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.body.Write(data)
}

// Flush has only the header to send, since nothing is buffered.
func (w *localWriter) Flush() { w.WriteHeader(http.StatusOK) }
