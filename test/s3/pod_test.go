package s3_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestSDKWorksFromAPod(t *testing.T) {
	z := newZoneOn(t, servertest.Docker(t))
	z.server.Push("default/client:1", testimage.GoProgram(t, "testdata/podclient"))
	endpoints := []string{"https://de-s3.storage.bunnycdn.com", "https://" + z.S3Hostname}
	app := z.server.Create(servertest.AppJSON([]string{servertest.ContainerJSON("client", workload.Image{Repository: "default/client", Tag: "1"},
		`"imageRegistryId": "1157"`, servertest.Args(endpoints...), `"environmentVariables": [{"name": "PASSWORD", "value": "`+z.Password+`"}]`)}))

	var log string
	testkit.Eventually(t, "the client to finish", func() bool {
		log = z.server.Call("GET", "/_sim/logs?app="+app.ID, "").Body
		return strings.Contains(log, "done")
	})
	t.Log(log)
	for i, endpoint := range endpoints {
		equal(t, "content", endpoint, z.get(object(fmt.Sprint(i))))
	}
}
