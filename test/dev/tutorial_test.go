//go:build unix

package dev

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestEachCommandOfTheTutorialWorks(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	p, _ := tutorial(t, name)
	p.removeImages(name + "/notes")
	page := string(testkit.Value(os.ReadFile("../../docs/guides/tutorial.md"))(t))
	var dev *watching
	var printed string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		switch script := block[1]; {
		case script == "bunnysim dev":
			dev = p.dev()
		case strings.HasSuffix(script, " init"): // would download the provider
		case strings.Contains(script, "tofu"):
			t.Run("Terraform", func(t *testing.T) {
				tofu := servertest.ToolPath(t, "BUNNYSIM_TOFU")
				_, env := servertest.TofuFolder(t, p.path("infra"), "BunnyWay/bunnynet", servertest.ToolPath(t, "BUNNYSIM_PROVIDER"))
				step := project{t, p.dir, p.url, slices.Concat(p.env, env)}
				step.env = append(step.env, "BUNNYNET_API_URL="+p.url, "BUNNYNET_STREAM_API_URL="+p.url, "BUNNYNET_API_KEY=local")
				holds(t, step.sh(strings.NewReplacer("tofu ", tofu+" ", "acme/", name+"/").Replace(script)), "1 added", "\nok\n", "1 destroyed")
			})
		case strings.Contains(script, "--junit"):
			dev.interrupt()
			p.env = append(p.env, "BUNNYSIM_URL=")
			p.sh(script)
		default:
			printed += p.sh(script)
		}
	}
	holds(t, printed, "Hello from notes", " first\n")
	holds(t, p.read("findings.xml"), "<testsuite")
}
