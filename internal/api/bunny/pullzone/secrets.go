package pullzone

import (
	"errors"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// secrets are the settings that are kept in state.Secrets, for a snapshot to
// leave out. The API answers with them as with any other. Nil is not sent.
type secrets struct {
	ZoneSecurityKey    *string
	AWSSigningSecret   *string
	LogForwardingToken *string
}

const securityKey = "ZoneSecurityKey"

func (s *secrets) byName() map[string]**string {
	return map[string]**string{
		securityKey:          &s.ZoneSecurityKey,
		"AWSSigningSecret":   &s.AWSSigningSecret,
		"LogForwardingToken": &s.LogForwardingToken,
	}
}

func (z *zone) secretID(setting string) string { return z.routeID() + "/" + setting }

func (z *zone) readSecrets(tx *state.Tx) (secrets, error) {
	var all secrets
	for name, value := range all.byName() {
		secret, err := state.Secrets.Get(tx, z.secretID(name))
		if err != nil && !errors.Is(err, state.ErrNotFound) {
			return secrets{}, err
		}
		*value = &secret.Value
	}
	return all, nil
}

func (z *zone) writeSecrets(tx *state.Tx, sent secrets) (err error) {
	for name, field := range sent.byName() {
		switch value := *field; {
		case value == nil:
		case *value != "":
			err = errors.Join(err, state.Secrets.Put(tx, z.secretID(name), workload.Secret{Value: *value}))
		// The Terraform provider sends an empty security key with every update.
		case name != securityKey:
			err = errors.Join(err, state.Secrets.Delete(tx, z.secretID(name)))
		}
	}
	return err
}

func (z *zone) resetSecurityKey(tx *state.Tx) error {
	return z.writeSecrets(tx, secrets{ZoneSecurityKey: new(uuid.NewString())})
}

func (z *zone) removeSecrets(tx *state.Tx) error {
	return state.Secrets.DeletePrefixed(tx, z.secretID(""))
}
