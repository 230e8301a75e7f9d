package runtime

import (
	"net/netip"
	"strings"
	"testing"
)

func TestLikeliestPortIsAUsualOneOrTheLowestThatCanBeReached(t *testing.T) {
	for listening, want := range map[string]int{
		"":                                  0,
		"tcp=127.0.0.1:80 udp=0.0.0.0:8080": 0,
		"tcp=[::]:9090 tcp=0.0.0.0:4000":    4000,
		"tcp=[::]:2112 tcp=[::]:8080":       8080,
		"tcp=[::1]:80 tcp=10.0.0.2:7000":    7000,
	} {
		var sockets Sockets
		for socket := range strings.FieldsSeq(listening) {
			network, address, _ := strings.Cut(socket, "=")
			sockets.Listening = append(sockets.Listening, Socket{network, netip.MustParseAddrPort(address)})
		}
		if got := sockets.likeliestPort(); got != want {
			t.Errorf("of %q: got %d, want %d", listening, got, want)
		}
	}
}
