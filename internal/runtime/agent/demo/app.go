package demo

import (
	"embed"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

// unreadyFor is limited because nobody can reach an unready pod to make it ready again.
const unreadyFor = 15 * time.Second

//go:embed index.html page.css page.js cache.js
var page embed.FS

type app struct {
	pod, region string
	started     time.Time
	log         *log.Logger

	mu           sync.Mutex
	unreadyUntil time.Time
	unhealthy    bool
}

// whoami is what the app says of itself.
type whoami struct {
	Pod    string `json:"pod"`
	Region string `json:"region"`
	// Started changes when the container is restarted.
	Started       time.Time `json:"started"`
	UptimeSeconds float64   `json:"uptimeSeconds"`
	// UnreadySeconds is how much longer the readiness check will fail.
	UnreadySeconds float64 `json:"unreadySeconds"`
	Ready          bool    `json:"ready"`
	Healthy        bool    `json:"healthy"`
}

func newApp(pod, region string, logger *log.Logger) *app {
	return &app{pod: pod, region: region, started: time.Now(), log: logger}
}

func (a *app) routes(crash func()) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /whoami", func(w http.ResponseWriter, _ *http.Request) { a.introduce(w) })
	mux.HandleFunc("GET /note.txt", a.note)
	mux.Handle("GET /healthz/startup", a.check("startup", func(whoami) bool { return true }))
	mux.Handle("GET /healthz/ready", a.check("readiness", func(me whoami) bool { return me.Ready }))
	mux.Handle("GET /healthz/live", a.check("liveness", func(me whoami) bool { return me.Healthy }))
	mux.Handle("POST /unready", a.button(fmt.Sprint("be unready for ", unreadyFor), func() { a.unreadyUntil = time.Now().Add(unreadyFor) }))
	mux.Handle("POST /unhealthy", a.button("be unhealthy until I am restarted", func() { a.unhealthy = true }))
	mux.Handle("POST /crash", a.button("crash", crash))
	return mux
}

func (a *app) whoami() whoami {
	a.mu.Lock()
	defer a.mu.Unlock()
	unready := max(0, time.Until(a.unreadyUntil))
	return whoami{
		Pod: a.pod, Region: a.region, Started: a.started, UptimeSeconds: time.Since(a.started).Seconds(),
		UnreadySeconds: unready.Seconds(), Ready: unready == 0, Healthy: !a.unhealthy,
	}
}

func (a *app) introduce(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(a.whoami())
}

// note is a static file to the CDN, by its extension. Each one differs, so a copy can be told from a new one.
func (a *app) note(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "max-age=0, s-maxage=3600")
	fmt.Fprintf(w, "Written by pod %s at %s.", a.pod, time.Now().UTC().Format("15:04:05.000 UTC"))
}

func (a *app) button(wish string, do func()) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		a.log.Printf("a visitor asked me to %s", wish)
		a.mu.Lock()
		do()
		a.mu.Unlock()
		a.introduce(w)
	}
}

// check answers a probe, and logs when its answer changes.
func (a *app) check(role string, passes func(whoami) bool) http.HandlerFunc {
	var last string
	return func(w http.ResponseWriter, _ *http.Request) {
		status, verdict := http.StatusOK, "passing"
		if !passes(a.whoami()) {
			status, verdict = http.StatusServiceUnavailable, "failing"
		}
		a.mu.Lock()
		changed := verdict != last
		last = verdict
		a.mu.Unlock()
		if changed {
			a.log.Printf("%s the %s probe", verdict, role)
		}
		w.WriteHeader(status)
		fmt.Fprintln(w, verdict)
	}
}
