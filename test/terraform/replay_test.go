package terraform_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// replay sends what provider 0.15.1 sent, and checks what the provider depends on.
type replay struct {
	*server
	recording
	lines []string
	// live holds this server's IDs, by what they stand for.
	live map[string]string
	// exchanged is the token that the provider traded its key for.
	exchanged string
}

func newReplay(s *server, configuration string) client {
	data, err := os.ReadFile(filepath.Join(fixtures, "terraform", configuration, "requests.jsonl"))
	s.must(err)
	return &replay{server: s, recording: recordings()[configuration], lines: slices.Collect(strings.Lines(string(data))), live: map[string]string{}}
}

func (r *replay) applyFirst()  { r.send(r.lines[:r.step2-1]) }
func (r *replay) applySecond() { r.send(r.lines[r.step2-1 : r.destroy-1]) }
func (r *replay) destroyAll()  { r.send(r.lines[r.destroy-1:]) }

func (r *replay) send(lines []string) {
	for _, line := range lines {
		var req struct {
			Method, Path string
			Body         json.RawMessage
		}
		r.must(json.Unmarshal([]byte(r.translate(line)), &req))
		r.exchange(req.Method, req.Path, req.Body)
	}
}

// translate puts this server's IDs in place of the recorded ones.
func (r *replay) translate(line string) string {
	var pairs []string
	// An app's ID starts those of its parts, so the longest must match first.
	for _, recorded := range slices.Backward(slices.Sorted(maps.Keys(r.ids))) {
		live, known := r.live[r.ids[recorded]]
		if !known && strings.Contains(line, recorded) {
			r.t.Fatalf("no answer has given the %s", r.ids[recorded])
		}
		pairs = append(pairs, recorded, live)
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

// learn notes an ID. The provider needs each to stay as it is.
func (r *replay) learn(what string, id any) {
	live := fmt.Sprint(id)
	if before, known := r.live[what]; id == nil || live == "" || known && before != live {
		r.t.Fatalf("the %s is %q; before, it was %q", what, live, before)
	}
	r.live[what] = live
}

// exchange sends one request. It wants the only status that the provider takes,
// and wants what was written to read back, or the next plan would not be empty.
func (r *replay) exchange(method, path string, body []byte) {
	if strings.HasPrefix(path, "/gallery-media/") {
		r.exchangeFile(method, path, body)
		return
	}
	sent := r.parse(body)
	if sent == nil {
		body = nil
	}
	call := func(status int) object { return r.call(method, path, string(body), status) }
	parent := path[:strings.LastIndexByte(path, '/')]

	switch route := method + " " + routeOf(path); route {
	case "GET /mc/registries":
		r.holds(route, object{"id": json.Number("1155"), "isPublic": true, "userName": nil},
			call(http.StatusOK).find("items", "displayName", "DockerHub Public"))
	case "POST /mc/registries":
		r.checkRegistry(call(http.StatusCreated)["id"], sent)
	case "PUT /mc/registries/{id}":
		call(http.StatusOK)
		r.checkRegistry(sent["id"], sent)
	case "POST /mc/apps":
		r.checkApp(call(http.StatusCreated)["id"], sent)
	case "PUT /mc/apps/{id}":
		r.checkApp(call(http.StatusOK)["id"], sent)
	case "GET /mc/apps/{id}", "GET /pullzone/{id}", "GET /dnszone/{id}", "DELETE /dnszone/{id}/dnssec":
		call(http.StatusOK)
	case "DELETE /mc/apps/{id}", "DELETE /mc/registries/{id}":
		call(http.StatusOK)
		r.call(http.MethodGet, path, "", http.StatusNotFound)
	case "DELETE /pullzone/{id}", "DELETE /dnszone/{id}":
		call(http.StatusNoContent)
		r.call(http.MethodGet, path, "", http.StatusNotFound)

	case "POST /pullzone":
		created := call(http.StatusCreated)
		r.learn("zone "+sent.text("Name"), created["Id"])
		r.holds(route, settingsOf(sent), created)
	case "POST /pullzone/{id}":
		before := r.read(path)
		call(http.StatusOK)
		r.holds(route, settingsOf(sent), r.read(path))
		r.holds(route, object{"Hostnames": before["Hostnames"], "ZoneSecurityKey": before["ZoneSecurityKey"]}, r.read(path))
	case "POST /pullzone/{id}/addHostname":
		call(http.StatusNoContent)
		r.holds(route, object{"HasCertificate": false, "ForceSSL": false, "IsSystemHostname": false}, r.hostname(parent, sent.text("Hostname")))
	case "POST /pullzone/{id}/setForceSSL":
		call(http.StatusNoContent)
		r.holds(route, object{"HasCertificate": true, "ForceSSL": true}, r.hostname(parent, sent.text("Hostname")))
	case "POST /pullzone/{id}/edgerules/addOrUpdate":
		created := call(http.StatusCreated)
		r.learn("rule", created["Guid"])
		sent["ExtraActions"] = []any{} // sent as null
		r.holds(route, sent, r.read(strings.TrimSuffix(parent, "/edgerules")).find("EdgeRules", "Guid", created.text("Guid")))
	case "DELETE /pullzone/{id}/edgerules/{id}":
		call(http.StatusNoContent)
		r.lacks(route, r.read(strings.TrimSuffix(parent, "/edgerules")).find("EdgeRules", "Guid", r.live["rule"]))
	case "GET /pullzone/loadFreeCertificate":
		call(http.StatusOK)
	case "DELETE /pullzone/{id}/removeHostname":
		call(http.StatusNoContent)
		r.lacks(route, r.hostname(parent, sent.text("Hostname")))

	case "POST /dnszone":
		r.learn("DNS zone "+sent.text("Domain"), call(http.StatusCreated)["Id"])
	case "POST /dnszone/{id}":
		call(http.StatusOK)
		r.holds(route, settingsOf(sent), r.read(path))
	case "PUT /dnszone/{id}/records":
		created := call(http.StatusCreated)
		r.learn("record "+sent.text("Name"), created["Id"])
		r.holds(route, settingsOf(sent), created)
	case "POST /dnszone/{id}/records/{id}":
		call(http.StatusNoContent)
		r.holds(route, settingsOf(sent), r.record(path))
	case "DELETE /dnszone/{id}/records/{id}":
		call(http.StatusNoContent)
		r.lacks(route, r.record(path))
	default:
		r.exchangeData(route, path, sent, body)
	}
}

// routeOf puts {id} in place of the IDs in a path.
func routeOf(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return regexp.MustCompile(`/([0-9a-f-]{36}|db_\w+|\d+|[a-zA-Z0-9]{15})\b`).ReplaceAllString(path, "/{id}")
}

func (r *replay) hostname(zone, name string) object {
	return r.read(zone).find("Hostnames", "Value", name)
}

func (r *replay) record(path string) object {
	zone, id, _ := strings.Cut(path, "/records/")
	return r.read(zone).find("Records", "Id", id)
}

func (r *replay) checkRegistry(id any, sent object) {
	r.learn("registry "+sent.text("displayName"), id)
	r.holds("registry",
		object{"id": id, "displayName": sent["displayName"], "userName": sent.child("passwordCredentials")["userName"]},
		r.read("/mc/registries").find("items", "id", fmt.Sprint(id)))
}

func (r *replay) checkApp(id any, sent object) {
	name := sent.text("name")
	r.learn("app "+name, id)
	app := r.read(fmt.Sprint("/mc/apps/", id))
	r.holds("app "+name, appAsRead(sent), app)

	for _, container := range app.children("containerTemplates") {
		r.learn("container "+name+"/"+container.text("name"), container["id"])
		for _, endpoint := range container.children("endpoints") {
			if endpoint["type"] != "cdn" {
				continue
			}
			what, zone := name+"/"+endpoint.text("displayName"), r.read("/pullzone/"+endpoint.text("pullZoneId"))
			r.holds("zone "+what, object{"OriginType": json.Number("5"), "MagicContainersAppId": id, "CnameDomain": "b-cdn.net"}, zone)
			r.learn("zone "+what, zone["Id"])
			r.learn("zone name "+what, zone["Name"])
			r.learn("endpoint "+what, zone["MagicContainersEndpointId"])
		}
	}
}
