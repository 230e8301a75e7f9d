package terraform_test

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// exchangeData is exchange for the routes of storage zones and databases.
func (r *replay) exchangeData(route, path string, sent object, body []byte) {
	method, _, _ := strings.Cut(route, " ")
	withKey := func(status int) object { return r.call(method, path, string(body), status) }
	withToken := func(status int) object {
		return r.request(method, r.BaseURL+path, string(body), status, "Authorization", r.exchanged)
	}
	switch route {
	case "POST /storagezone":
		r.learn("storage zone", withKey(http.StatusCreated)["Id"])
		r.holds(route, sent, r.read(path+"/"+r.live["storage zone"]))
	case "POST /storagezone/{id}":
		withKey(http.StatusNoContent)
		r.holds(route, object{"ReplicationRegions": sent["ReplicationZones"], "Custom404FilePath": nil, "Rewrite404To200": false}, r.read(path))
	case "GET /storagezone/{id}":
		zone := withKey(http.StatusOK)
		r.learn("storage host", zone["StorageHostname"])
		r.learn("storage password", zone["Password"])
	case "DELETE /storagezone/{id}":
		withKey(http.StatusNoContent)
		r.call(http.MethodGet, path, "", http.StatusNotFound)

	case "POST /apikey/exchange":
		r.exchanged = withKey(http.StatusOK).text("Token")
	case "POST /edgedb/v2/databases":
		r.learn("database", withToken(http.StatusOK)["db_id"])
		r.learn("database token", r.databaseToken(r.live["database"]))
		r.holds(route, sent, r.read(path+"/"+r.live["database"]).child("db"))
	case "GET /edgedb/v2/databases/{id}":
		r.learn("database URL", withToken(http.StatusOK).child("db")["url"])
	case "DELETE /edgedb/v2/databases/{id}":
		withToken(http.StatusOK)
		r.call(http.MethodGet, path, "", http.StatusNotFound)
	default:
		r.t.Fatalf("nothing is known of %s", route)
	}
}

// exchangeFile is exchange for the file API, whose bodies are recorded as JSON strings.
func (r *replay) exchangeFile(method, path string, body []byte) {
	var content string
	r.must(json.Unmarshal(body, &content))
	call := func(method, content string, status int, headers ...string) object {
		return r.request(method, "https://"+r.live["storage host"]+path, content, status, append(headers, "AccessKey", r.live["storage password"])...)
	}
	switch method {
	case http.MethodPut:
		checksum := fmt.Sprintf("%X", sha256.Sum256([]byte(content)))
		call(method, content, http.StatusCreated, "Checksum", checksum)
		r.holds(path, object{"Checksum": checksum, "Length": json.Number(fmt.Sprint(len(content)))}, call("DESCRIBE", "", http.StatusOK))
	case http.MethodDelete:
		call(method, "", http.StatusOK)
		call("DESCRIBE", "", http.StatusNotFound)
	default:
		r.learn("file "+path, call(method, "", http.StatusOK)["Guid"])
	}
}

// request calls either of the server's ports, with headers as pairs of name and value in place of the key.
func (s *server) request(method, url, body string, status int, headers ...string) object {
	s.t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Value(s.CA.PEM())(s.t))
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	request := testkit.Value(http.NewRequest(method, url, strings.NewReader(body)))(s.t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	s.must(err)
	defer response.Body.Close()
	answer := testkit.Value(io.ReadAll(response.Body))(s.t)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s: got %d %s, want %d", method, url, response.StatusCode, answer, status)
	}
	return s.parse(answer)
}

func (s *server) databaseToken(id string) string {
	return s.call(http.MethodPut, "/database/v2/databases/"+id+"/auth/generate", `{"authorization": "full-access"}`, http.StatusOK).text("token")
}
