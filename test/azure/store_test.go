package azure

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	groupProviders = groupPath + "/providers/"
	busPath        = groupProviders + "Microsoft.Relay/namespaces/bus"
	networkPath    = groupProviders + "Microsoft.Network/virtualNetworks/net"
	acrPath        = groupProviders + "Microsoft.ContainerRegistry/registries/ShopImages"
	inEurope       = `{"location": "westeurope"}`
)

// store writes a resource of the store.
func (c cloud) store(path, body string) answer {
	c.t.Helper()
	return c.call(http.MethodPut, path, body).want(http.StatusOK)
}

// listed returns the sorted names in a list, which may have a filter.
func (c cloud) listed(path, filter string) string {
	c.t.Helper()
	list := c.get(filtered(path, filter))
	var names []string
	for i := range list.count("value") {
		names = append(names, list.text(fmt.Sprint("value.", i, ".name")))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (c cloud) wantListed(path, filter, want string) {
	c.t.Helper()
	if got := c.listed(path, filter); got != want {
		c.t.Errorf("%s with the filter %q lists %q, want %q", path, filter, got, want)
	}
}

func filtered(path, filter string) string {
	return path + "?api-version=1&$filter=" + strings.ReplaceAll(filter, " ", "%20")
}

func TestNeighboursOfPublicProjectsAreStoredOrSayWhyNot(t *testing.T) {
	const group = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg"
	c := simulated(t)
	c.call(http.MethodPut, group, inEurope).want(http.StatusCreated)
	environment := strings.Replace(environmentPath, groupPath, group, 1)
	c.provision(http.MethodPut, environment, inEurope)
	c.provision(http.MethodPut, group+"/providers/Microsoft.App/containerApps/a2", strings.Replace(appJSON("", c.web()), environmentPath, environment, 1))

	leftOut := map[string]string{"deployments/d": "Bicep", "jobs/j": "jobs", "daprComponents/c": "Dapr"}
	steps, err := os.ReadFile("testdata/neighbours.jsonl")
	testkit.Must(t, err)
	for line := range strings.Lines(string(steps)) {
		var step struct {
			Method, Path string
			Body         json.RawMessage
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &step))
		got, words := c.call(step.Method, step.Path, string(step.Body)), strings.Split(step.Path, "/")
		if reason, ok := leftOut[strings.Join(words[len(words)-2:], "/")]; ok {
			got.want(http.StatusBadRequest, "NotEmulated", reason)
		} else {
			c.get(step.Path).has("id", step.Path)
		}
	}
	c.own(http.MethodGet, "/events?app=a2", "").want(http.StatusOK, "every request reaches the app")
}

func TestResourceOfAnyTypeIsEchoedPatchedAndDeleted(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodGet, busPath, "").want(http.StatusNotFound).has("error.code", "ResourceNotFound")
	c.provision(http.MethodPut, busPath, `{"location": "West Europe", "sku": {"name": "Basic"}, "zones": ["1"], "tags": {"a": "1"},
		"identity": {"type": "SystemAssigned"}, "properties": {"big": 12345678901234567890, "nested": {"a": [], "b": false}}}`).
		want(http.StatusOK, "12345678901234567890").
		has("type", "Microsoft.Relay/namespaces", "location", "westeurope", "sku.name", "Basic", "zones.0", "1",
			"identity.tenantId", "tenant", "properties.nested.a", "[]", "properties.provisioningState", "Succeeded")
	c.call(http.MethodPatch, strings.ToUpper(busPath), `{"tags": {"b": "2"}, "properties": {"nested": {"b": true}}}`).want(http.StatusOK).
		has("id", busPath, "tags", "map[b:2]", "sku.name", "Basic", "properties.nested", "map[a:[] b:true]")
	c.store(busPath, inEurope).has("sku", "<nil>", "properties.nested", "<nil>")
	c.call(http.MethodHead, busPath, "").want(http.StatusNoContent)
	if n := strings.Count(c.Log(), "namespaces bus is only stored: nothing runs behind it"); n != 1 {
		t.Errorf("the log has %d warnings, want 1:\n%s", n, c.Log())
	}

	c.as("test-other").call(http.MethodGet, busPath, "").want(http.StatusNotFound)
	c.call(http.MethodDelete, busPath, "").want(http.StatusNoContent)
	c.call(http.MethodDelete, busPath, "").want(http.StatusNoContent)
	c.call(http.MethodPatch, busPath, `{}`).want(http.StatusNotFound)
}

