package azure

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// systemIdentity is what a secret, a registry or a setting calls the app's own identity.
const systemIdentity = "system"

// principal is one managed identity that a resource has.
type principal struct {
	// name is systemIdentity, or the ID of a user-assigned identity.
	name       string
	id, client string
}

// principals has the system-assigned identity first.
func (i identity) principals() (all []principal) {
	if i.PrincipalID != "" {
		all = append(all, principal{systemIdentity, i.PrincipalID, guidOf(i.PrincipalID + "/client")})
	}
	if strings.HasSuffix(string(i.Type), "UserAssigned") {
		for _, id := range slices.Sorted(maps.Keys(i.UserAssigned)) {
			all = append(all, principal{id, i.UserAssigned[id].PrincipalID, i.UserAssigned[id].ClientID})
		}
	}
	return all
}

func (i identity) principal(name string) (principal, bool) {
	for _, p := range i.principals() {
		if strings.EqualFold(p.name, name) {
			return p, true
		}
	}
	return principal{}, false
}

// notAssigned says why a resource cannot act as the identity of this name.
func notAssigned(owner, name string) string {
	if strings.EqualFold(name, systemIdentity) {
		return fmt.Sprintf("The %s has no system-assigned identity: add SystemAssigned to its identity.type.", owner)
	}
	return fmt.Sprintf("The %s does not have that identity: add it to its identity.userAssignedIdentities.", owner)
}

// useIdentities does what the platform does with an app's identities when it is written: it fetches
// the values of Key Vault references into the body, and logs in to registries. If it cannot, the write fails.
func (s *service) useIdentities(tx *state.Tx, a *app, e environment) error {
	problems, err := s.fetchReferences(tx, a)
	if err != nil {
		return err
	}
	more, err := s.checkPulls(tx, *a, e)
	if problems = append(problems, more...); len(problems) > 0 {
		a.fail("The following field(s) are either invalid or missing. " + strings.Join(problems[:min(len(problems), api.MaxProblems)], " "))
	}
	return err
}

// invalidField has Azure's words for a problem, and then the reason, which Azure does not give.
func invalidField(field, value, details, reason string) string {
	return fmt.Sprintf(`Field '%s' is invalid with details: 'Invalid value: "%s": %s';. %s`, field, value, details, reason)
}

// lifecycle says which containers may get an identity's tokens. The platform itself always may.
type lifecycle string

const (
	forInit lifecycle = "Init"
	forMain lifecycle = "Main"
	forAll  lifecycle = "All"
)

// Values implements api.Enum.
func (lifecycle) Values() []string { return []string{"Init", "Main", "All", "None"} }

type identitySetting struct {
	Identity  string    `json:"identity"`
	Lifecycle lifecycle `json:"lifecycle"`
}

// decodeIdentitySettings reads what earlier versions stored unchecked.
func decodeIdentitySettings(stored opaque) ([]identitySetting, *api.Report) {
	var wrapped struct {
		Settings []identitySetting `json:"identitySettings"`
	}
	text, _ := json.Marshal(map[string]opaque{"identitySettings": stored}) // what was parsed from JSON can be encoded
	report, err := api.Unmarshal(text, &wrapped)
	if err != nil {
		return nil, new(api.Report)
	}
	return wrapped.Settings, report
}

func checkIdentitySettings(report *api.Report, sent opaque) {
	settings, found := decodeIdentitySettings(sent)
	for _, problem := range found.List {
		report.Add(configurationPath.Field(problem.Field), "%s", problem.Message)
	}
	names := uniqueNames{report: report}
	for i, setting := range settings {
		field := configurationPath.Key("identitySettings").Index(i).Field("identity")
		report.Text(field, setting.Identity, 1024)
		names.add(field, keyOf(setting.Identity))
	}
}

func (a app) lifecycleOf(p principal) lifecycle {
	settings, _ := decodeIdentitySettings(a.configuration().IdentitySettings)
	for _, setting := range settings {
		if strings.EqualFold(setting.Identity, p.name) && setting.Lifecycle != "" {
			return setting.Lifecycle
		}
	}
	return forAll
}
