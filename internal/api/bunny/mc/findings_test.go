package mc_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testimage"
	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const readiness = `"probes": {"readiness": {"initialDelaySeconds": 1, "periodSeconds": 1, "tcpSocket": {"request": {"portNumber": 8080}}}}`

func variables(pairs ...string) string {
	var list []map[string]string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		list = append(list, map[string]string{"name": name, "value": value})
	}
	return `"environmentVariables": ` + string(encode(list))
}

// findingsOf returns the findings of an app with a sibling of this name, and with these members in its first container.
func findingsOf(r *rig, sibling string, members ...string) []workload.Finding {
	image := workload.Image{Repository: "docker.io/example/web", Tag: "1"}
	r.create(servertest.AppJSON([]string{servertest.ContainerJSON("web", image, members...), servertest.ContainerJSON(sibling, image)}))
	return r.engine.findings
}

func TestFindingsInVariablesAndArguments(t *testing.T) {
	const sibling, blocked, unexpanded = workload.FindingSiblingHostname, workload.FindingBlockedPort, workload.FindingUnexpandedVariable
	r := newRig(t, "unlimited")
	for member, want := range map[string]workload.FindingCode{
		variables("CACHE_URL=redis://postgres:6379"):                   sibling,
		variables("URL=postgres://me:s3cret@postgres/shop?ssl=false"):  sibling,
		variables("URL=postgres://me:s3cret@1@Postgres:5432/shop"):     sibling,
		variables("URL=jdbc:postgresql://postgres:5432/shop"):          sibling,
		variables("URL=mongodb://one:27017,postgres:27017/"):           sibling,
		variables("AUTH_URL=http://postgres"):                          sibling,
		variables("DSN=me:s3cret@tcp(postgres:3306)/shop"):             sibling,
		variables("DSN=user=me password=s3cret host=postgres"):         sibling,
		variables("DSN=Server=postgres;Password=s3cret"):               sibling,
		variables("PGHOST=postgres"):                                   sibling,
		variables("WORDPRESS_DB_HOST=postgres:3306"):                   sibling,
		variables("BROKERS=one:9092, postgres:9092"):                   sibling,
		variables("REDIS_HOSTS=local:postgres:6379"):                   sibling,
		servertest.Args("--upstream=http://postgres:80"):               sibling,
		servertest.Args("psql", "-h", "postgres"):                      sibling,
		servertest.Args("sh", "-c", "wait-for postgres:5432 && serve"): sibling,
		variables("SMTP_PORT=587"):                                     blocked,
		variables("SMTP_HOST=mail.example.com:25"):                     blocked,
		variables("MAILER=smtp://me:s3cret@mail.example.com"):          blocked,
		variables("RELAY=mail.example.com:465"):                        blocked,
		variables("URL=https://${DOMAIN}/s3cret"):                      unexpanded,
		variables("URL=${DOMAIN:-s3cret}"):                             unexpanded,
		variables("MAIL_TOKEN=MAIL_TOKEN"):                             unexpanded,
		variables("A=1", "A=s3cret", "A=3"):                            workload.FindingRepeatedVariable,

		variables("URL=postgres://postgres:postgres@localhost:5432/postgres"):            "",
		variables("URL=postgres://postgres:1234@127.0.0.1/shop"):                         "",
		variables("DSN=postgres:1234@tcp(localhost:3306)/shop"):                          "",
		variables("DSN=user=postgres host=localhost dbname=postgres"):                    "",
		variables("DB_CONNECTION=postgres", "POSTGRES_USER=postgres", "DIR=/postgres"):   "",
		variables("PGHOST=postgres.example.com", "URL=http://my-postgres:80"):            "",
		variables("IMAGE=postgres:16", "BASE=node:25", "BASIC_AUTH=postgres:1234"):       "",
		variables("HOSTNAME=web", "PORT=8080", "WORKERS=25", "VIEWPORT=465", "AT=10:25"): "",
		variables("SMTP_HOST=localhost", "SMTP_PORT=25", "MAILER=smtp://127.0.0.1:2525"): "",
		variables("HASH=$2a$10$abc", "PRICE=${1}", "EMPTY="):                             "",
		servertest.Args("postgres", "-U", "postgres", "${HOME}"):                         "",
	} {
		got := findingsOf(r, "postgres", member)
		if want == "" && len(got) > 0 || want != "" && (len(got) == 0 || slices.ContainsFunc(got, func(f workload.Finding) bool {
			return f.Code != want || f.Container != "web" || f.Fix == "" || strings.Contains(f.Message+f.Fix, "s3cret")
		})) {
			t.Errorf("%s: got %+v, want %q", member, got, want)
		}
	}
}

