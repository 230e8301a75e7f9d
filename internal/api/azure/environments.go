package azure

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const environments state.Table[environment] = "azure.environments"

const (
	// loopback stands for every address of the platform's.
	loopback         = "127.0.0.1"
	domainSuffix     = ".azurecontainerapps.localhost"
	workloadIDLength = 12
)

// environment is a managed environment, as it is stored.
type environment struct {
	Body environmentBody `json:"body"`
	// Workload runs nothing. It keeps the data of the storages while no app mounts them.
	Workload string    `json:"workload"`
	Storages []storage `json:"storages,omitempty"`
}

// environmentBody has no field for a key or password, so none is stored.
type environmentBody struct {
	resource
	Kind       string                `json:"kind,omitzero"`
	Identity   identity              `json:"identity"`
	Properties environmentProperties `json:"properties"`
}

type environmentProperties struct {
	Logs struct {
		Destination string `json:"destination,omitzero"`
		Workspace   *struct {
			CustomerID string `json:"customerId"`
		} `json:"logAnalyticsConfiguration,omitzero"`
	} `json:"appLogsConfiguration"`
	// Older versions of azurerm crash if one of these two is absent.
	CustomDomain struct {
		VerificationID string `json:"customDomainVerificationId"`
		DNSSuffix      string `json:"dnsSuffix,omitzero"`
	} `json:"customDomainConfiguration"`
	PeerAuthentication struct {
		MTLS struct {
			Enabled bool `json:"enabled"`
		} `json:"mtls"`
	} `json:"peerAuthentication"`
	Profiles []workloadProfile `json:"workloadProfiles,omitempty"`

	PeerTraffic         opaque `json:"peerTrafficConfiguration,omitzero"`
	Network             opaque `json:"vnetConfiguration,omitzero"`
	Ingress             opaque `json:"ingressConfiguration,omitzero"`
	PublicAccess        string `json:"publicNetworkAccess,omitzero"`
	InfrastructureGroup string `json:"infrastructureResourceGroup,omitzero"`
	ZoneRedundant       bool   `json:"zoneRedundant"`

	ProvisioningState string `json:"provisioningState"`
	Domain            string `json:"defaultDomain"`
	StaticIP          string `json:"staticIp"`
	// EventStream is not stored. Without it, az would ask a host of the real Azure for the events.
	EventStream string `json:"eventStreamEndpoint,omitzero"`
}

type workloadProfile struct {
	Name string `json:"name"`
	Type string `json:"workloadProfileType"`
	Min  *int   `json:"minimumCount,omitzero"`
	Max  *int   `json:"maximumCount,omitzero"`
}

func newWorkloadID() string { return workload.RandomID(workload.LowerAlphanumeric, workloadIDLength) }

// domain starts with a random ID, so that no two accounts have a host in common.
func (e environment) domain() string {
	return e.Workload + "." + regionOf(e.Body.Location) + domainSuffix
}

// body is the environment as it is read.
func (e environment) body(c echo.Context) environmentBody {
	body := e.Body
	body.Properties.EventStream = eventStreamURL(c, body.ID)
	return body
}

func (s *service) listEnvironments(c echo.Context) error {
	all, err := readAll(s, c, environments)
	if err != nil {
		return err
	}
	var bodies []environmentBody
	for _, e := range all {
		bodies = append(bodies, e.body(c))
	}
	return answerList(c, bodies)
}

func (s *service) getEnvironment(c echo.Context) error {
	e, err := read(s, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, e.body(c))
}

func (s *service) writeEnvironment(c echo.Context) error {
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	var before, e environment
	var op operation
	status := http.StatusOK
	err = s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		before, err = findForWrite(tx, c, environments, resourceID(c, environmentType))
		if err == nil && !before.Body.exists() {
			status, before.Workload = http.StatusCreated, newWorkloadID()
			before.Body.resource, err = newResource(tx, c, environmentType)
		}
		if err != nil {
			return err
		}
		if e, err = before.updated(c, body); err != nil {
			return err
		}
		if err := e.checkAppsFit(tx); err != nil {
			return err
		}
		op, err = startOperation(tx, operation{Resource: e.Body.ID, Status: succeeded})
		return errors.Join(err, e.save(tx))
	})
	if err != nil {
		return err
	}
	s.warn(workload.Key{Account: api.Account(c), ID: e.Workload}, before.warnings(), e.warnings())
	return op.setPollHeaders(c, e.Body.resource).JSON(status, e.body(c))
}

// updated returns what a request makes of the environment.
func (e environment) updated(c echo.Context, body []byte) (environment, error) {
	sent, report, err := decode(c, body, e.Body)
	if err != nil {
		return e, err
	}
	sent.inherit(e.Body.resource, report)
	environmentName.check(report, "name", sent.Name, 60)
	sent.Identity.assign(e.Workload, tenantOf(c))
	e.Body = sent
	p := &e.Body.Properties
	p.ProvisioningState, p.StaticIP, p.Domain, p.EventStream = succeeded, loopback, e.domain(), ""
	p.CustomDomain.VerificationID = verificationID(c)
	return e, report.Err()
}

// verificationID is what the owner of a custom domain puts in its DNS. A subscription has one.
func verificationID(c echo.Context) string {
	return fmt.Sprintf("%X", sha256.Sum256([]byte(keyOf(subscriptionID(c)))))
}

// checkAppsFit refuses workload profiles that leave one of the environment's apps without a place.
func (e environment) checkAppsFit(tx *state.Tx) error {
	all, err := e.apps(tx)
	for _, a := range all {
		var report api.Report
		templateCheck{Report: &report, template: a.Body.Properties.Template, environment: e}.size(a.Body.Properties.Profile)
		if report.Err() != nil {
			return refuse(http.StatusConflict, "WorkloadProfileInUse", "The app %s would not fit these workload profiles: its %v. Change the app first.", a.Body.ID, report.Err())
		}
	}
	return err
}

func (e environment) save(tx *state.Tx) error {
	spec := workload.Spec{Key: workload.Key{Account: tx.Account(), ID: e.Workload}, Name: e.Body.Name, Kind: Kind}
	for _, s := range e.Storages {
		spec.Volumes = withVolume(spec.Volumes, s.volume())
	}
	return errors.Join(environments.Put(tx, keyOf(e.Body.ID), e), state.Workloads.Put(tx, e.Workload, spec))
}

func (e environment) remove(tx *state.Tx) error {
	all, err := e.apps(tx)
	if len(all) > 0 {
		return refuse(http.StatusConflict, "ManagedEnvironmentHasContainerApps",
			"The environment %s still has %d container apps, such as %s. Delete them first.", e.Body.Name, len(all), all[0].Body.ID)
	}
	return errors.Join(err, environments.Delete(tx, keyOf(e.Body.ID)), state.Workloads.Delete(tx, e.Workload), removeStoredUnder(tx, e.Body.ID))
}

func (s *service) deleteEnvironment(c echo.Context) error {
	return s.delete(c, func(tx *state.Tx) error {
		e, err := find(tx, environments, resourceID(c, environmentType))
		if err != nil {
			return err
		}
		return e.remove(tx)
	})
}
