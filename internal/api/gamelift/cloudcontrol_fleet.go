package gamelift

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// fleetResource is AWS::GameLift::ContainerFleet.
type fleetResource struct{}

// fleetProperties is a fleet as its CloudFormation schema has it.
type fleetProperties struct {
	fleetSettings
	Locations       []locationProperties `json:",omitempty" range:"0..100"`
	ScalingPolicies []scalingPolicy      `json:",omitempty" range:"0..50"`
	Tags            []tag                `json:",omitempty" range:"0..200"`

	// These are only ever written.
	definitionNames
	Deployment *deploymentSettings `json:"DeploymentConfiguration,omitzero"`

	// The rest is only ever read. What a request says of it is ignored.
	fleetNames
	GameServerARN     string             `json:"GameServerContainerGroupDefinitionArn,omitzero"`
	PerInstanceARN    string             `json:"PerInstanceContainerGroupDefinitionArn,omitzero"`
	GroupsFit         int                `json:"MaximumGameServerContainerGroupsPerInstance,omitzero"`
	DeploymentDetails *deploymentDetails `json:",omitzero"`
	CreationTime      string
	Status            string
}

type locationProperties struct {
	locationName
	Capacity            *locationCapacity `json:"LocationCapacity,omitzero"`
	StoppedActions      []string          `json:",omitempty" range:"0..1" oneof:"AUTO_SCALING"`
	PlayerGatewayStatus string            `json:",omitzero"`
}

type locationCapacity struct {
	Desired *int `json:"DesiredEC2Instances,omitzero" range:"0.."`
	capacityLimits
}

func (fleetResource) schema() resourceSchema {
	return resourceSchema{
		identifier: "FleetId",
		computed: []string{
			"FleetId", "FleetArn", "CreationTime", "Status", "DeploymentDetails", "MaximumGameServerContainerGroupsPerInstance",
			"GameServerContainerGroupDefinitionArn", "PerInstanceContainerGroupDefinitionArn",
		},
		nested:    "PlayerGatewayStatus",
		writeOnly: []string{"GameServerContainerGroupDefinitionName", "PerInstanceContainerGroupDefinitionName", "DeploymentConfiguration"},
		lists:     []string{"ScalingPolicies", "Tags"},
	}
}

func (fleetResource) read(s scope, c config, id string) (json.RawMessage, error) {
	f, err := s.fleet(id)
	if err != nil {
		return nil, err
	}
	view := f.view(c.live(s, f).statusIn)
	read := fleetProperties{
		fleetSettings: f.Settings, ScalingPolicies: f.ScalingPolicies, Tags: f.Tags,
		fleetNames: view.fleetNames, GameServerARN: view.GameServerARN, PerInstanceARN: view.PerInstanceARN, GroupsFit: view.GroupsFit,
		DeploymentDetails: view.DeploymentDetails, CreationTime: f.Created.text(), Status: view.Status,
	}
	for _, l := range slices.SortedStableFunc(slices.Values(f.Locations), func(a, b location) int { return a.Position - b.Position }) {
		read.Locations = append(read.Locations, locationProperties{locationName: locationName{l.Name}, Capacity: l.capacity(), StoppedActions: l.StoppedActions})
	}
	return encoded(read), nil
}

func (l location) capacity() *locationCapacity {
	return &locationCapacity{new(l.desired()), capacityLimits{&l.Min, &l.Max, l.Managed}}
}

func (fleetResource) list(s scope) (ids []string, err error) {
	for _, id := range fleets.IDs(s.tx, s.id("")) {
		ids = append(ids, strings.TrimPrefix(id, s.id("")))
	}
	return ids, nil
}

func (fleetResource) remove(s scope, id string) error {
	_, err := deleteFleet(s, fleetRef{id})
	return err
}

func (s scope) readFleetProperties(document []byte) (fleetProperties, error) {
	return readDocument(document, func(p *checker, wanted fleetProperties) {
		names := wanted.locationNames()
		if p.checkLocations(names); len(names) > 0 && !slices.Contains(names, locationName{s.region}) {
			p.Add("Locations", "must include the fleet's home region, %s", s.region)
		}
		p.checkPermissions("InstanceInboundPermissions", wanted.Permissions)
		if p.Err() != nil {
			return // The lists may be of any length.
		}
		for i, l := range wanted.Locations {
			if slices.Contains(names[:i], l.locationName) {
				p.Add(fmt.Sprintf("Locations[%d].Location", i), "must not repeat an earlier one")
			}
			if l.Capacity != nil && l.Capacity.MaxSize == nil {
				p.Add(fmt.Sprintf("Locations[%d].LocationCapacity.MaxSize", i), "is required")
			}
		}
		for i, policy := range wanted.ScalingPolicies {
			if slices.ContainsFunc(wanted.ScalingPolicies[:i], func(other scalingPolicy) bool { return other.Name == policy.Name }) {
				p.Add(fmt.Sprintf("ScalingPolicies[%d].Name", i), "must not repeat an earlier one")
			}
		}
	})
}

func (p fleetProperties) locationNames() (names []locationName) {
	for _, l := range p.Locations {
		names = append(names, l.locationName)
	}
	return names
}

