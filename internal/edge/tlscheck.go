package edge

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// handshakeTimeout bounds the look at whether a port speaks TLS.
const handshakeTimeout = 2 * time.Second

// checkTLS reports a port that does not speak what its target says, given how a request to it went.
func (x *exchange) checkTLS(response *http.Response, err error) {
	if x.pod == nil || x.edge.config.Report == nil {
		return
	}
	port := int64(x.target.Port)
	_, unsent := errors.AsType[*dialError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case notTLS:
		x.reportTLS("is set to speak TLS to port %d, and the app answers there in plain text", "Turn the endpoint's TLS (isSslEnabled) off.")
	case x.target.TLS || unsent || x.ctx.Err() != nil || x.pod.checkedPort.Load() == port:
	case err == nil && response.StatusCode != http.StatusBadRequest:
		x.pod.checkedPort.Store(port)
	case x.pod.checkedPort.Swap(port) != port:
		// A TLS server answers plain text with a 400 or an alert, or closes. So do others, and only a handshake tells.
		x.edge.goUnlessClosed(func() {
			if x.pod.speaksTLS(x.target.Port) {
				x.reportTLS("speaks plain text to port %d, and the app expects TLS there", "Turn the endpoint's TLS (isSslEnabled) on, or let the app serve plain HTTP.")
			}
		})
	}
}

func (x *exchange) reportTLS(what, fix string) {
	x.edge.config.Report(x.target.key, workload.Finding{
		Code: workload.FindingTLSMismatch, Subject: x.target.address, Fix: fix,
		Message: fmt.Sprintf("The endpoint %q "+what+".", x.route.name, x.target.Port),
	})
}

func (p *pod) speaksTLS(port int) bool {
	ctx, cancel := context.WithTimeout(p.ctx, handshakeTimeout)
	defer cancel()
	conn, err := p.dial(ctx, "tcp", port)
	if err != nil {
		return false
	}
	defer conn.Close()
	return tls.Client(conn, &tls.Config{InsecureSkipVerify: true}).HandshakeContext(ctx) == nil
}
