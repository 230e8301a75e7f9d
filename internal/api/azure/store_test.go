package azure

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAddressIsMadeOfItsPath(f *testing.F) {
	f.Add("/subscriptions/s/resourceGroups/g/providers/A.B/c/d/e/f/providers/G.H/i/j")
	f.Add("/subscriptions/s/providers/A.B/c")
	f.Add("/subscriptions/s/resourceGroups/providers/providers/A.B/c/providers/providers")
	f.Fuzz(func(t *testing.T, path string) {
		a, ok := parseAddress(path)
		if !ok {
			return
		}
		for _, id := range []string{a.subscription, a.group, a.root, a.parent} {
			if !strings.HasPrefix(path+"/", id+"/") {
				t.Errorf("%q does not lie in %q", path, id)
			}
		}
		if id := (kind{Type: a.kind}).idOf(a.parent, a); !strings.EqualFold(strings.TrimSuffix(id, "/"), path) {
			t.Errorf("%q was put together as %q", path, id)
		}
	})
}

func FuzzFilterReadsBackAnyValue(f *testing.F) {
	f.Add("it's", "name eq 'a' or substringof('b', name)")
	f.Add("' or name eq '", "name eq")
	f.Fuzz(func(t *testing.T, value, other string) {
		words := []string{"name", "substringof"}
		parseFilter(other, words)
		text := "name eq '" + strings.ReplaceAll(value, "'", "''") + "'"
		got, ok := parseFilter(text, words)
		if ok != (len(text) <= maxFilterLength) || ok && !got.passes(func(c condition) bool { return c.holdsFor(value) }) {
			t.Errorf("%q gave %v", text, got)
		}
	})
}

func FuzzActionsMatchAsARegularExpressionWould(f *testing.F) {
	for _, pattern := range []string{"*", "*/read", "a/*/read", "a/*b*/read", "a/b", "a/b/read*d", "a/b/read"} {
		f.Add(pattern, "a/b/read")
	}
	f.Fuzz(func(t *testing.T, pattern, action string) {
		reference, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err == nil && utf8.ValidString(action) && matchesAction(pattern, action) != reference.MatchString(action) {
			t.Errorf("%q and %q: want %t", pattern, action, reference.MatchString(action))
		}
	})
}

func TestRolesAllowWhatTheyListAndDoNotExcept(t *testing.T) {
	const pull, getSecret = registryType + "/pull/read", "Microsoft.KeyVault/vaults/secrets/getSecret/action"
	var pullers, readers, assigners []string
	for _, r := range builtInRoles() {
		for _, p := range r.Permissions {
			if grants(p.Actions, p.NotActions, pull) {
				pullers = append(pullers, r.Name)
			}
			if grants(p.Actions, p.NotActions, roleAssignmentType+"/write") {
				assigners = append(assigners, r.Name)
			}
			if grants(p.DataActions, p.NotDataActions, getSecret) {
				readers = append(readers, strings.TrimPrefix(r.Name, "Key Vault "))
			}
		}
	}
	for want, got := range map[string][]string{
		"Owner, Contributor, Reader, User Access Administrator, Role Based Access Control Administrator, AcrPull, AcrPush": pullers,
		"Administrator, Certificate User, Secrets Officer, Secrets User":                                                   readers,
		"Owner": assigners,
	} {
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
