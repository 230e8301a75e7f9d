// Package dns stores bunny.net's DNS zones and records, so that configurations
// which have them apply. Nothing answers DNS queries from them.
package dns

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	zones state.Table[zone] = "bunny.dnszones"
	// domains holds the ID of each domain's zone, by the domain in lower case.
	domains state.Table[int64] = "bunny.dnsdomains"
)

// zone is a DNS zone without its records, which are stored one by one so that a change costs the same in any zone.
type zone struct {
	ID     int64 `json:"Id"`
	Domain string
	zoneSettings
	DNSSEC       bool `json:"DnsSecEnabled"`
	DateCreated  time.Time
	DateModified time.Time
}

// zoneSettings is what an update can change.
type zoneSettings struct {
	CustomNameserversEnabled      bool
	Nameserver1                   string
	Nameserver2                   string
	SoaEmail                      string
	LoggingEnabled                bool
	LoggingIPAnonymizationEnabled bool
	LogAnonymizationType          int
	CertificateKeyType            int
}

// wholeZone is a zone as it is answered.
type wholeZone struct {
	zone
	Records []record
}

// Mount adds the routes of DNS zones to the core API.
func Mount(router api.Router, store *state.Store) {
	router.GET("/dnszone", core.Handle(store, http.StatusOK, listZones))
	router.POST("/dnszone", core.Handle(store, http.StatusCreated, createZone))
	router.POST("/dnszone/checkavailability", core.Handle(store, http.StatusOK, checkAvailability))
	router.GET("/dnszone/:id", core.Handle(store, http.StatusOK, getZone))
	router.POST("/dnszone/:id", core.Handle(store, http.StatusOK, updateZone))
	router.DELETE("/dnszone/:id", core.Handle(store, http.StatusNoContent, deleteZone))
	router.POST("/dnszone/:id/dnssec", core.Handle(store, http.StatusOK, setDNSSEC(true)))
	router.DELETE("/dnszone/:id/dnssec", core.Handle(store, http.StatusOK, setDNSSEC(false)))
	router.GET("/dnszone/:id/records", core.Handle(store, http.StatusOK, listRecords))
	router.PUT("/dnszone/:id/records", core.Handle(store, http.StatusCreated, addRecord))
	router.POST("/dnszone/:id/records/:record", core.Handle(store, http.StatusNoContent, updateRecord))
	router.DELETE("/dnszone/:id/records/:record", core.Handle(store, http.StatusNoContent, deleteRecord))
	router.GET("/dnszone/:id/export", exportZone(store))
	router.POST("/dnszone/:id/import", core.Handle(store, http.StatusOK, importRecords))
	router.GET("/dnszone/:id/statistics", core.Handle(store, http.StatusOK, statistics))
	router.POST("/dnszone/:id/certificate/issue", core.Handle(store, http.StatusOK, issueCertificate))
	router.POST("/dnszone/records/scan", core.Handle(store, http.StatusOK, startScan))
	router.GET("/dnszone/:id/records/scan", core.Handle(store, http.StatusOK, getScan))
}

func listZones(c core.Call) (core.Page[wholeZone], error) {
	all, err := zones.All(c.Tx)
	if err != nil {
		return core.Page[wholeZone]{}, err
	}
	found := slices.DeleteFunc(all, func(z zone) bool { return !core.Searched(c, z.Domain) })
	return core.Paginate(c, found, func(z zone) (wholeZone, error) { return z.answer(c) })
}

// answer leaves the records out of the view that the document calls Lite.
func (z zone) answer(c core.Call) (wholeZone, error) {
	if view := c.QueryParam("view"); view == "1" || strings.EqualFold(view, "Lite") {
		return wholeZone{z, []record{}}, nil
	}
	all, err := records.Prefixed(c.Tx, core.PartsOf(z.ID))
	return wholeZone{z, append([]record{}, all...)}, err
}

