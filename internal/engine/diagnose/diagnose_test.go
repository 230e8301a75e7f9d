package diagnose_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/engine/diagnose"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

func summary(log string) string {
	var tail diagnose.LogTail
	for line := range strings.Lines(log) {
		tail.Add(time.Time{}, strings.TrimSuffix(line, "\n"))
	}
	return tail.Summary()
}

func TestSummaryHasTheErrorsOwnLine(t *testing.T) {
	frames := strings.Repeat("    at frame (file:1:1)\n", 300)
	for want, log := range map[string]string{
		"Error: THE REAL CAUSE | ... | Node.js v20.1.0":               "[eval]:1\nconst e=new Error('THE '+'REAL CAUSE');throw e\n^\n\nError: THE REAL CAUSE\n" + frames + "  p0: undefined\n}\n\nNode.js v20.1.0",
		"Error [ERR_MODULE_NOT_FOUND]: no pg | ... | npm error log":   "Error [ERR_MODULE_NOT_FOUND]: no pg\n" + frames + "npm error code 1\nnpm error path /app\nnpm error log",
		"panic: no config | ... | exit status 2":                      "an error was retried\npanic: no config\n\ngoroutine 1 [running]:\nmain.fail({0x1, error})\n\t/a.go:1\nmain.main()\n\t/a.go:2\nexit status 2",
		"Caused by: java.net.ConnectException: no | ... | ... 9 more": "Exception in thread \"main\" java.lang.IllegalStateException: boot\n" + frames + "Caused by: java.net.ConnectException: no\n" + frames + "\t... 9 more",
		"a.rb:1:in 'x': no key (KeyError) | ... | from d":             "a.rb:1:in 'x': no key (KeyError)\n\tfrom b\n\tfrom c\n\tfrom d",
		"initdb: error: not empty | ... | Create a subdirectory.":     "initdb: error: not empty\ninitdb: detail: lost+found\ninitdb: hint: a mount point\nCreate a subdirectory.",
		"File \"a.py\", line 1 | connect() | ValueError: no port":     "Traceback (most recent call last):\n  File \"a.py\", line 1\n    connect()\nValueError: no port",
		"two | three | four": "one\ntwo\n\nthree\nfour",
		"":                   "",
	} {
		if got := summary(log); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSummaryBlamesNoErrorFromLongBefore(t *testing.T) {
	var tail diagnose.LogTail
	start := time.Now()
	tail.Add(start, "Error: one request failed")
	for _, line := range []string{"a", "b", "c"} {
		tail.Add(start.Add(time.Minute), line)
	}
	if got := tail.Summary(); got != "a | b | c" {
		t.Errorf("got %q", got)
	}
}

func FuzzSummaryIsShort(f *testing.F) {
	f.Add("Error: " + strings.Repeat("é", 300) + "\n a\n\n\tb\nc")
	f.Fuzz(func(t *testing.T, log string) {
		if got := summary(log); len(got) > 620 || utf8.ValidString(log) && !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}

func TestOnlyDatabasesAndMuchDataBelongInAVolume(t *testing.T) {
	for file, want := range map[runtime.WrittenFile]bool{
		{Path: "/app/prod.sqlite3", Bytes: 4096}:                   true,
		{Path: "/var/lib/postgresql/data/PG_VERSION", Bytes: 4096}: true,
		{Path: "/data/dump.rdb", Bytes: 4096}:                      true,
		{Path: "/app/uploads/film.mp4", Bytes: 100e6}:              true,
		{Path: "/app/uploads/cat.jpg", Bytes: 99e6}:                false,
		{Path: "/app/empty.db"}:                                    false,
		{Path: "/tmp/scratch.db", Bytes: 4096}:                     false,
		{Path: "/root/.cache/index.sqlite", Bytes: 4096}:           false,
	} {
		f, got := diagnose.DataOutsideVolume("web", runtime.Written{Bytes: file.Bytes, Files: []runtime.WrittenFile{file}})
		if got != want || got && !strings.Contains(f.Message, file.Path) {
			t.Errorf("%v gave %t: %s", file, got, f.Message)
		}
	}
}

func TestImageIsWrongOnlyWithoutTheVariant(t *testing.T) {
	for platforms, want := range map[string]bool{"linux/arm64": true, "linux/arm64 linux/amd64": false, "linux/amd64/v2": false, "": false} {
		if _, got := diagnose.Architecture("web", workload.Image{}, strings.Fields(platforms)); got != want {
			t.Errorf("%q gave %t", platforms, got)
		}
	}
}

func TestPortIsOpenOnlyOnItsOwnNetworkAndBeyondLoopback(t *testing.T) {
	socket := func(network, address string) runtime.Socket {
		return runtime.Socket{Network: network, Addr: netip.MustParseAddrPort(address)}
	}
	for _, c := range []struct {
		networks  string
		listening []runtime.Socket
		want      workload.FindingCode
	}{
		{"tcp", []runtime.Socket{socket("tcp", "127.0.0.1:53"), socket("tcp", "10.0.0.2:53")}, ""},
		{"tcp udp", []runtime.Socket{socket("udp", "[::]:53")}, ""},
		{"tcp", []runtime.Socket{socket("udp", "0.0.0.0:53")}, workload.FindingNothingListening},
		{"tcp", []runtime.Socket{socket("tcp", "[::1]:53")}, workload.FindingLoopbackOnly},
	} {
		findings, _ := new(diagnose.PortCheck).Judge(diagnose.Look{
			Wanted: []diagnose.Port{{Number: 53, Networks: strings.Fields(c.networks)}}, Listening: c.listening, StartIsOver: true,
		})
		if got := append(findings, workload.Finding{})[0].Code; got != c.want {
			t.Errorf("%s with %v gave %q, want %q", c.networks, c.listening, got, c.want)
		}
	}
}
