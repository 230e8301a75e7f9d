package mc

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
)

// assigned is what an answer about an app holds besides the members of a request.
type assigned struct {
	Containers []struct {
		Endpoints []assignedEndpoint `json:"endpoints"`
	} `json:"containerTemplates"`
	// Volumes are the items of the app's list of volumes.
	Volumes []struct{ ID, Name string } `json:"volumeList"`
}

type assignedEndpoint struct {
	ID, DisplayName, PublicHost string
	Type                        string
	IsSSLEnabled                bool
	PullZoneID                  api.ID
	PortMappings                []PortMapping
	StickySessions              *StickySessions
}

// StoreClone stores an app, undeployed, with the IDs that it has in another server's
// answer. Like an app in a snapshot, it need not fit the plan.
func (p Plan) StoreClone(c core.Call) error {
	cloned := app{Undeployed: true, Limits: p.Container, Endpoints: map[string]endpointIDs{}, VolumeIDs: map[string]string{}}
	var given assigned
	if err := cmp.Or(c.Decode(&cloned.Config), c.Decode(&given)); err != nil {
		return err
	}
	// An answer cannot leave this number out, so zero stands for the default.
	if grace := cloned.Config.GracePeriodSeconds; grace != nil && *grace == 0 {
		cloned.Config.GracePeriodSeconds = nil
	}
	cloned.ID = string(cloned.Config.ID)
	for i, container := range given.Containers {
		for j, e := range container.Endpoints {
			cloned.Config.Containers[i].Endpoints[j], cloned.Endpoints[e.DisplayName] = e.request(), e.ids()
		}
	}
	volumeIDs := map[string]string{}
	for _, v := range given.Volumes {
		// The ID goes into the name of a volume of the engine.
		if uuid.Validate(v.ID) == nil {
			volumeIDs[v.Name] = v.ID
		}
	}
	for _, v := range cloned.Config.Volumes {
		cloned.VolumeIDs[v.Name] = cmp.Or(volumeIDs[v.Name], uuid.NewString())
	}
	return core.StoreClone(c.Tx, apps, cloned.ID, cloned, restoreApp)
}

// request has no kind if the type is unknown, which the checks then report.
func (e assignedEndpoint) request() EndpointRequest {
	r := EndpointRequest{DisplayName: e.DisplayName}
	switch is := func(kind EndpointType) bool { return strings.EqualFold(e.Type, string(kind)) }; {
	case is(EndpointCDN):
		r.CDN = &CDNRequest{SSLEnabled: e.IsSSLEnabled, StickySessions: e.StickySessions, PortMappings: e.PortMappings}
	case is(EndpointAnycast):
		r.Anycast = &AnycastRequest{Type: IPv4, PortMappings: e.PortMappings}
	case is(EndpointInternalIP):
		r.InternalIP = &InternalIPRequest{PortMappings: e.PortMappings}
	}
	return r
}

func (e assignedEndpoint) ids() endpointIDs {
	ids := endpointIDs{ID: e.ID}
	if ids.ZoneID, _ = strconv.ParseInt(string(e.PullZoneID), 10, 64); ids.ZoneID != 0 {
		ids.ZoneName, _, _ = strings.Cut(e.PublicHost, ".")
	}
	return ids
}
