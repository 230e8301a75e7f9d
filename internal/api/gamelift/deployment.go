package gamelift

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/uuid"
)

// keptDeployments is how many of a fleet's latest deployments are remembered.
const keptDeployments = 50

// The statuses of a deployment.
const (
	deploymentInProgress  = "IN_PROGRESS"
	deploymentComplete    = "COMPLETE"
	deploymentImpaired    = "IMPAIRED"
	deploymentRollingBack = "ROLLBACK_IN_PROGRESS"
	deploymentRolledBack  = "ROLLBACK_COMPLETE"
	deploymentCancelled   = "CANCELLED"
)

// deployment is the replacement of a fleet's groups by those of a release, or the start of new locations.
type deployment struct {
	deploymentView
	// Number counts the fleet's deployments.
	Number int `json:",omitzero"`
	// Failure says why it failed.
	Failure string `json:",omitzero"`
	// Request is the token of the Cloud Control request that ends with it.
	Request string `json:",omitzero"`
}

type deploymentView struct {
	ID                  string             `json:"DeploymentId" required:"yes" range:"1..1024" form:"name"`
	FleetID             string             `json:"FleetId"`
	GameServer          string             `json:"GameServerBinaryArn,omitzero"`
	PerInstance         string             `json:"PerInstanceBinaryArn,omitzero"`
	RollbackGameServer  string             `json:"RollbackGameServerBinaryArn,omitzero"`
	RollbackPerInstance string             `json:"RollbackPerInstanceBinaryArn,omitzero"`
	Status              string             `json:"DeploymentStatus" required:"yes" oneof:"IN_PROGRESS COMPLETE IMPAIRED ROLLBACK_IN_PROGRESS ROLLBACK_COMPLETE CANCELLED"`
	Settings            deploymentSettings `json:"DeploymentConfiguration"`
	CreationTime        timestamp
}

type deploymentSettings struct {
	Protection     string `json:"ProtectionStrategy,omitzero" oneof:"WITH_PROTECTION IGNORE_PROTECTION"`
	MinimumHealthy *int   `json:"MinimumHealthyPercentage,omitzero" range:"30..75"`
	Impairment     string `json:"ImpairmentStrategy,omitzero" oneof:"MAINTAIN ROLLBACK"`
}

func (s deploymentSettings) withDefaults() deploymentSettings {
	return deploymentSettings{cmp.Or(s.Protection, "WITH_PROTECTION"), cmp.Or(s.MinimumHealthy, new(75)), cmp.Or(s.Impairment, "MAINTAIN")}
}

func (d *deployment) running() bool {
	return d != nil && (d.Status == deploymentInProgress || d.Status == deploymentRollingBack)
}

// latestDeployment returns nil for a fleet that has always been empty.
func (f fleet) latestDeployment() *deployment {
	if len(f.Deployments) == 0 {
		return nil
	}
	return &f.Deployments[len(f.Deployments)-1]
}

// deploy starts to replace all groups with those of a release. It cancels a running deployment.
func (f *fleet) deploy(next release, settings deploymentSettings) []notice {
	if f.Activated && f.Fallback == nil {
		f.Fallback = new(f.release)
	}
	f.adopt(next)
	d := f.addDeployment(settings)
	f.Generation = d.Number
	for _, s := range f.slots() {
		s.Kept = false
	}
	notices := []notice{{code: "FLEET_STATE_ACTIVATING", message: fmt.Sprintf("The deployment %s has started, with %s.", d.ID, f.describeVersions())}}
	if f.Activated {
		notices[0].code = "FLEET_STATE_UPDATING"
	}
	for _, warning := range f.warnings() {
		notices = append(notices, remark(warning))
	}
	return notices
}

// adopt changes the fleet's release, and keeps the versions that its groups still run.
func (f *fleet) adopt(next release) {
	f.Earlier = append(f.Earlier, f.versions()...)
	f.release = next
	f.forgetUnusedVersions()
}

func (f *fleet) forgetUnusedVersions() {
	var used []*version
	for _, s := range f.slots() {
		if findVersion(append(f.versions(), used...), s.Version) == nil {
			used = append(used, f.version(s.Version))
		}
	}
	f.Earlier = used
}

func (f *fleet) addDeployment(settings deploymentSettings) *deployment {
	f.cancelDeployment()
	fallback := or(f.Fallback, release{})
	d := deployment{Number: or(f.latestDeployment(), deployment{}).Number + 1, deploymentView: deploymentView{
		ID: "deployment-" + uuid.NewString(), FleetID: f.ID, Status: deploymentInProgress, Settings: settings.withDefaults(), CreationTime: now(),
		GameServer: arnOf(f.GameServer), PerInstance: arnOf(f.PerInstance),
		RollbackGameServer: arnOf(fallback.GameServer), RollbackPerInstance: arnOf(fallback.PerInstance),
	}}
	f.Deployments = append(f.Deployments[max(0, len(f.Deployments)+1-keptDeployments):], d)
	return f.latestDeployment()
}

func (f *fleet) cancelDeployment() {
	if d := f.latestDeployment(); d.running() {
		d.Status, d.Failure = deploymentCancelled, cmp.Or(d.Failure, "The deployment "+d.ID+" was cancelled.")
	}
}

func (v version) describe() string { return fmt.Sprintf("version %d of %s", v.VersionNumber, v.Name) }

func (r release) describeVersions() string {
	var names []string
	for _, v := range r.versions() {
		names = append(names, v.describe())
	}
	return strings.Join(names, " and ")
}
