package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestNodeAndPHPAreLedAndKeepTheirOwnSettings(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		need(t, "node", "php")
		awkward := filepath.Join(t.TempDir(), `a "b" ${c}`)
		testkit.Must(t, os.Mkdir(awkward, 0o700))
		env := []string{"TMPDIR=" + awkward, "NODE_NO_WARNINGS=1"}
		wantDeployed(bunnysim(t, env, "run", "--", "node", "deploy.mjs"))
		wantDeployed(bunnysim(t, env, "run", "--", "php", "deploy.php"))

		// Other hosts are left alone, in each way of naming one.
		const sockets = `const net = require("net"), server = net.createServer((s) => s.end()).listen(0, "127.0.0.1", () => {
			const port = server.address().port
			new net.Socket().connect(port, "app.localhost", () => net.connect(port, "127.0.0.1", () => {
				require("tls").connect(443, "API.bunny.net", {servername: "api.bunny.net"}, function () { console.log(process.title, this.authorized); process.exit() })
			}))
		})`
		bunnysim(t, []string{"NODE_OPTIONS=--title=mine"}, "run", "--", "node", "-e", sockets).want(0, "mine true")

		testkit.Must(t, os.WriteFile(filepath.Join(awkward, "mine.ini"), []byte("precision=3"), 0o600))
		bunnysim(t, []string{"PHP_INI_SCAN_DIR=" + awkward}, "run", "--", "php", "-r", "echo M_PI;").want(0, "3.14")
	})
}

func TestWgetTrustsTheCAAndKeepsItsOwnSettingsInAnyFolder(t *testing.T) {
	servertest.Binary(t) // The build may need the network.
	testkit.Isolated(t, func() {
		need(t, "sh", "wget")
		own := filepath.Join(t.TempDir(), "wgetrc")
		testkit.Must(t, os.WriteFile(own, []byte("header = AccessKey: local"), 0o600))
		cmd := command(t, []string{"WGETRC=" + own, "TMPDIR=."}, "run", "--", "sh", "-c", "cd / && wget -qO- https://api.bunny.net/storagezone")
		cmd.Dir = t.TempDir()
		if output, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != "[]" {
			t.Errorf("got %v: %s", err, output)
		}
	})
}

func TestAClientThatCannotBeLedGetsAWarning(t *testing.T) {
	t.Parallel()
	// None of these is run.
	path := filepath.Join(t.TempDir(), "deploy.sh")
	testkit.Must(t, os.WriteFile(path, []byte("exit\n# sudo is not used\nif true; then ./gradlew deploy; fi\ndocker build .\n"), 0o600))
	r := bunnysim(t, nil, "run", "--", "sh", path).want(0)
	if r.said("The JVM ignores proxy variables"); strings.Count(r.stderr, "BUNNYSIM_URL") != 1 {
		t.Errorf("want one warning in\n%s", r.stderr)
	}
	script(t, nil, "exit; docker run acme/deployer && sudo true; s3cmd ls").want(0).said("in a container", "under sudo", "s3cmd ignores")
	if r := script(t, nil, "echo java sudo"); r.stderr != "" {
		t.Errorf("got %s", r.stderr)
	}
}

func TestAWarningIsPrintedOnce(t *testing.T) {
	t.Parallel()
	script(t, nil, statuses("$BUNNYSIM_URL/mc/apps/a", "$BUNNYSIM_URL/mc/apps/a", "$BUNNYSIM_URL/mc/apps/b")).
		want(0, "404", "404", "404").said("/mc/apps/a ", "/mc/apps/b ")
}

func TestVendorLeavesTheOthersVariablesAlone(t *testing.T) {
	t.Parallel()
	env := []string{"AWS_PROFILE=mine", "BUNNY_API_KEY=mine", "ARM_CLIENT_SECRET=mine"}
	const show = `echo ${AWS_PROFILE:-none} $BUNNY_API_KEY $ARM_CLIENT_SECRET`
	script(t, env, show, "--vendor", "bunny").want(0, "mine local mine")
	script(t, env, show, "--vendor", "AWS").want(0, "none mine mine")
	script(t, env, show, "--vendor", "gcp").want(1).said("must be one of bunny, azure, aws")

	printed := bunnysim(t, env, "env", "--vendor", "azure", "--url", servertest.Sim(t).BaseURL).stdout
	if !strings.Contains(printed, "ARM_CLIENT_SECRET") || strings.Contains(printed, "AWS_") || strings.Contains(printed, "BUNNYNET_") {
		t.Errorf("got\n%s", printed)
	}
}
