package compose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/compose"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const notes = `services:
  web:
    build: .
    image: acme/notes:dev
    command: node --watch server.js
    env_file: .env
    ports: ["3000:3000"]
    volumes: [".:/app", "/app/node_modules"]
    depends_on: {db: {condition: service_healthy}}
  db:
    image: postgres:15
    environment: {POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}", POSTGRES_DB: db}
    ports: ["15432:5432"]
    volumes: ["pg:/var/lib/postgresql/data"]
    healthcheck: {test: ["CMD", "pg_isready", "-h", "127.0.0.1"], interval: 1s, retries: 60}
volumes: {pg: {}}
`

const dotenv = "POSTGRES_PASSWORD=sécret\nDATABASE_URL=postgres://db:${POSTGRES_PASSWORD}@db:5432/db\n"

// load takes names and contents in turn.
func load(t *testing.T, files ...string) (*compose.Project, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "My_Notes")
	for pair := range slices.Chunk(append([]string{"Dockerfile", "FROM scratch\n"}, files...), 2) {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, pair[0])), 0o755))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o600))
	}
	return compose.Load(dir)
}

func mustLoad(t *testing.T, files ...string) *compose.Project {
	t.Helper()
	project, err := load(t, files...)
	testkit.Must(t, err)
	return project
}

func variables(c mc.ContainerRequest) string { return fmt.Sprint(c.Variables) }

func expectNotes(t *testing.T, project *compose.Project, parts ...string) {
	t.Helper()
	all := fmt.Sprint(project.File.Notes)
	for _, part := range parts {
		if strings.Count(all, part) != 1 {
			t.Errorf("want %q once in the notes: %s", part, all)
		}
	}
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestServicesBecomeOnePod(t *testing.T) {
	project := mustLoad(t, "compose.yaml", notes, ".env", dotenv)
	app := project.File.App
	web, db := app.Containers[0], app.Containers[1]
	expect(t, app.Name, "my-notes")
	expect(t, web.EntryPoint, mc.EntryPoint{ArgumentsArray: []string{"node", "--watch", "server.js"}})
	expect(t, variables(web), "[{DATABASE_URL postgres://db:sécret@127.0.0.1:5432/db} {POSTGRES_PASSWORD sécret}]")
	expect(t, variables(db), "[{POSTGRES_DB db} {POSTGRES_PASSWORD sécret} {PGDATA /var/lib/postgresql/data/pgdata}]")
	expect(t, web.Endpoints, []mc.EndpointRequest{{DisplayName: "web-3000", CDN: &mc.CDNRequest{PortMappings: []mc.PortMapping{{ContainerPort: 3000}}}}})
	expect(t, db.Endpoints, nil)
	expect(t, app.Volumes, []mc.Volume{{Name: "pg", SizeGB: 1}})
	expect(t, db.Probes.Readiness, &mc.Probe{
		InitialDelaySeconds: new(1), PeriodSeconds: new(1), FailureThreshold: new(60), TCPSocket: &mc.TCPProbe{Request: mc.TCPProbeRequest{Port: 5432}},
	})
	expect(t, project.Published, []compose.Port{{3000, 3000}, {15432, 5432}})
	rule := project.Rules[0]
	expect(t, fmt.Sprint(len(project.Rules), rule.Container, " ", rule.Path, " ", rule.Target, rule.Masked), "1web . /app[node_modules]")
	expectNotes(t, project, "depends_on", "DATABASE_URL of web", "none leads to db:5432", "lost+found", "copies files to web:/app")
	if strings.Contains(fmt.Sprint(project.File.Notes), "sécret") {
		t.Error("a note shows a password")
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameApp(t *testing.T) {
	want := mustLoad(t, "compose.yaml", notes, ".env", dotenv).File.App
	for name, save := range map[string]func(string) string{
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":  func(text string) string { return "\ufeff" + strings.TrimSpace(text) },
		"UTF-16": func(text string) string {
			saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return saved
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, mustLoad(t, "docker-compose.yml", save("version: '3.8'\n"+notes), ".env", save(dotenv)).File.App, want)
		})
	}
}

func TestAnchorsProfilesOverridesAndLongSyntax(t *testing.T) {
	files := []string{"compose.yaml", `
name: shop
x-common: &common
  image: ghcr.io/acme/shop:${TAG:-v1}
  environment: &env {MODE: live, UNSET: $NOT_SET_ANYWHERE}
services:
  api:
    <<: *common
    privileged: true
    user: "1000"
    env_file: [{path: missing.env, required: false}, {path: raw.env, format: raw}]
    ports: [{target: 80, published: "8080"}, "7777:7777/udp", {target: 9000, app_protocol: tcp}]
    volumes:
      - {type: volume, source: files, target: /files}
      - /var/run/docker.sock:/var/run/docker.sock
    healthcheck: {test: "curl -f http://localhost/health?deep=1 || exit 1", interval: 30s, timeout: 1500ms}
    depends_on: {migrate: {condition: service_completed_successfully}}
    develop:
      watch: [{path: ./src, action: sync+restart, target: /src, ignore: [tmp/]}]
  migrate: *common
  debug: {<<: *common, profiles: [tools]}
  cache: {image: redis, volumes: ["./data:/data"]}
