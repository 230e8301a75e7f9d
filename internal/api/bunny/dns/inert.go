package dns

import (
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// These routes would need a name server, or the internet.

// scans holds each zone's last scan.
const scans state.Table[scan] = "bunny.dnsscans"

const scanCompleted = 2

type zoneStatistics struct {
	TotalQueriesServed                                                                        int
	QueriesServedChart, NormalQueriesServedChart, SmartQueriesServedChart, QueriesByTypeChart struct{}
}

// statistics are empty, since no query is ever served.
func statistics(c core.Call) (zoneStatistics, error) {
	_, err := zoneOfPath(c)
	return zoneStatistics{}, err
}

func issueCertificate(c core.Call) (struct{}, error) {
	_, err := zoneOfPath(c)
	if err == nil {
		api.Warn(c, "No certificate is issued for a DNS zone: bunnysim's own authority serves all names.")
	}
	return struct{}{}, err
}

// scan is a search for the records that a domain has elsewhere. It is complete at once, and finds none.
type scan struct {
	JobID                  string `json:"JobId"`
	ZoneID                 int64  `json:"ZoneId"`
	Domain                 string
	Status                 int
	CreatedAt, CompletedAt time.Time
	Records                [0]record
}

func startScan(c core.Call) (scan, error) {
	var req struct {
		ZoneID int64 `json:"ZoneId"`
		Domain string
	}
	err := c.Decode(&req, func(report *api.Report) {
		report.Check((req.ZoneID == 0) != (req.Domain == ""), "Domain", "or ZoneId is required, and not both")
		if req.Domain != "" {
			checkDomain("Domain", req.Domain, report)
		}
	})
	if err != nil {
		return scan{}, err
	}
	done := scan{JobID: uuid.NewString(), ZoneID: req.ZoneID, Domain: req.Domain, Status: scanCompleted, CreatedAt: core.Now(), CompletedAt: core.Now()}
	if req.ZoneID != 0 {
		z, err := core.Get(c.Tx, zones, req.ZoneID, "DNS zone")
		if err != nil {
			return scan{}, err
		}
		done.Domain = z.Domain
		if err := scans.Put(c.Tx, core.Key(z.ID), done); err != nil {
			return scan{}, err
		}
	}
	api.Warn(c, "The scan finds no records: bunnysim looks nothing up in the DNS.")
	return done, nil
}

func getScan(c core.Call) (scan, error) {
	z, err := zoneOfPath(c)
	if err != nil {
		return scan{}, err
	}
	last, err := scans.Get(c.Tx, core.Key(z.ID))
	if errors.Is(err, state.ErrNotFound) {
		err = api.Errorf(http.StatusNotFound, "DNS zone %d has not been scanned.", z.ID)
	}
	return last, err
}
