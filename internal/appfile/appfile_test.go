package appfile_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const request = `{
  "name": "shop", "runtimeType": "shared", "autoScaling": {"min": 1, "max": 1},
  "regionSettings": {"allowedRegionIds": ["DE"], "requiredRegionIds": ["DE"]},
  "containerTemplates": [{
    "name": "web", "imageRegistryId": "1155", "imageNamespace": "library", "imageName": "nginx", "imageTag": "1.10",
    "environmentVariables": [{"name": "RATE", "value": "1.50"}, {"name": "CITY", "value": "Zürich"}, {"name": "DEBUG", "value": "true"}],
    "probes": {"readiness": {"httpGet": {"request": {"path": "/up", "portNumber": 80}}}},
    "endpoints": [{"displayName": "cdn", "cdn": {"portMappings": [{"containerPort": 80}]}}],
    "volumeMounts": [{"name": "web-data", "mountPath": "/data"}]
  }],
  "volumes": [{"name": "web-data", "size": 1}]
}`

func forms() map[string]string {
	return map[string]string{
		"app.json": request,
		"bunny.yaml": `x-port: &port {portNumber: "80"}
name: shop
RuntimeType: Shared
regionSettings: {requiredRegionIds: [de]}
containerTemplates:
  - name: web
    imageName: nginx
    imageTag: 1.10
    environmentVariables: [{name: RATE, value: 1.50}, {name: CITY, value: Zürich}, {name: DEBUG, value: true}]
    probes: {readiness: {httpGet: {request: {<<: *port, path: /up}}}, liveness: ~}
    endpoints: [{displayName: cdn, cdn: {isSslEnabled: no, portMappings: [{containerPort: 80.0}]}}]
    volumeMounts: [{name: web-data, mountPath: /data}]
volumes: [{name: web-data, size: 1}]
---
`,
		"bunny.jsonc": `// a comment
{"$schema": "x", "version": "2026-05-11", "app": {"name": "shop", "regions": ["de",], /* another */
  "containers": {"web": {"image": "nginx:1.10", "registry": 1155,
    "env": {"RATE": 1.50, "CITY": "Zürich", "DEBUG": true},
    "probes": {"readiness": {"type": "HTTP", "path": "/up"}},
    "endpoints": [{"type": "cdn", "ssl": false, "ports": [{"container": 80}]}],
    "volumes": [{"name": "web-data", "mount": "/data", "size": 1}]}}}} // the end`,
		"bunny.json": `{"id": "shop", "name": "Shop + more", "icon": "code", "containers": [{
  "name": "web", "imageNamespace": "docker.io", "imageName": "nginx", "imageTag": 1.10,
  "environmentVariables": [{"key": "RATE", "value": 1.50}, {"name": "CITY", "value": "Zürich"}, "DEBUG=true"],
  "probes": {"readiness": {"httpGet": {"request": {"path": "/up", "portNumber": 80}}}},
  "endpoints": [{"displayName": "cdn", "type": "CDN", "containerPort": 80}],
  "persistentVolumes": [{"mountPath": "/data", "sizeMB": 256}]}]}`,
	}
}

// inFolder makes a folder of these names and contents the current one.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		testkit.Must(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		testkit.Must(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
}

func load(t *testing.T, files ...string) *appfile.File {
	t.Helper()
	inFolder(t, files...)
	file, err := appfile.Load(".")
	testkit.Must(t, err)
	return file
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryFormGivesTheSameAppHoweverItIsSaved(t *testing.T) {
	var want mc.AppRequest
	testkit.Must(t, json.Unmarshal([]byte(request), &want))
	for name, text := range forms() {
		for how, saved := range map[string]string{
			"clean":        text,
			"BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":           strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16 LE":    asUTF16("\ufeff"+text, binary.LittleEndian),
			"UTF-16 BE":    asUTF16("\ufeff"+text, binary.BigEndian),
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				file := load(t, name, saved)
				if diff := cmp.Diff(want, file.App); diff != "" {
					t.Error(diff)
				}
				for _, note := range file.Notes {
					if strings.Contains(note.Message, "not a known key") {
						t.Error(note)
					}
				}
			})
		}
	}
}