volumes: {files: {}}
`, "compose.override.yaml", "services: {api: {environment: {MODE: dev}}}", "raw.env", "PRICE=$5 'x'\n"}
	project := mustLoad(t, files...)
	app := project.File.App
	api := app.Containers[0]
	expect(t, fmt.Sprint(app.Name, len(app.Containers), project.File.Sources[0].Host, "/", api.ImageName, ":", api.ImageTag), "shop2ghcr.io/shop:v1")
	expect(t, variables(api), "[{MODE dev} {PRICE $5 'x'} {UNSET }]")
	expect(t, api.Probes.Readiness.HTTPGet.Request, mc.HTTPProbeRequest{Path: "/health?deep=1", Port: 80})
	expect(t, api.Endpoints[1].Anycast.PortMappings[0].Protocols, []mc.Protocol{mc.UDP})
	expect(t, api.Endpoints[2].Anycast.PortMappings[0].Protocols, []mc.Protocol{mc.TCP})
	expect(t, app.Volumes, []mc.Volume{{Name: "files", SizeGB: 1}, {Name: "cache-data", SizeGB: 1}})
	expect(t, fmt.Sprint(len(project.Rules), project.Rules[0].Action, project.Rules[0].Ignore), "1sync+restart[src/tmp]")
	expectNotes(t, project, "api.privileged, api.user", "left out: migrate", "docker.sock", "NOT_SET_ANYWHERE")

	t.Setenv("COMPOSE_PROFILES", "tools")
	expect(t, len(mustLoad(t, files...).File.App.Containers), 3)
	t.Setenv("COMPOSE_FILE", "compose.yaml:compose.prod.yaml")
	expectNotes(t, mustLoad(t, files...), "COMPOSE_FILE is not followed")
}

func TestASiblingsNameIsReplacedOnlyWhereItIsAHost(t *testing.T) {
	for written, want := range map[string]string{
		"URL=redis://redis":                         "redis://127.0.0.1",
		"URL=x://redis:redis@redis/redis":           "x://redis:redis@127.0.0.1/redis",
		"URL=x://redis:1234@example.com":            "x://redis:1234@example.com",
		"URL=http://redis.example.com:80":           "http://redis.example.com:80",
		"BROKERS=redis:9092,store:9093,redis:9094":  "127.0.0.1:9092,127.0.0.1:9093,127.0.0.1:9094",
		"DSN=user=redis host=redis dbname=redis":    "user=redis host=127.0.0.1 dbname=redis",
		"DSN=Server=store;Database=store":           "Server=127.0.0.1;Database=store",
		"DSN=root:pw@tcp(redis:3306)/redis":         "root:pw@tcp(127.0.0.1:3306)/redis",
		"DSN=jdbc:postgresql://store:5432/a?ssl=no": "jdbc:postgresql://127.0.0.1:5432/a?ssl=no",
		"REDIS_HOST=redis":                          "127.0.0.1",
		"CACHE_DRIVER=redis":                        "redis",
		"IMAGE=redis:7":                             "redis:7",
	} {
		project := mustLoad(t, "compose.yaml", fmt.Sprintf("services: {a: {image: a, environment: [%q]}, redis: {image: redis, container_name: store}}", written))
		expect(t, project.File.App.Containers[0].Variables[0].Value, want)
	}
}

func TestANoBreakSpaceInACommandIsPointedOut(t *testing.T) {
	expectNotes(t, mustLoad(t, "compose.yaml", "services: {a: {image: a, command: node\u00a0app.js}}"), "no-break space")
}

func TestALinkOutOfTheProjectIsNotSynced(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.Symlink(t.TempDir(), filepath.Join(dir, "src")))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "compose.yaml"), []byte("services: {a: {image: a, volumes: ['./src:/src']}}"), 0o600))
	project, err := compose.Load(dir)
	testkit.Must(t, err)
	expect(t, len(project.Rules), 0)
	expectNotes(t, project, "outside the project")
}

func TestWhatCannotRunIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             `has no "services:"`,
		"web: {image: web}":            "first format",
		"services:\n\tweb: {image: a}": "compose.yaml",
		"services: {a: {imgae: a}}":    "imgae",
		"services: {a: {image: 'a:${TAG:?set a tag}'}}":                      "set a tag",
		"services: {a: {image: a, profiles: [x]}}":                           "COMPOSE_PROFILES",
		"services: {a: {image: a, env_file: gone.env}}":                      "gone.env",
		"services: {a: {image: a, env_file: bad.env}}":                       "bad.env",
		"services: {a: {build: ./elsewhere}}":                                "no such file",
		"services: {a: {build: 'https://example.com/a.git'}}":                "remote context",
		"services: {a: {image: a, ports: [80]}, b: {image: b, ports: [80]}}": "services.b listens on port 80, and so does a",
	} {
		_, err := load(t, "compose.yaml", text, "bad.env", "KEY=\"hunter2\n")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
