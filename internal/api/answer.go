package api

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"

	"github.com/labstack/echo/v4"
)

// hold runs a handler, and returns what it would have sent.
func (r Router) hold(c echo.Context, handler echo.HandlerFunc) (*heldAnswer, error) {
	answer := &heldAnswer{header: http.Header{}, status: http.StatusOK, discard: r.streaming}
	c.SetResponse(echo.NewResponse(answer, c.Echo()))
	return answer, r.server.answer(c, r.dialect, handler)
}

// heldAnswer is an answer that has not been sent.
type heldAnswer struct {
	header http.Header
	status int
	body   bytes.Buffer
	// discard is for a stream, of any size, that a fault will take the place of.
	discard bool
}

func (a *heldAnswer) Header() http.Header    { return a.header }
func (a *heldAnswer) WriteHeader(status int) { a.status = status }
func (a *heldAnswer) Flush()                 {}

func (a *heldAnswer) Write(p []byte) (int, error) {
	if a.discard {
		return len(p), nil
	}
	return a.body.Write(p)
}

func (a *heldAnswer) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body.Bytes()) // this fails only when the caller has left
}

// stream runs a handler whose answer goes straight to the caller, and is recorded as it begins.
func (r Router) stream(c echo.Context, handler echo.HandlerFunc, record recordFunc) {
	var refusal error
	response := c.Response()
	answer := &streamedAnswer{ResponseWriter: response.Writer, begin: func(status int) {
		response.Committed = true // A service writes past echo.
		record(status, nil, refusal)
	}}
	response.Writer = answer
	_ = r.server.answer(c, r.dialect, func(c echo.Context) error {
		refusal = handler(c)
		return refusal
	})
	answer.beginOnce(http.StatusOK)
}

// streamedAnswer calls begin before anything is sent.
type streamedAnswer struct {
	http.ResponseWriter
	begin func(status int)
}

func (a *streamedAnswer) beginOnce(status int) {
	if begin := a.begin; begin != nil {
		a.begin = nil
		begin(status)
	}
}

func (a *streamedAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *streamedAnswer) WriteHeader(status int) {
	a.beginOnce(status)
	a.ResponseWriter.WriteHeader(status)
}

func (a *streamedAnswer) Write(p []byte) (int, error) {
	a.beginOnce(http.StatusOK)
	return a.ResponseWriter.Write(p)
}

// ReadFrom lets the kernel send a file.
func (a *streamedAnswer) ReadFrom(r io.Reader) (int64, error) {
	a.beginOnce(http.StatusOK)
	return io.Copy(a.ResponseWriter, r)
}

func (a *streamedAnswer) Flush() {
	a.beginOnce(http.StatusOK)
	_ = http.NewResponseController(a.ResponseWriter).Flush() // this fails only when the caller has left
}

func (a *streamedAnswer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	a.beginOnce(http.StatusSwitchingProtocols)
	return http.NewResponseController(a.ResponseWriter).Hijack()
}
