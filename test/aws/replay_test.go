package aws_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// recordVariable passes -record on to the process in which the provider is isolated.
const recordVariable = "BUNNYSIM_TEST_RECORD"

var record = flag.Bool("record", os.Getenv(recordVariable) != "", "write what the real provider sends to each configuration's requests.jsonl")

// exchange is a line of requests.jsonl: a request to Cloud Control, but for the polls of its status.
type exchange struct {
	Operation string
	Body      json.RawMessage
	// Identifier is what a change gave.
	Identifier string `json:",omitzero"`
	// Properties is what a read gave. The provider found nothing to change in it but what was asked for.
	Properties json.RawMessage `json:",omitzero"`
}

type cloudControlAnswer struct {
	ProgressEvent       struct{ RequestToken, OperationStatus, Identifier, StatusMessage string }
	ResourceDescription struct{ Properties string }
}

func recordingOf(name string) string { return filepath.Join(fixtures, name, "requests.jsonl") }

func TestWhatTheProviderSentGetsTheAnswersThatItAccepted(t *testing.T) {
	t.Parallel()
	eachConfiguration(t, func(t *testing.T, s *servertest.Server, name string) {
		call := func(operation, body string) cloudControlAnswer {
			return servertest.JSON[cloudControlAnswer](s.Call(http.MethodPost, "/service/CloudApiService/operation/"+operation, body).Want(http.StatusOK))
		}
		lines, err := os.ReadFile(recordingOf(name))
		testkit.Must(t, err)
		var fleetID string // It is the one identifier that the server chooses.
		for line := range bytes.Lines(lines) {
			if fleetID != "" {
				line = anyFleetID.ReplaceAll(line, []byte(fleetID))
			}
			var recorded exchange
			testkit.Must(t, json.Unmarshal(line, &recorded))
			answer := call(recorded.Operation, string(recorded.Body))
			if recorded.Operation == "GetResource" {
				if diff := cmp.Diff(lasting(t, string(recorded.Properties)), lasting(t, answer.ResourceDescription.Properties)); diff != "" {
					t.Fatalf("the resource reads otherwise (-recorded +now):\n%s", diff)
				}
				continue
			}
			event := answer.ProgressEvent
			testkit.Eventually(t, recorded.Operation+" to end", func() bool {
				event = call("GetResourceRequestStatus", `{"RequestToken": "`+event.RequestToken+`"}`).ProgressEvent
				return event.OperationStatus != "IN_PROGRESS"
			})
			if fleetID == "" && anyFleetID.MatchString(recorded.Identifier) {
				fleetID = anyFleetID.FindString(event.Identifier)
				recorded.Identifier = fleetID
			}
			if event.OperationStatus != "SUCCESS" || event.Identifier != recorded.Identifier {
				t.Fatalf("%s ended in %+v", recorded.Operation, event)
			}
			if recorded.Operation == "UpdateResource" && event.Identifier == fleetID {
				wantSecondVersionRunning(t, s)
			}
		}
	})
}

var (
	anyFleetID = regexp.MustCompile(`containerfleet-[0-9a-f-]+`)
	changing   = regexp.MustCompile(`("(?:CreationTime|ResolvedImageDigest|RoleId|LatestDeploymentId)"):"[^"]+"`)
)

// lasting parses properties, with those blank that may differ from run to run.
func lasting(t *testing.T, properties string) (parsed any) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(changing.ReplaceAllString(properties, `$1:""`)), &parsed))
	return parsed
}

// recordingProxy returns a URL that leads to the server. If the test passes, what went through it becomes the recording.
func recordingProxy(t *testing.T, s *servertest.Server, name string) string {
	target, err := url.Parse(s.BaseURL)
	testkit.Must(t, err)
	server := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	var mu sync.Mutex
	var lines bytes.Buffer
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body) // The server refuses what is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		if operation, ok := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "CloudApiService."); ok && operation != "GetResourceRequestStatus" {
			var read cloudControlAnswer
			err := json.Unmarshal(answer.Body.Bytes(), &read)
			line := exchange{Operation: operation, Body: body, Identifier: read.ProgressEvent.Identifier}
			if operation == "GetResource" {
				line.Properties = json.RawMessage(read.ResourceDescription.Properties)
			}
			if err = errors.Join(err, json.NewEncoder(&lines).Encode(line)); err != nil {
				t.Error(err)
			}
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The provider reports what it does not get.
	}))
	t.Cleanup(func() {
		proxy.Close()
		if !t.Failed() {
			testkit.Must(t, os.WriteFile(recordingOf(name), lines.Bytes(), 0o644))
		}
	})
	return proxy.URL
}
