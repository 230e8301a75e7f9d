package terraform_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	simclient "github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/clone"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// production is how an account answers about the app whose IDs the configuration holds.
const production = `{
	"id": "AAAAAbbbbb12345", "name": "shop", "runtimeType": "shared", "autoScaling": {"min": 1, "max": 1}, "regionSettings": {"requiredRegionIds": ["DE"]},
	"containerTemplates": [{
		"id": "AAAAAbbbbb12345-abcd", "name": "web", "imageRegistryId": "1155", "imageNamespace": "acme", "imageName": "web", "imageTag": "1",
		"endpoints": [{"id": "AAAAAbbbbb12345-front-0123456789", "displayName": "front", "type": "cdn", "pullZoneId": "0", "portMappings": [{"containerPort": 8080}]}]
	}]
}`

func TestPastedIDsApplyOnceTheAccountIsCloned(t *testing.T) {
	source, s := onSim(t), onSim(t)
	source.Call(http.MethodPost, "/_sim/clone/app", production).Want(http.StatusNoContent)
	c := newTofu(s, "pasted-ids").(tofu)
	if output, err := c.try("apply", "-auto-approve"); err == nil || !strings.Contains(output, "MagicContainersEndpointId") {
		t.Fatalf("before the clone: %v\n%s", err, output)
	}
	target := simclient.New(s.BaseURL, s.Key)
	defer target.Close()
	testkit.Must(t, clone.Run(t.Context(), target, io.Discard, clone.Options{From: source.BaseURL, Key: source.Key}))
	c.run("apply", "-auto-approve")
	c.run("plan", "-detailed-exitcode")
}