func (fleetResource) create(s *change, document []byte, event *progressEvent) error {
	wanted, err := s.readFleetProperties(document)
	if err != nil {
		return err
	}
	f := s.newFleet(wanted.fleetSettings, wanted.Tags)
	_, notices, err := f.setLocations(wanted.Locations)
	if err = cmp.Or(err, s.choose(&f.release, wanted.definitionNames)); err != nil {
		return err
	}
	if err := f.configure(f.wantedInstances()); err != nil {
		return err
	}
	notices = slices.Concat(f.begin(), notices, f.setScalingPolicies(wanted.ScalingPolicies), s.remarkOnRole(f))
	event.Identifier = f.ID
	return s.applyAndAwait(&f, notices, "", event)
}

func (fleetResource) update(s *change, document []byte, steps []patchStep, event *progressEvent) error {
	f, err := s.fleet(event.Identifier)
	if err != nil {
		return err
	}
	earlier := or(f.latestDeployment(), deployment{})
	if earlier.Request != "" {
		return refuse(concurrentOperation, "The deployment %s of the request %s is still %s. Wait until that has ended.", earlier.ID, earlier.Request, earlier.Status)
	}
	wanted, err := s.readFleetProperties(document)
	if err != nil {
		return err
	}
	next, err := f.withSettings(wanted.fleetSettings)
	if err != nil {
		return err
	}
	// A write-only property is in no document that is read, so only a step can take it away.
	if slices.ContainsFunc(steps, func(step patchStep) bool {
		return step.Op == "remove" && step.Path == "/PerInstanceContainerGroupDefinitionName"
	}) {
		next.PerInstance = nil
	}
	added, notices, err := f.setLocations(wanted.Locations)
	if err = cmp.Or(err, s.choose(&next, wanted.definitionNames)); err != nil {
		return err
	}
	deployed, err := f.update(next, or(wanted.Deployment, deploymentSettings{}), wanted.GameServerName != nil)
	if err = cmp.Or(err, f.checkCapacity()); err != nil {
		return err
	}
	if !f.latestDeployment().running() {
		deployed = append(deployed, f.deployLocations(added)...)
	}
	f.Tags = withTags(nil, wanted.Tags)
	return s.applyAndAwait(&f, slices.Concat(notices, deployed, f.setScalingPolicies(wanted.ScalingPolicies)), earlier.ID, event)
}

// applyAndAwait is applyFleet for a request that ends with the deployment that it has started, if it has.
func (s *change) applyAndAwait(f *fleet, notices []notice, earlierDeployment string, event *progressEvent) error {
	if err := s.applyFleet(f, notices); err != nil {
		return err
	}
	d := f.latestDeployment()
	if !d.running() || d.ID == earlierDeployment {
		return nil
	}
	d.Request, event.OperationStatus = event.RequestToken, inProgress
	return fleets.Put(s.tx, s.id(f.ID), *f)
}

// withSettings returns the release with all settings replaced. One that is calculated stays so unless it differs.
func (r release) withSettings(wanted fleetSettings) (release, error) {
	was := r.Settings
	if wanted.fillDefaults(); *wanted.InstanceType != *was.InstanceType || wanted.BillingType != was.BillingType || wanted.PlayerGatewayMode != was.PlayerGatewayMode {
		return r, refuse(notUpdatable, "InstanceType, BillingType and PlayerGatewayMode are set when a fleet is created, and cannot be changed.")
	}
	r.Settings, r.Calculated = wanted, calculated{
		Groups:      wanted.GroupsPerInstance == nil || r.Calculated.Groups && *wanted.GroupsPerInstance == or(was.GroupsPerInstance, 0),
		Ports:       wanted.ConnectionPorts == nil || r.Calculated.Ports && *wanted.ConnectionPorts == *was.ConnectionPorts,
		Permissions: wanted.Permissions == nil || r.Calculated.Permissions && slices.Equal(wanted.Permissions, was.Permissions),
	}
	return r, nil
}

// setLocations gives the fleet just these locations, and its own region.
func (f *fleet) setLocations(wanted []locationProperties) (added []string, notices []notice, err error) {
	for _, l := range slices.Clone(f.Locations[1:]) {
		if !slices.ContainsFunc(wanted, func(w locationProperties) bool { return w.Location == l.Name }) {
			notices = append(notices, f.removeLocation(l.Name))
		}
	}
	for i, w := range wanted {
		if f.addLocation(w.Location) {
			added = append(added, w.Location)
		}
		l, _ := f.location(&w.Location) // It was just added.
		l.Position, l.StoppedActions = i, w.StoppedActions
		if w.Capacity == nil || bytes.Equal(encoded(w.Capacity), encoded(l.capacity())) {
			continue
		}
		limits := w.Capacity.capacityLimits
		limits.MinSize = cmp.Or(limits.MinSize, new(0))
		desired := cmp.Or(w.Capacity.Desired, limits.MinSize)
		if l.Desired != nil && (len(f.ScalingPolicies) > 0 || *desired == *l.Desired) {
			desired = nil // The number is left as it is, within the new limits.
		}
		if limits.Managed == nil {
			l.Managed = nil
		}
		resized, err := f.resize(l, desired, limits)
		if err != nil {
			return nil, nil, err
		}
		notices = append(notices, resized...)
	}
	return added, notices, nil
}

func (f *fleet) setScalingPolicies(wanted []scalingPolicy) (notices []notice) {
	for _, policy := range wanted {
		if !slices.ContainsFunc(f.ScalingPolicies, func(p scalingPolicy) bool { return p.Name == policy.Name }) {
			notices = append(notices, policy.remark())
		}
	}
	f.ScalingPolicies = wanted
	return notices
}