func TestWhatIsAmbiguousOrWrongIsToldWithItsLine(t *testing.T) {
	container := func(members string) string {
		return "{\"app\": {\"name\": \"a\", \"containers\": {\"web\": {\n" + members + "}}}}"
	}
	for _, c := range []struct{ name, text, want string }{
		{"app.json", " \n", "app.json:1: the file is empty"},
		{"app.json", "{\n\"name\": \"a\"\n\"id\": 1}", "app.json:3: not valid JSON"},
		{"app.json", "{\n\"name\": \"Z\xfcrich\"}", "app.json:2: this line is not UTF-8: save the file as UTF-8"},
		{"app.json", asUTF16("{}", binary.LittleEndian), "app.json:1: this line is not UTF-8"},
		{"app.yaml", "```yaml\nname: a\n```", "app.yaml:1: the file starts with ```"},
		{"app.yaml", "name: a\nid: b\nname: c", "app.yaml:3: name is set on line 1 too"},
		{"app.yaml", "name: a\nid: b: c\n", "app.yaml:2: not valid YAML"},
		{"app.yaml", "autoScaling:\n\tmin: 1", "line 2 is indented with a tab"},
		{"app.yaml", "name:\u00a0a\nid: b", "line 1 has a no-break space"},
		{"app.yaml", "name: a\n---\nname: b", "app.yaml:3: a second YAML document"},
		{"app.yaml", "id: a\nname: !secret x", "app.yaml:2: name starts with !secret"},
		{"app.yaml", "name: a\nautoScaling: {<<: shared}", "app.yaml:2: << takes an object or an alias"},
		{"bunny.jsonc", container(`"image": "a@sha256:` + strings.Repeat("a", 64) + `", "imageDigest": "sha256:b"`), "has another digest"},
		{"app.yaml", "a: &a [*a, *a]", "aliases expand"},
		{"app.yaml", "name: a\nName: b\ncontainerTemplates: []", "app.yaml:2: Name means the same as name on line 1"},
		{"app.yaml", "name: a\ncontainerTemplates: [~]", "app.yaml:2: containerTemplates[0] must be an object, not null"},
		{"app.yaml", "containerTemplates: [{image: a}]\nautoScaling: {min: 1.5}", `app.yaml:2: autoScaling.min must be a whole number, not "1.5"`},
		{"bunny.jsonc", container(`"image": "a", "env": {"A": 1,` + "\n" + `"A": 2}`), "bunny.jsonc:3: app.containers.web.env.A is set on line 2 too"},
		{"bunny.jsonc", container(`"image": "a", "env": {}, "environment": {}`), "environment means the same as"},
		{"bunny.jsonc", container(`"image": "ghcr.io/<you>/app"`), "bunny.jsonc:2: app.containers.web.image still has a placeholder"},
		{"bunny.jsonc", container(`"image": "localhost:5000/api"`), "needs a namespace"},
		{"bunny.jsonc", container(`"image": "a:1", "imageTag": 2`), "has the tag 1, but imageTag is 2"},
		{"bunny.jsonc", container(`"dockerfile": "Dockerfile"`), "bunny.jsonc:2: app.containers.web.dockerfile names Dockerfile, where there is no such file"},
		{"bunny.jsonc", container(`"env": {}`), `bunny.jsonc:1: app.containers.web has neither an "image" nor a "dockerfile"`},
		{"bunny.jsonc", container(`"image": "a", "probes": {"startup": {"type": "tcp"}}`), `probes.startup has no "port"`},
		{"bunny.jsonc", container(`"image": "a", "volumes": [{"name": "v", "mount": "/a", "size": 1},` + "\n" + `{"name": "v", "mount": "/b", "size": 2}]`), "is 2, but line 2 gives that volume 1 GB"},
		{"bunny.json", `{"vertices": [1, 2]}`, "bunny.json describes no app"},
		{"bunny.json", `{"name": "a", "containers": [{"name": "web", "image": "a", "env": ["A"]}]}`, "bunny.json:1: containers[0].env[0] must be NAME=value"},
		{"bunny.jsonc", `{"app": {"name": "a"}}`, "none of the keys app.containers,"},
		{"bunny.json", `[1]`, "bunny.json describes no app"},
	} {
		t.Run(c.want, func(t *testing.T) {
			inFolder(t, c.name, c.text)
			_, err := appfile.Load(".")
			wantError(t, err, c.want)
		})
	}
}

func TestDefaultsAndIgnoredKeysAreStated(t *testing.T) {
	file := load(t, "bunny.jsonc", `{"app": {"name": "a", "containers": {"db": {"image": "redis",
		"comand": ["x"],
		"volumes": [{"mount": "/var/db"}],
		"endpoints": [{"type": "cdn", "ports": [{"container": 80}]}]}}}}`)
	var notes []string
	for _, note := range file.Notes {
		notes = append(notes, note.Error())
	}
	if diff := cmp.Diff([]string{
		"bunny.jsonc:1: app names no region, so it runs in DE",
		"bunny.jsonc:2: app.containers.db.comand is not a known key, and is ignored",
		"bunny.jsonc:3: app.containers.db.volumes[0] has no name, so it is called db-var-db",
		"bunny.jsonc:3: app.containers.db.volumes[0] has no size, so it gets 1 GB",
		`bunny.jsonc:4: app.containers.db.endpoints[0] has no "ssl", which defaults to true: the container is spoken to over TLS. For plain HTTP, set it to false`,
	}, notes); diff != "" || !file.App.Containers[0].Endpoints[0].CDN.SSLEnabled {
		t.Error(diff, file.App)
	}
}

