package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/testimage"
)

// copyOfTutorial is the tutorial's Compose project, on Debian's Node and PostgreSQL.
type copyOfTutorial struct {
	dir, name string
	// url is where its answers are asked for.
	url   string
	saves int
}

// dev times a saved file until it is served, under `bunnysim dev` and under Compose with a bind mount.
func (b *bench) dev(ctx context.Context) (rows []row, err error) {
	var node, postgres string
	testing.Init() // package testimage is made for tests
	testing.Benchmark(func(t *testing.B) {
		if t.N == 1 {
			node = testimage.Debian(t, testimage.Node, testimage.Config{}).String()
			postgres = testimage.Debian(t, testimage.Postgres, testimage.Config{}).String()
		}
	})
	if postgres == "" {
		return nil, errors.New("the images of Debian's Node and PostgreSQL could not be made; go test ./test/dev says why")
	}
	theirs, err := b.copyTutorial("compose", node, postgres)
	if err == nil {
		err = b.composeUp(ctx, theirs)
	}
	if err != nil {
		return nil, err
	}
	for _, dial := range []string{"direct", "relay"} {
		ours, err := b.copyTutorial(dial, node, postgres)
		if err == nil {
			err = b.devUp(ctx, ours, dial)
		}
		if err != nil {
			return nil, err
		}
		r := row{what: "A saved file until Node serves it, under `dev --dial " + dial + "`, against Compose with a bind mount", unit: " ms", atMost: 1.5}
		if r, err = r.inTurns(b.rounds, func() (float64, error) { return ours.save(ctx) }, func() (float64, error) { return theirs.save(ctx) }); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *bench) copyTutorial(side, node, postgres string) (*copyOfTutorial, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	p := &copyOfTutorial{dir: b.path(side + b.tag), name: side + b.tag, url: "http://" + address}
	if err := os.CopyFS(p.dir, os.DirFS("fixtures/tutorial")); err != nil {
		return nil, err
	}
	return p, errors.Join(
		os.WriteFile(filepath.Join(p.dir, ".env"), []byte("POSTGRES_PASSWORD=bench\n"), 0o600),
		p.replace("Dockerfile", "node:22-slim", node),
		// Compose would run the health checks' commands, and the probes cost nothing like that.
		p.replace("compose.yaml", "name: notes\n", "", "postgres:17", postgres, "3000:3000", address+":3000", "interval: 1s", "interval: 1h"),
	)
}

func (p *copyOfTutorial) replace(name string, pairs ...string) error {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, name), []byte(strings.NewReplacer(pairs...).Replace(string(text))), 0o600)
}

func (b *bench) composeUp(ctx context.Context, p *copyOfTutorial) error {
	compose := func(args ...string) error {
		cmd := exec.Command("docker-compose", args...)
		cmd.Dir = p.dir
		_, err := output(cmd)
		return err
	}
	b.onDone(func() error { return compose("down", "--volumes", "--rmi", "local", "--timeout", "1") })
	if err := compose("up", "--detach"); err != nil {
		return err
	}
	return site{url: p.url + "/healthz"}.await(ctx, 50*time.Millisecond)
}

// devUp has the project's answers asked for through the CDN.
func (b *bench) devUp(ctx context.Context, p *copyOfTutorial, dial string) error {
	b.onDone(func() error {
		tags, err := output(exec.Command("docker", "images", "--format", "{{.Repository}}:{{.Tag}}", "bunnysim-local/"+p.name+"-web"))
		return errors.Join(err, docker(append([]string{"rmi"}, strings.Fields(tags)...)...))
	})
	s, err := b.serve(ctx, "--dial", dial)
	if err != nil {
		return err
	}
	b.onDone(func() error { return s.Reset(context.WithoutCancel(ctx)) })
	if _, err := b.launch(ctx, site{url: p.url + "/healthz"}, b.bunnysim, "dev", p.dir, "--url", s.URL(), "--access-key", "bench"); err != nil {
		return err
	}
	if p.url, err = s.Direct(ctx, p.name); err != nil {
		return err
	}
	return site{url: p.url}.await(ctx, 50*time.Millisecond)
}

func (p *copyOfTutorial) save(ctx context.Context) (float64, error) {
	_ = pause(ctx, time.Second)
	p.saves++
	greeting := fmt.Sprint(p.saves, ". ")
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	return timed(func() error {
		if err := p.replace("src/server.js", `greeting = "`, `greeting = "`+greeting); err != nil {
			return err
		}
		return poll(ctx, 5*time.Millisecond, func() (bool, error) {
			response, err := client.Get(p.url)
			if err != nil {
				return false, ctx.Err()
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body) // a restart may cut it
			return bytes.HasPrefix(body, []byte(greeting)), nil
		})
	})
}
