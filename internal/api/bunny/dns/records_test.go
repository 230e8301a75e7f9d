package dns_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core/coretest"
	"github.com/bunnysim/bunnysim/internal/api/bunny/dns"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestZeroFalseAndEmptyReadBackAsSent(t *testing.T) {
	a, path := start(t)
	const zeros = `{"Type": 0, "Value": "192.0.2.1", "Ttl": 0, "Name": "", "Weight": 0, "Disabled": false, "Comment": "", "EnviromentalVariables": []}`
	const others = `{"Type": 3, "Value": "x", "Ttl": 60, "Name": "a", "Weight": 5, "Disabled": true, "Comment": "c", "EnviromentalVariables": [{"Name": "A"}]}`
	a.Call("PUT "+path+"/records", zeros, http.StatusCreated)
	changed := fmt.Sprintf("POST %s/records/%d", path, coretest.As[record](a, "PUT "+path+"/records", others, http.StatusCreated).ID)
	a.Call(changed, zeros, http.StatusNoContent)
	a.Call(changed, `{"Priority": 1}`, http.StatusNoContent)
	const settings = `{"Nameserver1": "", "SoaEmail": "", "LoggingIPAnonymizationEnabled": false}`
	a.Call("POST "+path, settings, http.StatusOK)

	holds := func(got map[string]any, sent string) {
		t.Helper()
		var want map[string]any
		testkit.Must(t, json.Unmarshal([]byte(sent), &want))
		for key := range want {
			expect(t, key, want[key], got[key])
		}
	}
	holds(coretest.Get[map[string]any](a, path), settings)
	for _, got := range coretest.Get[struct{ Records [2]map[string]any }](a, path).Records {
		holds(got, zeros)
	}
	made := coretest.As[zone](a, "POST /dnszone", `{"Domain": "b.test", "Records": [`+zeros+`, {"Type": 3, "Value": "x", "Ttl": null}]}`, http.StatusCreated)
	expect(t, "TTLs", []int{0, 300}, []int{made.Records[0].TTL, made.Records[1].TTL})
}

func TestRecordForAnEndpointsZoneIsTakenWithAWarning(t *testing.T) {
	a, path := start(t)
	var generated int64
	a.Update(func(tx *state.Tx) (err error) {
		generated, _, err = pullzone.CreateForEndpoint(tx, pullzone.Endpoint{App: "app", ID: "app-www"})
		return err
	})
	a.Call("PUT "+path+"/records", fmt.Sprintf(`{"Type": 7, "PullZoneId": %d}`, generated), http.StatusCreated)
	expect(t, "warnings", 1, strings.Count(a.Transcript.String(), "has been seen to refuse"))
}

func TestWriteCostsTheSameInAZoneOfAnySize(t *testing.T) {
	a, small := start(t)
	large := coretest.As[zone](a, "POST /dnszone",
		`{"Domain": "b.test", "Records": [`+strings.Repeat(`{"Type": 3, "Value": "x"},`, 2000)+`{"Type": 3, "Value": "x"}]}`, http.StatusCreated)
	allocations := func(path string) float64 {
		return testing.AllocsPerRun(3, func() {
			added := coretest.As[record](a, "PUT "+path+"/records", `{"Type": 3, "Value": "y"}`, http.StatusCreated)
			a.Call(fmt.Sprintf("POST %s/records/%d", path, added.ID), `{"Ttl": 5}`, http.StatusNoContent)
			a.Call(fmt.Sprintf("DELETE %s/records/%d", path, added.ID), "", http.StatusNoContent)
		})
	}
	if few, many := allocations(small), allocations(fmt.Sprintf("/dnszone/%d", large.ID)); many > 1.5*few {
		t.Errorf("writes allocate %v times in an empty zone, and %v times in a large one", few, many)
	}
}

func TestZonesThatHoldTheirRecordsAreMigrated(t *testing.T) {
	a, _ := start(t)
	a.Update(func(tx *state.Tx) error {
		return state.Table[json.RawMessage]("bunny.dnszones").Put(tx, "7", json.RawMessage(`{"Id": 7, "Domain": "Old.test", "SoaEmail": "me@old.test", "Records": [
			{"Id": 9, "Type": 3, "Ttl": 300, "Value": "a"}, {"Id": 10, "Type": 7, "Ttl": 5, "LinkName": "12"}, {"Id": 9, "Type": 3, "Value": "same ID"}]}`))
	})
	a.Update(dns.Migrations()[0].Run)
	got := coretest.Get[zone](a, "/dnszone/7")
	expect(t, "zone", zone{ID: 7, Domain: "Old.test", SoaEmail: "me@old.test", Records: []record{
		{ID: 9, Type: 3, TTL: 300, Value: "a"}, {ID: 10, Type: 7, TTL: 5, LinkName: "12"}, {ID: got.Records[2].ID, Type: 3, Value: "same ID"},
	}}, got)
	a.Refused("POST /dnszone", `{"Domain": "old.test"}`, http.StatusBadRequest, "taken by DNS zone 7")
}