func TestBadStoredResourceIsRefusedAndChangesNothing(t *testing.T) {
	c := simulated(t)
	c.store(busPath, `{"location": "westeurope", "properties": {"a": "`+strings.Repeat("a", 200<<10)+`"}}`)
	c.store(acrPath, inEurope)
	c.store(groupProviders+"Microsoft.Insights/components/a", inEurope)
	c.call(http.MethodPut, groupPath+"2", inEurope)
	before := c.own(http.MethodGet, "/snapshot", "").body
	for _, bad := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"PUT", strings.Replace(busPath, "/rg/", "/other/", 1), inEurope, 404, "ResourceGroupNotFound"},
		{"PUT", busPath + "2/queues/a", `{}`, 404, "ParentResourceNotFound"},
		{"PUT", busPath + "/topics/a/subscriptions/b", `{}`, 404, "ParentResourceNotFound"},
		{"PUT", appPath + "/providers/Microsoft.Insights/diagnosticSettings/a", `{}`, 404, "ParentResourceNotFound"},
		{"PUT", busPath, `{"location": "eastus"}`, 400, "cannot move"},
		{"PUT", busPath, `{"properties": [], "tags": 1}`, 400, "properties"},
		{"PUT", busPath, `[`, 400, "InvalidRequestContent"},
		{"PUT", busPath + "%0A", inEurope, 400, "printable"},
		{"PUT", busPath + strings.Repeat("a", 300), inEurope, 400, "260"},
		{"PATCH", busPath, `{"properties": {"b": "` + strings.Repeat("b", 100<<10) + `"}}`, 413, "262144"},
		{"PUT", strings.Replace(acrPath, "/rg/", "/rg2/", 1), inEurope, 409, "AlreadyInUse"},
		{"PUT", strings.Replace(acrPath, "/resourceGroups/rg", "", 1), inEurope, 400, "directly in a resource group"},
		{"PUT", acrPath + "-2", inEurope, 400, "letters and digits"},
		{"PUT", groupProviders + "Microsoft.Storage/storageAccounts/Files", inEurope, 400, "AccountNameInvalid"},
		{"PUT", groupProviders + "Microsoft.Insights/components/a/currentbillingfeatures", `null`, 400, "object"},
		{"PUT", groupProviders + "Microsoft.Insights/components/a/currentbillingfeatures", `[]`, 400, "object"},
		{"PUT", networkPath, `{"properties": {"subnets": [{}` + strings.Repeat(",{}", 2000) + `]}}`, 400, "at most 2000"},
		{"POST", acrPath + "/listCredentials", ``, 400, "admin user"},
		{"POST", busPath + "/failover", ``, 400, "NotEmulated"},
		{"PUT", groupProviders + "Microsoft.App/sessionPools/a", inEurope, 400, "NotEmulated"},
		{"PUT", appPath + "/revisions/a", `{}`, 400, "NotEmulated"},
		{"POST", "/subscriptions/sub/providers/Microsoft.Resources/deployments/a/validate", `{}`, 400, "Bicep"},
		{"GET", filtered(groupPath+"/resources", "colour eq 'red'"), ``, 400, "InvalidFilterInQueryString"},
		{"GET", filtered(groupPath+"/resources", "name eq 'a' and"), ``, 400, "InvalidFilterInQueryString"},
	} {
		c.call(bad.method, bad.path, bad.body).want(bad.status, bad.cause)
	}
	if c.own(http.MethodGet, "/snapshot", "").body != before {
		t.Error("a refused request changed what is stored")
	}
}

