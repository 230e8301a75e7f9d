package azcli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api/azure"
)

// profile is azureProfile.json.
type profile struct {
	Installation  string         `json:"installationId,omitzero"`
	Subscriptions []subscription `json:"subscriptions"`
}

type subscription struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Default    bool   `json:"isDefault"`
	State      string `json:"state"`
	Cloud      string `json:"environmentName"`
	Tenant     string `json:"tenantId"`
	HomeTenant string `json:"homeTenantId"`
	User       user   `json:"user"`
}

type user struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// principal is an entry of service_principal_entries.json.
type principal struct {
	Client string `json:"client_id"`
	Tenant string `json:"tenant"`
	Secret string `json:"client_secret"`
}

// logIn writes what `az login` would, with these subscriptions besides the earlier ones. It keeps the choice of `az account set`.
func logIn(dir, key string, named []string) error {
	path := filepath.Join(dir, "azureProfile.json")
	p := readJSON[profile](path)
	for _, name := range append([]string{azure.SubscriptionID}, named...) {
		if !slices.ContainsFunc(p.Subscriptions, func(s subscription) bool { return strings.EqualFold(s.ID, name) || strings.EqualFold(s.Name, name) }) {
			p.Subscriptions = append(p.Subscriptions, newSubscription(name))
		}
	}
	chosen := max(0, slices.IndexFunc(p.Subscriptions, func(s subscription) bool { return s.Default }))
	for i, s := range p.Subscriptions {
		p.Subscriptions[i] = subscription{s.ID, s.Name, i == chosen, "Enabled", azure.CloudName, azure.TenantID, azure.TenantID, user{azure.ClientID, "servicePrincipal"}}
	}
	// The last token may be that of another server on the same port.
	err := os.Remove(filepath.Join(dir, "msal_token_cache.json"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, writeJSON(path, p), writeJSON(filepath.Join(dir, "service_principal_entries.json"), []principal{{azure.ClientID, azure.TenantID, key}}))
}

// newSubscription takes an ID or a name. A name always gets the same ID.
func newSubscription(name string) subscription {
	switch {
	case name == azure.SubscriptionID:
		return subscription{ID: name, Name: azure.CloudName}
	case uuid.Validate(name) == nil:
		return subscription{ID: name, Name: name}
	}
	return subscription{ID: uuid.NewSHA1(uuid.NameSpaceURL, []byte(strings.ToLower(name))).String(), Name: name}
}

// skipVersionCheck makes az believe that it has looked for a newer version, for which it has no setting.
// If the version that it finds here is not its own, it only empties the file, and has told its own by the next time.
func skipVersionCheck(dir string) error {
	type local struct {
		Version string `json:"local"`
	}
	index := readJSON[struct{ Version string }](filepath.Join(dir, "commandIndex.json"))
	own := local{cmp.Or(index.Version, "0")}
	return writeJSON(filepath.Join(dir, "versionCheck.json"), map[string]map[string]local{"versions": {"azure-cli": own, "core": own}})
}

// readJSON takes a file that is missing, or that az left unfinished, for an empty one.
func readJSON[T any](path string) (value T) {
	text, _ := os.ReadFile(path)
	_ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &value)
	return value
}

func writeJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replaceFile(path, text, 0o600)
}
