package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	module = "github.com/bunnysim/bunnysim"
	// maxWait bounds every wait.
	maxWait = 5 * time.Minute
)

// bench holds the programs that are measured.
type bench struct {
	rounds int
	dir    string
	// bunnysim is the program that is measured.
	bunnysim string
	// tag is that of the image bunnysim/bench, which runs the idle server on port 8080.
	tag  string
	undo undo
}

func setUp(ctx context.Context, rounds int, program string) (_ *bench, err error) {
	b := &bench{rounds: rounds, tag: workload.RandomID(workload.LowerAlphanumeric, 8)}
	if b.dir, err = os.MkdirTemp("", "bunnysim-bench-"); err != nil {
		return nil, err
	}
	b.onDone(func() error { return os.RemoveAll(b.dir) })

	b.bunnysim = cmp.Or(program, b.path("bunnysim"))

	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", b.dir, module+"/test/bench/idle")
	if program == "" {
		build.Args = append(build.Args, module+"/cmd/bunnysim")
	}
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as in a release
	if _, err = output(build); err == nil {
		err = b.makeImage(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, b.undo.run())
	}
	return b, nil
}

func (b *bench) onDone(step func() error) { b.undo = append(b.undo, step) }
func (b *bench) path(name string) string  { return filepath.Join(b.dir, name) }
func (b *bench) image() string            { return "bunnysim/bench:" + b.tag }

func (b *bench) makeImage(ctx context.Context) error {
	program, err := os.ReadFile(b.path("idle"))
	if err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	headerErr := files.WriteHeader(&tar.Header{Name: "idle", Mode: 0o755, Size: int64(len(program))})
	if _, err := files.Write(program); errors.Join(headerErr, err, files.Close()) != nil {
		return fmt.Errorf("pack the image: %w", errors.Join(headerErr, err))
	}
	load := exec.CommandContext(ctx, "docker", "import", "-c", `ENTRYPOINT ["/idle", ":8080"]`, "-", b.image())
	load.Stdin = &layer
	if _, err := output(load); err != nil {
		return err
	}
	b.onDone(func() error { return docker("rmi", b.image()) })
	return nil
}

func docker(args ...string) error {
	_, err := output(exec.Command("docker", args...))
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	text, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, text)
	}
	return strings.TrimSpace(string(text)), err
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// poll asks every gap until done is true or fails.
func poll(ctx context.Context, gap time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := pause(ctx, gap); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// site is a URL on loopback, and the Host to ask it with, if another.
type site struct{ url, host string }

// await returns at the site's first 200.
func (s site) await(ctx context.Context, gap time.Duration) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return err
	}
	request.Host = s.host
	return poll(ctx, gap, func() (bool, error) {
		response, err := client.Do(request)
		if err != nil {
			return false, ctx.Err()
		}
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		return response.StatusCode == http.StatusOK, err
	})
}
