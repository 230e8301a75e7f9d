package keyvault

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Keys are in lower case. A version's value is in state.Secrets, under valuePrefix and the version's key.
const (
	// secrets is keyed by "<vault>/<secret>".
	secrets state.Table[secret] = "azure.vaults.secrets"
	// versions is keyed by "<vault>/<secret>/<version>".
	versions state.Table[Version] = "azure.vaults.versions"

	valuePrefix = "azure/vaults/"
)

// Key Vault's limits.
const (
	maxValue       = 25 << 10
	maxContentType = 255
	maxTags        = 15
	maxTagName     = 512
	maxTagValue    = 256
)

type secret struct {
	Name   string `json:"name"`
	Latest string `json:"latest"`
	// Deleted is platform time, and is set while the secret can be recovered.
	Deleted time.Time `json:"deleted,omitzero"`
}

// Version describes one value of a secret.
type Version struct {
	Secret      string            `json:"secret"`
	ID          string            `json:"id"`
	ContentType string            `json:"contentType,omitzero"`
	Tags        map[string]string `json:"tags,omitzero"`
	Attributes  Attributes        `json:"attributes"`
}

// Attributes has its times in seconds since 1970. Like Azure, a vault gives out a value whatever the two limits say.
type Attributes struct {
	Enabled   bool   `json:"enabled"`
	NotBefore *int64 `json:"nbf,omitzero"`
	Expires   *int64 `json:"exp,omitzero"`
	Created   int64  `json:"created"`
	Updated   int64  `json:"updated"`
}

// Change is what a request sets. What it leaves out stays.
type Change struct {
	Value       *string           `json:"value"`
	ContentType *string           `json:"contentType"`
	Tags        map[string]string `json:"tags"`
	Attributes  struct {
		Enabled   *bool  `json:"enabled"`
		NotBefore *int64 `json:"nbf"`
		Expires   *int64 `json:"exp"`
	} `json:"attributes"`
}

func (c Change) check() error {
	var report api.Report
	if c.Value != nil && len(*c.Value) > maxValue {
		report.Add("value", "must be at most %d bytes, not %d", maxValue, len(*c.Value))
	}
	if c.ContentType != nil && len(*c.ContentType) > maxContentType {
		report.Add("contentType", "must be at most %d characters", maxContentType)
	}
	if len(c.Tags) > maxTags {
		report.Add("tags", "must be at most %d, not %d", maxTags, len(c.Tags))
	}
	for name, value := range c.Tags {
		if len([]rune(name)) > maxTagName || len([]rune(value)) > maxTagValue {
			report.Add("tags", "must have names of at most %d characters and values of at most %d, unlike %.40q", maxTagName, maxTagValue, name)
		}
	}
	return report.Err()
}

func (v *Version) apply(c Change) {
	if c.ContentType != nil {
		v.ContentType = *c.ContentType
	}
	if c.Tags != nil {
		v.Tags = c.Tags
	}
	a := &v.Attributes
	if c.Attributes.Enabled != nil {
		a.Enabled = *c.Attributes.Enabled
	}
	a.NotBefore, a.Expires = cmp.Or(c.Attributes.NotBefore, a.NotBefore), cmp.Or(c.Attributes.Expires, a.Expires)
	a.Updated = time.Now().Unix()
	a.Created = cmp.Or(a.Created, a.Updated)
}

// Secrets is one vault's secrets, within a transaction. Its refusals are Key Vault's.
type Secrets struct {
	Tx    *state.Tx
	Vault Vault
	// Now is platform time, by which a deleted secret is purged.
	Now time.Time
}

func (s Secrets) key(parts ...string) string {
	return strings.ToLower(s.Vault.Name + "/" + strings.Join(parts, "/"))
}

func (s Secrets) isRecoverable(record secret) bool {
	return !record.Deleted.IsZero() && s.Now.Before(record.Deleted.Add(s.Vault.retention()))
}

func (s Secrets) find(name string) (secret, error) {
	record, err := secrets.Get(s.Tx, s.key(name))
	if errors.Is(err, state.ErrNotFound) || err == nil && !record.Deleted.IsZero() {
		return record, s.notFound(name)
	}
	return record, err
}

func (s Secrets) findDeleted(name string) (secret, error) {
	record, err := secrets.Get(s.Tx, s.key(name))
	if errors.Is(err, state.ErrNotFound) || err == nil && !s.isRecoverable(record) {
		return record, refuse(http.StatusNotFound, "SecretNotFound", "Deleted Secret not found: %s", name)
	}
	return record, err
}