func TestGroupHoldsALimitedNumberOfResources(t *testing.T) {
	c := simulated(t)
	var routes []string
	for i := range 1999 {
		routes = append(routes, fmt.Sprintf(`{"name": "r%d"}`, i))
	}
	const table = groupProviders + "Microsoft.Network/routeTables/a"
	c.store(table, `{"properties": {"routes": [`+strings.Join(routes, ",")+`]}}`)
	c.call(http.MethodPut, busPath, inEurope).want(http.StatusConflict, "ResourceQuotaExceeded")
	c.call(http.MethodDelete, table+"/routes/r0", "").want(http.StatusNoContent)
	c.store(busPath, inEurope)
}

func TestResourcesAreListedByGroupTypeAndFilter(t *testing.T) {
	c := simulated(t)
	c.call(http.MethodPut, groupPath+"2", inEurope)
	c.store(busPath, `{"location": "East US", "tags": {"team": "it's ours", "tier": "b"}}`)
	c.store(strings.Replace(busPath, "/rg/", "/rg2/", 1)+"2", `{"location": "westeurope", "tags": {"team": "b"}}`)
	c.store(busPath+"/queues/jobs", `{}`)
	c.store(acrPath, inEurope)

	c.wantListed(groupProviders+"Microsoft.Relay/namespaces", "", "bus")
	c.wantListed("/subscriptions/sub/providers/microsoft.relay/NAMESPACES", "", "bus bus2")
	c.wantListed("/subscriptions/other/providers/Microsoft.Relay/namespaces", "", "")
	c.wantListed(busPath+"/queues", "", "jobs")
	c.wantListed(groupPath+"/resources", "", "ShopImages bus env")
	for filter, want := range map[string]string{
		"": "ShopImages bus bus2 env",
		"resourceType eq 'Microsoft.ContainerRegistry/registries'":         "ShopImages",
		"resourceType eq 'microsoft.relay/namespaces' and name ne 'BUS'":   "bus2",
		"name eq 'env' or resourceGroup eq 'rg2' and location eq 'eastus'": "env",
		"substringof('us', name) and location eq 'West Europe'":            "bus2",
		"tagName eq 'team' and tagValue eq 'b'":                            "bus2",
		"tagvalue eq 'it''s ours'":                                         "bus",
	} {
		c.wantListed("/subscriptions/sub/resources", filter, want)
	}
	for name, available := range map[string]string{"shopimages": "false", "other": "true"} {
		c.call(http.MethodPost, "/subscriptions/sub/providers/Microsoft.ContainerRegistry/checkNameAvailability",
			`{"name": "`+name+`", "type": "Microsoft.ContainerRegistry/registries"}`).has("nameAvailable", available)
	}
}

func TestWhatIsStoredOnAResourceGoesWithIt(t *testing.T) {
	c := simulated(t)
	const workspace, extension = groupProviders + "Microsoft.OperationalInsights/workspaces/logs", "/providers/Microsoft.Insights/diagnosticSettings/all"
	for _, parent := range [][2]string{
		{appPath, appJSON("", c.web())}, {environmentPath, inEurope}, {workspace, inEurope}, {acrPath, inEurope}, {groupPath, inEurope},
	} {
		c.call(http.MethodPut, parent[0], parent[1])
		c.store(parent[0]+extension, `{}`).has("type", "Microsoft.Insights/diagnosticSettings")
		c.call(http.MethodDelete, parent[0], "")
		c.call(http.MethodGet, parent[0], "").want(http.StatusNotFound)
		c.call(http.MethodPut, parent[0], parent[1])
		c.call(http.MethodGet, parent[0]+extension, "").want(http.StatusNotFound).has("error.code", "ResourceNotFound")
		c.call(http.MethodDelete, parent[0], "")
	}
}

