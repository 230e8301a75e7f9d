package runtimetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Services answers every call of a pod over HTTP, with "<Name>: <pod> of <account> called <port>".
type Services struct {
	Name string
	// Port is the one on the pods' loopback.
	Port int

	mu       sync.Mutex
	names    map[string][]string
	loopback []string
}

// SetNames gives names to the pods of an account. Those of "" mean loopback, in every pod.
func (s *Services) SetNames(rt interface{ RefreshNames(string) }, account string, names ...string) {
	s.mu.Lock()
	if account == "" {
		s.loopback = names
	} else {
		if s.names == nil {
			s.names = map[string][]string{}
		}
		s.names[account] = names
	}
	s.mu.Unlock()
	rt.RefreshNames(account)
}

// Names is that of runtime.Services.
func (s *Services) Names(caller workload.Key) runtime.Names {
	s.mu.Lock()
	defer s.mu.Unlock()
	return runtime.Names{Hosts: s.names[caller.Account]}
}

// Ports is 80 alone.
func (s *Services) Ports() []int { return []int{80} }

// Loopback is that of runtime.Services.
func (s *Services) Loopback() (int, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Port, slices.Clone(s.loopback)
}

// Serve answers one request.
func (s *Services) Serve(_ context.Context, call runtime.Call, conn net.Conn) {
	defer conn.Close()
	if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n"+s.Answer(call))
	}
}

// Answer is the body of the answer to a call.
func (s *Services) Answer(call runtime.Call) string {
	return fmt.Sprintf("%s: %s of %s called %d", s.Name, call.Pod, call.Workload.Account, call.Port)
}

func (s *suite) network(t *testing.T) {
	const name = "service.invalid"
	s.services.SetNames(s.rt, s.key.Account, name)
	ours := s.createPod(t)
	theirs := s.createPodOf(t, workload.Key{Account: "other", ID: s.key.ID})
	s.serve(t, ours, "app")
	s.serve(t, theirs, "app")
	reaches := func(pod runtime.PodConfig, url string, port int) bool {
		answer, _ := s.Fetch(t, s.rt, pod.ID, url)
		return answer == s.services.Answer(runtime.Call{Caller: runtime.Caller{Pod: pod.ID, Workload: pod.Workload}, Port: port})
	}

	t.Run("ANameWorksFromTheStartAndItsCallerIsKnown", func(t *testing.T) {
		if !reaches(ours, "http://"+name, 80) {
			t.Error(s.Fetch(t, s.rt, ours.ID, "http://"+name))
		}
	})
	t.Run("EveryPodCallsOurPortOnItsLoopback", func(t *testing.T) {
		s.services.SetNames(s.rt, "", "endpoint.localhost")
		for _, pod := range []runtime.PodConfig{ours, theirs} {
			testkit.Eventually(t, "the name is there", func() bool { return s.Knows(t, s.rt, pod.ID, "endpoint.localhost") })
			if url := fmt.Sprint("http://127.0.0.1:", s.services.Port); !reaches(pod, url, runtime.LoopbackPort) {
				t.Error(s.Fetch(t, s.rt, pod.ID, url))
			}
		}
	})
	t.Run("AnotherAccountLacksTheName", func(t *testing.T) {
		if s.Knows(t, s.rt, theirs.ID, name) {
			t.Errorf("%s is known there", name)
		}
	})
	t.Run("NamesComeAndGoWhilePodsRun", func(t *testing.T) {
		s.services.SetNames(s.rt, s.key.Account)
		s.services.SetNames(s.rt, theirs.Workload.Account, name)
		testkit.Eventually(t, "the name has moved", func() bool {
			return !s.Knows(t, s.rt, ours.ID, name) && s.Knows(t, s.rt, theirs.ID, name)
		})
		testkit.Eventually(t, "the name works", func() bool { return reaches(theirs, "http://"+name, 80) })
	})
}

// Get returns the body of a successful answer to a GET, over a connection that dial makes.
func Get(ctx context.Context, url string, dial func(ctx context.Context, address string) (net.Conn, error)) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		return dial(ctx, address)
	}}
	response, err := (&http.Client{Transport: transport, Timeout: testkit.Timeout}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
