package pullzone

import (
	"math"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// The platform's limits.
const (
	maxRules    = 50
	maxTriggers = 5
	maxPatterns = 5
)

func checkRuleCount(count int, report *api.Report) {
	report.Check(count <= maxRules, rulesSetting, "can be at most %d in a pull zone", maxRules)
}

// checkNewRule is checkRule with the platform's limits, which rules that are stored already may exceed.
func checkNewRule(rule rules.Rule, at api.Path, report *api.Report) {
	checkRule(rule, at, report)
	report.Check(len(rule.Triggers) <= maxTriggers, at.Field("Triggers"), "can be at most %d in a rule", maxTriggers)
	for i, t := range rule.Triggers {
		report.Check(len(t.PatternMatches) <= maxPatterns, at.Key("Triggers").Index(i).Field("PatternMatches"), "can be at most %d in a trigger", maxPatterns)
	}
}

func checkRule(rule rules.Rule, at api.Path, report *api.Report) {
	if rule.ID != "" && uuid.Validate(rule.ID) != nil {
		report.Add(at.Field("Guid"), "must be a GUID, or be left out for a new rule")
	}
	checkAction(rule.Action, at, report)
	for i, extra := range rule.ExtraActions {
		checkAction(extra, at.Key("ExtraActions").Index(i), report)
	}
	if len(rule.Triggers) == 0 {
		report.Add(at.Field("Triggers"), "must have at least one trigger")
	}
	for i, t := range rule.Triggers {
		at := at.Key("Triggers").Index(i)
		report.Range(at.Field("Type"), int(t.Type), 0, int(rules.LastTrigger))
		report.Range(at.Field("PatternMatchingType"), int(t.PatternMatchingType), 0, int(rules.MatchNone))
		if len(t.PatternMatches) == 0 {
			report.Add(at.Field("PatternMatches"), "must have at least one pattern")
		}
	}
	report.Range(at.Field("TriggerMatchingType"), int(rule.TriggerMatchingType), 0, int(rules.MatchNone))
	report.Range(at.Field("OrderIndex"), rule.OrderIndex, 0, math.MaxInt32)
}

func checkAction(a rules.Action, at api.Path, report *api.Report) {
	report.Range(at.Field("ActionType"), int(a.ActionType), 0, int(rules.LastAction))
	if a.ActionType == rules.Redirect && a.ActionParameter1 == "" {
		report.Add(at.Field("ActionParameter1"), "must be the URL to redirect to")
	}
}