// The names are prefixes of each other, as the keys of the store then are.
func TestStoreAgreesWithAModelUnderRandomWrites(t *testing.T) {
	c, random := simulated(t), rand.New(rand.NewPCG(1, 2))
	model := map[string]string{}
	for i := range 300 {
		parent, path := "", groupProviders+"Some.Service"
		for depth := range 1 + random.IntN(3) {
			if depth > 0 {
				parent = path
			}
			path += []string{"/things/a", "/things/a-", "/thing/a"}[random.IntN(3)]
		}
		spelled := []string{path, strings.ToUpper(path)}[random.IntN(2)]
		switch _, hasParent := model[parent]; {
		case random.IntN(6) == 0:
			c.call(http.MethodDelete, spelled, "")
			maps.DeleteFunc(model, func(id, _ string) bool { return strings.HasPrefix(id+"/", path+"/") })
		case parent == "" || hasParent:
			model[path] = fmt.Sprint(i)
			c.store(spelled, `{"kind": "`+model[path]+`"}`)
		default:
			c.call(http.MethodPut, spelled, `{}`).want(http.StatusNotFound)
		}
		if i%50 != 49 {
			continue
		}
		snapshot := c.own(http.MethodGet, "/snapshot", "").body
		c.own(http.MethodPut, "/snapshot", snapshot).want(http.StatusOK).has("notes", "[]")
		if got := strings.Count(strings.ToLower(snapshot), `"some.service/`); got != len(model) {
			t.Fatalf("after %d steps %d resources are stored, want %d", i+1, got, len(model))
		}
		for id, kind := range model {
			c.get(id).has("kind", kind)
		}
	}
}

func TestSubnetsAreBothChildrenAndAListInTheirNetwork(t *testing.T) {
	c := simulated(t)
	network := func(space, members string) string {
		return `{"location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["` + space + `"]}` + members + `}}`
	}
	subnet := func(prefix string) string { return `{"name": "b", "properties": {"addressPrefix": "` + prefix + `"}}` }
	c.store(networkPath, network("10.0.0.0/16", `, "subnets": [`+subnet("10.0.2.0/24")+`]`)).has("properties.subnets.0.id", networkPath+"/subnets/b")
	c.store(networkPath+"/subnets/a", subnet("10.0.0.0/23")).has("name", "a")
	c.store(networkPath, network("10.0.0.0/8", "")).has("properties.subnets.0.name", "a", "properties.subnets.1.name", "b")

	for prefix, cause := range map[string]string{
		"10.0.1.0/24": "NetcfgSubnetRangesOverlap", "11.0.0.0/24": "NetcfgSubnetRangeOutsideVnet", "10.0.5.0/23": "10.0.4.0/23", "ten": "such as",
	} {
		c.call(http.MethodPut, networkPath+"/subnets/c", subnet(prefix)).want(http.StatusBadRequest, cause)
	}
	c.call(http.MethodPut, networkPath, network("10.0.0.0/23", "")).want(http.StatusBadRequest, "NetcfgSubnetRangeOutsideVnet")
	for _, subnets := range []string{`{}`, `[{}]`, `[{"name": "a/b"}]`, `[{"name": "x"}, {"name": "X"}]`} {
		c.call(http.MethodPut, networkPath, network("10.0.0.0/8", `, "subnets": `+subnets)).want(http.StatusBadRequest)
	}
	c.wantListed(networkPath+"/subnets", "", "a b")

	c.store(networkPath, network("10.0.0.0/8", `, "subnets": [`+subnet("10.0.0.0/24")+`]`))
	c.wantListed(networkPath+"/subnets", "", "b")
}

