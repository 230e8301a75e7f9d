package azure

import (
	"log/slog"
	"net/http"
	"net/url"
	"testing"

	"github.com/bunnysim/bunnysim/internal/intercept"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/vendors"
)

func TestProxyOfRunLeadsEveryVaultsProductionNameHere(t *testing.T) {
	testkit.Isolated(t, func() {
		c := connect(t, servertest.Sim(t)).withEnvironment()
		v := c.newVault("keys", byRoles)
		proxy := testkit.Value(intercept.Start(intercept.Config{
			Emulator: testkit.Value(url.Parse(c.BaseURL))(t), Authority: c.CA, Domains: vendors.Domains(vendors.All()),
			Getenv: func(string) string { return "" }, Log: slog.New(slog.DiscardHandler),
		}))(t)
		defer proxy.Close()
		c.HTTP.Transport.(*http.Transport).Proxy = http.ProxyURL(testkit.Value(url.Parse(proxy.URL()))(t))

		v.set("db", "hunter2")
		v.uri = "https://keys.vault.azure.net/"
		v.read("db").want(http.StatusOK, v.uri).has("value", "hunter2")
		v.uri = "https://real.vault.azure.net/"
		v.read("db").want(http.StatusNotFound, "VaultNotFound")
	})
}
