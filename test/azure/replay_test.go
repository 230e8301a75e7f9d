package azure

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// exchange is a request of azurerm's, with an answer that it accepted and that left its next plan empty.
type exchange struct {
	Phase, Method, Path string
	Request             json.RawMessage   `json:"request_body"`
	Status              int               `json:"status"`
	Headers             map[string]string `json:"response_headers"`
	Response            json.RawMessage   `json:"response_body"`
}

const recordedCustomerID = "00000000-0000-0000-0000-000000000005"

var generatedSuffix = regexp.MustCompile(`--[a-z0-9]{7}$`)

func TestRecordedProviderRunsReplay(t *testing.T) {
	for _, name := range []string{"basic", "everything"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recording, err := os.ReadFile(filepath.Join("../../fixtures/terraform-azure", name, "exchange.jsonl"))
			testkit.Must(t, err)
			c := connect(t, servertest.Sim(t, servertest.TimeScale(100)))
			customerID, compared := recordedCustomerID, 0
			for line := range strings.Lines(strings.ReplaceAll(string(recording), "https://localhost:PORT", c.origin())) {
				var e exchange
				testkit.Must(t, json.Unmarshal([]byte(strings.ReplaceAll(line, recordedCustomerID, customerID)), &e))
				if strings.Contains(e.Path, "perationStatuses/") {
					continue // replay has polled our own
				}
				got := c.replay(e)
				if id, ok := got.at("properties.customerId").(string); ok && customerID == recordedCustomerID {
					customerID = id
				}
				if e.Method == http.MethodGet || e.Method == http.MethodPost {
					compare(t, e, got)
					compared++
				}
			}
			if compared < 50 {
				t.Errorf("only %d reads were compared", compared)
			}
			c.own(http.MethodGet, "/apps", "").has("items", "[]")
		})
	}
}

func (c *cloud) replay(e exchange) answer {
	c.t.Helper()
	if strings.HasSuffix(e.Path, "/token") {
		var fields map[string]string
		testkit.Must(c.t, json.Unmarshal(e.Request, &fields))
		form := url.Values{}
		for name, value := range fields {
			form.Set(name, value)
		}
		got := c.send(e.Method, c.origin()+e.Path, form.Encode()).want(e.Status)
		c.token = got.text("access_token")
		return got
	}
	got := c.call(e.Method, e.Path, strings.TrimPrefix(string(e.Request), "null"))
	accepted := map[string][]int{http.MethodPut: {200, 201}, http.MethodPatch: {200}}[e.Method]
	if !slices.Contains(accepted, got.status) {
		got.want(e.Status)
	}
	if e.Headers["Azure-AsyncOperation"] != "" {
		c.await(got).has("status", "Succeeded")
		c.awaitReady(e.Path) // as the recorded apps were
	}
	return got
}

// compare holds a read to the recorded one, in both directions: a default too many makes a difference in a plan too.
func compare(t *testing.T, e exchange, got answer) {
	t.Helper()
	var want, have any
	testkit.Must(t, json.Unmarshal(e.Response, &want))
	testkit.Must(t, json.Unmarshal([]byte(got.body), &have))
	if strings.Contains(e.Path, "/metadata/") {
		want.(map[string]any)["name"] = "bunnysim"
		delete(have.(map[string]any), "graphAudience") // only az reads it
	}
	if strings.Contains(e.Path, "/providers?") {
		// The server lists more providers than the recorded ones, which are all that these configurations need.
		for _, provider := range want.(map[string]any)["value"].([]any) {
			got.want(http.StatusOK, fmt.Sprintf(`"namespace":%q,"registrationState":"Registered"`, provider.(map[string]any)["namespace"]))
		}
		return
	}
	if got.at("properties.defaultDomain") != nil {
		delete(have.(map[string]any)["properties"].(map[string]any), "eventStreamEndpoint") // only az reads it
	}
	if diff := cmp.Diff(asRead(want), asRead(have)); diff != "" {
		t.Fatalf("%s: %s %s (-recorded +got):\n%s", e.Phase, e.Method, e.Path, diff)
	}
}

// asRead drops what the provider cannot tell from absence, and keeps of what a server makes up only whether it is there.
func asRead(value any) any {
	madeUp := []string{
		"access_token", "storage", "keyVaultDns", "message", "primarySharedKey", "secondarySharedKey", "principalId", "defaultDomain",
		"staticIp", "customDomainVerificationId", "fqdn", "latestRevisionFqdn", "outboundIpAddresses", "eventStreamEndpoint",
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = asRead(value[i])
		}
	case map[string]any:
		for name, member := range value {
			switch list, isList := member.([]any); {
			case member == nil, member == 0.0, isList && len(list) == 0, name == "systemData", name == "revisionSuffix" && member == "",
				name == "latestRevision" && member == false, name == "bunnysimWarning":
				delete(value, name)
			case strings.HasSuffix(name, "RevisionName"):
				value[name] = generatedSuffix.ReplaceAllString(fmt.Sprint(member), "--")
			case slices.Contains(madeUp, name):
				value[name] = member != ""
			default:
				value[name] = asRead(member)
			}
		}
	}
	return value
}
