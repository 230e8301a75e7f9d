package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// job does something n times, or with n things, on a new server. It returns the processor time that this took.
type job func(ctx context.Context, s server, n int) (time.Duration, error)

// growth holds the processor time of ten times a job against that of the job.
func (b *bench) growth(ctx context.Context) (rows []row, err error) {
	for _, g := range []struct {
		what string
		n    int
		job  job
	}{
		{"%d Azure apps in one environment", 50, onServer(azureApps)},
		{"%d pods with volumes in one app", 100, onServer(b.podsWithVolumes)},
		{"%d DNS records in one zone", 200, onServer(dnsRecords)},
		{"%d apps with a port each", 50, onServer(b.appsWithPorts)},
		{"`ps` of %d apps", 1000, b.ps},
	} {
		r := row{what: fmt.Sprintf("CPU for "+g.what+", against %d", 10*g.n, g.n), unit: " ms", atMost: 15}
		if r, err = r.inTurns((b.rounds+2)/3, b.cost(ctx, g.job, 10*g.n), b.cost(ctx, g.job, g.n)); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (b *bench) cost(ctx context.Context, job job, n int) func() (float64, error) {
	return func() (float64, error) {
		s, err := b.serve(ctx, "--runtime", "sim")
		if err != nil {
			return 0, err
		}
		took, err := job(ctx, s, n)
		return milliseconds(took), errors.Join(err, s.stop())
	}
}

// onServer counts the time of the server's process.
func onServer(work func(context.Context, server, int) error) job {
	return func(ctx context.Context, s server, n int) (time.Duration, error) {
		before, beforeErr := s.cpu()
		workErr := work(ctx, s, n)
		after, err := s.cpu()
		return after - before, errors.Join(beforeErr, workErr, err)
	}
}

// awaitActive asks once a job has been handed in, and seldom, since asking costs the server too.
func (s server) awaitActive(ctx context.Context) error {
	return poll(ctx, time.Second, func() (bool, error) {
		apps, err := s.Apps(ctx)
		return !slices.ContainsFunc(apps, func(app control.Summary) bool { return app.Phase != workload.Active }), err
	})
}

func azureApps(ctx context.Context, s server, n int) error {
	const (
		group       = "/subscriptions/bench/resourceGroups/bench"
		environment = group + "/providers/Microsoft.App/managedEnvironments/bench"
		version     = "?api-version=2025-07-01"
		place       = `{"location": "westeurope"}`
		app         = `{"location": "westeurope", "properties": {"environmentId": "` + environment + `",
			"configuration": {"ingress": {"external": true, "targetPort": 8080}},
			"template": {"containers": [{"name": "web", "image": "example/web:1"}], "scale": {"minReplicas": 1, "maxReplicas": 1}}}}`
	)
	type token struct {
		Text string `json:"access_token"`
	}
	login := caller{s.URL(), http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	issued, err := ask[token](ctx, login, "POST", "/bench/oauth2/v2.0/token", "grant_type=client_credentials&client_id=bench&client_secret=bench")
	arm := caller{s.URL(), http.Header{"Authorization": {"Bearer " + issued.Text}}}
	err = errors.Join(err, arm.send(ctx, "PUT", group+version, place), arm.send(ctx, "PUT", environment+version, place))
	for i := 0; i < n && err == nil; i++ {
		err = arm.send(ctx, "PUT", fmt.Sprint(group, "/providers/Microsoft.App/containerApps/app", i, version), app)
	}
	return errors.Join(err, s.awaitActive(ctx))
}

func (b *bench) podsWithVolumes(ctx context.Context, s server, n int) error {
	app := b.app(mc.Probes{})
	app.AutoScaling = &mc.AutoScaling{Min: n, Max: n}
	app.Volumes = []mc.Volume{{Name: "data", SizeGB: 1}}
	app.Containers[0].VolumeMounts = []mc.VolumeMount{{Name: "data", MountPath: "/data"}}
	id, err := s.CreateApp(ctx, app)
	if err == nil {
		_, err = s.Wait(ctx, id, workload.Active, maxWait)
	}
	return err
}

func dnsRecords(ctx context.Context, s server, n int) error {
	api := s.as("bench")
	zone, err := ask[struct{ ID int }](ctx, api, "POST", "/dnszone", `{"Domain": "bench.example"}`)
	for i := 0; i < n && err == nil; i++ {
		err = api.send(ctx, "PUT", fmt.Sprint("/dnszone/", zone.ID, "/records"), fmt.Sprintf(`{"Type": 3, "Name": "r%d", "Value": "text"}`, i))
	}
	return err
}

func (b *bench) appsWithPorts(ctx context.Context, s server, n int) (err error) {
	app := b.app(mc.Probes{})
	app.Containers[0].Endpoints = []mc.EndpointRequest{{DisplayName: "tcp", Anycast: &mc.AnycastRequest{Type: "IPv4", PortMappings: []mc.PortMapping{{ContainerPort: 8080}}}}}
	for i := 0; i < n && err == nil; i++ {
		_, err = s.CreateApp(ctx, app)
	}
	return errors.Join(err, s.awaitActive(ctx))
}

// ps counts the time of the command, and of the server while the command runs.
func (b *bench) ps(ctx context.Context, s server, n int) (time.Duration, error) {
	for range n {
		if _, err := s.CreateApp(ctx, b.app(mc.Probes{})); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(s.awaitActive(ctx), pause(ctx, rest)); err != nil {
		return 0, err
	}
	ps := exec.CommandContext(ctx, b.bunnysim, "ps", "--url", s.URL())
	serving, err := onServer(func(context.Context, server, int) error { return ps.Run() })(ctx, s, n)
	if err != nil {
		return 0, err
	}
	return serving + ps.ProcessState.UserTime() + ps.ProcessState.SystemTime(), nil
}
