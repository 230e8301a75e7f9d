package intercept

import (
	"bufio"
	"net"
)

// DirectPort is a port on loopback for clients that know no proxy, and whose
// connections to production names are led there by other means. It speaks TLS and plain HTTP.
func (p *Proxy) DirectPort() int {
	addr, _ := p.direct.Addr().(*net.TCPAddr)
	return addr.Port
}

func (p *Proxy) acceptDirect() {
	for {
		conn, err := p.direct.Accept()
		if err != nil {
			return
		}
		p.work.Go(func() { p.terminate(bufferedConn{conn, bufio.NewReader(conn)}) })
	}
}
