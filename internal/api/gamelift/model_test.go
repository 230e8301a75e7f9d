package gamelift_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

// departures are where answers knowingly differ from the models, by the end of the problem's path.
func departures() map[string]string {
	return map[string]string{
		".GameServerContainerDefinition.Vcpu is not in the model": "the service gained it after this model was published",
		".ConnectionPort is above its maximum":                    "a port that is taken is replaced by one of the system's choice",
		".Port is above its maximum":                              "likewise, for a game session",
		"ThrottlingException is not declared":                     "every service of AWS may throttle, and a fault can ask for it",
		"SerializationException is not declared":                  "it comes from the protocol, before any operation",
	}
}

// model is a service's description, as botocore ships it.
type model struct {
	Operations map[string]struct {
		Input, Output shapeName
		Errors        []shapeName
	}
	Shapes map[string]shape
}

type shapeName struct{ Shape string }

type shape struct {
	Type, Pattern  string
	Min, Max       *float64
	Enum, Required []string
	Member, Value  shapeName
	Members        map[string]shapeName
}

// models has no entry for a service whose file is not there.
var models = sync.OnceValue(func() map[string]*model {
	loaded := map[string]*model{}
	for service, file := range map[string]string{"GameLift": "gamelift-2015-10-01", "CloudApiService": "cloudcontrol-2021-09-30"} {
		var m model
		data, err := os.ReadFile(filepath.Join(os.Getenv("BUNNYSIM_SPEC_DIR"), "aws", file+".service-2.json"))
		if err == nil && json.Unmarshal(data, &m) == nil {
			loaded[service] = &m
		}
	}
	return loaded
})

func needModel(t *testing.T) *model {
	t.Helper()
	if len(models()) < 2 {
		testkit.Spec(t, "aws")
		t.Fatal("the folder aws in BUNNYSIM_SPEC_DIR lacks the model of GameLift or of Cloud Control")
	}
	return models()["GameLift"]
}

func (m *model) checkAnswer(operation string, status int, answer any) (problems []string) {
	if m == nil {
		return nil
	}
	declared := m.Operations[operation]
	if code := (doc{answer}).at("__type").String(); status == http.StatusOK {
		if declared.Output.Shape != "" || text(answer) != "{}" {
			problems = m.check(operation, declared.Output.Shape, answer)
		}
	} else if !slices.Contains(declared.Errors, shapeName{code}) {
		problems = []string{code + " is not declared"}
	}
	return slices.DeleteFunc(problems, func(problem string) bool {
		for known := range departures() {
			if strings.HasSuffix(problem, known) {
				return true
			}
		}
		return false
	})
}

