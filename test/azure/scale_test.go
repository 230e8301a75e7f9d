package azure

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// rules is the member of a template that scales from zero by these rules, named r0, r1 and so on.
func rules(most int, all ...string) string {
	for i, rule := range all {
		all[i] = fmt.Sprintf(`{"name": "r%d", %s}`, i, rule)
	}
	return fmt.Sprintf(`"scale": {"maxReplicas": %d, "cooldownPeriod": 20, "pollingInterval": 5, "rules": [%s]}`, most, strings.Join(all, ","))
}

func cronRule(zone, start, end, replicas string) string {
	return fmt.Sprintf(`"custom": {"type": "cron", "metadata": {"timezone": %q, "start": %q, "end": %q, "desiredReplicas": %q}}`, zone, start, end, replicas)
}

func exactly(want int) func(int) bool { return func(n int) bool { return n == want } }

func (c cloud) setLength(queue string, length int) {
	c.t.Helper()
	c.own(http.MethodPut, "/queues/"+url.PathEscape(queue), fmt.Sprintf(`{"length": %d}`, length)).want(http.StatusNoContent)
}

// advanceTo moves the platform's clock to the next time that it is this hour in a zone.
func (c cloud) advanceTo(zone *time.Location, hour int) {
	c.t.Helper()
	now := testkit.Value(time.Parse(time.RFC3339, c.own(http.MethodGet, "/queues", "").text("time")))(c.t).In(zone)
	next := time.Date(now.Year(), now.Month(), now.Day(), hour, 0, 0, 0, zone)
	if !next.After(now) {
		next = next.AddDate(0, 0, 1)
	}
	c.own(http.MethodPost, "/clock/advance", fmt.Sprintf(`{"by": %q}`, next.Sub(now))).want(http.StatusNoContent)
}

func TestQueueAndCustomRulesScaleFromZeroAndBack(t *testing.T) {
	for queue, rule := range map[string]string{
		"jobs":    `"azureQueue": {"queueName": "jobs", "queueLength": 10}`,
		"eu-a b%": `"custom": {"type": "rabbitmq", "metadata": {"queueName": "eu/a b%", "mode": "QueueLength", "value": "10"}}`,
		"r0":      `"custom": {"type": "prometheus", "metadata": {"query": "up", "threshold": "10"}}`,
	} {
		t.Run(queue, func(t *testing.T) {
			c := simulated(t)
			c.deploy(``, c.web()+`, "revisionSuffix": "v1",`+rules(5, rule))
			c.awaitRevision(appPath+"/revisions/shop--v1", "ScaledToZero")
			for _, step := range []struct{ length, replicas int }{{21, 3}, {1000, 5}, {1, 1}, {0, 0}} {
				c.setLength(queue, step.length)
				c.awaitReplicas("shop--v1", fmt.Sprint(step.replicas, " replicas"), exactly(step.replicas))
				c.own(http.MethodGet, "/queues", "").has("items", fmt.Sprintf("[map[apps:[shop] length:%d name:%s]]", step.length, queue))
			}
			c.own(http.MethodGet, "/events?app=shop", "").want(http.StatusOK, "has a length of 21")
		})
	}
}

func TestCronRuleRunsReplicasInItsZonesWindow(t *testing.T) {
	c := simulated(t)
	zone := testkit.Value(time.LoadLocation("Asia/Tokyo"))(t)
	c.advanceTo(zone, 6)
	c.deploy(``, c.web()+`, "revisionSuffix": "nights",`+rules(5, cronRule("Asia/Tokyo", "0 22 * * *", "0 5 * * *", "2")))
	c.awaitReplicas("shop--nights", "no replica by day", none)
	c.advanceTo(zone, 22)
	c.awaitReplicas("shop--nights", "two replicas at night", exactly(2))
	c.advanceTo(zone, 5)
	c.awaitReplicas("shop--nights", "no replica in the morning", none)
}

func TestRuleThatCouldNeverActIsRefused(t *testing.T) {
	c := simulated(t)
	for rule, cause := range map[string]string{
		cronRule("Local", "0 8 * * *", "0 9 * * *", "1"):   "timezone",
		cronRule("UTC", "0 0 8 * * *", "0 9 * * *", "1"):   "start must be a cron expression",
		cronRule("UTC", "0 8 * * *", "TZ=UTC", "1"):        "end must be a cron expression",
		cronRule("UTC", "0 8 30 2 *", "0 9 * * *", "1"):    "names no day",
		cronRule("UTC", "0 8 * * *", "0 8 * * *", "1"):     "must differ",
		cronRule("UTC", "0 8 * * *", "0 9 * * *", "a few"): "desiredReplicas",
		`"azureQueue": {"queueLength": "many"}`:            "queueLength",
		`"custom": {}`:                                     "custom.type",
	} {
		c.call(http.MethodPut, appPath, appJSON(``, c.web()+","+rules(1, rule))).want(http.StatusBadRequest, cause)
	}
	many := slices.Repeat([]string{`"http": {}`}, 101)
	c.call(http.MethodPut, appPath, appJSON(``, c.web()+","+rules(1, many...))).want(http.StatusBadRequest, "at most 100")
}

func TestQueueLengthIsCheckedAndBelongsToItsAccountUntilAReset(t *testing.T) {
	c := simulated(t)
	for _, body := range []string{`{}`, `{"length": -1}`, `{"length": 1.5}`, `{"length": 1, "size": 1}`} {
		c.own(http.MethodPut, "/queues/jobs", body).want(http.StatusBadRequest)
	}
	c.setLength("jobs", 3)
	c.own(http.MethodGet, "/queues", "").has("items", "[map[apps:[] length:3 name:jobs]]")
	c.send(http.MethodGet, c.BaseURL+"/_sim/queues", "", "AccessKey", "test-other").has("items", "[]")
	c.own(http.MethodPost, "/reset", "").want(http.StatusNoContent)
	c.own(http.MethodGet, "/queues", "").has("items", "[]")
}
