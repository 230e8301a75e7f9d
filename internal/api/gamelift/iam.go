package gamelift

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// roleOperations are the calls to IAM with which scripts set up a fleet's role. Each is followed by the members that it requires.
func roleOperations() map[target]operation {
	return map[target]operation{
		{iam, "CreateRole"}:             serveForm(writing(createRole), "RoleName", "AssumeRolePolicyDocument"),
		{iam, "GetRole"}:                serveForm(readingRole(getRole), "RoleName"),
		{iam, "ListRoles"}:              serveForm(reading(listRoles)),
		{iam, "UpdateRole"}:             serveForm(editingRole(updateRole), "RoleName"),
		{iam, "UpdateAssumeRolePolicy"}: serveForm(editingRole(updateTrustPolicy), "RoleName", "PolicyDocument"),
		{iam, "DeleteRole"}:             serveForm(writing(deleteRole), "RoleName"),

		{iam, "AttachRolePolicy"}:         serveForm(editingRole(attachPolicy), "RoleName", "PolicyArn"),
		{iam, "DetachRolePolicy"}:         serveForm(editingRole(detachPolicy), "RoleName", "PolicyArn"),
		{iam, "ListAttachedRolePolicies"}: serveForm(readingRole(listAttachedPolicies), "RoleName"),
		{iam, "PutRolePolicy"}:            serveForm(editingRole(putPolicy), "RoleName", "PolicyName", "PolicyDocument"),
		{iam, "GetRolePolicy"}:            serveForm(readingRole(getPolicy), "RoleName", "PolicyName"),
		{iam, "DeleteRolePolicy"}:         serveForm(editingRole(deletePolicy), "RoleName", "PolicyName"),
		{iam, "ListRolePolicies"}:         serveForm(readingRole(listPolicies), "RoleName"),

		{iam, "TagRole"}:      serveForm(editingRole(tagRole), "RoleName"),
		{iam, "UntagRole"}:    serveForm(editingRole(untagRole), "RoleName"),
		{iam, "ListRoleTags"}: serveForm(readingRole(listRoleTags), "RoleName"),
	}
}

func readingRole[Out any](handler func(role, url.Values) (Out, error)) func(caller, url.Values) (Out, error) {
	return reading(func(s scope, in url.Values) (out Out, err error) {
		r, err := s.role(in.Get("RoleName"))
		if err != nil {
			return out, err
		}
		return handler(r, in)
	})
}

func editingRole(edit func(*role, url.Values) error) func(caller, url.Values) (nothing, error) {
	return writing(func(s scope, in url.Values) (nothing, error) {
		r, err := s.role(in.Get("RoleName"))
		if err != nil {
			return nothing{}, err
		}
		if err := edit(&r, in); err != nil {
			return nothing{}, err
		}
		return nothing{}, s.saveRole(&r)
	})
}

// wire is a policy as IAM's answers have it: percent-encoded.
func (d policyDocument) wire() string { return strings.ReplaceAll(url.QueryEscape(d.text), "+", "%20") }

type roleView struct {
	Path, RoleName           string
	RoleID                   string `xml:"RoleId"`
	Arn, CreateDate          string
	AssumeRolePolicyDocument string
	Description              string `xml:",omitempty"`
	MaxSessionDuration       int
	PermissionsBoundary      *permissionsBoundary
	Tags                     *members[tag]
}

type permissionsBoundary struct{ PermissionsBoundaryType, PermissionsBoundaryArn string }

func (r role) view() roleView {
	view := roleView{r.Path, r.RoleName, r.ID, r.arn(), r.Created.text(), r.AssumeRolePolicyDocument.wire(), r.Description, *r.MaxSessionDuration, nil, nil}
	if r.PermissionsBoundary != "" {
		view.PermissionsBoundary = &permissionsBoundary{"PermissionsBoundaryPolicy", r.PermissionsBoundary}
	}
	if len(r.Tags) > 0 {
		view.Tags = &members[tag]{r.Tags}
	}
	return view
}

type roleAnswer struct{ Role roleView }

func createRole(s scope, in url.Values) (roleAnswer, error) {
	r := role{roleSettings: roleSettings{
		RoleName: in.Get("RoleName"), Path: in.Get("Path"), PermissionsBoundary: in.Get("PermissionsBoundary"),
		AssumeRolePolicyDocument: policyDocument{text: in.Get("AssumeRolePolicyDocument")},
	}}
	if err := errors.Join(updateRole(&r, in), tagRole(&r, in)); err != nil {
		return roleAnswer{}, err
	}
	r, err := s.createRole(r.roleSettings)
	if err != nil {
		return roleAnswer{}, err
	}
	return roleAnswer{r.view()}, nil
}

func getRole(r role, _ url.Values) (roleAnswer, error) { return roleAnswer{r.view()}, nil }

// listEnd is the members that say whether a list goes on. The lists of one role always come whole.
type listEnd struct {
	IsTruncated bool
	Marker      string `xml:",omitempty"`
}

type rolesAnswer struct {
	Roles members[roleView]
	listEnd
}

