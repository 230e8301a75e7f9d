package gamelift_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const (
	role = `"FleetRoleArn": "arn:aws:iam::123456789012:role/fleet"`
	// udp is a container's member for one port.
	udp = `"PortConfiguration": {"ContainerPortRanges": [{"FromPort": 7777, "ToPort": 7777, "Protocol": "UDP"}]}`
)

// object keeps the last of the members that have one name, and none that is null.
func object(members ...string) string {
	var merged map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+strings.Join(members, ",")+"}"), &merged); err != nil {
		panic(fmt.Sprintf("a test wrote bad JSON: %v in %s", err, members))
	}
	for name, value := range merged {
		if string(value) == "null" {
			delete(merged, name)
		}
	}
	return text(merged)
}

func text(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// group returns a valid definition named arena. Members add to it, or replace a part of it.
func group(members ...string) string {
	return object(append([]string{
		`"Name": "arena", "OperatingSystem": "AMAZON_LINUX_2023", "TotalMemoryLimitMebibytes": 1024, "TotalVcpuLimit": 1`, game(),
	}, members...)...)
}

func game(members ...string) string {
	return `"GameServerContainerDefinition": ` +
		object(append([]string{`"ContainerName": "game", "ImageUri": "game:1", "ServerSdkVersion": "5.2.0"`, udp}, members...)...)
}

func support(containers ...string) string {
	return `"SupportContainerDefinitions": [` + strings.Join(containers, ",") + `]`
}

func sidecar(name string, members ...string) string {
	return object(append([]string{fmt.Sprintf(`"ContainerName": %q, "ImageUri": "side:1"`, name)}, members...)...)
}

func after(name, condition string) string {
	return fmt.Sprintf(`"DependsOn": [{"ContainerName": %q, "Condition": %q}]`, name, condition)
}

// daemon returns a valid per-instance definition of that name.
func daemon(members ...string) string {
	return group(append([]string{
		`"Name": "daemon", "ContainerGroupType": "PER_INSTANCE", "GameServerContainerDefinition": null, "TotalVcpuLimit": 0.5`,
		support(sidecar("agent", `"Essential": true`, udp)),
	}, members...)...)
}

// rig calls a server over JSON, and holds every answer to the service's model if that is at hand.
type rig struct {
	*servertest.Server
	t      *testing.T
	region string
}

func newRig(t *testing.T, options ...servertest.Option) rig {
	t.Parallel()
	return rig{servertest.Sim(t, options...), t, "us-west-2"}
}

// doc is a part of an answer.
type doc struct{ value any }

// at follows a path such as "ComputeList.0.InstanceId". What is not there is nil.
func (d doc) at(path string) doc {
	for step := range strings.SplitSeq(path, ".") {
		var index int
		if _, err := fmt.Sscan(step, &index); err == nil && index < len(d.items()) {
			d = d.items()[index]
		} else {
			members, _ := d.value.(map[string]any)
			d = doc{members[step]}
		}
	}
	return d
}

func (d doc) items() (items []doc) {
	list, _ := d.value.([]any)
	for _, item := range list {
		items = append(items, doc{item})
	}
	return items
}

// each joins what the items have at a path.
func (d doc) each(path string) string {
	var values []string
	for _, item := range d.items() {
		values = append(values, item.at(path).String())
	}
	return strings.Join(values, " ")
}

func (d doc) String() string {
	if plain, ok := d.value.(string); ok {
		return plain
	}
	return text(d.value)
}

func parse(t *testing.T, document string) (d doc) {
	t.Helper()
	if err := json.Unmarshal([]byte(document), &d.value); err != nil {
		t.Fatalf("%v in %q", err, document)
	}
	return d
}

// want takes pairs of a path and what is to be there.
func (r rig) want(d doc, pairs ...string) {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := d.at(pairs[i]).String(); got != pairs[i+1] {
			r.t.Errorf("%s is %s, want %s, in %s", pairs[i], got, pairs[i+1], d)
		}
	}
}

func (r rig) post(body string, headers ...string) (status int, answer string) {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.BaseURL, strings.NewReader(body))
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+r.Key+"/20260101/"+r.region+"/gamelift/aws4_request, SignedHeaders=host, Signature=0")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.HTTP.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(read)
}

func (r rig) try(operation, body string) (int, doc) {
	r.t.Helper()
	service := "GameLift"
	if strings.Contains(operation, "Resource") && !strings.Contains(strings.ToLower(operation), "tag") {
		service = "CloudApiService"
	}
	status, answer := r.post(body, "X-Amz-Target", service+"."+operation)
	read := parse(r.t, answer)
	for _, problem := range models()[service].checkAnswer(operation, status, read.value) {
		r.t.Errorf("%s departs from the model: %s", operation, problem)
	}
	return status, read
}

func (r rig) call(operation string, members ...string) doc {
	r.t.Helper()
	status, answer := r.try(operation, body(members))
	if status != http.StatusOK {
		r.t.Fatalf("%s: got %d %s", operation, status, answer)
	}
	return answer
}

// body takes a whole object, or its members.
func body(members []string) string {
	if len(members) == 1 && strings.HasPrefix(members[0], "{") {
		return members[0]
	}
	return object(members...)
}

func (r rig) refused(code, cause, operation string, members ...string) {
	r.t.Helper()
	status, answer := r.try(operation, body(members))
	if status != http.StatusBadRequest || answer.at("__type").String() != code+"Exception" || !strings.Contains(answer.at("Message").String(), cause) {
		r.t.Errorf("%s: got %d %s, want %s with %q", operation, status, answer, code, cause)
	}
}

// until repeats a call until its answer has a value at a path.
func (r rig) until(path, value, operation string, members ...string) (answer doc) {
	r.t.Helper()
	testkit.Eventually(r.t, path+" to be "+value, func() bool {
		answer = r.call(operation, members...)
		return answer.at(path).String() == value
	})
	return answer
}

// settled returns the latest version of a definition once it has a status.
func (r rig) settled(name, status string) doc {
	r.t.Helper()
	return r.until("ContainerGroupDefinition.Status", status, "DescribeContainerGroupDefinition", `"Name": `+text(name)).at("ContainerGroupDefinition")
}

func (r rig) define(definition string) doc {
	r.t.Helper()
	return r.settled(r.call("CreateContainerGroupDefinition", definition).at("ContainerGroupDefinition.Name").String(), "READY")
}

// launch starts a fleet of arena, and returns its FleetId as a member once it is ACTIVE.
func (r rig) launch(members ...string) string {
	r.t.Helper()
	created := r.call("CreateContainerFleet", append([]string{role, `"GameServerContainerGroupDefinitionName": "arena"`}, members...)...)
	fleet := `"FleetId": ` + text(created.at("ContainerFleet.FleetId").value)
	r.until("ContainerFleet.Status", "ACTIVE", "DescribeContainerFleet", fleet)
	return fleet
}

// sim reads one of bunnysim's own routes.
func (r rig) sim(path string) doc {
	r.t.Helper()
	return parse(r.t, r.Call(http.MethodGet, "/_sim"+path, "").Want(http.StatusOK).Body)
}
