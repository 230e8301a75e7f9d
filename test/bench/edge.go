package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

func (b *bench) edge(ctx context.Context) ([]row, error) {
	s, app, err := b.onePod(ctx, "direct")
	if err != nil {
		return nil, err
	}
	status, err := s.status(ctx, app)
	if err != nil {
		return nil, err
	}
	upstream := fmt.Sprintf("upstream pod { server %s:8080; keepalive 64; keepalive_requests 1000000; }", status.Pods[0].IP)
	const proxy = `proxy_pass http://pod; proxy_http_version 1.1; proxy_set_header Connection "";`
	var rows []row
	for _, c := range []struct {
		row
		path, location string
	}{
		{row{what: "Requests a second to a pod through the whole CDN, against nginx as a proxy", atLeast: 0.5}, "/", proxy},
		{row{what: "Cache hits a second, against nginx's cache", atLeast: 0.8}, "/site.css", proxy + "proxy_cache cache; proxy_cache_valid 1h;"},
	} {
		nginx, err := b.nginx(ctx, upstream, c.location, c.path)
		if err != nil {
			return nil, err
		}
		r, err := c.inTurns(b.rounds, site{app.url + c.path, app.host}.load(ctx, 32), nginx.load(ctx, 32))
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *bench) relay(ctx context.Context) ([]row, error) {
	_, relayed, err := b.onePod(ctx, "relay")
	if err != nil {
		return nil, err
	}
	_, direct, err := b.onePod(ctx, "direct")
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, connections := range []int{1, 32} {
		r := row{what: fmt.Sprintf("Requests a second over the relay, %d at a time, against a direct dial", connections)}
		if r, err = r.inTurns((b.rounds+1)/2, relayed.load(ctx, connections), direct.load(ctx, connections)); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *bench) onePod(ctx context.Context, dial string) (server, deployed, error) {
	s, err := b.serve(ctx, "--dial", dial)
	if err != nil {
		return s, deployed{}, err
	}
	apps, err := s.deploy(ctx, b.app(mc.Probes{}), 1)
	if err == nil {
		err = pause(ctx, rest)
	}
	return s, apps[0], err
}

// load measures the requests a second that a site answers for three seconds. All must succeed.
func (s site) load(ctx context.Context, connections int) func() (float64, error) {
	return func() (rate float64, err error) {
		args := []string{"-t1", "-d3s", "-c" + strconv.Itoa(connections), s.url}
		if s.host != "" {
			args = append(args, "-H", "Host: "+s.host)
		}
		report, err := output(exec.CommandContext(ctx, "wrk", args...))
		if err != nil {
			return 0, err
		}
		_, figures, _ := strings.Cut(report, "Requests/sec:")
		if _, err := fmt.Sscan(figures, &rate); err != nil || strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
			return 0, fmt.Errorf("wrk reports failures:\n%s", report)
		}
		return rate, nil
	}
}
