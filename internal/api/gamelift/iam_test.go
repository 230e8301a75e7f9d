package gamelift_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestIAMKeepsARoleAndRefusesInItsOwnWords(t *testing.T) {
	r := newRig(t)
	const policy = "arn:aws:iam::aws:policy/GameLiftContainerFleetPolicy"
	document := url.QueryEscape(`{"Statement": [{"Sid": "a+b <c>"}]}`)
	for _, step := range []struct {
		form   string
		status int
		says   string
	}{
		{"GetRole&RoleName=fleet", 404, "<Code>NoSuchEntity</Code>"},
		{"CreateRole&RoleName=fleet", 400, "AssumeRolePolicyDocument is required"},
		{"CreateRole&RoleName=fleet&AssumeRolePolicyDocument=trust.json", 400, "<Code>MalformedPolicyDocument</Code>"},
		{"CreateRole&RoleName=a+b&AssumeRolePolicyDocument=" + document, 400, "<Code>ValidationError</Code>"},
		{"CreateRole&RoleName=fleet&MaxSessionDuration=long&AssumeRolePolicyDocument=" + document, 400, "<Code>ValidationError</Code>"},
		{"CreateRole&RoleName=fleet&Path=/games/&Tags.member.1.Key=k&Tags.member.1.Value=%3C&AssumeRolePolicyDocument=" + document, 200, ":role/games/fleet</Arn>"},
		{"CreateRole&RoleName=FLEET&AssumeRolePolicyDocument=" + document, 409, "<Code>EntityAlreadyExists</Code>"},
		{"CreateRole&RoleName=other&AssumeRolePolicyDocument=" + document, 200, "<MaxSessionDuration>3600<"},
		{"ListRoles&MaxItems=1", 200, "<IsTruncated>true<"},
		{"ListRoles&PathPrefix=/games/&MaxItems=1", 200, "<IsTruncated>false<"},
		{"UpdateRole&RoleName=fleet&MaxSessionDuration=60", 400, "from 3600 to 43200"},
		{"UpdateRole&RoleName=fleet&Description=blue", 200, "<UpdateRoleResult>"},
		{"UpdateAssumeRolePolicy&RoleName=fleet&PolicyDocument=" + url.QueryEscape(`{"Statement":{}}`), 200, "<UpdateAssumeRolePolicyResponse"},
		{"GetRole&RoleName=Fleet", 200, "%7B%7D%7D</AssumeRolePolicyDocument><Description>blue<"},
		{"ListRoleTags&RoleName=fleet", 200, "<member><Key>k</Key><Value>&lt;</Value></member>"},
		{"UntagRole&RoleName=fleet&TagKeys.member.1=k", 200, ""},
		{"ListRoleTags&RoleName=fleet", 200, "<Tags></Tags>"},
		{"AttachRolePolicy&RoleName=fleet&PolicyArn=GameLiftContainerFleetPolicy", 400, "a policy&#39;s ARN"},
		{"AttachRolePolicy&RoleName=fleet&PolicyArn=" + policy, 200, ""},
		{"ListAttachedRolePolicies&RoleName=fleet", 200, "<PolicyName>GameLiftContainerFleetPolicy<"},
		{"PutRolePolicy&RoleName=fleet&PolicyName=p&PolicyDocument=" + url.QueryEscape(`{"Statement":["`+strings.Repeat("x", 10240)+`"]}`), 409, "<Code>LimitExceeded</Code>"},
		{"PutRolePolicy&RoleName=fleet&PolicyName=p&PolicyDocument=" + document, 200, ""},
		{"ListRolePolicies&RoleName=fleet", 200, "<member>p</member>"},
		{"GetRolePolicy&RoleName=fleet&PolicyName=p", 200, "a%2Bb%20%3Cc%3E"},
		{"DeleteRolePolicy&RoleName=fleet&PolicyName=p", 200, ""},
		{"DeleteRole&RoleName=fleet", 409, "<Code>DeleteConflict</Code>"},
		{"DetachRolePolicy&RoleName=fleet&PolicyArn=" + policy, 200, ""},
		{"DetachRolePolicy&RoleName=fleet&PolicyArn=" + policy, 404, "is not attached"},
		{"DeleteRole&RoleName=fleet", 200, ""},
		{"GetRole&RoleName=fleet", 404, "<Code>NoSuchEntity</Code>"},
		{"CreateUser&UserName=me", http.StatusBadRequest, "does not emulate CreateUser of iam"},
	} {
		status, answer := r.post("Action="+step.form, "Authorization", "AWS4-HMAC-SHA256 Credential="+r.Key+"/20260101/us-east-1/iam/aws4_request")
		if status != step.status || !strings.Contains(answer, step.says) {
			t.Errorf("%.100s: got %d %s, want %d with %q", step.form, status, answer, step.status, step.says)
		}
	}
}
