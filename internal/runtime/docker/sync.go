package docker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http/httputil"
	"path"
	"slices"
	"sync"

	"github.com/docker/docker/api/types/container"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// syncer is the agent's command "sync" in a container. It is kept running, since an exec costs a tenth of a second.
type syncer struct {
	requests *io.PipeWriter
	answers  *json.Decoder
	stop     context.CancelFunc
	// ended is closed when the command has ended, and err says why.
	ended chan struct{}
	err   error
}

// syncers holds the syncer of each run that has one.
type syncers struct {
	mu    sync.Mutex
	byRun map[string]*syncer
}

// SyncFiles has the agent change the files: Docker can remove none, and writes none in place.
func (r *Runtime) SyncFiles(ctx context.Context, runID string, remove []string, archive io.Reader) error {
	for _, name := range remove {
		if !path.IsAbs(name) || path.Clean(name) == "/" {
			return fmt.Errorf("cannot remove %q: it must be an absolute path below /", name)
		}
	}
	unlock, err := r.locks.lock(ctx, "sync "+runID)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := r.syncerOf(ctx, runID)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.stop)()
	input := &callerInput{from: cmp.Or[io.Reader](archive, bytes.NewReader(nil))}
	problem, err := s.exchange(remove, input)
	if err != nil {
		// The next call starts another, which is not in the middle of a request.
		s.stop()
		<-s.ended
		return input.blame(cmp.Or(ctx.Err(), s.err))
	}
	if problem != "" {
		return errors.New(problem)
	}
	return nil
}

func (s *syncer) exchange(remove []string, archive io.Reader) (problem string, err error) {
	request := bufio.NewWriterSize(s.requests, 64<<10)
	if err := json.NewEncoder(request).Encode(remove); err != nil {
		return "", err
	}
	chunks := httputil.NewChunkedWriter(request)
	if _, err := io.Copy(chunks, archive); err != nil {
		return "", err
	}
	if err := errors.Join(chunks.Close(), request.Flush()); err != nil {
		return "", err
	}
	err = s.answers.Decode(&problem)
	return problem, err
}

// syncerOf starts a syncer if the run has none. It ends with its container, or with Close.
func (r *Runtime) syncerOf(ctx context.Context, runID string) (*syncer, error) {
	if s := r.syncers.get(runID); s != nil {
		return s, nil
	}
	program, err := r.copyAgentInto(ctx, runID)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	context.AfterFunc(ctx, func() {
		stdin.Close()
		stdout.Close()
	})
	s := &syncer{requests: requests, answers: json.NewDecoder(answers), stop: stop, ended: make(chan struct{})}
	r.syncers.set(runID, s)
	go func() {
		defer close(s.ended)
		defer r.syncers.set(runID, nil)
		defer stop()
		var stderr bytes.Buffer
		command := runtime.Command{Args: []string{program, "sync"}, Stdin: stdin, Stdout: stdout, Stderr: &stderr}
		code, err := r.exec(ctx, runID, container.ExecOptions{User: "0", WorkingDir: "/"}, command)
		if s.err = err; err == nil {
			s.err = r.ask(ctx, func(ctx context.Context, d *daemon) error { return r.requireRunning(ctx, d, runID) })
		}
		s.err = cmp.Or(s.err, fmt.Errorf("the agent ended with %d: %s", code, bytes.TrimSpace(stderr.Bytes())))
	}()
	return s, nil
}

func (all *syncers) get(runID string) *syncer {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byRun[runID]
}

// set forgets the run if s is nil.
func (all *syncers) set(runID string, s *syncer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRun[runID] = s; s == nil {
		delete(all.byRun, runID)
	}
}

func (all *syncers) close() {
	all.mu.Lock()
	running := slices.Collect(maps.Values(all.byRun))
	all.mu.Unlock()
	for _, s := range running {
		s.stop()
		<-s.ended
	}
}
