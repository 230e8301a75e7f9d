package azure

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"
)

// serviceKinds are the databases and brokers that apps commonly use. Their hosts end in .invalid, which leads nowhere.
func serviceKinds() []kind {
	const (
		postgres = "Microsoft.DBforPostgreSQL/flexibleServers"
		bus      = "Microsoft.ServiceBus/namespaces"
		noServer = "no server runs, and its host name leads nowhere"
	)
	all := []kind{
		{Type: postgres, Consequence: noServer, Status: http.StatusAccepted, Write: writePostgres},
		{Type: postgres + "/databases", Status: http.StatusAccepted},
		{Type: postgres + "/firewallRules", Status: http.StatusAccepted},
		{Type: "Microsoft.Cache/redis", Consequence: noServer, Write: writeRedis, Actions: map[string]storedAction{"listkeys": listRedisKeys}},
		{Type: bus, Consequence: noServer, Write: writeBus},
	}
	for _, owner := range []string{bus, bus + "/queues", bus + "/topics"} {
		all = append(all, kind{Type: owner + "/authorizationRules", Actions: map[string]storedAction{"listkeys": listBusKeys}})
	}
	for i := range all {
		all[i].NoJournal = true
	}
	return all
}

func writePostgres(w *write) error {
	w.Properties.set("fullyQualifiedDomainName", keyOf(w.Name)+".postgres.invalid")
	w.Properties.set("state", "Ready")
	return nil
}

func writeRedis(w *write) error {
	w.Properties.set("hostName", keyOf(w.Name)+".redis.invalid")
	w.Properties.set("port", 6379)
	w.Properties.set("sslPort", 6380)
	w.Properties.setDefault("enableNonSslPort", false)
	w.Properties.setDefault("redisConfiguration", object{})
	return nil
}

type keyPair struct {
	Primary   string `json:"primaryKey"`
	Secondary string `json:"secondaryKey"`
}

func (r stored) keyPair() keyPair { return keyPair{r.madeUpKey("1")[:44], r.madeUpKey("2")[:44]} }

func listRedisKeys(c echo.Context, r stored) error { return c.JSON(http.StatusOK, r.keyPair()) }

func busHost(namespace string) string { return keyOf(namespace) + ".servicebus.invalid" }

func writeBus(w *write) error {
	w.Properties.set("serviceBusEndpoint", "https://"+busHost(w.Name)+":443/")
	return cmp.Or(
		w.addBuiltInChild("authorizationRules", "RootManageSharedAccessKey", object{"rights": opaque(`["Listen", "Manage", "Send"]`)}),
		w.addBuiltInChild("networkRuleSets", "default", object{"defaultAction": opaque(`"Allow"`), "publicNetworkAccess": opaque(`"Enabled"`)}))
}

func listBusKeys(c echo.Context, rule stored) error {
	a, _ := parseAddress(rule.ID)
	connection := func(key string) string {
		text := "Endpoint=sb://" + busHost(lastSegment(a.root)) + "/;SharedAccessKeyName=" + rule.Name + ";SharedAccessKey=" + key
		if a.parent != a.root {
			text += ";EntityPath=" + lastSegment(a.parent)
		}
		return text
	}
	keys := rule.keyPair()
	return c.JSON(http.StatusOK, struct {
		keyPair
		Name                string `json:"keyName"`
		PrimaryConnection   string `json:"primaryConnectionString"`
		SecondaryConnection string `json:"secondaryConnectionString"`
	}{keys, rule.Name, connection(keys.Primary), connection(keys.Secondary)})
}
