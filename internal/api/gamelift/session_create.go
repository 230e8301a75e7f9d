package gamelift

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// creations holds who made the recent game sessions of a fleet that limits them, by "<region>/<fleet>/".
const creations state.Table[[]creation] = "run.gamelift.creations"

type creation struct {
	Creator string
	At      timestamp
}

type createSessionInput struct {
	hostRef
	locationRef
	Maximum          *int           `json:"MaximumPlayerSessionCount" required:"yes" range:"0.."`
	Name             *string        `range:"1..1024"`
	Properties       []gameProperty `json:"GameProperties" range:"0..16"`
	CreatorID        *string        `json:"CreatorId" range:"1..1024"`
	Data             *string        `json:"GameSessionData" range:"1..262144"`
	IdempotencyToken *string        `range:"1..48" form:"name"`
	// OldToken is the earlier name of IdempotencyToken.
	OldToken *string `json:"GameSessionId" range:"1..48" form:"name"`
}

// hash covers what a repeat of the request must repeat.
func (in createSessionInput) hash() string {
	in.hostRef, in.Location, in.IdempotencyToken, in.OldToken = hostRef{}, nil, nil, nil
	return fmt.Sprintf("%x", sha256.Sum256(encoded(in)))
}

type sessionAnswer struct{ GameSession sessionView }

func (h *handlers) createSession(from caller, in createSessionInput) (answer sessionAnswer, err error) {
	fleet, err := reading(scope.resolve)(from, in.hostRef)
	if err != nil {
		return answer, err
	}
	err = h.changeHost(from, fleet.FleetID, func(t *hostTx) error {
		session, err := t.createSession(in)
		answer.GameSession = session.sessionView
		return err
	})
	return answer, err
}

func (t *hostTx) createSession(in createSessionInput) (gameSession, error) {
	location, token := or(in.Location, t.region), or(cmp.Or(in.IdempotencyToken, in.OldToken), "gsess-"+uuid.NewString())
	if err := t.checkOpen(in); err != nil {
		return gameSession{}, err
	}
	for _, l := range t.fleet.locations {
		switch earlier, found, err := lookUp(t.tx, gameSessions, t.id(t.sessionName(l, token))); {
		case found && (l != location || earlier.Request != in.hash()):
			return earlier, refuse("IdempotentParameterMismatchException", "The token %q has made the game session %s, from a request with other members.", token, earlier.ID)
		case found || err != nil:
			return earlier, err
		}
	}
	if err := t.countCreation(in.CreatorID); err != nil {
		return gameSession{}, err
	}
	p, at, err := t.place(location)
	if err != nil {
		return gameSession{}, err
	}
	name := t.sessionName(location, token)
	session := gameSession{
		sessionView: sessionView{
			ID: t.sessionARN() + name, fleetNames: t.fleet.fleetNames, address: at, Location: location, ComputeName: p.Compute,
			Name: in.Name, Maximum: *in.Maximum, Properties: withProperties([]gameProperty{}, in.Properties), CreatorID: in.CreatorID, Data: in.Data,
			CreationTime: now(), Status: sessionActivating, Policy: acceptAll,
		},
		Record: t.id(name), Process: p.Record, Protection: t.fleet.protection, Request: in.hash(),
	}
	p.Session, p.Protected = session.Record, session.Protection == fullProtection
	if !t.fleet.anywhere && !p.StandIn { // One of an Anywhere fleet may be at a breakpoint.
		p.Due = t.h.time.in(activationTimeout)
	}
	return session, errors.Join(gameSessions.Put(t.tx, session.Record, session), t.saveProcess(p))
}

func (t *hostTx) checkOpen(in createSessionInput) error {
	switch {
	case t.gone:
		return refuse(notFound, "There is no fleet %q in %s.", t.key.ID, t.region)
	case t.fleet.anywhere && in.Location == nil:
		return refuse(invalidRequest, "Location is required for an Anywhere fleet. It must be one of %q.", t.fleet.locations)
	case !t.fleet.active:
		return refuse("InvalidFleetStatusException", "The fleet %s is not ACTIVE.%s", t.key.ID, t.whyUnready(""))
	}
	return t.fleet.checkLocation(in.Location)
}

func (f host) checkLocation(name *string) error {
	if name != nil && !slices.Contains(f.locations, *name) {
		return refuse(invalidRequest, "The fleet %s has no location %q.", f.FleetID, *name)
	}
	return nil
}

