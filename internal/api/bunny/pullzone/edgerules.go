package pullzone

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
	"github.com/bunnysim/bunnysim/internal/state"
)

// rulesSetting holds unchecked rules in the zones of earlier state files and snapshots.
const rulesSetting = "EdgeRules"

// saveEdgeRule replaces the rule that has the request's Guid, or else adds one.
func (r routes) saveEdgeRule(c echo.Context) error {
	var rule rules.Rule
	report, err := api.Decode(c, &rule)
	if err != nil {
		return err
	}
	checkNewRule(rule, "", report)
	err = r.edit(c, func(tx *state.Tx, z *zone) error {
		before := len(z.EdgeRules)
		if rule = z.putEdgeRule(rule); len(z.EdgeRules) > before {
			checkRuleCount(len(z.EdgeRules), report)
		}
		if err := report.Err(); err != nil {
			return err
		}
		return z.save(tx)
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, rule)
}

func (r routes) enableEdgeRule(c echo.Context) error {
	var req struct{ Value *bool }
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	if req.Value == nil {
		report.Add("Value", "is required")
	}
	if err := report.Err(); err != nil {
		return err
	}
	return r.changeEdgeRule(c, func(z *zone, i int) { z.EdgeRules[i].Enabled = *req.Value })
}

func (r routes) deleteEdgeRule(c echo.Context) error {
	return r.changeEdgeRule(c, func(z *zone, i int) { z.EdgeRules = slices.Delete(z.EdgeRules, i, i+1) })
}

// changeEdgeRule runs edit on the rule that the path names, and stores the zone.
func (r routes) changeEdgeRule(c echo.Context, edit func(z *zone, i int)) error {
	return r.change(c, func(tx *state.Tx, z *zone) error {
		i, err := z.findEdgeRule(c.Param("rule"))
		if err != nil {
			return err
		}
		edit(z, i)
		return z.save(tx)
	})
}

// putEdgeRule returns the rule as it is stored.
func (z *zone) putEdgeRule(rule rules.Rule) rules.Rule {
	if rule.ID == "" {
		rule.ID = uuid.NewString()
	}
	rule.ExtraActions = append([]rules.Action{}, rule.ExtraActions...)
	if i, err := z.findEdgeRule(rule.ID); err == nil {
		z.EdgeRules[i] = rule
	} else {
		z.EdgeRules = append(z.EdgeRules, rule)
	}
	return rule
}

// replaceEdgeRules takes the rules of a zone's own body. An empty list changes
// nothing, since clients that know no rules send one.
func (z *zone) replaceEdgeRules(sent []rules.Rule, report *api.Report) {
	if len(sent) == 0 {
		return
	}
	if checkRuleCount(len(sent), report); len(sent) > maxRules {
		return
	}
	z.EdgeRules = nil
	delete(z.Settings, rulesSetting)
	for i, rule := range sent {
		checkNewRule(rule, api.Path(rulesSetting).Index(i), report)
		z.putEdgeRule(rule)
	}
}

// rawEdgeRules returns the rules that are stored as a setting.
func (z *zone) rawEdgeRules() (raw []json.RawMessage) {
	_ = json.Unmarshal(z.Settings[rulesSetting], &raw) // most zones have none
	return raw
}

// shownEdgeRules returns the rules of both kinds.
func (z *zone) shownEdgeRules() []json.RawMessage {
	shown := append([]json.RawMessage{}, z.rawEdgeRules()...)
	for _, rule := range z.EdgeRules {
		text, _ := json.Marshal(rule) // it is plain data
		shown = append(shown, text)
	}
	return shown
}

// adoptEdgeRule moves a valid rule out of the setting, so that it can be changed.
func (z *zone) adoptEdgeRule(id string) {
	raw := z.rawEdgeRules()
	for i, text := range raw {
		if rule, valid := parseEdgeRule(text); valid && rule.ID != "" && strings.EqualFold(rule.ID, id) {
			z.EdgeRules = append(z.EdgeRules, rule)
			z.Settings[rulesSetting], _ = json.Marshal(slices.Delete(raw, i, i+1)) // it was parsed from JSON
			return
		}
	}
}

// validEdgeRules returns the rules of both kinds that can act.
func (z *zone) validEdgeRules() (all []rules.Rule) {
	for _, text := range z.rawEdgeRules() {
		if rule, valid := parseEdgeRule(text); valid {
			all = append(all, rule)
		}
	}
	return append(all, z.EdgeRules...)
}

func parseEdgeRule(text json.RawMessage) (rule rules.Rule, valid bool) {
	rule.ExtraActions = []rules.Action{}
	report, err := api.Unmarshal(text, &rule)
	if err != nil {
		return rule, false
	}
	checkRule(rule, "", report)
	return rule, report.Err() == nil
}

func (z *zone) findEdgeRule(id string) (int, error) {
	z.adoptEdgeRule(id)
	i := slices.IndexFunc(z.EdgeRules, func(rule rules.Rule) bool { return strings.EqualFold(rule.ID, id) })
	if i < 0 {
		return 0, api.Errorf(http.StatusNotFound, "Pull zone %d has no edge rule %.50q.", z.ID, id)
	}
	return i, nil
}
