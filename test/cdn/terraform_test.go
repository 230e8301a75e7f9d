package cdn_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	configuration = "../../fixtures/terraform/cdn"
	// recording holds the writes of provider 0.15.1, with $APP, $ENDPOINT and $ZONE in place of the IDs.
	recording = configuration + "/requests.jsonl"
)

var record = flag.Bool("record", false, "rewrite the recording from the real provider's requests")

type request struct {
	Method string          `json:"method"`
	Path   string          `json:"path"`
	Body   json.RawMessage `json:"body,omitempty"`
}

func TestAZoneFromTerraformActsAsWritten(t *testing.T) {
	for name, apply := range map[string]func(*testing.T, servertest.Client){"replay": replay, "tofu": applyWithTofu} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Sim(t)
			apply(t, s.Client)
			s.Call(http.MethodPost, "/_sim/clock/advance", `{"by": "1m"}`)
			s.App(idsOf(s.Client)["APP"]).WaitStatus("active")
			const site = "https://shop.example.test"
			get := browserOf(t, s.Client)

			wantHeaders(t, get("http://shop.example.test/a?b=1").Want(http.StatusMovedPermanently), "Location", site+"/a?b=1")
			wantText(t, get(site+"/admin/users").Want(http.StatusForbidden).Body, "No admin")
			wantHeaders(t, get(site+"/blog/2026/hats?x=1").Want(http.StatusFound), "Location", "https://news.example.test/2026/hats?x=1")
			for _, visit := range [][2]string{{"/hats", "MISS"}, {"/hats", "HIT"}, {"/hats?page=2", "MISS"}, {"/cart", "BYPASS"}, {"/cart", "BYPASS"}} {
				wantHeaders(t, get(site+visit[0]).Want(http.StatusOK), "CDN-Cache", visit[1], "Cache-Control", "public, max-age=30")
			}
			for _, verdict := range []string{"HIT", "EXPIRED"} {
				s.Call(http.MethodPost, "/_sim/clock/advance", `{"by": "5m"}`).Want(http.StatusNoContent)
				wantHeaders(t, get(site+"/hats"), "CDN-Cache", verdict)
			}
		})
	}
}

// idsOf returns those of the configuration's resources that exist so far.
func idsOf(s servertest.Client) map[string]string {
	ids := map[string]string{}
	for _, app := range servertest.JSON[struct{ Items []struct{ ID string } }](s.Call(http.MethodGet, "/mc/apps", "")).Items {
		ids["APP"], ids["ENDPOINT"] = app.ID, s.App(app.ID).Endpoints()[0].ID
	}
	for _, zone := range servertest.JSON[[]struct{ ID json.Number }](s.Call(http.MethodGet, "/pullzone", "")) {
		ids["ZONE"] = zone.ID.String()
	}
	return ids
}

func replay(t *testing.T, s servertest.Client) {
	for line := range strings.Lines(string(testkit.Value(os.ReadFile(recording))(t))) {
		for name, id := range idsOf(s) {
			line = strings.ReplaceAll(line, "$"+name, id)
		}
		var r request
		testkit.Must(t, json.Unmarshal([]byte(line), &r))
		if answer := s.Call(r.Method, r.Path, string(r.Body)); answer.Status >= http.StatusMultipleChoices {
			t.Fatalf("%s %s: %d %s", r.Method, r.Path, answer.Status, answer.Body)
		}
	}
}

func applyWithTofu(t *testing.T, s servertest.Client) {
	tofu, provider := servertest.ToolPath(t, "BUNNYSIM_TOFU"), servertest.ToolPath(t, "BUNNYSIM_PROVIDER")
	dir, env := servertest.TofuFolder(t, filepath.FromSlash(configuration), "BunnyWay/bunnynet", provider)
	var writes bytes.Buffer
	proxy := httputil.NewSingleHostReverseProxy(testkit.Value(url.Parse(s.BaseURL))(t))
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The provider fails if this does.
		if r.Method != http.MethodGet || strings.HasSuffix(r.URL.Path, "loadFreeCertificate") {
			_ = json.NewEncoder(&writes).Encode(request{r.Method, r.RequestURI, body})
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	for _, args := range [][]string{{"apply", "-auto-approve", "-parallelism=1"}, {"plan", "-detailed-exitcode"}} {
		cmd := exec.CommandContext(t.Context(), tofu, args...)
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), env...), "BUNNYNET_API_URL="+recorder.URL, "BUNNYNET_STREAM_API_URL="+recorder.URL, "BUNNYNET_API_KEY="+s.Key)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("tofu %s: %v\n%s", args[0], err, output)
			break
		}
	}
	if recorder.Close(); t.Failed() {
		t.FailNow()
	}
	if *record {
		ids := idsOf(s)
		text := strings.NewReplacer(ids["ENDPOINT"], "$ENDPOINT", ids["APP"], "$APP", ids["ZONE"], "$ZONE").Replace(writes.String())
		testkit.Must(t, os.WriteFile(recording, []byte(text), 0o600))
	}
}