// sessionName is the end of a game session's ID.
func (t *hostTx) sessionName(location, token string) string {
	if location == t.region {
		return t.key.ID + "/" + token
	}
	return t.key.ID + "/" + location + "/" + token
}

// countCreation holds a creator to the fleet's limit, if it has one.
func (t *hostTx) countCreation(creator *string) error {
	limit, minutes := or(t.fleet.limits.NewGameSessionsPerCreator, 0), or(t.fleet.limits.PolicyPeriodInMinutes, 0)
	if limit == 0 || minutes == 0 {
		return nil
	}
	if creator == nil {
		return refuse(invalidRequest, "CreatorId is required, since the fleet limits the game sessions of each creator.")
	}
	recent, _, err := lookUp(t.tx, creations, t.prefix())
	if err != nil {
		return err
	}
	recent, made := slices.DeleteFunc(recent, func(c creation) bool { return now()-c.At >= timestamp(minutes)*60 }), 0
	for _, c := range recent {
		if c.Creator == *creator {
			made++
		}
	}
	if made >= limit {
		return refuse(limitExceeded, "The creator %q has made %d game sessions in the last %d minutes, which is the fleet's limit.", *creator, made, minutes)
	}
	return creations.Put(t.tx, t.prefix(), append(recent, creation{*creator, now()}))
}

// place chooses a free process in a location, and says where players reach it.
func (t *hostTx) place(location string) (process, address, error) {
	if err := t.addStandIns(); err != nil {
		return process{}, address{}, err
	}
	all, err := processes.Prefixed(t.tx, t.prefix())
	if err != nil {
		return process{}, address{}, err
	}
	all = slices.DeleteFunc(all, func(p process) bool { return t.fleet.computes[p.Compute].location != location })
	// Groups are filled in order, but for those that a deployment is about to replace.
	rank := func(p process) string {
		return fmt.Sprint(or(t.fleet.computes[p.Compute].group, group{}).outdated, p.Compute)
	}
	slices.SortStableFunc(all, func(a, b process) int { return cmp.Compare(rank(a), rank(b)) })

	links, busy := t.h.live.links(t.key), 0
	for _, p := range all {
		if p.Session != "" {
			busy++
		}
		reachable := p.StandIn || links[p.Record].isOpenTo(p)
		runs := t.fleet.anywhere || !t.runIsOver(p) && t.pods[p.Pod].Phase == workload.PodReady
		if at, open := t.addressOf(p); p.isFree() && reachable && runs && open {
			return p, at, nil
		}
	}
	return process{}, address{}, refuse("FleetCapacityExceededException",
		"The fleet %s has no free game server in %s: of the %d that have called InitSDK, %d host a game session.%s",
		t.key.ID, location, len(all), busy, t.whyUnready(location))
}

// whyUnready returns a sentence on a group that is not ready in a location, or in any for "", if there is one.
func (t *hostTx) whyUnready(location string) string {
	for _, id := range slices.Sorted(maps.Keys(t.pods)) {
		if pod := t.pods[id]; pod.Message != "" && pod.Region == cmp.Or(location, pod.Region) {
			return fmt.Sprintf(" The group %s is not ready: %s.", pod.Revision, pod.Message)
		}
	}
	return ""
}

func (t *hostTx) addressOf(p process) (at address, open bool) {
	compute := t.fleet.computes[p.Compute]
	if compute.group == nil {
		return address{or(compute.registered.IPAddress, ""), or(compute.registered.DNSName, ""), p.Port}, true
	}
	mapped, _ := compute.port(p.Port)
	hostPort, _ := t.h.config.Edge.Address(mapped.route(t.key).Key)
	parsed, err := netip.ParseAddrPort(hostPort)
	return address{IPAddress: parsed.Addr().String(), Port: int(parsed.Port())}, err == nil
}

// addStandIns gives each simulated group that is ready an active process, on its container's first port.
func (t *hostTx) addStandIns() error {
	for _, pod := range t.pods {
		g := t.fleet.computes[pod.Revision].group
		if !t.h.config.Simulated || g == nil || pod.Phase != workload.PodReady || len(g.ports()) == 0 {
			continue
		}
		err := t.admit(process{
			Record: t.prefix() + pod.ID, ID: "stand-in", Compute: g.name, Pod: pod.ID, Run: pod.Containers[gameContainer].Run,
			StandIn: true, Stage: stageActive, Port: g.ports()[0].number,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
