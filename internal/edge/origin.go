package edge

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// PodHeader names the pod that answered.
const PodHeader = "X-Bunnysim-Pod"

// podOrigin is the ready pods of a route, as an origin.
type podOrigin struct {
	edge  *Edge
	route *route
}

// RoundTrip sends the request to the first ready pod that takes a connection.
// The pod counts the visitor as its own until the response's body is closed.
func (o podOrigin) RoundTrip(r *http.Request) (*http.Response, error) {
	x := &exchange{podOrigin: o, ctx: r.Context()}
	x.meter.report = o.edge.config.Traffic
	response, err := x.send(r)
	if x.checkTLS(response, err); err != nil {
		failure := x.explain(err)
		x.drop()
		x.finish()
		return nil, failure
	}
	response.Request = r
	x.pod.name(response.Header)
	x.issueCookie(r, response.Header)
	shareAnswer(o.route.spec.CORS, r, response.Header)

	x.endless = response.StatusCode == http.StatusSwitchingProtocols || IsEventStream(response.Header)
	x.download.body, x.download.exchange = response.Body, x
	if stream, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		response.Body = tunnel{&x.download, stream}
	} else {
		response.Body = &x.download
	}
	return response, nil
}

// exchange is one request on its way to a pod, and the answer on its way back.
type exchange struct {
	podOrigin
	ctx context.Context
	// endless is set for an answer that only ends when it is cut: an upgrade, or an event stream.
	endless  bool
	visitor  visitor
	target   *target
	pod      *pod
	meter    meter
	download download
}

func (x *exchange) send(r *http.Request) (response *http.Response, err error) {
	began := time.Now()
	x.visitor, _ = x.edge.visitorOf(r)
	x.visitor.recognize(x.route.spec.Sticky, r)
	if x.target = x.edge.pickTarget(x.route, x.visitor); x.target == nil {
		return nil, errNoReadyPod
	}
	if x.visitor.region != "" {
		x.edge.config.Demand(x.target.key, x.visitor.region)
	}
	x.edge.arrive(x.target, true)

	r.URL.Scheme, r.URL.Host = "http", x.target.address
	if x.target.TLS {
		// This host is the server name of the handshake.
		r.URL.Scheme, r.URL.Host = "https", net.JoinHostPort(HostName(r.Host), strconv.Itoa(x.target.Port))
	}
	if r.Body != nil {
		r.Body = &upload{body: r.Body, meter: &x.meter}
	}
	x.pod, err = x.edge.reach(r.Context(), x.target, x.visitor, func(p *pod) (err error) {
		response, err = x.sendTo(p, r) //nolint:bodyclose // The caller closes it.
		return err
	})
	if _, unsent := errors.AsType[*dialError](err); x.pod != nil && !unsent {
		x.meter.answered(time.Since(began))
	}
	return response, err
}

// sendTo sends the request to one pod, and waits for its answer to begin.
func (x *exchange) sendTo(p *pod, r *http.Request) (response *http.Response, err error) {
	x.meter.attach(p)
	if timeout := x.route.spec.Timeout; timeout > 0 {
		// The answer's body needs this context, which ends with the visitor's.
		ctx, cancel := context.WithCancelCause(r.Context())
		defer time.AfterFunc(timeout, func() { cancel(ErrTimeout) }).Stop()
		r = r.WithContext(ctx)
	}
	switch {
	case isPlainGet(r, x.target):
		response, err = p.get(r, x.target.Port)
	case x.target.HTTP2:
		response, err = p.http2().RoundTrip(r)
	default:
		response, err = p.transport.RoundTrip(r)
	}
	if err != nil && errors.Is(context.Cause(r.Context()), ErrTimeout) {
		err = ErrTimeout
	}
	return response, err
}

// drop notes a failure against the pod, unless the visitor has left.
func (x *exchange) drop() {
	if x.pod != nil && !x.endless && x.ctx.Err() == nil {
		x.pod.dropped.Add(1)
	}
}

// IsEventStream reports whether an answer's header is that of server-sent events.
func IsEventStream(header http.Header) bool {
	kind := header["Content-Type"]
	return len(kind) > 0 && strings.HasPrefix(kind[0], "text/event-stream")
}

func (x *exchange) finish() {
	if x.pod != nil {
		x.meter.stop()
		x.edge.leave(x.pod)
	}
}

// name says in an answer's header that this pod made it.
func (p *pod) name(header http.Header) {
	header[PodHeader] = p.names[0:1:1]
	header[RegionHeader] = p.names[1:2:2]
}
