package azcli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/api/azure"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestCommandsThatNameTheRealCloudAreReplaced(t *testing.T) {
	for line, want := range map[string]string{
		"login":                              "account list",
		"--debug login --identity -o tsv":    "account list -o=tsv",
		"login -p secret --query=[0].id":     "account list --query=[0].id",
		"login --help":                       "login --help",
		"cloud set -n AzureCloud":            "cloud show --output=none",
		"acr login -n shop":                  "acr login -n shop",
		"rest -u " + resourceManager + "a":   "rest -u /a",
		"rest --url=" + resourceManager:      "rest --url=/",
		"rest --resource " + resourceManager: "rest --resource " + resourceManager,
		"":                                   "",
	} {
		if got := strings.Join(localArgs(strings.Fields(line)), " "); got != want {
			t.Errorf("az %s became az %s, want az %s", line, got, want)
		}
	}
}

func FuzzLoginKeepsNoCredential(f *testing.F) {
	f.Add("--service-principal -u me", "-o none")
	f.Add("--query", "--output")
	f.Fuzz(func(t *testing.T, before, after string) {
		args := slices.Concat([]string{"login", "--allow-no-subscriptions"}, strings.Fields(before), []string{"-p", "\tsecret"}, strings.Fields(after))
		got := localArgs(args)
		if asksForHelp := slices.Contains(args, "-h") || slices.Contains(args, "--help"); !asksForHelp && strings.Contains(strings.Join(got, " "), "\tsecret") {
			t.Errorf("%q became %q", args, got)
		}
	})
}

func TestPrepareListsEachNamedSubscriptionOnceAndMendsItsFiles(t *testing.T) {
	c := Client{DataDir: t.TempDir(), TLSAddr: "127.0.0.1:2", Key: "key"}
	path := filepath.Join(c.configDir(), "azureProfile.json")
	prepare := func(line string) (names string) {
		testkit.Value(c.Prepare(strings.Fields(line)))(t)
		for _, s := range readJSON[profile](path).Subscriptions {
			if names += " " + s.Name; s.Default {
				names += "*"
			}
			if s.Cloud != azure.CloudName || s.User.Name != azure.ClientID {
				t.Errorf("after az %s: %+v", line, s)
			}
		}
		return strings.TrimSpace(names)
	}
	const id = "11111111-2222-3333-4444-555555555555"
	for _, step := range []struct{ leftByAz, line, want string }{
		{"", "group create -n shop", "bunnysim*"},
		{"", "account set -n Production", "bunnysim* Production"},
		{"", "group list --subscription=production", "bunnysim* Production"},
		{"", "resource show --ids /subscriptions/" + id + "/resourceGroups/shop --subscription", "bunnysim* Production " + id},
		{"\ufeff" + `{"subscriptions": [{"id": "x", "name": "chosen", "isDefault": true, "environmentName": "AzureCloud"}]}`, "group list", "chosen* bunnysim"},
		{`{"subscriptions": [{"id`, "group list", "bunnysim*"},
	} {
		if step.leftByAz != "" {
			testkit.Must(t, os.WriteFile(path, []byte(step.leftByAz), 0o600))
		}
		if got := prepare(step.line); got != step.want {
			t.Errorf("after az %s the subscriptions are %q, want %q", step.line, got, step.want)
		}
	}
}

func TestPrepareTellsAzThatItsOwnVersionWasChecked(t *testing.T) {
	c := Client{DataDir: t.TempDir()}
	testkit.Value(c.Prepare(nil))(t)
	testkit.Must(t, os.WriteFile(filepath.Join(c.configDir(), "commandIndex.json"), []byte("\ufeff"+`{"version": "2.74.0"}`), 0o600))
	testkit.Value(c.Prepare(nil))(t)
	if got := testkit.Value(os.ReadFile(filepath.Join(c.configDir(), "versionCheck.json")))(t); !strings.Contains(string(got), `"core":{"local":"2.74.0"}`) {
		t.Errorf("got %s", got)
	}
}