func (m *model) check(path, name string, value any) (problems []string) {
	s, size, types := m.Shapes[name], math.NaN(), ""
	hold := func(kept bool, problem string) {
		if !kept {
			problems = append(problems, path+problem)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		types = "structure map"
		for _, member := range s.Required {
			hold(value[member] != nil, "."+member+" is missing")
		}
		for member, inner := range value {
			declared, ok := s.Members[member]
			if s.Type == "map" {
				declared, ok = s.Value, true
			}
			if hold(ok, "."+member+" is not in the model"); ok {
				problems = append(problems, m.check(path+"."+member, declared.Shape, inner)...)
			}
		}
	case []any:
		types, size = "list", float64(len(value))
		for _, item := range value {
			problems = append(problems, m.check(path, s.Member.Shape, item)...)
		}
	case string:
		types, size = "string", float64(utf8.RuneCountInString(value))
		hold(s.Enum == nil || slices.Contains(s.Enum, value), " is not of its enum: "+value)
		hold(regexp.MustCompile(s.Pattern).MatchString(value), " does not match its pattern: "+value)
	case float64:
		if types, size = "double timestamp", value; value == math.Trunc(value) {
			types += " integer long"
		}
	case bool:
		types = "boolean"
	}
	hold(slices.Contains(strings.Fields(types), s.Type), fmt.Sprintf(" is no %s: %v", s.Type, value))
	hold(s.Min == nil || size >= *s.Min, " is below its minimum")
	hold(s.Max == nil || size <= *s.Max, " is above its maximum")
	return problems
}

func TestTheModelCheckFindsDepartures(t *testing.T) {
	answer := parse(t, `{"ContainerGroupDefinition": {"Status": "DONE", "VersionNumber": 1.5, "SupportContainerDefinitions": [], "Tags": null}}`)
	if got := needModel(t).checkAnswer("DescribeContainerGroupDefinition", http.StatusOK, answer.value); len(got) != 5 {
		t.Errorf("got %q, want the enum, the integer, the empty list, the unknown member and the missing name", got)
	}
}

// wrongValues returns values just outside what a shape allows. like is one that it allows.
func (s shape) wrongValues(like any) (wrong []any) {
	sized := func(n float64) any {
		switch like := like.(type) {
		case string:
			return (like + strings.Repeat("1", int(n)))[:int(n)]
		case []any:
			return slices.Repeat(like[:1], int(n))
		}
		return n
	}
	if s.Min != nil && (*s.Min > 0 || s.Type == "integer") {
		wrong = append(wrong, sized(*s.Min-1))
	}
	if s.Max != nil {
		wrong = append(wrong, sized(*s.Max+1))
	}
	if s.Enum != nil || s.Pattern != "" {
		wrong = append(wrong, "not valid!")
	}
	return wrong
}

// spoil breaks each rule of each member of a value in turn, and calls try while it is broken.
func (m *model) spoil(path, name string, value any, set func(any), try func(path string)) {
	s := m.Shapes[name]
	for _, wrong := range s.wrongValues(value) {
		set(wrong)
		try(path)
	}
	set(value)
	switch value := value.(type) {
	case []any:
		m.spoil(path+"[0]", s.Member.Shape, value[0], func(v any) { value[0] = v }, try)
	case map[string]any:
		for member, declared := range s.Members {
			inner, at := value[member], strings.TrimPrefix(path+"."+member, ".")
			if inner == nil {
				panic("the test's request lacks " + at)
			}
			if value[member] = nil; slices.Contains(s.Required, member) {
				try(at)
			}
			m.spoil(at, declared.Shape, inner, func(v any) { value[member] = v }, try)
		}
	}
}

func everyMember() string {
	shared := `"EnvironmentOverride": [{"Name": "MODE", "Value": "duel"}], "LinuxCapabilities": {"Include": ["NET_RAW"]},
		"MountPoints": [{"InstancePath": "/maps", "ContainerPath": "/data", "AccessLevel": "READ_ONLY"}]`
	return group(
		`"ContainerGroupType": "GAME_SERVER", "VersionDescription": "first", "Tags": [{"Key": "team", "Value": ""}]`,
		game(shared, after("side", "HEALTHY")),
		support(sidecar("side", shared, after("setup", "SUCCESS"), strings.ReplaceAll(udp, "UDP", "TCP"),
			`"Essential": false, "MemoryHardLimitMebibytes": 64, "Vcpu": 0.25`,
			`"HealthCheck": {"Command": ["CMD", "check"], "Interval": 60, "Timeout": 30, "Retries": 5, "StartPeriod": 0}`), sidecar("setup")))
}

func TestEveryRuleOfTheModelRefusesWithItsMember(t *testing.T) {
	m, r := needModel(t), newRig(t)
	sweep := func(operation, valid string) {
		request, tries := parse(t, valid).value, 0
		m.spoil("", m.Operations[operation].Input.Shape, request, func(any) {}, func(path string) {
			r.refused("InvalidRequest", path+" ", operation, text(request))
			tries++
		})
		t.Logf("%s: %d rules", operation, tries)
		r.call(operation, text(request))
	}
	sweep("CreateContainerGroupDefinition", everyMember())
	r.settled("arena", "READY")
	r.define(daemon())
	sweep("CreateContainerFleet", object(role, `"Description": "d", "InstanceType": "m5.large", "BillingType": "SPOT", "MetricGroups": ["m"],
		"GameServerContainerGroupDefinitionName": "arena", "PerInstanceContainerGroupDefinitionName": "daemon",
		"GameServerContainerGroupsPerInstance": 1, "InstanceConnectionPortRange": {"FromPort": 21000, "ToPort": 21010},
		"InstanceInboundPermissions": [{"FromPort": 21000, "ToPort": 21010, "Protocol": "UDP", "IpRange": "10.0.0.0/8"}],
		"Locations": [{"Location": "eu-west-1"}], "NewGameSessionProtectionPolicy": "FullProtection", "PlayerGatewayMode": "ENABLED",
		"GameSessionCreationLimitPolicy": {"NewGameSessionsPerCreator": 1, "PolicyPeriodInMinutes": 1}, "Tags": [{"Key": "k", "Value": "v"}],
		"LogConfiguration": {"LogDestination": "S3", "S3BucketName": "logs", "LogGroupArn": "arn:aws:logs:us-west-2:123456789012:log-group:g"}`))
}

func TestEveryCapabilityAndInstanceTypeOfTheModelIsKnown(t *testing.T) {
	m, r := needModel(t), newRig(t)
	capabilities := m.Shapes[m.Shapes[m.Shapes["LinuxCapabilities"].Members["Include"].Shape].Member.Shape].Enum
	r.define(group(`"TotalMemoryLimitMebibytes": 4, "TotalVcpuLimit": 0.125`, game(`"LinuxCapabilities": {"Include": `+text(capabilities)+`}`)))
	for _, name := range m.Shapes["EC2InstanceType"].Enum {
		r.refused("InvalidRequest", "fit on a "+name, "CreateContainerFleet", role,
			`"GameServerContainerGroupDefinitionName": "arena", "GameServerContainerGroupsPerInstance": 5000, "InstanceType": `+text(name))
	}
}
