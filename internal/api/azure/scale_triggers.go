package azure

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// queueRule is a rule's azureQueue, which is stored as it was sent.
type queueRule struct {
	Name   string      `json:"queueName"`
	Length json.Number `json:"queueLength"`
	Auth   []opaque    `json:"auth"`
}

// scaler returns a rule of any kind as the custom rule that does the same.
func (r rule) scaler() trigger {
	var t trigger
	switch {
	case r.HTTP != nil:
		t = *r.HTTP
		t.Type = "http"
	case r.TCP != nil:
		t = *r.TCP
		t.Type = "tcp"
	case r.Custom != nil:
		t = *r.Custom
		t.Type = strings.ToLower(t.Type)
	case r.Queue != nil:
		var q queueRule
		_ = json.Unmarshal(r.Queue, &q) // what cannot be read counts as left out
		t = trigger{Type: "azure-queue", Metadata: map[string]string{"queueName": q.Name, "queueLength": q.Length.String()}, Auth: q.Auth}
	}
	return t
}

// secrets names those that a rule would log in with.
func (r rule) secrets() (names []string) {
	for _, auth := range r.scaler().Auth {
		var login struct{ SecretRef string }
		if json.Unmarshal(auth, &login) == nil {
			names = append(names, login.SecretRef)
		}
	}
	return names
}

// queue returns what a rule scales by, if that is a number which Azure would get from another service.
// Each scaler has its own words for the same three things.
func (r rule) queue() (q workload.QueueTarget, ok bool) {
	t := r.scaler()
	switch t.Type {
	case "", "http", "tcp", "cpu", "memory", "cron":
		return q, false
	}
	for _, key := range []string{"queueName", "topicName", "topic", "eventHubName", "listName", "stream", "blobContainerName"} {
		if name := t.Metadata[key]; strings.TrimSpace(name) != "" && utf8.RuneCountInString(name) <= maxQueueName {
			q.Name = cmp.Or(q.Name, name)
		}
	}
	for _, key := range []string{
		"queueLength", "messageCount", "lagThreshold", "unprocessedEventThreshold", "blobCount", "listLength", "streamLength", "pendingEntriesCount",
		"targetQueueSize", "targetPipelinesQueueLength", "targetWorkflowQueueLength", "msgBacklogThreshold", "queueDepth", "subscriptionSize",
		"shardCount", "targetObjectCount", "targetMetricValue", "targetQueryValue", "queryValue", "targetValue", "threshold", "value",
	} {
		q.PerPod = cmp.Or(q.PerPod, quantity(t.Metadata[key]))
	}
	for key, value := range t.Metadata {
		if strings.HasPrefix(key, "activation") {
			q.Above = max(q.Above, quantity(value))
		}
	}
	usual := map[string]float64{"azure-eventhub": 64, "kafka": 10, "azure-pipelines": 1, "github-runner": 1}[t.Type]
	q.PerPod = cmp.Or(q.PerPod, usual, 5)
	q.Name = strings.ReplaceAll(cmp.Or(q.Name, r.Name), "/", "-") // the name is one segment of a path under /_sim
	return q, true
}

// schedule returns what a cron rule asks for.
func (r rule) schedule() (s workload.Schedule, ok bool) {
	t := r.scaler()
	s = workload.Schedule{Start: t.Metadata["start"], End: t.Metadata["end"], Zone: t.Metadata["timezone"]}
	s.Pods, _ = strconv.Atoi(t.Metadata["desiredReplicas"]) // checkTrigger refuses what is no number
	return s, t.Type == "cron"
}

// checkTrigger refuses a rule that could never act. It is for requests alone.
func (r rule) checkTrigger(report *api.Report, at api.Path) {
	if r.Custom != nil {
		report.Text(at.Field("custom.type"), r.Custom.Type, maxLabel)
	}
	if r.Queue != nil && json.Unmarshal(r.Queue, new(queueRule)) != nil {
		report.Add(at.Field("azureQueue"), "must be an object with a queueName, and a number for queueLength")
	}
	s, ok := r.schedule()
	if !ok {
		return
	}
	at = at.Key("custom.metadata")
	if _, err := workload.Zone(s.Zone); err != nil {
		report.Add(at.Field("timezone"), "must be a time zone such as Europe/Berlin or Etc/UTC: %v", err)
	}
	for _, edge := range [][2]string{{"start", s.Start}, {"end", s.End}} {
		if _, err := workload.NextCron(edge[1], time.Now().UTC()); err != nil {
			report.Add(at.Field(edge[0]), `must be a cron expression of five fields, such as "30 8 * * 1-5": %.200v`, err)
		}
	}
	report.Check(s.Start != s.End, at.Field("end"), "must differ from start")
	report.Check(s.Pods > 0, at.Field("desiredReplicas"), `must be a positive whole number in a string, such as "3"`)
}

// triggers is nil if no rule is one.
func (s scale) triggers() *workload.Triggers {
	all := workload.Triggers{Every: seconds(*s.Polling)}
	for _, r := range s.Rules {
		if q, ok := r.queue(); ok {
			if valueOr(s.Min, 0) > 0 {
				q.Above = 0 // the activation value decides only between no replica and one
			}
			all.Queues = append(all.Queues, q)
		}
		if schedule, ok := r.schedule(); ok {
			all.Schedules = append(all.Schedules, schedule)
		}
	}
	if all.Queues == nil && all.Schedules == nil {
		return nil
	}
	return &all
}
