package gamelift

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/snapshot"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// roles are kept by their names in lower case. They belong to no region.
const roles state.Table[role] = "gamelift.roles"

// IAM's limits on the characters of a policy, but for white space.
const (
	maxTrustPolicy    = 4096
	maxInlinePolicies = 10240
)

// role is an IAM role. It is only stored: it grants and denies nothing.
type role struct {
	roleSettings
	ID      string
	Created timestamp
}

// roleSettings have the names of the CloudFormation schema.
type roleSettings struct {
	RoleName                 string         `json:",omitzero" range:"1..64" form:"iamName"`
	Path                     string         `json:",omitzero" range:"1..512" form:"iamPath"`
	AssumeRolePolicyDocument policyDocument `required:"yes"`
	Description              string         `json:",omitzero" range:"0..1000"`
	MaxSessionDuration       *int           `json:",omitzero" range:"3600..43200"`
	PermissionsBoundary      string         `json:",omitzero" range:"20..2048" form:"policy"`
	ManagedPolicyArns        []string       `json:",omitempty" range:"0..20" each:"20..2048" form:"policy"`
	Policies                 []inlinePolicy `json:",omitempty" range:"0..1000"`
	Tags                     []tag          `json:",omitempty" range:"0..50"`
}

type inlinePolicy struct {
	PolicyName     string         `required:"yes" range:"1..128" form:"iamName"`
	PolicyDocument policyDocument `required:"yes"`
}

// policyDocument is the JSON of a policy. Cloud Control takes it as an object or in a string, and gives it back in the same way.
type policyDocument struct {
	text     string
	isObject bool
}

func (d policyDocument) MarshalJSON() ([]byte, error) {
	if d.isObject {
		return []byte(d.text), nil
	}
	return json.Marshal(d.text)
}

func (d *policyDocument) UnmarshalJSON(data []byte) error {
	if d.isObject = data[0] == '{'; d.isObject {
		d.text = compacted(data)
		return nil
	}
	return json.Unmarshal(data, &d.text)
}

// compacted returns "" for what is not JSON.
func compacted(text []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text)
	return compact.String()
}

func (d policyDocument) size() int { return len(compacted([]byte(d.text))) }

func (d policyDocument) isPolicy() bool {
	statement := decoded[map[string]json.RawMessage]([]byte(d.text))["Statement"]
	return len(statement) > 0 && (statement[0] == '{' || statement[0] == '[')
}

const malformedPolicy = "MalformedPolicyDocument"

func (r roleSettings) check() error {
	if err := checkMembers(r).err(); err != nil {
		return err
	}
	if !r.AssumeRolePolicyDocument.isPolicy() {
		return refuse(malformedPolicy, "AssumeRolePolicyDocument must be a JSON object with a Statement.")
	}
	size := 0
	for i, p := range r.Policies {
		if size += p.PolicyDocument.size(); !p.PolicyDocument.isPolicy() {
			return refuse(malformedPolicy, "The PolicyDocument of %s must be a JSON object with a Statement.", p.PolicyName)
		}
		if r.policyNamed(p.PolicyName) != i {
			return refuse(invalidRequest, "Policies has two named %s.", p.PolicyName)
		}
	}
	if size > maxInlinePolicies || r.AssumeRolePolicyDocument.size() > maxTrustPolicy {
		return refuse(limitExceeded, "A role's trust policy may have %d characters, and its inline policies %d in all.", maxTrustPolicy, maxInlinePolicies)
	}
	return nil
}

// policyNamed returns the index of an inline policy, or -1.
func (r roleSettings) policyNamed(name string) int {
	return slices.IndexFunc(r.Policies, func(p inlinePolicy) bool { return strings.EqualFold(p.PolicyName, name) })
}

func (r role) arn() string { return "arn:aws:iam::" + accountNumber + ":role" + r.Path + r.RoleName }

func (s scope) role(name string) (role, error) {
	r, err := roles.Get(s.tx, strings.ToLower(name))
	if errors.Is(err, state.ErrNotFound) {
		return r, refuse(notFound, "The role with name %.64s cannot be found.", name)
	}
	return r, err
}

func (s scope) createRole(settings roleSettings) (role, error) {
	r := role{settings, "AROA" + workload.RandomID("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 17), now()}
	if _, err := roles.Get(s.tx, strings.ToLower(r.RoleName)); err == nil {
		return r, refuse(conflict, "Role with name %s already exists.", r.RoleName)
	}
	err := s.saveRole(&r)
	return r, err
}

// saveRole fills in a role's defaults, and stores it if it keeps IAM's rules.
func (s scope) saveRole(r *role) error {
	r.Path, r.MaxSessionDuration = cmp.Or(r.Path, "/"), cmp.Or(r.MaxSessionDuration, new(3600))
	if err := r.check(); err != nil {
		return err
	}
	return roles.Put(s.tx, strings.ToLower(r.RoleName), *r)
}

func restoreRole(tx *state.Tx, id string, r role) error {
	if id != strings.ToLower(r.RoleName) {
		return snapshot.ErrWrongID
	}
	return scope{tx: tx}.saveRole(&r)
}

// remarkOnRole warns of a fleet whose role is known here, and could not be assumed by the service.
func (s scope) remarkOnRole(f fleet) []notice {
	const service = "gamelift.amazonaws.com"
	arn := f.Settings.FleetRoleArn
	r, err := s.role(arn[strings.LastIndexByte(arn, '/')+1:])
	if err != nil || r.arn() != arn || strings.Contains(r.AssumeRolePolicyDocument.text, service) {
		return nil
	}
	return []notice{remark(fmt.Sprintf("the trust policy of the role %s does not name %s: the fleet runs here, but would not on the service", r.RoleName, service))}
}
