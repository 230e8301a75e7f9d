package database

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// maxSamples is a day of use without a pause.
const maxSamples = 24 * 60

// meter keeps a sample for each minute in which a database was used.
type meter struct {
	mu      sync.Mutex
	samples []sample
}

type sample struct {
	minute time.Time
	sqlite.Usage
	size int64
}

func (s *sample) add(u sqlite.Usage) {
	s.Statements += u.Statements
	s.RowsReturned += u.RowsReturned
	s.RowsWritten += u.RowsWritten
	s.Time += u.Time
}

// latency is the mean time of a statement, in milliseconds.
func (s *sample) latency() float64 {
	return s.Time.Seconds() * 1000 / float64(max(s.Statements, 1))
}

func (m *meter) add(now time.Time, usage sqlite.Usage, size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if minute := now.UTC().Truncate(time.Minute); len(m.samples) == 0 || m.samples[len(m.samples)-1].minute.Before(minute) {
		m.samples = append(m.samples[max(0, len(m.samples)+1-maxSamples):], sample{minute: minute})
	}
	last := &m.samples[len(m.samples)-1]
	last.add(usage)
	last.size = size
}

// between returns the minutes that overlap a period.
func (m *meter) between(from, to time.Time) []sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.samples), func(s sample) bool {
		return s.minute.Before(from.Truncate(time.Minute)) || s.minute.After(to)
	})
}

// samples returns those that a request asks for.
func (s *service) samples(c echo.Context) ([]sample, error) {
	file, err := s.files.get(api.Account(c), c.Param("id"))
	if err != nil {
		return nil, err
	}
	var report api.Report
	from, to := parseTime("from", c.QueryParam("from"), &report), parseTime("to", c.QueryParam("to"), &report)
	return file.meter.between(from, to), report.Err()
}

func (s *service) usage(c echo.Context) error {
	samples, err := s.samples(c)
	if err != nil {
		return err
	}
	var total sample
	for _, one := range samples {
		total.add(one.Usage)
	}
	return c.JSON(http.StatusOK, struct {
		Read    int64   `json:"rows_read"`
		Written int64   `json:"rows_written"`
		Latency float64 `json:"avg_latency_ms"`
	}{total.RowsReturned, total.RowsWritten, total.latency()})
}

type point struct {
	at    time.Time
	value float64
}

func (p point) MarshalJSON() ([]byte, error) { return json.Marshal([]any{p.at, p.value}) }

type chart struct {
	Unit string  `json:"unit,omitzero"`
	Data []point `json:"data"`
}

type latencyChart struct {
	Unit string           `json:"unit"`
	Data map[string]chart `json:"data"`
}

func (s *service) statistics(c echo.Context) error {
	samples, err := s.samples(c)
	if err != nil {
		return err
	}
	draw := func(unit string, value func(*sample) float64) chart {
		points := make([]point, len(samples))
		for i := range samples {
			points[i] = point{samples[i].minute, value(&samples[i])}
		}
		return chart{unit, points}
	}
	return c.JSON(http.StatusOK, struct {
		Read      chart        `json:"row_read_count"`
		Written   chart        `json:"row_write_count"`
		Delegated chart        `json:"delegated_write_requests"`
		Storage   chart        `json:"storage"`
		Latency   latencyChart `json:"latency"`
		Queries   chart        `json:"query_count"`
	}{
		Read:      draw("NoUnit", func(s *sample) float64 { return float64(s.RowsReturned) }),
		Written:   draw("NoUnit", func(s *sample) float64 { return float64(s.RowsWritten) }),
		Delegated: chart{"NoUnit", []point{}}, // there is no replica to hand a write on
		Storage:   draw("megabyte", func(s *sample) float64 { return float64(s.size) / 1e6 }),
		Latency:   latencyChart{"milliseconds", map[string]chart{"avg": draw("", (*sample).latency)}},
		Queries:   draw("NoUnit", func(s *sample) float64 { return float64(s.Statements) }),
	})
}

func (s *service) activeUsage(c echo.Context) error {
	all, err := s.all(api.Account(c))
	if err != nil {
		return err
	}
	var size int64
	for _, db := range all {
		size += s.files.size(api.Account(c), db.ID)
	}
	return c.JSON(http.StatusOK, struct {
		Active int    `json:"active_db"`
		Total  int    `json:"total_db"`
		Size   string `json:"total_db_size"`
	}{len(all), len(all), sizeText(size)})
}
