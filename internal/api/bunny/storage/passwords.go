package storage

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// permission names one of a zone's two passwords.
type permission string

const (
	fullAccess     permission = "password"
	readOnlyAccess permission = "read-only-password"
)

func (z Zone) secretID(p permission) string { return "storagezone/" + z.Name + "/" + string(p) }

func (z Zone) password(tx *state.Tx, p permission) (string, error) {
	secret, err := state.Secrets.Get(tx, z.secretID(p))
	return secret.Value, err
}

func (z Zone) resetPassword(tx *state.Tx, p permission) error {
	var b [14]byte
	_, _ = rand.Read(b[:]) // it never fails
	password := withCheckDigits(fmt.Sprintf("%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:]))
	return state.Secrets.Put(tx, z.secretID(p), workload.Secret{Value: password})
}

func withCheckDigits(random string) string {
	sum := sha256.Sum256([]byte("bunnysim " + random))
	return fmt.Sprintf("%s-%x-%x", random, sum[:2], sum[2:4])
}

// IsLocalPassword reports whether bunnysim made a password, which then opens nothing on the platform.
func IsLocalPassword(key string) bool {
	return looksLikePassword(key) && key == withCheckDigits(key[:len(key)-len("-0000-0000")])
}

func (z Zone) ensurePasswords(tx *state.Tx) (err error) {
	for _, p := range []permission{fullAccess, readOnlyAccess} {
		if password, _ := z.password(tx, p); password == "" {
			err = errors.Join(err, z.resetPassword(tx, p))
		}
	}
	return err
}

// looksLikePassword reports whether a key has the shape that resetPassword gives, as the platform does.
func looksLikePassword(key string) bool {
	const shape = "00000000-0000-0000-000000000000-0000-0000"
	return len(key) == len(shape) && strings.Map(func(r rune) rune {
		if strings.ContainsRune("123456789abcdef", r) {
			return '0'
		}
		return r
	}, key) == shape
}
