package pullzone

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// maxBlockedReferrers is the platform's limit for a zone.
const maxBlockedReferrers = 50

// mountSecurity adds the routes that change who may visit a zone.
func (r routes) mountSecurity(router api.Router) {
	router.POST("/pullzone/:id/resetSecurityKey", r.resetSecurityKey)
	for _, item := range []string{"AllowedReferrer", "BlockedReferrer", "BlockedIp"} {
		router.POST("/pullzone/:id/add"+item, r.editList(item+"s", true))
		router.POST("/pullzone/:id/remove"+item, r.editList(item+"s", false))
	}
}

// resetSecurityKey sets the key that the body holds, or else a random one.
func (r routes) resetSecurityKey(c echo.Context) error {
	var req struct{ SecurityKey string }
	body, err := api.Body(c)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(body)) > 0 {
		report, err := api.Unmarshal(body, &req)
		if err != nil {
			return err
		}
		if err := report.Err(); err != nil {
			return err
		}
	}
	return r.change(c, func(tx *state.Tx, z *zone) error {
		if req.SecurityKey == "" {
			return z.resetSecurityKey(tx)
		}
		return z.writeSecrets(tx, secrets{ZoneSecurityKey: &req.SecurityKey})
	})
}

// editList returns the handler that adds an entry to a list setting, or removes one. Doing either twice is no error.
func (r routes) editList(setting string, add bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		var req struct {
			Hostname  string
			BlockedIP string `json:"BlockedIp"`
		}
		report, err := api.Decode(c, &req)
		if err != nil {
			return err
		}
		entry := req.Hostname
		if setting == "BlockedIps" {
			entry = req.BlockedIP
			report.Check(isNetwork(entry) || !add && entry != "", "BlockedIp", "must be an IP address or a network such as 203.0.113.0/24, not %.100q", entry)
		} else {
			name := strings.ReplaceAll(entry, "*", "x")
			report.Check(core.IsDomain(name) || core.IsLabel(name) || isNetwork(entry) || !add && entry != "", hostnameField, "must be a host name such as *.example.com, not %.100q", entry)
		}
		return r.change(c, func(tx *state.Tx, z *zone) error {
			before := *z
			list := slices.DeleteFunc(z.list(setting), func(other string) bool { return strings.EqualFold(other, entry) })
			if add {
				list = append(list, entry)
			}
			text, _ := json.Marshal(list) // It is plain data.
			z.Settings = z.Settings.merged(settings{setting: text}, report)
			if z.checkReferrers(before, report); report.Err() != nil {
				return report.Err()
			}
			return z.save(tx)
		})
	}
}

func isNetwork(text string) bool {
	_, notAddress := netip.ParseAddr(text)
	_, notPrefix := netip.ParsePrefix(text)
	return notAddress == nil || notPrefix == nil
}

func (z *zone) list(setting string) []string {
	list := []string{}
	_ = json.Unmarshal(z.Settings[setting], &list) // A zone that lacks the setting has no entries.
	return list
}

// checkReferrers refuses a list that has grown past the limit. One that was stored longer may stay so.
func (z *zone) checkReferrers(before zone, report *api.Report) {
	const setting = "BlockedReferrers"
	report.Check(len(z.list(setting)) <= max(maxBlockedReferrers, len(before.list(setting))), setting, "can be at most %d in a pull zone", maxBlockedReferrers)
}
