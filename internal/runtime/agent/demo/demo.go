// Package demo is the app that "bunnysim demo" deploys. Its page shows which pods
// answer, and has buttons that break them, so that one can watch the probes act.
// As part of the agent it uses the standard library alone.
//
//	GET  /                 the page
//	GET  /whoami           the pod, as JSON
//	GET  /note.txt         a line that the CDN caches for an hour
//	GET  /healthz/startup  passes once the app listens
//	GET  /healthz/ready    fails for 15 s after POST /unready
//	GET  /healthz/live     fails after POST /unhealthy, until the app is restarted
//	POST /crash            ends the app with an error
//
// Each POST answers as /whoami does, to say which pod it hit.
package demo

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Port is where the app listens.
const Port = 8080

var errCrashed = errors.New("crashed, as a visitor asked")

// Run serves until SIGTERM, and returns an error if it is told to crash. The
// variables DEMO_POD and DEMO_REGION say where it runs.
func Run(args []string) error {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	addr := flags.String("addr", fmt.Sprint(":", Port), "address to listen on")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		return err
	}
	hostname, _ := os.Hostname()
	pod := cmp.Or(os.Getenv("DEMO_POD"), os.Getenv("BUNNYNET_MC_PODID"), hostname)
	region := cmp.Or(os.Getenv("DEMO_REGION"), os.Getenv("BUNNYNET_MC_REGION"), "local")
	return newApp(pod, region, log.New(os.Stdout, "", 0)).serve(ctx, listener)
}

func (a *app) serve(ctx context.Context, listener net.Listener) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	server := &http.Server{Handler: a.routes(func() { end(errCrashed) }), ReadHeaderTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	a.log.Printf("pod %s in %s is listening on %s", a.pod, a.region, listener.Addr())

	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	// A crash waits too, or its visitor would not learn which pod it hit.
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	if err := context.Cause(ctx); errors.Is(err, errCrashed) {
		return err
	}
	a.log.Print("stopped cleanly, as the platform asked")
	return nil
}
