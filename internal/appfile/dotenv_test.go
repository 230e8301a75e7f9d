package appfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

const namesOfKeys = `{"app": {"name": "shop", "regions": ["DE"], "containers": {"web": {"image": "acme/web:1",
	"env": {"MAIL_TOKEN": "MAIL_TOKEN", "MODE": "live", "URL": "PROD_URL", "EMPTY": "BLANK", "WHERE": "HOME"}}}}}`

func variablesOf(file *appfile.File) string {
	var all []string
	for _, v := range file.App.Containers[0].Variables {
		all = append(all, v.Name+"="+v.Value)
	}
	return strings.Join(all, " ")
}

func TestAValueThatNamesAKeyOfDotenvStandsForIt(t *testing.T) {
	inFolder(t, "deploy/bunny.jsonc", namesOfKeys, ".env", "live=from another folder",
		"deploy/.env", "\ufeffMAIL_TOKEN=old\r\nnot a setting\r\nHOME\r\nexport MAIL_TOKEN = made-up # why\r\nPROD_URL=\"a\\tb\\$\" more\r\nBLANK=#\r\n")
	file := testkit.Value(appfile.Load("deploy"))(t)
	if diff := cmp.Diff("MAIL_TOKEN=made-up MODE=live URL=a\tb\\$ EMPTY= WHERE=HOME", variablesOf(file)); diff != "" {
		t.Error(diff)
	}
	if len(file.Notes) != 1 || !strings.Contains(file.Notes[0].Message, "takes MAIL_TOKEN, URL, EMPTY from deploy") {
		t.Errorf("the notes are %v", file.Notes)
	}
}

func TestValuesStayAsWrittenWithoutDotenvAndInOtherForms(t *testing.T) {
	for _, files := range [][]string{
		{"bunny.jsonc", namesOfKeys},
		{"bunny.jsonc", namesOfKeys, ".env/bin/python", ""},
		{"bunny.jsonc", namesOfKeys, ".env", "A='open\nMAIL_TOKEN=made-up"},
		{"bunny.json", `{"id": "a", "containers": [{"name": "web", "image": "a", "env": {"MAIL_TOKEN": "MAIL_TOKEN"}}]}`, ".env", "MAIL_TOKEN=made-up"},
	} {
		if got := variablesOf(load(t, files...)); !strings.HasPrefix(got, "MAIL_TOKEN=MAIL_TOKEN") {
			t.Errorf("%q gave %s", files, got)
		}
	}
}

func TestEndpointsAreNamedAsByTheOfficialCLI(t *testing.T) {
	file := load(t, "bunny.jsonc", `{"app": {"name": "a", "containers": {
		"a": {"image": "a", "endpoints": [{"type": "cdn", "name": "www"}, {"type": "cdn"}, {"type": "anycast", "name": "cdn-2"}]},
		"b": {"image": "a", "endpoints": [{"type": "cdn"}, {"type": "anycast"}]}}}}`)
	var names []string
	for _, c := range file.App.Containers {
		for _, e := range c.Endpoints {
			names = append(names, e.DisplayName)
		}
	}
	if diff := cmp.Diff([]string{"www", "cdn", "cdn-2", "cdn-3", "anycast"}, names); diff != "" {
		t.Error(diff)
	}
}
