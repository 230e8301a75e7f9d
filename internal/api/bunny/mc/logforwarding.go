package mc

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxHostBytes  = 253
	maxTokenBytes = 512
)

var hostName = api.Pattern(`^[\w-]{1,63}(\.[\w-]{1,63})*\.?$`)

// LogTransport is how syslog messages travel.
type LogTransport string

// The transports.
const (
	SyslogUDP LogTransport = "SyslogUdp"
	SyslogTCP LogTransport = "SyslogTcp"
)

// Values implements api.Enum.
func (LogTransport) Values() []string { return []string{string(SyslogUDP), string(SyslogTCP)} }

// LogFormat is the layout of syslog messages.
type LogFormat string

// The formats.
const (
	SyslogRFC3164 LogFormat = "SyslogRfc3164"
	SyslogRFC5424 LogFormat = "SyslogRfc5424"
)

// Values implements api.Enum.
func (LogFormat) Values() []string { return []string{string(SyslogRFC3164), string(SyslogRFC5424)} }

// LogForwarding says where an app's logs go. In a request, ID, ProductID and
// CreatedAt are ignored.
type LogForwarding struct {
	ID        string       `json:"id"`
	App       string       `json:"app"`
	ProductID string       `json:"productId"`
	Type      LogTransport `json:"type"`
	Endpoint  string       `json:"endpoint"`
	Port      int          `json:"port"`
	CreatedAt string       `json:"createdAt"`
	Token     string       `json:"token"`
	Format    LogFormat    `json:"format"`
	Enabled   *bool        `json:"enabled"`
}

// forwarding is the stored form of a LogForwarding, which has no token.
type forwarding struct {
	LogForwarding
	// TokenID names the token's secret. A new token gets a new one, so that
	// lines on their way to an old endpoint never carry it.
	TokenID string `json:"tokenId,omitzero"`
}

