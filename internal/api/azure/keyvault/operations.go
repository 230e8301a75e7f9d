package keyvault

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/bunnysim/bunnysim/internal/state"
)

const maxPage = 25

// operation is a route of the API. Its serve returns nil for an answer without a body.
type operation struct {
	permission Permission
	serve      func(call) (json.RawMessage, error)
}

func operationOf(route string) (op operation, found bool) {
	list := Permission{"list", "readMetadata/action"}
	switch route {
	case "GET secrets":
		op = operation{list, call.list}
	case "GET secrets/{name}/versions":
		op = operation{list, call.listVersions}
	case "GET secrets/{name}", "GET secrets/{name}/{version}":
		op = operation{Get(), call.get}
	case "PUT secrets/{name}":
		op = operation{Permission{"set", "setSecret/action"}, call.set}
	case "PATCH secrets/{name}", "PATCH secrets/{name}/{version}":
		op = operation{Permission{"set", "update/action"}, call.update}
	case "DELETE secrets/{name}":
		op = operation{Permission{"delete", "delete"}, call.delete}
	case "GET deletedsecrets":
		op = operation{list, call.listDeleted}
	case "GET deletedsecrets/{name}":
		op = operation{Permission{"get", "readMetadata/action"}, call.getDeleted}
	case "POST deletedsecrets/{name}/recover":
		op = operation{Permission{"recover", "recover/action"}, call.recover}
	case "DELETE deletedsecrets/{name}":
		op = operation{Permission{"purge", "purge/action"}, call.purge}
	}
	return op, op.serve != nil
}

// call is a request that may go ahead.
type call struct {
	Secrets
	url           url.URL
	name, version string
	change        Change
}

// bundle is a secret on the wire. Its URLs have the host that the caller used.
type bundle struct {
	Value       *string           `json:"value,omitzero"`
	ID          string            `json:"id"`
	ContentType string            `json:"contentType,omitzero"`
	Tags        map[string]string `json:"tags,omitzero"`
	Attributes  struct {
		Attributes
		RecoveryLevel   string `json:"recoveryLevel"`
		RecoverableDays int    `json:"recoverableDays"`
	} `json:"attributes"`

	RecoveryID string `json:"recoveryId,omitzero"`
	Deleted    int64  `json:"deletedDate,omitzero"`
	Purge      int64  `json:"scheduledPurgeDate,omitzero"`
}

func (c call) urlOf(path ...string) string {
	return (&url.URL{Scheme: c.url.Scheme, Host: c.url.Host}).JoinPath(path...).String()
}

func (c call) bundleOf(v Version) bundle {
	b := bundle{ID: c.urlOf("secrets", v.Secret, v.ID), ContentType: v.ContentType, Tags: v.Tags}
	level := "Recoverable"
	if c.Vault.RetentionDays < MaxRetentionDays {
		level = "CustomizedRecoverable"
	}
	if !c.Vault.PurgeProtection {
		level += "+Purgeable"
	}
	b.Attributes.Attributes, b.Attributes.RecoveryLevel, b.Attributes.RecoverableDays = v.Attributes, level, c.Vault.RetentionDays
	return b
}

// summary describes a secret by its latest version.
func (c call) summary(record secret) (bundle, error) {
	v, err := c.latest(record)
	b := c.bundleOf(v)
	if !record.Deleted.IsZero() {
		b.RecoveryID, b.Deleted, b.Purge = c.urlOf("deletedsecrets", record.Name), record.Deleted.Unix(), record.Deleted.Add(c.Vault.retention()).Unix()
	}
	return b, err
}

func encode(b bundle, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(b)
}

func (c call) get() (json.RawMessage, error) {
	v, value, err := c.Read(c.name, c.version)
	b := c.bundleOf(v)
	b.Value = &value
	return encode(b, err)
}

func (c call) set() (json.RawMessage, error) {
	v, err := c.Set(c.name, c.change)
	b := c.bundleOf(v)
	b.Value = c.change.Value
	return encode(b, err)
}

func (c call) update() (json.RawMessage, error) {
	v, err := c.Update(c.name, c.version, c.change)
	return encode(c.bundleOf(v), err)
}

func (c call) delete() (json.RawMessage, error) { return c.setDeleted(c.find, c.Now.UTC()) }

func (c call) recover() (json.RawMessage, error) { return c.setDeleted(c.findDeleted, time.Time{}) }

func (c call) setDeleted(find func(string) (secret, error), at time.Time) (json.RawMessage, error) {
	record, err := find(c.name)
	if err != nil {
		return nil, err
	}
	record.Deleted = at
	if err := secrets.Put(c.Tx, c.key(c.name), record); err != nil {
		return nil, err
	}
	return encode(c.summary(record))
}

func (c call) getDeleted() (json.RawMessage, error) {
	record, err := c.findDeleted(c.name)
	if err != nil {
		return nil, err
	}
	return encode(c.summary(record))
}

func (c call) purge() (json.RawMessage, error) {
	if _, err := c.findDeleted(c.name); err != nil {
		return nil, err
	}
	if c.Vault.PurgeProtection {
		return nil, refuse(http.StatusForbidden, "Forbidden", "Operation \"purge\" is not allowed because purge protection is enabled for this vault.")
	}
	return nil, c.remove(c.name)
}

func (c call) list() (json.RawMessage, error) {
	return c.listSecrets(func(record secret) bool { return record.Deleted.IsZero() })
}

func (c call) listDeleted() (json.RawMessage, error) { return c.listSecrets(c.isRecoverable) }

func (c call) listSecrets(isListed func(secret) bool) (json.RawMessage, error) {
	return page(c, secrets, c.key(), func(record secret) (*bundle, error) {
		if !isListed(record) {
			return nil, nil
		}
		b, err := c.summary(record)
		b.ID = c.urlOf("secrets", record.Name)
		return &b, err
	})
}

// listVersions has an empty list for a secret that is missing or deleted.
func (c call) listVersions() (json.RawMessage, error) {
	_, err := c.find(c.name)
	if err != nil && !IsRefusal(err) {
		return nil, err
	}
	exists := err == nil
	return page(c, versions, c.key(c.name, ""), func(v Version) (*bundle, error) {
		if !exists {
			return nil, nil
		}
		return new(c.bundleOf(v)), nil
	})
}

// page lists the records under a prefix that show gives a bundle for. The token
// of the next page holds a key, so deleting secrets between pages skips none.
func page[T any](c call, table state.Table[T], prefix string, show func(T) (*bundle, error)) (json.RawMessage, error) {
	query, size := c.url.Query(), maxPage
	if text := query.Get("maxresults"); text != "" {
		if size, _ = strconv.Atoi(text); size < 1 || size > maxPage {
			return nil, refuse(http.StatusBadRequest, "BadParameter", "maxresults must be from 1 to %d, not %.20q.", maxPage, text)
		}
	}
	answer := struct {
		Value []bundle `json:"value"`
		Next  *string  `json:"nextLink"`
	}{Value: []bundle{}}
	keys := table.IDs(c.Tx, prefix)
	first, _ := slices.BinarySearch(keys, prefix+query.Get("$skiptoken"))
	for _, key := range keys[first:] {
		if len(answer.Value) == size {
			query.Set("$skiptoken", key[len(prefix):])
			c.url.RawQuery = query.Encode()
			answer.Next = new(c.url.String())
			break
		}
		record, err := table.Get(c.Tx, key)
		if err != nil {
			return nil, err
		}
		if b, err := show(record); err != nil {
			return nil, err
		} else if b != nil {
			answer.Value = append(answer.Value, *b)
		}
	}
	return json.Marshal(answer)
}
