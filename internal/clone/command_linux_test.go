package clone_test

import (
	"testing"

	"github.com/bunnysim/bunnysim/internal/clone"
	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestCommandTakesItsKeyFromItsOwnVariableAlone(t *testing.T) {
	testkit.Isolated(t, func() {
		source, target := newAccount(t), servertest.Sim(t)
		command := func(from string, env ...string) string {
			cmd := servertest.Command(t, "clone", "--url", target.BaseURL, "--from", from)
			cmd.Env = append(cmd.Env, env...)
			output, _ := cmd.CombinedOutput() // it tells whether it failed
			return string(output)
		}
		own := clone.KeyVariable + "=" + key + "\r\n"
		wantIn(t, command(source.BaseURL, "BUNNYNET_API_KEY="+key, "BUNNYSIM_ACCESS_KEY="+key), "set "+clone.KeyVariable)
		wantIn(t, command("http://source.example.test", own), "must be https")
		wantIn(t, command("source.example.test", own), "must be a plain URL")
		wantIn(t, command(source.BaseURL+"/", own), `copied   app "test"`, "Variables are empty")
	})
}
