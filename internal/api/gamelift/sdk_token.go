package gamelift

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/bunnysim/bunnysim/internal/state"
)

// signingKeys holds the one key of all tokens, so that they outlive a kill of bunnysim.
const signingKeys state.Table[string] = "run.gamelift.keys"

// signer makes the tokens of the server SDK. None is stored.
type signer struct {
	store *state.Store
	mu    sync.Mutex
	key   string
}

// bearer is whom a token is for.
type bearer struct {
	account, fleet, compute string
	// holder is a pod's ID, or when a compute was registered.
	holder string
}

// token returns "<number>-<signature>". The number is a pod's run, or the
// second at which a registered compute's token expires. It must not be called in a transaction.
func (s *signer) token(b bearer, number int64) (string, error) {
	key, err := s.loadKey()
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "%q %q %q %q %d", b.account, b.fleet, b.compute, b.holder, number)
	return fmt.Sprintf("%d-%x", number, mac.Sum(nil)[:20]), err
}

// verify returns a token's number, if it is the bearer's.
func (s *signer) verify(b bearer, token string) (number int64, ok bool, err error) {
	digits, _, _ := strings.Cut(token, "-")
	number, _ = strconv.ParseInt(digits, 10, 64) // What is no number gives another token.
	wanted, err := s.token(b, number)
	return number, err == nil && hmac.Equal([]byte(token), []byte(wanted)), err
}

func (s *signer) loadKey() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key != "" {
		return s.key, nil
	}
	var key string
	err := s.store.Record(state.DefaultAccount, func(tx *state.Tx) (err error) {
		var found bool
		if key, found, err = lookUp(tx, signingKeys, "sdk"); found || err != nil {
			return err
		}
		key = rand.Text()
		return signingKeys.Put(tx, "sdk", key)
	})
	if err != nil {
		return "", fmt.Errorf("store the key of the server SDK's tokens: %w", err)
	}
	s.key = key
	return key, nil
}
