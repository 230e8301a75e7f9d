package shield

import (
	"errors"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// ruleKind is the table of one of the two kinds of rule, which have the same routes and shape.
type ruleKind state.Table[rule]

const (
	wafRules   ruleKind = "bunny.shield.wafrules"
	rateLimits ruleKind = "bunny.shield.ratelimits"
)

func (k ruleKind) table() state.Table[rule] { return state.Table[rule](k) }

type rule struct {
	ID     int64 `json:"id"`
	ZoneID int64 `json:"shieldZoneId"`
	ruleSettings
}

type ruleSettings struct {
	Name          string        `json:"ruleName"`
	Description   string        `json:"ruleDescription"`
	Configuration configuration `json:"ruleConfiguration"`
}

type configuration struct {
	condition
	Action          int         `json:"actionType"`
	Severity        int         `json:"severityType"`
	Transformations []int       `json:"transformationTypes"`
	Chained         []condition `json:"chainedRuleConditions"`
	RequestCount    int         `json:"requestCount"`
	CounterKey      int         `json:"counterKeyType"`
	Timeframe       int         `json:"timeframe"`
	BlockTime       int         `json:"blockTime"`
}

type condition struct {
	Variables map[string]string `json:"variableTypes"`
	Operator  int               `json:"operatorType"`
	Value     string            `json:"value"`
}

func (r *ruleSettings) check(report *api.Report) {
	report.Text("ruleName", r.Name, 255)
	report.Check(len(r.Configuration.Variables) > 0, "ruleConfiguration.variableTypes", "must name a variable")
}

func (k ruleKind) of(tx *state.Tx, zoneID int64) ([]rule, error) {
	all, err := k.table().All(tx)
	return slices.DeleteFunc(append([]rule{}, all...), func(r rule) bool { return r.ZoneID != zoneID }), err
}

func (k ruleKind) list(c core.Call, z zone) (data[[]rule], error) {
	all, err := k.of(c.Tx, z.ID)
	return data[[]rule]{all}, err
}

func (k ruleKind) create(c core.Call) (rule, error) {
	z, err := zoneOfBody(c)
	if err != nil {
		return rule{}, err
	}
	r := rule{ZoneID: z.ID}
	if err := c.Decode(&r.ruleSettings, r.check); err != nil {
		return r, err
	}
	if r.ID, err = core.NewIDIn(c.Tx, k.table()); err != nil {
		return r, err
	}
	api.Warn(c, notEnforced)
	return r, k.table().Put(c.Tx, core.Key(r.ID), r)
}

func (k ruleKind) get(c core.Call) (rule, error) {
	r, err := core.Find(c, k.table(), "id", "rule")
	if err == nil {
		_, err = findZone(c.Tx, r.ZoneID)
	}
	return r, err
}

func (k ruleKind) update(c core.Call) (rule, error) {
	r, err := k.get(c)
	if err != nil {
		return r, err
	}
	// A configuration is replaced whole: merged, it would keep its old variable beside the new.
	var sent struct {
		Configuration *struct{} `json:"ruleConfiguration"`
	}
	if c.Decode(&sent) == nil && sent.Configuration != nil {
		r.Configuration = configuration{}
	}
	if err := c.Decode(&r.ruleSettings, r.check); err != nil {
		return r, err
	}
	return r, k.table().Put(c.Tx, core.Key(r.ID), r)
}

func (k ruleKind) delete(c core.Call) (outcome, error) {
	r, err := k.get(c)
	if err != nil {
		return outcome{}, err
	}
	return done(), k.table().Delete(c.Tx, core.Key(r.ID))
}

func (k ruleKind) deleteAll(tx *state.Tx, zoneID int64) error {
	all, err := k.of(tx, zoneID)
	for _, r := range all {
		err = errors.Join(err, k.table().Delete(tx, core.Key(r.ID)))
	}
	return err
}