func FuzzFindingsQuoteNoPassword(f *testing.F) {
	f.Add("postgres://me:", "@db:5432/x")
	f.Add("host=db password=", " port=25")
	r := newRig(f, "unlimited")
	f.Fuzz(func(t *testing.T, before, after string) {
		if r.t = t; strings.Contains(before+after, "\x00") {
			t.Skip()
		}
		for _, finding := range findingsOf(r, "db", variables("URL="+before+"s3cret"+after)) {
			if finding.Code != workload.FindingUnexpandedVariable && strings.Contains(finding.Message+finding.Fix, "s3cret") {
				t.Errorf("got %+v", finding)
			}
		}
	})
}

func TestStaleDigestHoldsUntilTheDigestOrTheOldTagIsBack(t *testing.T) {
	for _, mend := range [][2]string{{"imageDigest", `""`}, {"imageTag", `"1.0"`}} {
		r := newRig(t, "standard")
		stale := func() bool {
			return slices.ContainsFunc(r.engine.findings, func(f workload.Finding) bool {
				return f.Code == workload.FindingStaleDigest && strings.Contains(f.Message, "from 1.0 to 3.0")
			})
		}
		app, broken := r.create(largeApp), with(largeApp, "containerTemplates.0.imageTag", `"3.0"`)
		r.ok("PUT "+app, with(largeApp, "containerTemplates.0.imageTag", `"2.0"`))
		r.ok("PUT "+app, broken)
		if r.ok("PATCH "+app, `{"name": "later"}`); !stale() {
			t.Errorf("got %+v", r.engine.findings)
		}
		if r.ok("PUT "+app, with(broken, "containerTemplates.0."+mend[0], mend[1])); len(r.engine.findings) == 0 || stale() {
			t.Errorf("after a new %s: got %+v", mend[0], r.engine.findings)
		}
	}
}

func liveFinding(s *servertest.Server, app string, code workload.FindingCode) (message string) {
	for _, f := range servertest.JSON[struct{ Findings []workload.Finding }](s.Call(http.MethodGet, "/_sim/apps/"+app, "")).Findings {
		if f.Code == code {
			return f.Message
		}
	}
	return ""
}

func testImage(t *testing.T, s *servertest.Server) workload.Image {
	if s.Simulator() != nil {
		return workload.Image{Repository: "docker.io/example/web", Tag: "1"}
	}
	return testimage.App(t)
}

const (
	mount   = `"volumeMounts": [{"name": "data", "mountPath": "/data"}]`
	volume  = `"volumes": [{"name": "data", "size": 1}]`
	onePod  = `"autoScaling": {"min": 1, "max": 1}`
	twoPods = `"autoScaling": {"min": 2, "max": 2}`
)