func TestStoredSecretsStayOutOfTheJournalAndPasswordsAreNotKept(t *testing.T) {
	c := simulated(t)
	const account = groupProviders + "Microsoft.Storage/storageAccounts/files"
	c.store(busPath, `{"properties": {"unheardOf": "hush1", "admin": {"login": "me", "loginPassword": "hush2"}}}`).
		has("properties.unheardOf", "hush1", "properties.admin", "map[login:me]")
	certificate := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("abc")}))
	c.store(environmentPath+"/certificates/shop", `{"properties": {"value": "`+certificate+`"}}`).
		has("properties.value", "<nil>", "properties.thumbprint", "A9993E364706816ABA3E25717850C26C9CD0D89D")
	c.store(acrPath, `{"properties": {"adminUserEnabled": true}}`).has("properties.loginServer", "shopimages.azurecr.io")
	c.store(account, inEurope)
	secrets := []string{
		"hush", certificate, c.post(acrPath + "/listCredentials").want(http.StatusOK).text("passwords.0.value"), c.post(account + "/listKeys").want(http.StatusOK).text("keys.0.value"),
		c.store(groupProviders+"Microsoft.Insights/components/ai", inEurope).text("properties.InstrumentationKey"),
	}
	kept := c.own(http.MethodGet, "/requests?secrets=true", "").want(http.StatusOK, "shopimages.azurecr.io").body + c.Log()
	for _, secret := range secrets {
		if strings.Contains(kept, secret) {
			t.Errorf("%s is kept", secret)
		}
	}
}

func TestSnapshotHoldsStoredResourcesToTheirRules(t *testing.T) {
	c := simulated(t)
	c.store(acrPath, inEurope)
	c.store(acrPath+"/webhooks/hook", `{}`)
	snapshot := c.own(http.MethodGet, "/snapshot", "").body
	for old, edited := range map[string]string{
		`"Microsoft.ContainerRegistry/registries"`: `"Microsoft.KeyVault/vaults"`,
		"ShopImages":          "Shop Images",
		acrPath + "/webhooks": acrPath + "2/webhooks",
	} {
		c.own(http.MethodPut, "/snapshot", strings.NewReplacer(old, edited, strings.ToLower(old), strings.ToLower(edited)).Replace(snapshot)).want(http.StatusBadRequest)
	}
	c.call(http.MethodDelete, groupPath, "").want(http.StatusOK)
	c.own(http.MethodPut, "/snapshot", snapshot).want(http.StatusOK)
	c.get(acrPath + "/webhooks/hook")
	c.call(http.MethodPut, groupPath+"2", inEurope)
	c.call(http.MethodPut, strings.Replace(acrPath, "/rg/", "/rg2/", 1), inEurope).want(http.StatusConflict)
}

func TestHostsOfStoredServicesLeadHereOrNowhere(t *testing.T) {
	c := simulated(t)
	blobs := c.store(groupProviders+"Microsoft.Storage/storageAccounts/files", inEurope).text("properties.primaryEndpoints.blob")
	c.send(http.MethodGet, blobs+"?restype=service&comp=properties", "").want(http.StatusOK, "<StorageServiceProperties>")
	c.send(http.MethodPut, blobs+"photos/a.png", "a").want(http.StatusBadRequest, "<Code>NotEmulated</Code>")
	// azurerm takes an endpoint apart by this suffix.
	if suffix := c.get("/metadata/endpoints").text("suffixes.storage"); blobs != "https://files.blob."+suffix+"/" {
		t.Errorf("%s does not end in %s", blobs, suffix)
	}

	c.store(groupProviders+"Microsoft.Insights/components/ai", inEurope).want(http.StatusOK, "IngestionEndpoint=https://insights.invalid/")
	c.store(groupProviders+"Microsoft.Cache/Redis/Cache", inEurope).has("properties.hostName", "cache.redis.invalid")
	c.provision(http.MethodPut, groupProviders+"Microsoft.DBforPostgreSQL/flexibleServers/db", inEurope).has("properties.fullyQualifiedDomainName", "db.postgres.invalid")

	const bus = groupProviders + "Microsoft.ServiceBus/namespaces/bus"
	for _, path := range []string{bus, bus + "/queues/jobs", bus + "/queues/jobs/authorizationRules/worker"} {
		c.store(path, `{}`)
	}
	c.post(bus+"/AuthorizationRules/RootManageSharedAccessKey/listKeys").want(http.StatusOK, "Endpoint=sb://bus.servicebus.invalid/;SharedAccessKeyName=Root")
	c.post(bus+"/queues/jobs/authorizationRules/worker/listKeys").want(http.StatusOK, ";EntityPath=jobs")
}
