// Package doctor checks that this machine has what a server needs, and removes what dead servers left on it.
package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/server"
	"github.com/bunnysim/bunnysim/internal/state"
)

// Options say which server is to be checked.
type Options struct {
	Addr, DataDir string
	// HealthOnly checks only that a server answers at Addr and reaches its runtime.
	HealthOnly bool
}

// doctor prints a line for each thing that it checks, and under a bad one what to do.
type doctor struct {
	Options
	out    io.Writer
	faults int
}

// Run prints its checks, and reports whether they found no fault.
func Run(ctx context.Context, out io.Writer, options Options) bool {
	d := &doctor{Options: options, out: out}
	if d.HealthOnly {
		d.checkHealth(ctx)
	} else {
		d.checkDocker(ctx)
		d.checkState()
		d.checkPort(ctx)
		d.checkNames(ctx)
	}
	return d.faults == 0
}

func (d *doctor) ok(subject, found string) { d.print("ok", subject, found, "") }

func (d *doctor) warn(subject, found, advice string) { d.print("warn", subject, found, advice) }

func (d *doctor) fault(subject string, err error, advice string) {
	d.faults++
	d.print("FAULT", subject, err.Error(), advice)
}

func (d *doctor) print(grade, subject, found, advice string) {
	fmt.Fprintf(d.out, "%-6s%-11s%s\n", grade, subject, found)
	if advice != "" {
		fmt.Fprintf(d.out, "%17s%s\n", "", advice)
	}
}

func (d *doctor) checkState() {
	path := filepath.Join(d.DataDir, state.FileName)
	switch instance, err := state.Check(path); {
	case d.DataDir == "":
		d.fault("state", errors.New("there is no home folder to keep it in"), "Set --data-dir.")
	case err == nil:
		d.checkWritable(fmt.Sprintf("%s is sound, and is instance %s", path, instance))
	case errors.Is(err, fs.ErrNotExist):
		d.checkWritable(path + " will be made at the first start")
	case errors.Is(err, state.ErrLocked):
		d.checkWritable(path + " is in use by a running bunnysim")
	default:
		d.fault("state", err, "")
	}
}

// checkWritable tries the data folder, or the nearest one above it that exists.
func (d *doctor) checkWritable(found string) {
	dir := d.DataDir
	file, err := os.CreateTemp(dir, "doctor-")
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		file, err = os.CreateTemp(dir, "doctor-")
	}
	if err == nil {
		_, err = file.Write(make([]byte, 64<<10))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		d.fault("state", err, "Make room in "+dir+" and let this user write there, or choose another --data-dir.")
		return
	}
	d.ok("state", found)
}

func (d *doctor) checkPort(ctx context.Context) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.Addr)
	if err == nil {
		listener.Close()
		d.ok("port", d.Addr+" is free")
	} else if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		d.fault("port", err, "Give --addr a host and a port, such as "+server.DefaultAddr+".")
	} else if _, silent := d.health(ctx); silent == nil {
		d.checkHealth(ctx)
	} else {
		d.fault("port", err, "Stop what listens there, or choose another --addr.")
	}
}

func (d *doctor) checkHealth(ctx context.Context) {
	switch health, err := d.health(ctx); {
	case err != nil:
		d.fault("server", err, "Start it with `bunnysim serve`, or name its --addr.")
	case !health.Reachable:
		d.fault("server", errors.New(health.Problem), "The bunnysim at "+d.Addr+" serves, but its pods wait until it reaches Docker.")
	default:
		d.ok("server", fmt.Sprintf("bunnysim answers at %s, and reaches its runtime, %s", d.Addr, health.Runtime))
	}
}

func (d *doctor) health(ctx context.Context) (health control.Health, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.Addr+"/_sim/health", nil)
	if err != nil {
		return health, err
	}
	// To dial 0.0.0.0 reaches this machine, but the server does not go by that name.
	request.Host = "localhost"
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return health, err
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(&health) != nil || health.Runtime == "" {
		return health, fmt.Errorf("what answers at %s is not bunnysim", d.Addr)
	}
	return health, nil
}

func (d *doctor) checkNames(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupIP(ctx, "ip", "mc-0123456789.localhost")
	if slices.ContainsFunc(addresses, net.IP.IsLoopback) {
		d.ok("names", "*.localhost resolves to this machine")
		return
	}
	d.warn("names", "this system's resolver does not know *.localhost",
		"Chrome, Firefox and curl do not ask it. Have other clients call 127.0.0.1 with the endpoint's name as the Host header.")
}