func createZone(c core.Call) (wholeZone, error) {
	var req struct {
		Domain  string
		Records []recordRequest
	}
	var added []record
	err := c.Decode(&req, func(report *api.Report) {
		checkDomain("Domain", req.Domain, report)
		if other, err := domains.Get(c.Tx, strings.ToLower(req.Domain)); err == nil {
			report.Add("Domain", "is already taken by DNS zone %d", other)
		}
		for i, sent := range req.Records {
			added = append(added, newRecord(c.Tx, sent, api.Path("Records").Index(i), report))
		}
	})
	if err != nil {
		return wholeZone{}, err
	}
	z := newZone(req.Domain)
	if z.ID, err = core.NewIDIn(c.Tx, zones); err != nil {
		return wholeZone{}, err
	}
	for i := range added {
		req.Records[i].warn(c)
		if err := z.add(c.Tx, &added[i]); err != nil {
			return wholeZone{}, err
		}
	}
	return wholeZone{z, append([]record{}, added...)}, z.create(c.Tx)
}

func newZone(domain string) zone {
	created := core.Now()
	return zone{
		Domain: domain,
		zoneSettings: zoneSettings{
			Nameserver1:                   "kiki.bunny.net",
			Nameserver2:                   "coco.bunny.net",
			SoaEmail:                      "hostmaster@bunny.net",
			LoggingIPAnonymizationEnabled: true,
		},
		DateCreated:  created,
		DateModified: created,
	}
}

func (z zone) create(tx *state.Tx) error {
	return errors.Join(zones.Put(tx, core.Key(z.ID), z), domains.Put(tx, strings.ToLower(z.Domain), z.ID))
}

func checkDomain(field, domain string, report *api.Report) {
	report.Check(core.IsDomain(domain), field, "must be a domain name such as example.com, not %.100q", domain)
}

type availability struct{ Available bool }

func checkAvailability(c core.Call) (availability, error) {
	var req struct{ Name string }
	err := c.Decode(&req, func(report *api.Report) { checkDomain("Name", req.Name, report) })
	return availability{!core.Has(c.Tx, domains, strings.ToLower(req.Name))}, err
}

func zoneOfPath(c core.Call) (zone, error) { return core.Find(c, zones, "id", "DNS zone") }

func getZone(c core.Call) (wholeZone, error) {
	z, err := zoneOfPath(c)
	if err != nil {
		return wholeZone{}, err
	}
	return z.answer(c)
}

func updateZone(c core.Call) (wholeZone, error) {
	z, err := edit(c, func(z *zone) error {
		return c.Decode(&z.zoneSettings, func(report *api.Report) {
			report.Range("LogAnonymizationType", z.LogAnonymizationType, 0, 1)
			report.Range("CertificateKeyType", z.CertificateKeyType, 0, 1)
		})
	})
	if err != nil {
		return wholeZone{}, err
	}
	return z.answer(c)
}

func deleteZone(c core.Call) (core.None, error) {
	z, err := zoneOfPath(c)
	if err != nil {
		return core.None{}, err
	}
	// A snapshot may hold two zones of one domain.
	if owner, _ := domains.Get(c.Tx, strings.ToLower(z.Domain)); owner == z.ID {
		err = domains.Delete(c.Tx, strings.ToLower(z.Domain))
	}
	key := core.Key(z.ID)
	return core.None{}, errors.Join(err, zones.Delete(c.Tx, key), scans.Delete(c.Tx, key), records.DeletePrefixed(c.Tx, core.PartsOf(z.ID)))
}

// edit runs fn on the zone that the path names, and stores and returns the result.
func edit(c core.Call, fn func(*zone) error) (zone, error) {
	z, err := zoneOfPath(c)
	if err != nil {
		return z, err
	}
	if err := fn(&z); err != nil {
		return z, err
	}
	z.DateModified = core.Now()
	return z, zones.Put(c.Tx, core.Key(z.ID), z)
}