func (s Secrets) notFound(name string) error {
	return refuse(http.StatusNotFound, "SecretNotFound", "A secret with (name/id) %s was not found in the key vault %s.", name, s.Vault.Name)
}

func (s Secrets) latest(record secret) (Version, error) {
	return versions.Get(s.Tx, s.key(record.Name, record.Latest))
}

// Describe returns a version of a secret, or with an empty ID the latest.
func (s Secrets) Describe(name, id string) (Version, error) {
	record, err := s.find(name)
	if err != nil {
		return Version{}, err
	}
	v, err := versions.Get(s.Tx, s.key(name, cmp.Or(id, record.Latest)))
	if errors.Is(err, state.ErrNotFound) {
		err = s.notFound(name + "/" + id)
	}
	return v, err
}

// All describes each secret by its latest version.
func (s Secrets) All() (all []Version, err error) {
	records, err := secrets.Prefixed(s.Tx, s.key())
	for _, record := range records {
		if record.Deleted.IsZero() {
			v, unread := s.latest(record)
			all, err = append(all, v), errors.Join(err, unread)
		}
	}
	return all, err
}

// Read is Describe with the value, which a disabled version does not give.
func (s Secrets) Read(name, id string) (Version, string, error) {
	v, err := s.Describe(name, id)
	if err != nil {
		return v, "", err
	}
	if !v.Attributes.Enabled {
		return v, "", refuse(http.StatusForbidden, "Forbidden/SecretDisabled", "Operation get is not allowed on a disabled secret.")
	}
	stored, err := state.Secrets.Get(s.Tx, valuePrefix+s.key(name, v.ID))
	if errors.Is(err, state.ErrNotFound) {
		err = refuse(http.StatusNotFound, "SecretNotFound", "The secret %s came from a snapshot that left its value out. Set it again.", name)
	}
	return v, stored.Value, err
}

// Set adds a version, which becomes the latest.
func (s Secrets) Set(name string, c Change) (Version, error) {
	if err := cmp.Or(checkName(name), c.check()); err != nil {
		return Version{}, err
	}
	if c.Value == nil {
		return Version{}, api.Invalid(api.Problem{Field: "value", Message: "is required"})
	}
	record, err := secrets.Get(s.Tx, s.key(name))
	switch {
	case errors.Is(err, state.ErrNotFound):
		record, err = secret{Name: name}, nil
	case s.isRecoverable(record):
		err = refuse(http.StatusConflict, "Conflict/ObjectIsDeletedButRecoverable",
			"Secret %s is currently in a deleted but recoverable state, and its name cannot be reused; in this state, the secret can only be recovered or purged.", name)
	case !record.Deleted.IsZero():
		record, err = secret{Name: name}, s.remove(name)
	}
	if err != nil {
		return Version{}, err
	}
	record.Latest = strings.ReplaceAll(uuid.NewString(), "-", "")
	v := Version{Secret: record.Name, ID: record.Latest, Attributes: Attributes{Enabled: true}}
	v.apply(c)
	return v, errors.Join(
		secrets.Put(s.Tx, s.key(name), record),
		versions.Put(s.Tx, s.key(name, v.ID), v),
		state.Secrets.Put(s.Tx, valuePrefix+s.key(name, v.ID), workload.Secret{Value: *c.Value}))
}

func checkName(name string) error {
	if !isName(name) {
		return refuse(http.StatusBadRequest, "BadParameter", "A secret's name must be up to %d letters, digits and dashes, not %.130q.", maxSecretName, name)
	}
	return nil
}

// Update changes all of a version but its value.
func (s Secrets) Update(name, id string, c Change) (Version, error) {
	v, err := s.Describe(name, id)
	if err := cmp.Or(err, c.check()); err != nil {
		return v, err
	}
	v.apply(c)
	return v, versions.Put(s.Tx, s.key(name, v.ID), v)
}

// remove forgets a secret and all its versions.
func (s Secrets) remove(name string) error {
	return errors.Join(secrets.Delete(s.Tx, s.key(name)), removeVersions(s.Tx, s.key(name, "")))
}

// RemoveVault forgets all secrets of a vault.
func RemoveVault(tx *state.Tx, vault string) error {
	prefix := strings.ToLower(vault) + "/"
	return errors.Join(secrets.DeletePrefixed(tx, prefix), removeVersions(tx, prefix))
}

func removeVersions(tx *state.Tx, prefix string) error {
	return errors.Join(versions.DeletePrefixed(tx, prefix), state.Secrets.DeletePrefixed(tx, valuePrefix+prefix))
}