func (a *API) listLogForwarding(c echo.Context) error {
	list := []LogForwarding{}
	err := a.Store.View(api.Account(c), func(tx *state.Tx) error {
		for _, id := range forwarders.IDs(tx, "") {
			answer, err := readForwarding(tx, id)
			if err != nil {
				return err
			}
			list = append(list, answer)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

func (a *API) getLogForwarding(c echo.Context) error {
	var answer LogForwarding
	err := a.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		answer, err = readForwarding(tx, c.Param("app"))
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (a *API) createLogForwarding(c echo.Context) error {
	return a.writeLogForwarding(c, http.StatusCreated, func(tx *state.Tx, sent *LogForwarding, report *api.Report) error {
		stored, err := apps.Get(tx, sent.App)
		switch {
		case errors.Is(err, state.ErrNotFound):
			report.Add("app", "must be the ID of an application")
		case err != nil:
			return err
		case stored.Forwarding != nil:
			report.Add("app", "already has a log forwarding configuration: change it with PUT /log/forwarding/%s", sent.App)
		}
		sent.ID, sent.CreatedAt = uuid.NewString(), time.Now().UTC().Format(time.RFC3339)
		return nil
	})
}

func (a *API) replaceLogForwarding(c echo.Context) error {
	return a.writeLogForwarding(c, http.StatusOK, func(tx *state.Tx, sent *LogForwarding, report *api.Report) error {
		stored, err := findForwardingApp(tx, c.Param("app"))
		if err != nil {
			return err
		}
		if sent.App != stored.ID {
			report.Add("app", "must be the ID in the path, %s", stored.ID)
		}
		sent.ID, sent.CreatedAt = stored.Forwarding.ID, stored.Forwarding.CreatedAt
		return nil
	})
}

// writeLogForwarding stores the request's configuration, once identify has
// checked its app and given it its ID.
func (a *API) writeLogForwarding(c echo.Context, status int, identify func(*state.Tx, *LogForwarding, *api.Report) error) error {
	var sent LogForwarding
	report, err := api.Decode(c, &sent)
	if err != nil {
		return err
	}
	sent.ProductID = sent.App
	err = a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		if err := identify(tx, &sent, report); err != nil {
			return err
		}
		if err := sent.check(report); err != nil {
			return err
		}
		return resave(tx, sent.App, func(stored *app) error { return stored.setForwarding(tx, &sent) })
	})
	if err != nil {
		return err
	}
	for _, event := range unknownKeys(report) {
		event.Workload = workload.Key{Account: api.Account(c), ID: sent.App}
		a.Events(event)
	}
	return c.JSON(status, sent)
}

func (a *API) deleteLogForwarding(c echo.Context) error {
	err := a.Store.Update(api.Account(c), func(tx *state.Tx) error {
		if _, err := findForwardingApp(tx, c.Param("app")); err != nil {
			return err
		}
		return resave(tx, c.Param("app"), func(stored *app) error { return stored.setForwarding(tx, nil) })
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// findForwardingApp returns an app that has a configuration, or that one's 404.
func findForwardingApp(tx *state.Tx, id string) (app, error) {
	stored, err := findApp(tx, id)
	if err == nil && stored.Forwarding == nil {
		err = notFound("Log forwarding configuration")
	}
	return stored, err
}

func (f *LogForwarding) check(report *api.Report) error {
	if f.Type == "" {
		report.Add("type", "is required: %s or %s", SyslogUDP, SyslogTCP)
	}
	report.Text("endpoint", f.Endpoint, maxHostBytes)
	if _, err := netip.ParseAddr(f.Endpoint); err != nil && !hostName().MatchString(f.Endpoint) {
		report.Add("endpoint", "must be a host name or an IP address, with no scheme and no port")
	}
	report.Range("port", f.Port, 1, 65535)
	if len(f.Token) > maxTokenBytes || strings.ContainsFunc(f.Token, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		report.Add("token", "must have at most %d bytes, and no line end or other control character", maxTokenBytes)
	}
	if f.Format == "" {
		report.Add("format", "is required: %s or %s", SyslogRFC3164, SyslogRFC5424)
	}
	if f.Enabled == nil {
		report.Add("enabled", "is required")
	}
	return report.Err()
}

// setForwarding replaces the app's configuration and its token. Nil removes both.
func (a *app) setForwarding(tx *state.Tx, config *LogForwarding) error {
	var oldID string
	if a.Forwarding != nil {
		oldID = a.Forwarding.TokenID
	}
	a.Forwarding = nil
	if config != nil {
		a.Forwarding = &forwarding{LogForwarding: *config}
		a.Forwarding.Token = ""
	}
	if config == nil || config.Token == "" {
		return state.Secrets.Delete(tx, oldID)
	}
	if old, err := state.Secrets.Get(tx, oldID); err == nil && old.Value == config.Token {
		a.Forwarding.TokenID = oldID
		return nil
	}
	a.Forwarding.TokenID = a.ID + "/logs/" + workload.RandomID(workload.Alphanumeric, 8)
	return errors.Join(state.Secrets.Delete(tx, oldID), state.Secrets.Put(tx, a.Forwarding.TokenID, workload.Secret{Value: config.Token}))
}

// readForwarding gives no token if there is no secret, as in a snapshot that was taken without them.
func readForwarding(tx *state.Tx, appID string) (LogForwarding, error) {
	stored, err := findForwardingApp(tx, appID)
	if err != nil {
		return LogForwarding{}, err
	}
	secret, err := state.Secrets.Get(tx, stored.Forwarding.TokenID)
	if err != nil && !errors.Is(err, state.ErrNotFound) {
		return LogForwarding{}, err
	}
	answer := stored.Forwarding.LogForwarding
	answer.Token = secret.Value
	return answer, nil
}

// sink translates the configuration. Without an enabled one there is no sink.
func (f *forwarding) sink() *workload.LogSink {
	if f == nil || !*f.Enabled {
		return nil
	}
	sink := &workload.LogSink{Network: "udp", Address: net.JoinHostPort(f.Endpoint, strconv.Itoa(f.Port)), Format: workload.RFC3164, Token: f.TokenID}
	if f.Type == SyslogTCP {
		sink.Network = "tcp"
	}
	if f.Format == SyslogRFC5424 {
		sink.Format = workload.RFC5424
	}
	return sink
}
