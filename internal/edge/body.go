package edge

import (
	"io"
	"net/http"
	"sync/atomic"
)

// upload is a request's body, metered.
type upload struct {
	body  io.Reader
	meter *meter
	ended atomic.Bool
}

func (u *upload) Read(p []byte) (int, error) {
	// The transport looks for more after the last byte, and by then the answer
	// may have begun and the server have closed the body.
	if u.ended.Load() {
		return 0, io.EOF
	}
	n, err := u.body.Read(p)
	u.meter.add(n, 0)
	u.ended.Store(err == io.EOF)
	return n, err
}

// Close does nothing: a transport closes the body when its dial fails, and the next pod needs it.
func (*upload) Close() error { return nil }

// isUploading reports whether a pod has answered before it had all of the request's body.
// An HTTP/1 server must then close the visitor's connection: to use it again, it
// would swallow the rest of that body, which the pod may still be reading.
func isUploading(response *http.Response) bool {
	if response.Request == nil {
		return false
	}
	body, ok := response.Request.Body.(*upload)
	return ok && !body.ended.Load()
}

// download is an answer's body, metered. Closing it ends the visit to the pod.
type download struct {
	body     io.ReadCloser
	exchange *exchange
	closed   atomic.Bool
	failed   bool
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.exchange.meter.add(0, n)
	if err != nil && err != io.EOF && !d.closed.Load() && !d.failed {
		d.failed = true
		d.exchange.drop()
	}
	return n, err
}

func (d *download) Close() error {
	if d.closed.Swap(true) {
		return nil
	}
	defer d.exchange.finish()
	return d.body.Close()
}

// tunnel is the pod's end of an upgraded connection, such as a WebSocket, metered.
type tunnel struct {
	*download
	stream io.WriteCloser
}

func (t tunnel) Write(p []byte) (int, error) {
	n, err := t.stream.Write(p)
	t.exchange.meter.add(n, 0)
	return n, err
}

func (t tunnel) CloseWrite() error { return closeWrite(t.stream) }
