package azure

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// The recording is of azurerm 5.2.0 against bunnysim, in a run whose plans were empty.
// It leaves out logins, polls of operations, repeated reads, and the answers that had an operation.
func TestRecordedProjectWithNeighboursReplays(t *testing.T) {
	t.Parallel()
	recording, err := os.ReadFile("../../fixtures/terraform-azure/project/exchange.jsonl")
	testkit.Must(t, err)
	c := connect(t, servertest.Sim(t, servertest.TimeScale(100)))
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {azure.ClientID}, "client_secret": {c.Key}}
	c.token = c.send(http.MethodPost, c.origin()+"/"+azure.TenantID+"/oauth2/v2.0/token", form.Encode()).want(http.StatusOK).text("access_token")
	_, port, err := net.SplitHostPort(c.TLSAddr())
	testkit.Must(t, err)

	values, phases := madeUpValues{}, map[string]bool{}
	for line := range strings.Lines(strings.ReplaceAll(string(recording), ":PORT", ":"+port)) {
		var e struct {
			Phase, Method, URL string
			Request            json.RawMessage
			Status             int
			Response           any
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &e))
		if step, isPlan := strings.CutPrefix(e.Phase, "plan-"); isPlan && !phases[e.Phase] {
			c.wantProjectPassword("made-up-" + step)
		}
		phases[e.Phase] = true

		got := c.send(e.Method, values.replace(e.URL), values.replace(string(e.Request)), "Authorization", "Bearer "+c.token).want(e.Status)
		if got.header.Get("Azure-AsyncOperation") != "" {
			c.await(got).has("status", "Succeeded")
			if e.Method == http.MethodPut && strings.Contains(e.URL, "/containerApps/") {
				c.awaitReady(e.URL) // as the recorded app was
			}
			continue // what the answer says of the operation's progress depends on its timing
		}
		var answer any
		if e.Response != nil {
			testkit.Must(t, json.Unmarshal([]byte(got.body), &answer))
		}
		if problem := values.difference("", e.Response, answer); problem != "" {
			t.Fatalf("%s: %s %s: %s, in %s", e.Phase, e.Method, e.URL, problem, got.body)
		}
	}
	if len(phases) != 5 {
		t.Errorf("the recording has the phases %v, want two applies, two plans and a destroy", phases)
	}
	c.wantNothingLeft()
}

// wantProjectPassword checks that the vault's secret has reached the container of the latest revision.
func (c cloud) wantProjectPassword(want string) {
	c.t.Helper()
	const app = "/subscriptions/" + azure.SubscriptionID + "/resourceGroups/project-rg/providers/Microsoft.App/containerApps/project-app"
	replica := c.get(c.latestRevision(app) + "/replicas").text("value.0.name")
	if got := c.Simulator().Variables(replica[strings.LastIndex(replica, "-")+1:], "main")["DATABASE_PASSWORD"]; got != want {
		c.t.Errorf("the replica %s has the password %q, want %q", replica, got, want)
	}
}

// madeUpValues holds what this server made up in place of each recorded value, such as a key.
type madeUpValues map[string]string

func (m madeUpValues) replace(text string) string {
	for recorded, ours := range m {
		text = strings.ReplaceAll(text, recorded, ours)
	}
	return text
}

// difference returns the first part of a recorded answer that got lacks, or "". A made-up value may differ, but must then stay the same.
func (m madeUpValues) difference(path string, recorded, got any) string {
	name := path[strings.LastIndexByte(path, '.')+1:]
	if slices.Contains(strings.Fields("systemData message createdOn updatedOn creationDate creationTime created updated deletedDate scheduledPurgeDate deletionDate"), name) {
		return ""
	}
	switch recorded := recorded.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for member, value := range recorded {
			if problem := m.difference(path+"."+member, value, object[member]); problem != "" {
				return problem
			}
		}
		return ""
	case []any:
		list, _ := got.([]any)
		if len(list) != len(recorded) {
			break
		}
		for i := range list {
			if problem := m.difference(fmt.Sprint(path, ".", i), recorded[i], list[i]); problem != "" {
				return problem
			}
		}
		return ""
	case string:
		text, _ := got.(string)
		if _, known := m[recorded]; !known && text != "" && text != m.replace(recorded) && isMadeUp(path, recorded) {
			m[recorded] = text
		}
		if text == m[recorded] && text != "" || got == m.replace(recorded) {
			return ""
		}
	default:
		if recorded == got {
			return ""
		}
	}
	return fmt.Sprintf("%s is %v, and was recorded as %v", path, got, recorded)
}

func isMadeUp(path, value string) bool {
	names := strings.Fields(`.customerId SharedKey .resourceGuid .AppId .InstrumentationKey .ConnectionString keys.0.value keys.1.value
		passwords.0.value passwords.1.value .defaultDomain .fqdn .latestRevisionFqdn RevisionName .customDomainVerificationId`)
	secretVersion := path == ".id" && strings.Contains(value, "/secrets/")
	return secretVersion || slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(path, name) })
}