func TestAnImageThatIsOverruledIsStated(t *testing.T) {
	for keys, want := range map[string]string{
		"image: acme/api:2, imageNamespace: acme, imageName: api, imageTag: 1": "image is ignored, since imageName and the keys beside it name acme/api:1",
		"image: api, imageNamespace: acme":                                     "imageNamespace is ignored, since image names library/api:latest",
		"image: acme/api:1, imageNamespace: acme, imageName: api, imageTag: 1": "",
	} {
		notes := load(t, "app.yaml", "name: a\nregionSettings: {requiredRegionIds: [DE]}\ncontainerTemplates: [{"+keys+"}]").Notes
		if len(notes) != min(len(want), 1) || want != "" && !strings.HasSuffix(notes[0].Message, want) {
			t.Errorf("%s: got %v, want %q", keys, notes, want)
		}
	}
}

func TestAFolderMustHaveOneAppFile(t *testing.T) {
	if file := load(t, "bunny.json", `{"vertices": []}`, "app.json", request); file.Path != "app.json" {
		t.Errorf("read %s", file.Path)
	}
	inFolder(t, "bunny.jsonc", request, "bunny.json", request)
	_, err := appfile.Load(".")
	wantError(t, err, "bunny.jsonc and bunny.json could each be the app file")
}

func TestADockerfileIsFoundFromTheAppFile(t *testing.T) {
	inFolder(t, "deploy/docker/Dockerfile", "", "deploy/bunny.jsonc", `{"app": {"name": "My Shop", "containers": {
		"a": {"dockerfile": ".\\docker\\Dockerfile"}, "b": {"dockerfile": "docker/Dockerfile", "context": "..", "image": "x"}}}}`)
	file, err := appfile.Load("deploy")
	testkit.Must(t, err)
	folder := filepath.Join("deploy", "docker")
	path := filepath.Join(folder, "Dockerfile")
	if diff := cmp.Diff([]appfile.Source{{Dockerfile: path, Context: folder}, {Dockerfile: path, Context: "."}}, file.Sources); diff != "" {
		t.Error(diff)
	}
	if name := file.App.Containers[1].ImageName; name != "my-shop-b" {
		t.Errorf("the image is called %s", name)
	}
}

func TestAnEnvFileSetsVariablesOverTheAppFiles(t *testing.T) {
	t.Setenv("INHERITED", "outside")
	file := load(t, "app.json", request, ".env", "\ufeff# note\r\nexport RATE = 2 # why\r\n\r\nA='$x #y'\r\nB=\"one\r\ntwo\\n\\\"\" # z\r\nC=a#b=\r\nD=\r\nINHERITED")
	testkit.Must(t, file.AddEnvFile("web=.env"))
	var got []string
	for _, v := range file.App.Containers[0].Variables {
		got = append(got, v.Name+"="+v.Value)
	}
	if diff := cmp.Diff([]string{"CITY=Zürich", "DEBUG=true", "RATE=2", "A=$x #y", "B=one\ntwo\n\"", "C=a#b=", "D=", "INHERITED=outside"}, got); diff != "" {
		t.Error(diff)
	}

	wantError(t, file.AddEnvFile("db=.env"), `has no container "db"`)
	for text, want := range map[string]string{
		"A=1\nA=2":        ".env:2: A is set on line 1 too",
		"A=1\nB=\"x\nC=1": ".env:2: B has a quote that is not closed",
		"A: 1":            ".env:1: this line must be NAME=value",
		"NOT_SET_HERE":    ".env:1: NOT_SET_HERE has no value",
	} {
		inFolder(t, ".env", text)
		wantError(t, file.AddEnvFile(".env"), want)
	}
}

func TestNoValueInAnyPlaceMakesItPanic(t *testing.T) {
	values := regexp.MustCompile(`: ("[^"]*"|[\w.]+|\[[^][]*\]|\{[^{}]*\})`)
	for name, text := range forms() {
		inFolder(t)
		refused := 0
		for _, at := range values.FindAllStringSubmatchIndex(text, -1) {
			for _, odd := range []string{`null`, `""`, `-1e99`, `[]`, `[null]`, `{}`, `{"a": null}`} {
				testkit.Must(t, os.WriteFile(name, []byte(text[:at[2]]+odd+text[at[3]:]), 0o600))
				if _, err := appfile.Load(name); err != nil {
					refused++
					wantError(t, err, name)
				}
			}
		}
		if refused == 0 {
			t.Errorf("no change to %s was refused", name)
		}
	}
}
