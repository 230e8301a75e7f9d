package edge_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// holdRequest starts a request that stays in pod DE-1 until release is closed.
func holdRequest(r *rig, release <-chan struct{}) <-chan answer {
	arrived, answered := make(chan struct{}), make(chan answer, 1)
	r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(arrived)
			select {
			case <-release:
				fmt.Fprint(w, "done")
			case <-r.Context().Done():
			}
		}
	})
	r.ready("DE-1")
	go func() { answered <- r.send(http.MethodPost, "/slow", nil) }()
	<-arrived
	return answered
}

func TestDrainWaitsForRequestsInFlight(t *testing.T) {
	r, release := newRig(t), make(chan struct{})
	answered := holdRequest(r, release)
	r.ready()
	r.ready("DE-1") // A pod that was unready for a moment has not lost count.
	drained := r.drain(t.Context())
	r.get().want(t, http.StatusServiceUnavailable)
	if closed(drained) {
		t.Error("the drain ended before the request")
	}
	close(release)
	(<-answered).want(t, http.StatusOK, "done")
	<-drained
}

func TestDrainCutsRequestsWhenItsTimeIsUpAndThePodCanReturn(t *testing.T) {
	r := newRig(t)
	answered := holdRequest(r, nil)
	late, cancel := context.WithCancel(t.Context())
	cancel()
	<-r.drain(late)
	(<-answered).want(t, http.StatusBadGateway, "stopped before it answered")
	r.ready("DE-1")
	r.get().want(t, http.StatusOK)
}

func TestDrainClosesIdleConnections(t *testing.T) {
	r := newRig(t)
	hungUp := make(chan struct{})
	r.serve("DE-1", func(w http.ResponseWriter, _ *http.Request) {
		conn, stream, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 204 No Content\r\n\r\n")
		_, _ = stream.ReadByte()
		close(hungUp)
	})
	r.ready("DE-1")
	r.get().want(t, http.StatusNoContent)
	<-r.drain(t.Context())
	r.await("the pod's connection to close", func() bool { return closed(hungUp) })
}

func TestARolloutUnderLoadFailsNoRequestThoughPodsDieAbruptly(t *testing.T) {
	r := newRig(t)
	servers := map[string]*httptest.Server{}
	pods := []string{"DE-a", "DE-b", "DE-c"}
	for _, pod := range pods {
		servers[pod] = r.serve(pod, nil)
	}
	r.ready(pods...)

	load, stop := context.WithCancel(t.Context())
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer stop()
	for range 16 {
		visitors.Go(func() {
			for load.Err() == nil && !t.Failed() {
				r.send(http.MethodPost, "/", strings.NewReader("an order")).want(t, http.StatusOK, "an order")
			}
		})
	}
	for step := 1; step <= 40; step++ {
		old, fresh := pods[0], fmt.Sprint("DE-", step)
		pods = append(pods[1:], fresh)
		r.ready(pods...)
		servers[fresh] = r.serve(fresh, nil)
		r.Drain(t.Context(), old)
		servers[old].Listener.Close()
		servers[old].CloseClientConnections()

		var before int
		r.locked(func() { before = r.requests })
		r.await("more requests", func() bool { return r.requests > before+20 || t.Failed() })
	}
}

func TestRequestsThatAStoppingPodFailsAreCounted(t *testing.T) {
	r := newRig(t)
	arrived, exit := make(chan struct{}), make(chan struct{})
	r.serve("DE-1", func(w http.ResponseWriter, r *http.Request) {
		if kind := r.Header.Get("Accept"); kind != "" {
			w.Header().Set("Content-Type", kind)
			_ = http.NewResponseController(w).Flush()
		}
		arrived <- struct{}{}
		if <-exit; r.URL.Path != "/finished" {
			panic(http.ErrAbortHandler)
		}
	})
	r.ready("DE-1")
	for _, visit := range [][2]string{{"/unanswered", ""}, {"/half", "text/html"}, {"/events", "text/event-stream"}, {"/finished", ""}} {
		go r.send(http.MethodPost, visit[0], nil, "Accept", visit[1])
		<-arrived
	}
	count, drained := r.CountDropped("DE-1"), r.drain(t.Context())
	close(exit)
	if <-drained; count() != 2 {
		t.Errorf("%d requests count as dropped, want the unanswered and the half one", count())
	}
}
