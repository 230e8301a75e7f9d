// Package azure emulates Azure Container Apps, with as much of Resource Manager
// and its login as their clients need. It checks a request, stores the resource
// together with the workload and routes that it stands for, and answers reads
// from the resource and the engine's status.
//
// A read writes nothing. What the engine decides later, such as that a revision
// is ready, is stored by reconcile, which also ends the operations that clients poll.
package azure

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Kind marks the workloads of this API.
const Kind = "azure-container-apps"

// The IDs that clients are given. Any others work as well.
const (
	SubscriptionID = "00000000-0000-0000-0000-000000000001"
	TenantID       = "00000000-0000-0000-0000-000000000002"
	ClientID       = "00000000-0000-0000-0000-000000000003"
)

// Engine runs the stored workloads.
type Engine interface {
	// Status already reflects a change when the store's Update has returned. It
	// waits for no write, so it may be asked inside one.
	Status(workload.Key) workload.Status
	RestartRevision(key workload.Key, revision string) error
}

type service struct {
	Store  *state.Store
	Engine Engine
	// Events is told of what an accepted request asks for and will not get.
	Events func(workload.Event)
	login  login
	// platform is for the parts that need more than the above.
	platform api.Platform
}

// mounting is what a part of this package adds its routes and services to.
type mounting struct {
	server *api.Server
	// dialect is Resource Manager's, and arm is its router below /subscriptions.
	dialect api.Dialect
	arm     api.Router
}

// add adds routes of Resource Manager.
func (m mounting) add(routes ...route) {
	for _, r := range routes {
		m.arm.Add(r.method, r.path, checkRequest(r.handler))
	}
}

// mountVendor adds the routes to a server.
func mountVendor(server *api.Server, p api.Platform) (api.Hooks, error) {
	// Tokens are signed with the access key. The state file's ID keeps whoever sees one from trying keys against it.
	s := &service{
		Store: p.Store, Engine: p.Engine, Events: p.Telemetry.Event, platform: p,
		login: login{accountFor: server.AccountFor, signingKey: []byte(p.Store.Instance() + p.AccessKey)},
	}

	oauth := server.Mount(api.Dialect{Key: clientSecret, WriteError: writeOAuthError})
	oauth.Keyless().GET("/metadata/endpoints", getEndpoints)
	oauth.Keyless().GET("/:tenant/v2.0/.well-known/openid-configuration", getOpenIDConfiguration)
	oauth.POST("/:tenant/oauth2/v2.0/token", s.login.issue)

	dialect := api.Dialect{Key: bearer, Account: s.login.account, WriteError: writeError}
	m := mounting{server, dialect, server.Mount(dialect, subscriptionsPath)}
	m.add(s.routes()...)
	hooks := []api.Hooks{{Reconcile: s.reconcile}}
	for _, mount := range []func(mounting) (api.Hooks, error){s.mountStore, s.mountScaling, s.mountVaults, s.mountCLI} {
		more, err := mount(m)
		if err != nil {
			return api.Hooks{}, err
		}
		hooks = append(hooks, more)
	}

	dialect.Respell = spellingOf(server.Routes()).respell
	dialect.Readable = storedReadable
	server.Mount(dialect, subscriptionsPath).Fallback("", checkRequest(s.serveStored))
	return api.JoinHooks(hooks...), nil
}

type route struct {
	method, path string
	handler      echo.HandlerFunc
}

// The paths of routes, below /subscriptions.
const (
	inSubscription   = "/:subscription/providers/"
	groupRoute       = "/:subscription/resourceGroups/:group"
	inGroup          = groupRoute + "/providers/"
	environmentRoute = inGroup + environmentType + "/:name"
	appRoute         = inGroup + appType + "/:name"
	revisionRoute    = appRoute + "/revisions/:revision"
)

func (s *service) routes() []route {
	const (
		get, put, patch, post, del = http.MethodGet, http.MethodPut, http.MethodPatch, http.MethodPost, http.MethodDelete

		group, environment, app, revision = groupRoute, environmentRoute, appRoute, revisionRoute

		workspace = inGroup + workspaceType + "/:name"
		location  = inSubscription + appNamespace + "/locations/:location"
	)
	return []route{
		{get, location + "/containerappOperationStatuses/:operation", s.getOperation},
		{get, location + "/containerappOperationResults/:operation", s.getOperationResult},

		{get, "/:subscription/resourceGroups", s.listGroups},
		{get, group, s.getGroup},
		{http.MethodHead, group, s.checkGroup},
		{put, group, s.writeGroup},
		{patch, group, s.writeGroup},
		{del, group, s.deleteGroup},

		{get, inSubscription + logsNamespace + "/deletedWorkspaces", listDeletedWorkspaces},
		{get, inSubscription + workspaceType, s.listWorkspaces},
		{get, inGroup + workspaceType, s.listWorkspaces},
		{get, workspace, s.getWorkspace},
		{put, workspace, s.writeWorkspace},
		{patch, workspace, s.writeWorkspace},
		{del, workspace, s.deleteWorkspace},
		{post, workspace + "/sharedKeys", s.getSharedKeys},

		{get, inSubscription + environmentType, s.listEnvironments},
		{get, inGroup + environmentType, s.listEnvironments},
		{get, environment, s.getEnvironment},
		{put, environment, s.writeEnvironment},
		{patch, environment, s.writeEnvironment},
		{del, environment, s.deleteEnvironment},
		{get, environment + "/storages", s.listStorages},
		{get, environment + "/storages/:storage", s.getStorage},
		{put, environment + "/storages/:storage", s.putStorage},
		{del, environment + "/storages/:storage", s.deleteStorage},

		{get, inSubscription + appType, s.listApps},
		{get, inGroup + appType, s.listApps},
		{get, app, s.getApp},
		{put, app, s.writeApp},
		{patch, app, s.writeApp},
		{del, app, s.deleteApp},
		{post, app + "/listSecrets", s.listSecrets},
		{post, app + "/start", s.setStopped(false)},
		{post, app + "/stop", s.setStopped(true)},

		{get, app + "/revisions", s.listRevisions},
		{get, revision, s.getRevision},
		{post, revision + "/activate", s.activate},
		{post, revision + "/deactivate", s.deactivate},
		{post, revision + "/restart", s.restart},
		{get, revision + "/replicas", s.listReplicas},
		{get, revision + "/replicas/:replica", s.getReplica},
	}
}

// checkRequest takes any version of the API, but not none, and any subscription that is short enough to be an ID.
func checkRequest(handler echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.QueryParam("api-version") == "" {
			return refuse(http.StatusBadRequest, "MissingApiVersionParameter", "The query needs an api-version, such as ?api-version=2025-07-01.")
		}
		if len(c.Param("subscription")) > maxLabel {
			return refuse(http.StatusBadRequest, "InvalidSubscriptionId", "A subscription's ID has at most %d characters, as in %s.", maxLabel, SubscriptionID)
		}
		return handler(c)
	}
}
