package dns

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"net/netip"
	"slices"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/pullzone"
	"github.com/bunnysim/bunnysim/internal/state"
)

// records are stored under core.PartKey of their zone.
const records state.Table[record] = "bunny.dnsrecords"

// The types of record, by the API's numbers.
const (
	typeA = iota
	typeAAAA
	typeCNAME
	typeTXT
	typeMX
	typeRedirect
	typeFlatten
	typePullZone
	typeSRV
	typeCAA
	typePTR
	typeScript
	typeNS
	typeSVCB
	typeHTTPS
	typeTLSA
	lastType = typeTLSA
)

const defaultTTL = 300

// namePattern takes the empty name, which is the zone's own, as "@" is.
var namePattern = api.Pattern(`^(@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*)?$`)

// record is a DNS record, as it is both stored and answered.
type record struct {
	ID int64 `json:"Id"`
	recordSettings
	// LinkName is the ID of the record's pull zone or script, in decimal.
	LinkName string
}

type recordSettings struct {
	Type                  int
	TTL                   int `json:"Ttl"`
	Name                  string
	Value                 string
	Weight                int
	Priority              int
	Port                  int
	Flags                 int
	Tag                   string
	Accelerated           bool
	MonitorType           int
	GeolocationLatitude   float64
	GeolocationLongitude  float64
	LatencyZone           string
	SmartRoutingType      int
	Disabled              bool
	Comment               string
	AutoSslIssuance       bool
	EnviromentalVariables []struct{ Name, Value string } `json:",omitzero"` // the API's spelling
}

type recordRequest struct {
	recordSettings
	// SentTTL takes the place of TTL, to tell 0 from none.
	SentTTL    *int  `json:"Ttl"`
	PullZoneID int64 `json:"PullZoneId"`
	ScriptID   int64 `json:"ScriptId"`
}

func (req recordRequest) warn(c core.Call) {
	if req.Type == typePullZone && pullzone.IsGenerated(c.Tx, req.PullZoneID) {
		api.Warn(c, "The record names the pull zone of an app's endpoint, which bunny.net has been seen to refuse. A CNAME to its hostname is safe.")
	}
}

func listRecords(c core.Call) (core.Page[record], error) {
	z, err := zoneOfPath(c)
	if err != nil {
		return core.Page[record]{}, err
	}
	const anyType = -1
	var report api.Report
	wanted := core.QueryNumber(c, &report, "type", anyType, 0, lastType)
	if err := report.Err(); err != nil {
		return core.Page[record]{}, err
	}
	if wanted == anyType && c.QueryParam("search") == "" {
		return core.Paginate(c, records.IDs(c.Tx, core.PartsOf(z.ID)), func(key string) (record, error) { return records.Get(c.Tx, key) })
	}
	all, err := records.Prefixed(c.Tx, core.PartsOf(z.ID))
	if err != nil {
		return core.Page[record]{}, err
	}
	found := slices.DeleteFunc(all, func(r record) bool {
		return wanted != anyType && r.Type != wanted || !core.Searched(c, r.Name) && !core.Searched(c, r.Value)
	})
	return core.Paginate(c, found, func(r record) (record, error) { return r, nil })
}

func addRecord(c core.Call) (added record, err error) {
	_, err = edit(c, func(z *zone) error {
		var req recordRequest
		if err := c.Decode(&req, func(report *api.Report) { added = newRecord(c.Tx, req, "", report) }); err != nil {
			return err
		}
		req.warn(c)
		return z.add(c.Tx, &added)
	})
	return added, err
}

func newRecord(tx *state.Tx, req recordRequest, at api.Path, report *api.Report) record {
	r := record{recordSettings: recordSettings{TTL: defaultTTL}}
	r.set(tx, req, at, report)
	return r
}

// add stores a record under a new ID.
func (z zone) add(tx *state.Tx, r *record) (err error) {
	if r.ID, err = core.NewID(tx, func(id int64) bool { return core.Has(tx, records, core.PartKey(z.ID, id)) }); err != nil {
		return err
	}
	return records.Put(tx, core.PartKey(z.ID, r.ID), *r)
}

func updateRecord(c core.Call) (core.None, error) {
	return editRecord(c, func(key string, r record) error {
		req := recordRequest{recordSettings: r.recordSettings}
		if err := c.Decode(&req, func(report *api.Report) { r.set(c.Tx, req, "", report) }); err != nil {
			return err
		}
		req.warn(c)
		return records.Put(c.Tx, key, r)
	})
}

func deleteRecord(c core.Call) (core.None, error) {
	return editRecord(c, func(key string, _ record) error { return records.Delete(c.Tx, key) })
}

// editRecord runs fn on the record that the path names.
func editRecord(c core.Call, fn func(key string, r record) error) (core.None, error) {
	id, err := core.PathID(c, "record")
	if err != nil {
		return core.None{}, err
	}
	_, err = edit(c, func(z *zone) error {
		key := core.PartKey(z.ID, id)
		switch r, err := records.Get(c.Tx, key); {
		case errors.Is(err, state.ErrNotFound):
			return api.Errorf(http.StatusNotFound, "DNS zone %d has no record %d.", z.ID, id)
		case err != nil:
			return err
		default:
			return fn(key, r)
		}
	})
	return core.None{}, err
}

// set takes on a request, and reports what is wrong with the result. A link
// stays when none is sent: the Terraform provider sends it only once.
func (r *record) set(tx *state.Tx, req recordRequest, at api.Path, report *api.Report) {
	if req.Type != r.Type {
		r.LinkName = ""
	}
	req.TTL = *cmp.Or(req.SentTTL, &r.TTL)
	r.recordSettings = req.recordSettings
	switch {
	case r.Type == typePullZone && pullzone.Exists(tx, req.PullZoneID):
		r.LinkName = core.Key(req.PullZoneID)
	case r.Type == typePullZone && (r.LinkName == "" || req.PullZoneID != 0):
		report.Add(at.Field("PullZoneId"), "must be the ID of a pull zone, and %d is not", req.PullZoneID)
	case r.Type == typeScript && req.ScriptID != 0:
		r.LinkName = core.Key(req.ScriptID)
	}
	r.check(at, report)
}

func (r *record) check(at api.Path, report *api.Report) {
	report.Range(at.Field("Type"), r.Type, 0, lastType)
	report.Range(at.Field("Ttl"), r.TTL, 0, math.MaxInt32)
	report.Range(at.Field("Weight"), r.Weight, 0, math.MaxUint16)
	report.Range(at.Field("Priority"), r.Priority, 0, math.MaxUint16)
	report.Range(at.Field("Port"), r.Port, 0, math.MaxUint16)
	report.Range(at.Field("Flags"), r.Flags, 0, math.MaxUint8)
	report.Range(at.Field("MonitorType"), r.MonitorType, 0, 3)
	report.Range(at.Field("SmartRoutingType"), r.SmartRoutingType, 0, 2)
	if !namePattern().MatchString(r.Name) {
		report.Add(at.Field("Name"), "must be a name within the zone, such as www, not %.100q", r.Name)
	}
	// A value that is no address parses to one that is of neither kind.
	address, _ := netip.ParseAddr(r.Value)
	switch {
	case r.Type == typeA && !address.Is4():
		report.Add(at.Field("Value"), "must be an IPv4 address in an A record, not %.100q", r.Value)
	case r.Type == typeAAAA && !address.Is6():
		report.Add(at.Field("Value"), "must be an IPv6 address in an AAAA record, not %.100q", r.Value)
	case r.Value == "" && r.LinkName == "" && r.Type != typePullZone:
		report.Add(at.Field("Value"), "is required")
	}
}
