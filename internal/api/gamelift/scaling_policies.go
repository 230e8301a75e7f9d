package gamelift

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

const maxScalingPolicies = 50

// scalingPolicy is only stored.
type scalingPolicy struct {
	Name       string `required:"yes" range:"1..1024"`
	MetricName string `required:"yes" oneof:"ActivatingGameSessions ActiveGameSessions ActiveInstances AvailableGameSessions AvailablePlayerSessions CurrentPlayerSessions IdleInstances PercentAvailableGameSessions PercentIdleInstances QueueDepth WaitTime ConcurrentActivatableGameSessions"`
	PolicyType string `json:",omitzero" oneof:"RuleBased TargetBased"`

	ComparisonOperator    string   `json:",omitzero" oneof:"GreaterThanOrEqualToThreshold GreaterThanThreshold LessThanThreshold LessThanOrEqualToThreshold"`
	EvaluationPeriods     *int     `json:",omitzero" range:"1.."`
	ScalingAdjustment     *int     `json:",omitzero"`
	ScalingAdjustmentType string   `json:",omitzero" oneof:"ChangeInCapacity ExactCapacity PercentChangeInCapacity"`
	Threshold             *float64 `json:",omitzero" range:"-1e308..1e308"`
	TargetConfiguration   *struct {
		TargetValue *float64 `required:"yes" range:"-1e308..1e308"`
	} `json:",omitzero"`
}

func (p scalingPolicy) remark() notice {
	return remark(fmt.Sprintf("the scaling policy %q is stored, and does nothing: set the desired instances yourself", p.Name))
}

type putScalingPolicyInput struct {
	fleetRef
	scalingPolicy
}

type policyName struct {
	Name string `required:"yes" range:"1..1024"`
}

func putScalingPolicy(s *change, in putScalingPolicyInput) (policyName, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return policyName{}, err
	}
	f.ScalingPolicies = append(slices.DeleteFunc(f.ScalingPolicies, func(p scalingPolicy) bool { return p.Name == in.Name }), in.scalingPolicy)
	if len(f.ScalingPolicies) > maxScalingPolicies {
		return policyName{}, refuse(invalidRequest, "A fleet may have %d scaling policies.", maxScalingPolicies)
	}
	return policyName{in.Name}, s.storeFleet(&f, []notice{in.remark()})
}

type deleteScalingPolicyInput struct {
	fleetRef
	policyName
}

func deleteScalingPolicy(s scope, in deleteScalingPolicyInput) (nothing, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return nothing{}, err
	}
	i := slices.IndexFunc(f.ScalingPolicies, func(p scalingPolicy) bool { return p.Name == in.Name })
	if i < 0 {
		return nothing{}, refuse(notFound, "The fleet %s has no scaling policy %q.", f.ID, in.Name)
	}
	f.ScalingPolicies = slices.Delete(f.ScalingPolicies, i, i+1)
	return nothing{}, fleets.Put(s.tx, s.id(f.ID), f)
}

type scalingPoliciesInput struct {
	fleetRef
	locationRef
	paging
	StatusFilter string `oneof:"ACTIVE UPDATE_REQUESTED UPDATING DELETE_REQUESTED DELETING DELETED ERROR"`
}

type scalingPolicyView struct {
	fleetNames
	scalingPolicy
	Status, Location string
}

type scalingPoliciesAnswer struct {
	ScalingPolicies []scalingPolicyView
	NextToken       string `json:",omitzero"`
}

func describeScalingPolicies(s scope, in scalingPoliciesInput) (scalingPoliciesAnswer, error) {
	f, err := s.fleet(in.FleetID)
	if err != nil {
		return scalingPoliciesAnswer{}, err
	}
	l, err := f.location(in.Location)
	if err != nil {
		return scalingPoliciesAnswer{}, err
	}
	const status = "ACTIVE"
	var views []scalingPolicyView
	if cmp.Or(in.StatusFilter, status) == status {
		for _, p := range f.ScalingPolicies {
			views = append(views, scalingPolicyView{f.names(), p, status, l.Name})
		}
	}
	// A name can be longer than a NextToken may.
	views, next, err := page(views, func(p scalingPolicyView) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Name))) }, in.Limit, in.NextToken)
	return scalingPoliciesAnswer{views, next}, err
}
