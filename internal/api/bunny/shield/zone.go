package shield

import (
	"errors"
	"net/http"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
)

const zones state.Table[zone] = "bunny.shield"

// zone is the Shield of one pull zone. No route deletes it: it ends with its pull zone.
type zone struct {
	description
	Bots botDetection `json:"botDetection"`
	// Managed holds what is done with each of bunny.net's own lists, by its ID.
	Managed map[int64]listUse `json:"managedLists,omitempty"`
}

// description is the part of a zone that is both stored and answered.
type description struct {
	ID         int64 `json:"shieldZoneId"`
	PullZoneID int64 `json:"pullZoneId"`
	settings
}

type settings struct {
	Plan                    int             `json:"planType"`
	LearningMode            bool            `json:"learningMode"`
	WhiteLabel              bool            `json:"whitelabelResponsePages"`
	DDoSMode                int             `json:"dDoSExecutionMode"`
	DDoSSensitivity         int             `json:"dDoSShieldSensitivity"`
	DDoSChallengeWindow     int             `json:"dDoSChallengeWindow"`
	WAFEnabled              bool            `json:"wafEnabled"`
	WAFMode                 int             `json:"wafExecutionMode"`
	WAFProfileID            int             `json:"wafProfileId"`
	ThreatIntelligence      bool            `json:"wafRealtimeThreatIntelligenceEnabled"`
	LogHeaders              bool            `json:"wafRequestHeaderLoggingEnabled"`
	IgnoredHeaders          []string        `json:"wafRequestIgnoredHeaders"`
	RequestBodyLimitAction  int             `json:"wafRequestBodyLimitAction"`
	ResponseBodyLimitAction int             `json:"wafResponseBodyLimitAction"`
	DisabledRules           []string        `json:"wafDisabledRules"`
	LogOnlyRules            []string        `json:"wafLogOnlyRules"`
	Engine                  []engineSetting `json:"wafEngineConfig"`
}

type engineSetting struct {
	Name  string `json:"name"`
	Value string `json:"valueEncoded"`
}

func defaultSettings() settings {
	return settings{
		DDoSChallengeWindow: 3600, LogHeaders: true, RequestBodyLimitAction: 1, ResponseBodyLimitAction: 2,
		IgnoredHeaders: []string{}, DisabledRules: []string{}, LogOnlyRules: []string{}, Engine: defaultEngine(),
	}
}

func defaultEngine() []engineSetting {
	return []engineSetting{
		{"detection_paranoia_level", "1"},
		{"executing_paranoia_level", "1"},
		{"blocking_paranoia_level", "1"},
		{"allowed_methods", "GET HEAD POST PUT DELETE CONNECT OPTIONS TRACE PATCH"},
		{"allowed_http_versions", "HTTP/1.0 HTTP/1.1 HTTP/2 HTTP/2.0"},
		{"allowed_request_content_type", "|application/x-www-form-urlencoded| |multipart/form-data| |application/json| |text/plain|"},
	}
}

// check holds the numbers to the values that the Terraform provider can read.
func (s *settings) check(report *api.Report) {
	report.Range("shieldZone.planType", s.Plan, 0, 3)
	report.Range("shieldZone.dDoSExecutionMode", s.DDoSMode, 0, 1)
	report.Range("shieldZone.dDoSShieldSensitivity", s.DDoSSensitivity, 0, 4)
	report.Range("shieldZone.wafExecutionMode", s.WAFMode, 0, 1)
	report.Range("shieldZone.wafRequestBodyLimitAction", s.RequestBodyLimitAction, 0, 2)
	report.Range("shieldZone.wafResponseBodyLimitAction", s.ResponseBodyLimitAction, 0, 2)
}

func findZone(tx *state.Tx, id int64) (zone, error) {
	z, err := core.Get(tx, zones, id, "Shield zone")
	if err == nil && !pullzone.Exists(tx, z.PullZoneID) {
		err = api.Errorf(http.StatusNotFound, "Shield zone %d has gone with its pull zone.", id)
	}
	return z, err
}

// inZone gives fn the zone that the path names.
func inZone[T any](fn func(core.Call, zone) (T, error)) func(core.Call) (T, error) {
	return func(c core.Call) (none T, err error) {
		id, err := core.PathID(c, "id")
		if err != nil {
			return none, err
		}
		z, err := findZone(c.Tx, id)
		if err != nil {
			return none, err
		}
		return fn(c, z)
	}
}