const zoneFile = "\ufeff$TTL 1h\r\n" + `@ IN SOA ns1.old.test. me.old.test. ( 1 ; serial
	7200 3600 1w 60 )
	NS ns1.old.test.
	0 IN A 192.0.2.1 ; the site
	IN 60 MX 10 mail
WWW.Example.test. CNAME @
_sip._tcp SRV 1 2 5060 sip.other.test.
@ CAA 0 issue "ca.test; policy=ev"
$ORIGIN dev.example.test.
key TXT ( "v=DKIM1; "
	"p=\"caf\195\169\"" )
bad A 192.0.2
odd HINFO a b
outside.test. A 192.0.2.2
$INCLUDE other.zone
`

// imported is the counts of successful, failed and skipped records.
func imported(a *coretest.API, path, file string) [3]int {
	counts := coretest.As[map[string]int](a, "POST "+path+"/import", file, http.StatusOK)
	return [3]int{counts["RecordsSuccessful"], counts["RecordsFailed"], counts["RecordsSkipped"]}
}

func TestZoneFileIsImportedAndExported(t *testing.T) {
	a, path := start(t)
	expect(t, "first import", [3]int{6, 4, 2}, imported(a, path, zoneFile))
	if !strings.Contains(a.Transcript.String(), "line 13: Value must be an IPv4 address") {
		t.Errorf("the log does not say what failed:\n%s", &a.Transcript)
	}
	expect(t, "second import", [3]int{0, 4, 8}, imported(a, path, zoneFile))
	a.Call("PUT "+path+"/records", `{"Type": 5, "Name": "go", "Value": "https://a.test/\nx A 192.0.2.9"}`, http.StatusCreated)
	expect(t, "export", `$ORIGIN example.test.
@	0	IN	A	192.0.2.1
@	60	IN	MX	10 mail.example.test.
WWW	3600	IN	CNAME	example.test.
_sip._tcp	3600	IN	SRV	1 2 5060 sip.other.test.
@	3600	IN	CAA	0 issue "ca.test; policy=ev"
key.dev	3600	IN	TXT	"v=DKIM1; p=\"caf\195\169\""
; go	300	IN	redirect	https://a.test/\010x A 192.0.2.9
`, string(a.Call("GET "+path+"/export", "", http.StatusOK)))

	a.Refused("POST "+path+"/import", "a A 192.0.2.1\nb TXT \"open", http.StatusBadRequest, "line 2")
	a.Refused("POST "+path+"/import", "\xff\xfea\x00", http.StatusBadRequest, "UTF-8")
}

func TestAnyTextSurvivesExportAndImport(t *testing.T) {
	a, _ := start(t)
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringN(1, 400, -1).Draw(rt, "text")
		body := fmt.Sprintf(`{"Domain": "b.test", "Records": [{"Type": 3, "Value": %s}]}`, testkit.Value(json.Marshal(text))(t))
		path := fmt.Sprintf("/dnszone/%d", coretest.As[zone](a, "POST /dnszone", body, http.StatusCreated).ID)
		// It is skipped only if it is read as the same record.
		if got := imported(a, path, string(a.Call("GET "+path+"/export", "", http.StatusOK))); got != [3]int{0, 0, 1} {
			rt.Fatalf("got %v", got)
		}
		a.Call("DELETE "+path, "", http.StatusNoContent)
	})
}

func TestRemainingRoutesAnswerAsTheDocumentSays(t *testing.T) {
	a, path := start(t)
	imported(a, path, zoneFile)
	values := func(query string) (all []string) {
		for _, r := range coretest.Get[core.Page[record]](a, path+"/records?"+query).Items {
			all = append(all, r.Value)
		}
		return all
	}
	expect(t, "type 0", []string{"192.0.2.1"}, values("type=0"))
	expect(t, "search", []string{"sip.other.test"}, values("search=SIP"))
	expect(t, "second page", []string{`v=DKIM1; p="café"`}, values("page=2&perPage=5"))
	expect(t, "lite view", []record{}, coretest.Get[zone](a, path+"?view=1").Records)
	for name, want := range map[string]bool{"EXAMPLE.test": false, "free.test": true} {
		expect(t, name, want, coretest.As[struct{ Available bool }](a, "POST /dnszone/checkavailability", `{"Name": "`+name+`"}`, http.StatusOK).Available)
	}
	a.Call("POST "+path+"/certificate/issue", `{}`, http.StatusOK)
	a.Call("GET "+path+"/records/scan", "", http.StatusNotFound)
	a.Refused("POST /dnszone/records/scan", `{}`, http.StatusBadRequest, "ZoneId")
	a.Call("POST /dnszone/records/scan", `{"ZoneId": `+strings.TrimPrefix(path, "/dnszone/")+`}`, http.StatusOK)
	core.MountRegions(a.Core)
	expect(t, "edge", []string{"127.0.0.1"}, coretest.Get[[]string](a, "/system/edgeserverlist"))
	regions := coretest.Get[[]json.RawMessage](a, "/region")

	coretest.Conforms(t, "RegionModel", regions[0])
	coretest.Conforms(t, "DnsZoneRecordScanJobResponse", a.Call("GET "+path+"/records/scan", "", http.StatusOK))
	coretest.Conforms(t, "DnsZoneStatisticsModel", a.Call("GET "+path+"/statistics", "", http.StatusOK))
	coretest.Conforms(t, "PaginationListModelOfDnsRecordModel", a.Call("GET "+path+"/records", "", http.StatusOK))
}
