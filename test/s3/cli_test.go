package s3_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestAWSCLIWorksDirectlyAndUnderRun(t *testing.T) {
	program := testkit.Program(t, "/usr/bin/aws", "aws")
	servertest.Binary(t)
	testkit.Isolated(t, func() {
		z, dir := newZone(t), t.TempDir()
		testkit.Value(z.server.CA.PEM())(t)
		config := filepath.Join(dir, "config")
		testkit.Must(t, os.WriteFile(config, []byte("[default]\nregion = de\ns3 =\n  signature_version = s3v4\n  max_concurrent_requests = 1\n"), 0o600))
		env := []string{"AWS_CONFIG_FILE=" + config, "AWS_ACCESS_KEY_ID=files", "AWS_SECRET_ACCESS_KEY=" + z.Password, "AWS_EC2_METADATA_DISABLED=true", "AWS_MAX_ATTEMPTS=1"}
		run := func(command *exec.Cmd) string {
			t.Helper()
			command.Dir = dir
			output, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %v\n%s", command.Args, err, output)
			}
			return strings.TrimSpace(string(output))
		}
		aws := func(args ...string) string {
			t.Helper()
			command := exec.Command(program, append([]string{"--endpoint-url=https://" + z.S3Hostname, "--ca-bundle=" + z.server.CA.Path(), "s3"}, args...)...)
			command.Env = append(os.Environ(), env...)
			return run(command)
		}

		// The CLI sends a file of over 8 MB in parts, and fetches it in ranges.
		big := make([]byte, 20<<20)
		testkit.Value(rand.NewChaCha8([32]byte{}).Read(big))(t)
		testkit.Must(t, os.MkdirAll(filepath.Join(dir, "site", "a b"), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "site", "big"), big, 0o600))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "site", "a b", "é+1.txt"), []byte("small"), 0o600))
		// An upload that follows an empty file's on one connection can hang.
		for i := range 8 {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, "site", fmt.Sprint("small", i)), big[:i%2], 0o600))
		}
		aws("sync", "--cli-read-timeout=20", "site", "s3://files/site")
		equal(t, "a second sync", "", aws("sync", "site", "s3://files/site"))
		aws("cp", "s3://files/site/big", "back")
		if !bytes.Equal(big, testkit.Value(os.ReadFile(filepath.Join(dir, "back")))(t)) {
			t.Error("the large file came back changed")
		}
		_, _, content := z.send("GET", aws("presign", "s3://files/site/a b/é+1.txt"), "")
		equal(t, "presigned", "small", content)

		production := func(args ...string) string {
			t.Helper()
			command := servertest.Command(t, slices.Concat([]string{"run", "--url", z.server.BaseURL, "--vendor=bunny", "--"},
				[]string{program, "--endpoint-url=https://de-s3.storage.bunnycdn.com", "s3"}, args)...)
			command.Env = append(command.Env, env...)
			return run(command)
		}
		production("sync", "--cli-read-timeout=20", "--exclude=big", "site", "s3://files/copy")
		contains(t, production("rm", "--recursive", "s3://files/site"), "delete: s3://files/site/big")
		equal(t, "deleted", "NoSuchKey", codeOf(z.GetObject(t.Context(), object("site/big"))))
	})
}

func TestRcloneSyncsUnderRunAndIsWarnedOnce(t *testing.T) {
	program := testkit.Program(t, "rclone")
	servertest.Binary(t)
	testkit.Isolated(t, func() {
		z, dir := newZone(t), t.TempDir()
		for _, name := range []string{"a b+é.txt", "100%.txt", "q?x#y"} {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
		}
		command := servertest.Command(t, "run", "--url", z.server.BaseURL, "--", program, "--retries=1", "--low-level-retries=1", "sync", dir, "bunny:files/site")
		command.Env = slices.DeleteFunc(command.Env, func(v string) bool { return strings.HasPrefix(v, "AWS_") })
		command.Env = append(command.Env, "HOME="+t.TempDir(), "RCLONE_CONFIG="+os.DevNull, "RCLONE_CONFIG_BUNNY_TYPE=s3", "RCLONE_CONFIG_BUNNY_PROVIDER=Other",
			"RCLONE_CONFIG_BUNNY_ENDPOINT=https://de-s3.storage.bunnycdn.com", "RCLONE_CONFIG_BUNNY_ACCESS_KEY_ID=files", "RCLONE_CONFIG_BUNNY_SECRET_ACCESS_KEY="+z.Password)
		output, err := command.CombinedOutput()
		equal(t, "output", "", string(output))
		testkit.Must(t, err)
		equal(t, "content", "q?x#y", z.get(object("site/q?x#y")))
		equal(t, "warnings", 1, strings.Count(z.server.Log(), "WARN"))
	})
}