func listRoles(s scope, in url.Values) (answer rolesAnswer, err error) {
	limit, err := number(in, "MaxItems")
	if err != nil || or(limit, 1) < 1 {
		return answer, refuse(invalidRequest, "MaxItems must be a whole number from 1 up.")
	}
	all, err := roles.All(s.tx)
	if err != nil {
		return answer, err
	}
	var marker *string
	if in.Has("Marker") {
		marker = new(in.Get("Marker"))
	}
	all = slices.DeleteFunc(all, func(r role) bool { return !strings.HasPrefix(r.Path, in.Get("PathPrefix")) })
	all, answer.Marker, err = page(all, func(r role) string { return r.RoleName }, limit, marker)
	answer.IsTruncated = answer.Marker != ""
	for _, r := range all {
		answer.Roles.Items = append(answer.Roles.Items, r.view())
	}
	return answer, err
}

func updateRole(r *role, in url.Values) error {
	if in.Has("Description") {
		r.Description = in.Get("Description")
	}
	duration, err := number(in, "MaxSessionDuration")
	if duration != nil {
		r.MaxSessionDuration = duration
	}
	return err
}

func updateTrustPolicy(r *role, in url.Values) error {
	r.AssumeRolePolicyDocument = policyDocument{text: in.Get("PolicyDocument")}
	return nil
}

func deleteRole(s scope, in url.Values) (nothing, error) {
	r, err := s.role(in.Get("RoleName"))
	if err != nil {
		return nothing{}, err
	}
	if len(r.ManagedPolicyArns)+len(r.Policies) > 0 {
		refusal := refuse("DeleteConflict", "The role %s has policies. Detach and delete them first.", r.RoleName)
		refusal.Status = http.StatusConflict
		return nothing{}, refusal
	}
	return nothing{}, roles.Delete(s.tx, strings.ToLower(r.RoleName))
}

func attachPolicy(r *role, in url.Values) error {
	if arn := in.Get("PolicyArn"); !slices.Contains(r.ManagedPolicyArns, arn) {
		r.ManagedPolicyArns = append(r.ManagedPolicyArns, arn)
	}
	return nil
}

func detachPolicy(r *role, in url.Values) error {
	i := slices.Index(r.ManagedPolicyArns, in.Get("PolicyArn"))
	if i < 0 {
		return refuse(notFound, "The policy %.256s is not attached to the role %s.", in.Get("PolicyArn"), r.RoleName)
	}
	r.ManagedPolicyArns = slices.Delete(r.ManagedPolicyArns, i, i+1)
	return nil
}

type attachedPolicy struct{ PolicyName, PolicyArn string }

type attachedPoliciesAnswer struct {
	AttachedPolicies members[attachedPolicy]
	listEnd
}

func listAttachedPolicies(r role, _ url.Values) (answer attachedPoliciesAnswer, _ error) {
	for _, arn := range r.ManagedPolicyArns {
		answer.AttachedPolicies.Items = append(answer.AttachedPolicies.Items, attachedPolicy{arn[strings.LastIndexByte(arn, '/')+1:], arn})
	}
	return answer, nil
}

func putPolicy(r *role, in url.Values) error {
	put := inlinePolicy{in.Get("PolicyName"), policyDocument{text: in.Get("PolicyDocument")}}
	if i := r.policyNamed(put.PolicyName); i >= 0 {
		r.Policies[i] = put
	} else {
		r.Policies = append(r.Policies, put)
	}
	return nil
}

func (r role) findPolicy(in url.Values) (int, error) {
	if i := r.policyNamed(in.Get("PolicyName")); i >= 0 {
		return i, nil
	}
	return 0, refuse(notFound, "The role %s has no policy named %.128s.", r.RoleName, in.Get("PolicyName"))
}

type policyAnswer struct{ RoleName, PolicyName, PolicyDocument string }

func getPolicy(r role, in url.Values) (policyAnswer, error) {
	i, err := r.findPolicy(in)
	if err != nil {
		return policyAnswer{}, err
	}
	return policyAnswer{r.RoleName, r.Policies[i].PolicyName, r.Policies[i].PolicyDocument.wire()}, nil
}

func deletePolicy(r *role, in url.Values) error {
	i, err := r.findPolicy(in)
	if err == nil {
		r.Policies = slices.Delete(r.Policies, i, i+1)
	}
	return err
}

type policyNamesAnswer struct {
	PolicyNames members[string]
	listEnd
}

func listPolicies(r role, _ url.Values) (answer policyNamesAnswer, _ error) {
	for _, p := range r.Policies {
		answer.PolicyNames.Items = append(answer.PolicyNames.Items, p.PolicyName)
	}
	return answer, nil
}

func tagRole(r *role, in url.Values) error {
	for i, key := range items(in, "Tags.member.%d.Key") {
		r.Tags = withTags(r.Tags, []tag{{key, new(in.Get(fmt.Sprintf("Tags.member.%d.Value", i+1)))}})
	}
	return nil
}

func untagRole(r *role, in url.Values) error {
	keys := items(in, "TagKeys.member.%d")
	r.Tags = slices.DeleteFunc(r.Tags, func(t tag) bool { return slices.Contains(keys, t.Key) })
	return nil
}

type roleTagsAnswer struct {
	Tags members[tag]
	listEnd
}

func listRoleTags(r role, _ url.Values) (roleTagsAnswer, error) {
	return roleTagsAnswer{Tags: members[tag]{r.Tags}}, nil
}
