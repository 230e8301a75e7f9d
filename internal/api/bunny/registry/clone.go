package registry

import (
	"errors"
	"net/http"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// StoreClone stores a registry with the ID that it has in another server's answer. No answer holds a password, so it has no login.
func StoreClone(c core.Call) error {
	var sent struct {
		ID                    int64
		DisplayName, HostName string
	}
	if err := c.Decode(&sent); err != nil {
		return err
	}
	r := Registry{ID: sent.ID, DisplayName: sent.DisplayName, Host: strings.ToLower(sent.HostName), Created: core.Now()}
	if _, err := Find(c.Tx, r.key()); err == nil {
		return api.Errorf(http.StatusConflict, "The account has a registry of that ID already.")
	}
	return core.StoreClone(c.Tx, registries, r.key(), r, func(*state.Tx, string, Registry) error {
		if !hostPattern().MatchString(r.Host) {
			return errors.New("hostName must be a host without scheme or path")
		}
		return nil
	})
}