func TestEachBrokenConfigurationRaisesItsFindingAndItsMendedOneDoesNot(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		image := testImage(t, s)
		web := func(members ...string) []string { return []string{servertest.ContainerJSON("web", image, members...)} }
		withCache := func(first []string, members ...string) []string {
			return append(first, servertest.ContainerJSON("cache", image, append(members, servertest.Args("-http=9090"))...))
		}
		app := servertest.AppJSON
		examples := map[workload.FindingCode][2]string{
			workload.FindingSiblingHostname:    {app(withCache(web(variables("URL=http://cache:9090")))), app(withCache(web(variables("URL=http://localhost:9090"))))},
			workload.FindingUnexpandedVariable: {app(web(variables("MODE=${MODE}"))), app(web(variables("MODE=live")))},
			workload.FindingRepeatedVariable:   {app(web(variables("A=1", "A=2"))), app(web(variables("A=2")))},
			workload.FindingBlockedPort:        {app(web(strings.Replace(servertest.CDN, "8080", "2525", 1))), app(web(servertest.CDN, readiness))},
			workload.FindingNoReadinessProbe:   {app(web(servertest.CDN)), app(web(servertest.CDN, readiness))},
			workload.FindingSeparateVolumes:    {app(web(mount), volume, twoPods), app(web(mount), volume, onePod)},
			workload.FindingVolumeDowntime:     {app(web(mount), volume), app(web())},
			workload.FindingSharedVolume:       {app(withCache(web(mount), mount), volume), app(withCache(web(), mount), volume)},
		}
		apps := map[workload.FindingCode]servertest.App{}
		for code, example := range examples {
			if apps[code] = s.Create(example[0]); liveFinding(s, apps[code].ID, code) == "" {
				t.Errorf("%s was not raised at once", code)
			}
		}
		for code, app := range apps {
			app.WaitStatus("active")
			app.Call(http.MethodPut, "", examples[code][1]).Want(http.StatusOK)
		}
		for code, app := range apps {
			if app.WaitStatus("active"); liveFinding(s, app.ID, code) != "" {
				t.Errorf("%s outlasted its mending", code)
			}
			if events := s.Call(http.MethodGet, "/_sim/events?app="+app.ID, "").Body; strings.Count(events, fmt.Sprintf(`"code":%q`, code)) != 2 {
				t.Errorf("want one event that raises %s and one that resolves it, got %s", code, events)
			}
		}
	}, servertest.TimeScale(10))
}

func TestStaleDigestRunsTheOldImage(t *testing.T) {
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		image := testImage(t, s)
		body := func(members ...string) string {
			return servertest.AppJSON([]string{servertest.ContainerJSON("web", image, members...)})
		}
		app := s.Create(body())
		app.WaitStatus("active")
		running := s.Engine.Status(workload.Key{Account: "default", ID: app.ID}).Pods[0].Containers[0].ImageID
		digest := fmt.Sprintf(`"imageDigest": %q`, running)
		app.Call(http.MethodPut, "", body(digest)).Want(http.StatusOK)
		app.Call(http.MethodPut, "", body(digest, `"imageTag": "never-built"`)).Want(http.StatusOK)
		if app.WaitStatus("active"); liveFinding(s, app.ID, workload.FindingStaleDigest) == "" {
			t.Error("there is no finding")
		}
		app.Call(http.MethodPut, "", body()).Want(http.StatusOK)
		if app.WaitStatus("active"); liveFinding(s, app.ID, workload.FindingStaleDigest) != "" {
			t.Error("the finding outlasted its mending")
		}
	})
}

func TestVolumeDowntimeIsMeasured(t *testing.T) {
	testkit.Slow(t)
	servertest.OnBoth(t, func(t *testing.T, s *servertest.Server) {
		app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", testImage(t, s), mount, readiness)}, volume))
		// The probe's delay is a second, so the outage is no shorter.
		length := regexp.MustCompile(`none was ready for (\d+m)?[\d.]+s\.`)
		if app.WaitStatus("active"); length.MatchString(liveFinding(s, app.ID, workload.FindingVolumeDowntime)) {
			t.Error("the first start was taken for an outage")
		}
		app.Call(http.MethodPost, "/restart", "").Want(http.StatusOK)
		testkit.Eventually(t, "a measured outage", func() bool {
			return strings.Contains(liveFinding(s, app.ID, workload.FindingVolumeDowntime), "none was ready for")
		})
		if got := liveFinding(s, app.ID, workload.FindingVolumeDowntime); !length.MatchString(got) {
			t.Errorf("got %q", got)
		}
	})
}

func TestFindingsComeBackAfterARestartAndWithASnapshot(t *testing.T) {
	s := servertest.Sim(t)
	app := s.Create(servertest.AppJSON([]string{servertest.ContainerJSON("web", testImage(t, s), variables("A=1", "A=2"))}))
	raised := func() bool { return liveFinding(s, app.ID, workload.FindingRepeatedVariable) != "" }
	s.Stop()
	s.Start()
	testkit.Eventually(t, "the finding after a restart", raised)
	snapshot := s.Call(http.MethodGet, "/_sim/snapshot", "").Body
	s.Call(http.MethodPost, "/_sim/reset", "").Want(http.StatusNoContent)
	s.Call(http.MethodPut, "/_sim/snapshot", snapshot).Want(http.StatusOK)
	testkit.Eventually(t, "the finding of a snapshot", raised)
}
