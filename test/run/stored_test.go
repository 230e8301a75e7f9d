package run_test

import (
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

func TestASettingThatIsOnlyStoredIsToldOfOnce(t *testing.T) {
	t.Parallel()
	const deployWithDapr = `group=/subscriptions/s/resourceGroups/rg; environment=$group/providers/Microsoft.App/managedEnvironments/env
put() { curl -fsS -o /dev/null -X PUT -H "Authorization: Bearer $ARM_CLIENT_SECRET" "https://$ARM_METADATA_HOSTNAME$1?api-version=2025-07-01" \
	-d '{"location": "westeurope", "properties": {'"$2"'}}'; }
put $group; put $environment
put $group/providers/Microsoft.App/containerApps/shop '"environmentId": "'$environment'", "configuration": {"dapr": {"enabled": true}},
	"template": {"containers": [{"name": "web", "image": "example/web:1"}]}'`
	for _, flags := range [][]string{nil, {"--url", servertest.Sim(t).BaseURL}} {
		if r := script(t, nil, deployWithDapr, flags...).want(0); strings.Count(r.stderr, "Dapr is only stored") != 1 {
			t.Errorf("with %q, it said: %s", flags, r.stderr)
		}
	}
}
