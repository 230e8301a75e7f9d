package azure

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxReplicas = 1000
	// maxRules is our own limit, which bounds the work of each poll.
	maxRules    = 100
	scaleWindow = 15 * time.Second
	// defaultRate is the requests or connections a second that a replica bears unless a rule says otherwise.
	defaultRate = "10"
)

type scale struct {
	Min      *int   `json:"minReplicas,omitzero"`
	Max      *int   `json:"maxReplicas"`
	Cooldown *int   `json:"cooldownPeriod"`
	Polling  *int   `json:"pollingInterval"`
	Rules    []rule `json:"rules,omitempty"`
}

type rule struct {
	Name   string   `json:"name"`
	HTTP   *trigger `json:"http,omitzero"`
	TCP    *trigger `json:"tcp,omitzero"`
	Custom *trigger `json:"custom,omitzero"`
	Queue  opaque   `json:"azureQueue,omitzero"`
}

type trigger struct {
	Type     string            `json:"type,omitzero"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Auth     []opaque          `json:"auth,omitempty"`
	Identity string            `json:"identity,omitzero"`
}

// measure is the load on its own replicas that a rule scales by. It is empty for a trigger.
type measure string

const (
	byRequests    measure = "http"
	byConnections measure = "tcp"
	byCPU         measure = "cpu"
	byMemory      measure = "memory"
)

// target returns a rule's measure, how much of it one replica should bear, and the key of its metadata that says so.
func (r rule) target(replica workload.Limits) (by measure, amount float64, key string) {
	t := r.scaler()
	switch by = measure(t.Type); by {
	case byRequests:
		return by, quantity(cmp.Or(t.Metadata["concurrentRequests"], defaultRate)), "concurrentRequests"
	case byConnections:
		// azurerm writes concurrentRequests for TCP too.
		return by, quantity(cmp.Or(t.Metadata["concurrentConnections"], t.Metadata["concurrentRequests"], defaultRate)), "concurrentConnections"
	case byCPU, byMemory:
		if amount = quantity(t.Metadata["value"]); !strings.EqualFold(t.Metadata["type"], "AverageValue") {
			amount *= map[measure]float64{byCPU: replica.CPUs, byMemory: float64(replica.MemoryBytes)}[by] / 100
		}
		return by, amount, "value"
	}
	return "", 0, ""
}

// checkTarget refuses an amount that is no number.
func (r rule) checkTarget(report *api.Report, at api.Path) {
	by, amount, key := r.target(workload.Limits{CPUs: 1, MemoryBytes: 1})
	kind := string(by)
	if r.Custom != nil {
		kind = "custom"
	}
	report.Check(by == "" || amount > 0, at.Key(kind).Field("metadata."+key), `must be a positive number in a string, such as "10"`)
}

func (s scale) check(report *api.Report, at api.Path) {
	report.Range(at.Field("maxReplicas"), *s.Max, 1, maxReplicas)
	report.Range(at.Field("minReplicas"), valueOr(s.Min, 0), 0, max(1, min(*s.Max, maxReplicas)))
	report.Range(at.Field("cooldownPeriod"), *s.Cooldown, 0, maxSeconds)
	report.Range(at.Field("pollingInterval"), *s.Polling, 0, maxSeconds)
	names := uniqueNames{report: report}
	for i, r := range s.Rules {
		at := at.Key("rules").Index(i)
		report.Text(at.Field("name"), r.Name, maxLabel)
		names.add(at.Field("name"), r.Name)
		kinds := slices.DeleteFunc([]bool{r.HTTP != nil, r.TCP != nil, r.Custom != nil, r.Queue != nil}, func(set bool) bool { return !set })
		if len(kinds) != 1 {
			report.Add(string(at), "must have exactly one of http, tcp, custom and azureQueue")
		}
	}
}

// translate takes the limits of a whole replica. With no rule, its ingress scales it.
func (s scale) translate(replica workload.Limits) workload.Scale {
	rules := s.Rules
	if len(rules) == 0 {
		rules = []rule{{HTTP: &trigger{}}, {TCP: &trigger{}}}
	}
	least := map[measure]float64{}
	for _, r := range rules {
		by, amount, _ := r.target(replica)
		least[by] = min(amount, cmp.Or(least[by], amount))
	}
	return workload.Scale{Min: valueOr(s.Min, 0), Max: *s.Max, Targets: &workload.ScaleTargets{
		Requests: least[byRequests], Connections: least[byConnections], CPUs: least[byCPU], MemoryBytes: int64(least[byMemory]),
		Window: scaleWindow, Cooldown: seconds(*s.Cooldown), Triggers: s.triggers(),
	}}
}
