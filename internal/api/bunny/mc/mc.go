// Package mc emulates bunny.net's Magic Containers API: apps and what belongs
// to them. It checks a request, stores the app together with the workload and
// routes that it stands for, and answers reads from the app and the engine's
// status. The exported request and answer types are the API's wire format.
package mc

import (
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Kind marks the workloads of this API.
const Kind = "magic-containers"

// Engine runs the stored workloads. Its errors are those of package workload.
type Engine interface {
	// Status already reflects a change when the store's Update has returned.
	Status(workload.Key) workload.Status
	Restart(workload.Key) error
	// Retry makes containers that were given up try afresh.
	Retry(workload.Key)
	RecreatePod(key workload.Key, pod string) error
	// DeleteVolumeInstances deletes all of them or none.
	DeleteVolumeInstances(key workload.Key, ids []string) error
}

// Edge knows where a route with a port really listens.
type Edge interface {
	Address(route workload.Key) (hostPort string, ok bool)
}

// API answers the routes. All of its exported fields are required.
type API struct {
	Store  *state.Store
	Engine Engine
	Edge   Edge
	Plan   Plan
	// EphemeralLimit is what a pod may hold outside its volumes, in bytes. Zero is no limit.
	EphemeralLimit int64
	// Telemetry has the logs, and the numbers of overviews and statistics.
	Telemetry Telemetry
	// Events gets the warnings about a request that was accepted.
	Events func(workload.Event)
	// Findings replaces an app's findings from one source.
	Findings func(app workload.Key, source string, all []workload.Finding)

	outages outages
}

// Mount adds the API to a server.
func Mount(server *api.Server, router api.Router, p api.Platform) (api.Hooks, error) {
	plan, err := PlanNamed(p.Plan)
	if err != nil {
		return api.Hooks{}, err
	}
	rules := Rules(p.Lenient)
	a := &API{
		Store: p.Store, Engine: p.Engine, Edge: p.Edge, Plan: plan, EphemeralLimit: rules.EvictAboveBytes,
		Telemetry: p.Telemetry, Events: p.Telemetry.Event, Findings: p.Telemetry.SetFindings,
	}
	p.Engine.SetRules(Kind, rules)
	a.Register(router)
	mountShells(router, a, p)
	server.Control.Add(a.controlRoutes()...)
	return api.Hooks{Reconcile: a.reconcile, Reset: func(account string) error { return a.dropPrevious(account, "") }}, nil
}

// Register adds the routes.
func (a *API) Register(r api.Router) {
	r.GET("/apps", a.listApps)
	r.POST("/apps", a.createApp)
	r.GET("/apps/:app", a.getApp)
	r.PUT("/apps/:app", a.replaceApp)
	r.PATCH("/apps/:app", a.patchApp)
	r.DELETE("/apps/:app", a.deleteApp)
	r.POST("/apps/:app/deploy", a.deploy)
	r.POST("/apps/:app/undeploy", a.undeploy)
	r.POST("/apps/:app/restart", a.restart)
	r.POST("/apps/:app/pods/:pod/recreate", a.recreatePod)

	r.GET("/apps/:app/autoscaling", a.getAutoscaling)
	r.PUT("/apps/:app/autoscaling", a.replaceAutoscaling)
	r.GET("/apps/:app/region-settings", a.getRegionSettings)
	r.PUT("/apps/:app/region-settings", a.replaceRegionSettings)

	r.POST("/apps/:app/containers", a.addContainer)
	r.GET("/apps/:app/containers/:container", a.getContainer)
	r.PATCH("/apps/:app/containers/:container", a.patchContainer)
	r.DELETE("/apps/:app/containers/:container", a.deleteContainer)
	r.PUT("/apps/:app/containers/:container/env", a.replaceVariables)

	r.GET("/apps/:app/endpoints", a.listEndpoints)
	r.POST("/apps/:app/containers/:container/endpoints", a.addEndpoint)
	r.PUT("/apps/:app/endpoints/:endpoint", a.replaceEndpoint)
	r.DELETE("/apps/:app/endpoints/:endpoint", a.deleteEndpoint)

	r.GET("/apps/:app/volumes", a.listVolumes)
	r.PATCH("/apps/:app/volumes/:volume", a.patchVolume)
	r.DELETE("/apps/:app/volumes/:volume", a.deleteVolume)
	r.PUT("/apps/:app/volumes/:volume/mounts", a.setMounts)
	r.POST("/apps/:app/volumes/:volume/detach", a.detachVolume)
	r.DELETE("/apps/:app/volumes/:volume/instances/:instance", a.deleteVolumeInstance)

	r.GET("/apps/:app/overview", a.getOverview)
	r.GET("/apps/:app/summary", a.getSummary)
	r.GET("/apps/:app/statistics", a.getStatistics)
	r.GET("/apps/:app/statistics/charts", a.getCharts)

	r.GET("/apps/:app/logs", a.searchLogs)
	r.GET("/apps/:app/logs/labels", a.listLogLabels)
	r.GET("/apps/:app/logs/labels/:label", a.listLogLabelValues)

	r.GET("/log/forwarding", a.listLogForwarding)
	r.POST("/log/forwarding", a.createLogForwarding)
	r.GET("/log/forwarding/:app", a.getLogForwarding)
	r.PUT("/log/forwarding/:app", a.replaceLogForwarding)
	r.DELETE("/log/forwarding/:app", a.deleteLogForwarding)

	r.GET("/limits", a.getLimits)
	r.GET("/regions", listRegions)
	r.GET("/regions/optimal", getOptimalRegion)
	r.Keyless().GET("/nodes", listNodes)
	r.Keyless().GET("/nodes/plain", listNodesPlain)
}

// appKey names the workload of the app in the request's path.
func appKey(c echo.Context) workload.Key {
	return workload.Key{Account: api.Account(c), ID: c.Param("app")}
}
