package aws_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/gamelift"
	"github.com/aws/aws-sdk-go-v2/service/gamelift/types"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
)

// TestMain seeds the property test. -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "28669")
	m.Run()
}

func optional[T any](t *rapid.T, values *rapid.Generator[T]) *T {
	return rapid.Ptr(values, true).Draw(t, "optional")
}

// some returns no list, or one of up to three items: the service allows none that is empty.
func some[T any](t *rapid.T, item func(i int) T) (items []T) {
	for i := range rapid.IntRange(0, 3).Draw(t, "length") {
		items = append(items, item(i))
	}
	return items
}

func drawContainer(t *rapid.T, index int) types.SupportContainerDefinitionInput {
	text := func() *string { return new(rapid.StringN(1, 255, -1).Draw(t, "text")) }
	c := types.SupportContainerDefinitionInput{
		ContainerName:            new(fmt.Sprint(rapid.StringMatching(`[a-zA-Z0-9-]{0,20}`).Draw(t, "name"), index)),
		ImageUri:                 new(rapid.StringMatching(`(localhost:5000/)?[a-z]{1,8}(:[a-z0-9]{1,4}|@sha256:[0-9a-f]{64})?`).Draw(t, "image")),
		Essential:                optional(t, rapid.Bool()),
		MemoryHardLimitMebibytes: optional(t, rapid.Int32Range(4, 1000)),
		Vcpu:                     optional(t, rapid.Float64Range(0.125, 1)),
		EnvironmentOverride:      some(t, func(int) types.ContainerEnvironment { return types.ContainerEnvironment{Name: text(), Value: text()} }),
		MountPoints: some(t, func(i int) types.ContainerMountPoint {
			return types.ContainerMountPoint{
				InstancePath:  new(fmt.Sprint("/data/", i)),
				ContainerPath: optional(t, rapid.Just(fmt.Sprint("/mnt//", i))),
				AccessLevel:   rapid.SampledFrom(append(types.ContainerMountPointAccessLevel("").Values(), "")).Draw(t, "access"),
			}
		}),
		PortConfiguration: ports(rapid.SampledFrom(types.IpProtocol("").Values()).Draw(t, "protocol"), int32(index)*10000+rapid.Int32Range(1, 10000).Draw(t, "port")),
	}
	if include := rapid.SliceOfNDistinct(rapid.SampledFrom(types.LinuxCapability("").Values()), 0, 3, rapid.ID).Draw(t, "capabilities"); len(include) > 0 {
		c.LinuxCapabilities = &types.LinuxCapabilities{Include: include}
	}
	if command := some(t, func(int) string { return *text() }); command != nil {
		c.HealthCheck = &types.ContainerHealthCheck{
			Command:  append([]string{"CMD"}, command...),
			Interval: optional(t, rapid.Int32Range(60, 300)), Timeout: optional(t, rapid.Int32Range(30, 60)),
			Retries: optional(t, rapid.Int32Range(5, 10)), StartPeriod: optional(t, rapid.Int32Range(0, 300)),
		}
	}
	return c
}

func drawDefinition(t *rapid.T) gamelift.CreateContainerGroupDefinitionInput {
	game := drawContainer(t, 0)
	d := arena(*game.ImageUri)
	d.ContainerGroupType = types.ContainerGroupTypeGameServer
	d.TotalMemoryLimitMebibytes, d.TotalVcpuLimit = new(rapid.Int32Range(1000, 1024000).Draw(t, "memory")), new(rapid.Float64Range(4, 10).Draw(t, "vcpu"))
	d.VersionDescription = optional(t, rapid.StringN(1, 1024, -1))
	server := d.GameServerContainerDefinition
	server.ContainerName, server.Vcpu, server.PortConfiguration = game.ContainerName, game.Vcpu, game.PortConfiguration
	server.EnvironmentOverride, server.MountPoints, server.LinuxCapabilities = game.EnvironmentOverride, game.MountPoints, game.LinuxCapabilities
	d.SupportContainerDefinitions = some(t, func(i int) types.SupportContainerDefinitionInput { return drawContainer(t, i+1) })
	for _, c := range d.SupportContainerDefinitions {
		if c.HealthCheck != nil {
			server.DependsOn = append(server.DependsOn, after(*c.ContainerName, "HEALTHY")...)
		}
	}
	if server.Vcpu != nil && rapid.Bool().Draw(t, "uncapped") {
		d.TotalVcpuLimit = nil
	}
	return d
}

func TestAValidDefinitionReadsBackAsWrittenOverBothProtocols(t *testing.T) {
	t.Parallel()
	s := servertest.Sim(t)
	client := gamelift.NewFromConfig(configFor(s))
	// The SDK's types have the members' names, so encoding/json makes the other protocol of them.
	asJSON := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	overJSON := func(operation string, in any) string {
		// An SDK leaves out an enum that is not set, where encoding/json writes "".
		body := strings.ReplaceAll(asJSON(in), `"AccessLevel":""`, `"AccessLevel":null`)
		return s.Call(http.MethodPost, "/service/GameLift/operation/"+operation, body).Want(http.StatusOK).Body
	}
	made := 0
	rapid.Check(t, func(rt *rapid.T) {
		written := drawDefinition(rt)
		for _, write := range []func(){
			func() { must(t, client.CreateContainerGroupDefinition, written) },
			func() { overJSON("CreateContainerGroupDefinition", written) },
		} {
			made++
			written.Name = new(fmt.Sprint("arena-", made))
			write()
			named := gamelift.DescribeContainerGroupDefinitionInput{Name: written.Name}
			for protocol, answer := range map[string]string{
				"CBOR": asJSON(must(t, client.DescribeContainerGroupDefinition, named)),
				"JSON": overJSON("DescribeContainerGroupDefinition", named),
			} {
				var read struct {
					ContainerGroupDefinition gamelift.CreateContainerGroupDefinitionInput
				}
				if err := json.Unmarshal([]byte(answer), &read); err != nil {
					rt.Fatal(err)
				}
				if diff := cmp.Diff(asJSON(written), asJSON(read.ContainerGroupDefinition)); diff != "" {
					rt.Fatalf("read over %s (-written +read):\n%s", protocol, diff)
				}
			}
		}
	})
}
