package cdn

import (
	"net/http"
	"strings"
)

func isWebSocketRequest(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.EqualFold(get(r.Header, "Upgrade"), "websocket")
}

func (v *visit) isWebSocket() bool {
	return v.zone.Settings.EnableWebSockets && isWebSocketRequest(v.in)
}

// maxWebSockets rounds the setting up to hundreds, within the platform's range.
func (z *zone) maxWebSockets() int64 {
	return (min(max(z.Settings.MaxWebSocketConnections, 100), 25_000) + 99) / 100 * 100
}

// serveWebSocket returns when the socket has closed.
func (v *visit) serveWebSocket() {
	v.why = "A WebSocket is not cached."
	defer v.zone.webSockets.Add(-1)
	if limit := v.zone.maxWebSockets(); v.zone.webSockets.Add(1) > limit {
		v.refuse(refuse(http.StatusServiceUnavailable, "The pull zone has %d WebSockets open, which is its MaxWebSocketConnections.", limit))
		return
	}
	answer, err := v.fetch(nil)
	if err != nil {
		v.fail(err)
		return
	}
	if answer.StatusCode != http.StatusSwitchingProtocols {
		defer func() { answer.Body.Close() }()
		v.sendAnswer(answer, false)
		return
	}
	defer answer.Body.Close()
	header := answer.Header.Clone()
	v.decorate(header, answer.StatusCode)
	v.record(header, answer.StatusCode)
	answer.Header = header
	v.zone.cdn.config.Edge.Proxy(originFunc(func(*http.Request) (*http.Response, error) { return answer, nil })).ServeHTTP(v.w, v.in)
}
