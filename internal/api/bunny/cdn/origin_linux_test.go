package cdn_test

import (
	"fmt"
	"net"
	"net/http"
	"syscall"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// unanswered returns an address on loopback at which a dial hangs, as its queue of connections is full.
func unanswered(t *testing.T) string {
	socket := testkit.Value(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))(t)
	t.Cleanup(func() { syscall.Close(socket) })
	testkit.Must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	testkit.Must(t, syscall.Listen(socket, 0))
	address := fmt.Sprint("127.0.0.1:", testkit.Value(syscall.Getsockname(socket))(t).(*syscall.SockaddrInet4).Port)
	first := testkit.Value(net.Dial("tcp", address))(t)
	t.Cleanup(func() { first.Close() })
	return address
}

func TestAnOriginThatTakesNoConnectionInTimeIsABadGateway(t *testing.T) {
	testkit.Slow(t)
	origin := unanswered(t)
	z := newRig(t, func(c *cdn.Config) { c.AllowOrigins = []string{origin} }).zoneOf(`"OriginUrl": "http://` + origin + `"`)
	z.set(`"OriginConnectTimeout": 3`)
	z.get("/").is(http.StatusBadGateway, "dial tcp "+origin+": i/o timeout")
}
