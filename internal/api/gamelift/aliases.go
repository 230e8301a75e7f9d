package gamelift

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
)

// aliases are kept by "<region>/<ID>".
const aliases state.Table[alias] = "gamelift.aliases"

const aliasKind = "alias"

type alias struct {
	aliasView
	Tags []tag `json:",omitempty" range:"0..200"`
}

type aliasView struct {
	ID  string `json:"AliasId" required:"yes" form:"alias"`
	ARN string `json:"AliasArn"`
	aliasSettings
	CreationTime, LastUpdatedTime timestamp
}

type aliasSettings struct {
	Name        string   `required:"yes" range:"1..1024" form:"words"`
	Description *string  `json:",omitzero" range:"1..1024"`
	Routing     *routing `json:"RoutingStrategy" required:"yes"`
}

type routing struct {
	Type    string  `required:"yes" oneof:"SIMPLE TERMINAL"`
	FleetID *string `json:"FleetId,omitzero" range:"1..128" form:"fleetID"`
	Message *string `json:",omitzero" range:"0..1024"`
}

func (r routing) check() error {
	if r.Type == "SIMPLE" && r.FleetID == nil || r.Type == "TERMINAL" && r.Message == nil {
		return refuse(invalidRequest, "RoutingStrategy must have a FleetId if it is SIMPLE, and a Message if it is TERMINAL.")
	}
	return nil
}

// checkRouting also wants the fleet to exist. It may be deleted later.
func (s scope) checkRouting(r routing) error {
	if err := r.check(); err != nil || r.Type != "SIMPLE" {
		return err
	}
	_, err := s.host(*r.FleetID)
	return notFoundAs(err, invalidRequest)
}

// aliasRef is the member of a request that says which alias it is about.
type aliasRef struct {
	AliasID string `json:"AliasId" required:"yes" range:"1..512" form:"alias"`
}

// hostRef is the members of a request that name a fleet, directly or by an alias.
type hostRef struct {
	FleetID *string `json:"FleetId" range:"1..512" form:"fleet"`
	AliasID *string `json:"AliasId" range:"1..512" form:"alias"`
}

func (s scope) resolve(ref hostRef) (host, error) {
	switch {
	case (ref.FleetID == nil) == (ref.AliasID == nil):
		return host{}, refuse(invalidRequest, "Either FleetId or AliasId is required, and not both.")
	case ref.FleetID != nil:
		return s.host(*ref.FleetID)
	}
	a, err := s.alias(*ref.AliasID)
	switch {
	case err != nil:
		return host{}, err
	case a.Routing.Type == "TERMINAL":
		return host{}, refuse("TerminalRoutingStrategyException", "%s", *a.Routing.Message)
	}
	return s.host(*a.Routing.FleetID)
}

func (s scope) alias(idOrARN string) (alias, error) {
	a, found, err := lookUp(s.tx, aliases, s.id(nameIn(s.region, aliasKind, idOrARN)))
	if err == nil && !found {
		err = refuse(notFound, "There is no alias %q in %s.", idOrARN, s.region)
	}
	return a, err
}

func (s scope) saveAlias(a alias) error { return aliases.Put(s.tx, s.id(a.ID), a) }

type createAliasInput struct {
	aliasSettings
	Tags []tag `range:"0..200"`
}

type aliasAnswer struct{ Alias aliasView }

func createAlias(s scope, in createAliasInput) (aliasAnswer, error) {
	if err := s.checkRouting(*in.Routing); err != nil {
		return aliasAnswer{}, err
	}
	id, created := "alias-"+uuid.NewString(), now()
	a := alias{aliasView{id, arn(s.region, aliasKind, id), in.aliasSettings, created, created}, withTags(nil, in.Tags)}
	return aliasAnswer{a.aliasView}, s.saveAlias(a)
}

func describeAlias(s scope, in aliasRef) (aliasAnswer, error) {
	a, err := s.alias(in.AliasID)
	return aliasAnswer{a.aliasView}, err
}

func resolveAlias(s scope, in aliasRef) (fleetNames, error) {
	fleet, err := s.resolve(hostRef{AliasID: &in.AliasID})
	return fleet.fleetNames, err
}

type updateAliasInput struct {
	aliasRef
	Name        *string  `range:"1..1024" form:"words"`
	Description *string  `range:"1..1024"`
	Routing     *routing `json:"RoutingStrategy"`
}

func updateAlias(s scope, in updateAliasInput) (aliasAnswer, error) {
	a, err := s.alias(in.AliasID)
	if err == nil && in.Routing != nil {
		err = s.checkRouting(*in.Routing)
	}
	if err != nil {
		return aliasAnswer{}, err
	}
	a.aliasSettings = aliasSettings{or(in.Name, a.Name), cmp.Or(in.Description, a.Description), cmp.Or(in.Routing, a.Routing)}
	a.LastUpdatedTime = now()
	return aliasAnswer{a.aliasView}, s.saveAlias(a)
}

func deleteAlias(s scope, in aliasRef) (nothing, error) {
	a, err := s.alias(in.AliasID)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, aliases.Delete(s.tx, s.id(a.ID))
}

type listAliasesInput struct {
	paging
	Type string  `json:"RoutingStrategyType" oneof:"SIMPLE TERMINAL"`
	Name *string `range:"1.."`
}

type aliasesAnswer struct {
	Aliases   []aliasView
	NextToken string `json:",omitzero"`
}

func listAliases(s scope, in listAliasesInput) (aliasesAnswer, error) {
	all, err := aliases.Prefixed(s.tx, s.id(""))
	if err != nil {
		return aliasesAnswer{}, err
	}
	all = slices.DeleteFunc(all, func(a alias) bool {
		return a.Name != or(in.Name, a.Name) || a.Routing.Type != cmp.Or(in.Type, a.Routing.Type)
	})
	all, next, err := page(all, func(a alias) string { return byAge(a.CreationTime, a.ID) }, in.Limit, in.NextToken)
	answer := aliasesAnswer{[]aliasView{}, next}
	for _, a := range all {
		answer.Aliases = append(answer.Aliases, a.aliasView)
	}
	return answer, err
}

func (s scope) restoreAlias(id string, a alias) error {
	if id != s.id(a.ID) || a.ARN != arn(s.region, aliasKind, a.ID) {
		return snapshot.ErrWrongID
	}
	if err := checkMembers(a).err(); err != nil {
		return err
	}
	return a.Routing.check()
}