func (z zone) save(tx *state.Tx) error { return zones.Put(tx, core.Key(z.ID), z) }

func listZones(c core.Call) (data[[]description], error) {
	all, err := zones.All(c.Tx)
	live := []description{}
	for _, z := range all {
		if pullzone.Exists(c.Tx, z.PullZoneID) {
			live = append(live, z.description)
		}
	}
	return data[[]description]{live}, err
}

func getZone(_ core.Call, z zone) (data[description], error) {
	return data[description]{z.description}, nil
}

func getByPullZone(c core.Call) (data[description], error) {
	id, err := core.PathID(c, "id")
	if err != nil {
		return data[description]{}, err
	}
	all, err := listZones(c)
	if err != nil {
		return data[description]{}, err
	}
	if i := slices.IndexFunc(all.Data, func(d description) bool { return d.PullZoneID == id }); i >= 0 {
		return data[description]{all.Data[i]}, nil
	}
	return data[description]{}, api.Errorf(http.StatusNotFound, "Pull zone %d has no Shield zone.", id)
}

type created struct {
	Zone description `json:"shieldZone"`
}

func createZone(c core.Call) (answer data[created], err error) {
	all, err := zones.All(c.Tx)
	if err != nil {
		return answer, err
	}
	req := struct {
		PullZoneID int64    `json:"pullZoneId"`
		Settings   settings `json:"shieldZone"`
	}{Settings: defaultSettings()}
	err = c.Decode(&req, req.Settings.check, func(report *api.Report) {
		report.Check(pullzone.Exists(c.Tx, req.PullZoneID), "pullZoneId", "must be the ID of a pull zone, and %d is not", req.PullZoneID)
		report.Check(!slices.ContainsFunc(all, func(z zone) bool { return z.PullZoneID == req.PullZoneID }), "pullZoneId", "has a Shield zone already")
	})
	if err != nil {
		return answer, err
	}
	z := zone{description: description{PullZoneID: req.PullZoneID, settings: req.Settings}}
	if z.ID, err = core.NewIDIn(c.Tx, zones); err != nil {
		return answer, err
	}
	api.Warn(c, notEnforced)
	return data[created]{created{z.description}}, errors.Join(z.save(c.Tx), removeEnded(c.Tx, all))
}

// removeEnded deletes what is left of the zones whose pull zones have gone.
func removeEnded(tx *state.Tx, all []zone) (err error) {
	for _, z := range all {
		if !pullzone.Exists(tx, z.PullZoneID) {
			err = errors.Join(err, zones.Delete(tx, core.Key(z.ID)), lists.DeletePrefixed(tx, core.PartsOf(z.ID)),
				wafRules.deleteAll(tx, z.ID), rateLimits.deleteAll(tx, z.ID))
		}
	}
	return err
}

func updateZone(c core.Call) (answer data[description], err error) {
	z, err := zoneOfBody(c)
	if err != nil {
		return answer, err
	}
	req := struct {
		Settings *settings `json:"shieldZone"`
	}{&z.settings}
	if err := c.Decode(&req, z.check); err != nil {
		return answer, err
	}
	return data[description]{z.description}, z.save(c.Tx)
}

func zoneOfBody(c core.Call) (zone, error) {
	var req struct {
		ID int64 `json:"shieldZoneId"`
	}
	if err := c.Decode(&req, func(report *api.Report) { report.Check(req.ID != 0, "shieldZoneId", "is required") }); err != nil {
		return zone{}, err
	}
	return findZone(c.Tx, req.ID)
}

type botDetection struct {
	Mode        int   `json:"executionMode"`
	Integrity   level `json:"requestIntegrity"`
	Address     level `json:"ipAddress"`
	Fingerprint struct {
		level
		Aggression int  `json:"aggression"`
		Complex    bool `json:"complexEnabled"`
	} `json:"browserFingerprint"`
}

type level struct {
	Sensitivity int `json:"sensitivity"`
}

func (b *botDetection) check(report *api.Report) { report.Range("executionMode", b.Mode, 0, 1) }

func getBotDetection(_ core.Call, z zone) (data[botDetection], error) {
	return data[botDetection]{z.Bots}, nil
}

func updateBotDetection(c core.Call, z zone) (data[botDetection], error) {
	if err := c.Decode(&z.Bots, z.Bots.check); err != nil {
		return data[botDetection]{}, err
	}
	return data[botDetection]{z.Bots}, z.save(c.Tx)
}
