package mc

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

const (
	defaultLogSpan  = 24 * time.Hour
	defaultLogLimit = 100
	maxLogLimit     = 1000
)

// logSpan includes both of its ends.
type logSpan struct{ from, to time.Time }

// logQuery is a search of an app's log.
type logQuery struct {
	span logSpan
	// filters holds the values that a label may have. Without any it may have all.
	filters map[LogLabel][]string
	// search is in lower case.
	search        string
	orderBy       []LogLabel
	ascending     bool
	limit, offset int
}

func readLogQuery(c echo.Context) (logQuery, error) {
	var report api.Report
	q := logQuery{
		span:    readLogSpan(c, &report),
		filters: map[LogLabel][]string{},
		search:  strings.ToLower(c.QueryParam("search")),
		limit:   bunny.QueryNumber(c, &report, "limit", defaultLogLimit, 1, maxLogLimit),
		offset:  bunny.QueryNumber(c, &report, "offset", 0, 0, math.MaxInt32),
	}
	for _, label := range []LogLabel{LabelPod, LabelContainer, LabelSource, LabelRegion} {
		q.filters[label] = readList(c, string(label))
	}
	for _, name := range readList(c, "orderBy") {
		if label := readLogLabel(&report, "orderBy", name); !slices.Contains(q.orderBy, label) {
			q.orderBy = append(q.orderBy, label)
		}
	}
	switch strings.ToLower(c.QueryParam("sort")) {
	case "ascending":
		q.ascending = true
	case "descending", "":
	default:
		report.Add("sort", "must be ascending or descending")
	}
	return q, report.Err()
}

func (q logQuery) selects(line telemetry.Line) bool {
	for label, values := range q.filters {
		// Names of pods and of containers may differ only in case.
		have, anyCase := label.of(line), label == LabelSource || label == LabelRegion
		matches := func(want string) bool { return want == have || anyCase && strings.EqualFold(want, have) }
		if len(values) > 0 && !slices.ContainsFunc(values, matches) {
			return false
		}
	}
	return q.search == "" || strings.Contains(strings.ToLower(line.Text), q.search)
}

// compare orders by the labels and then by time, all in one direction.
func (q logQuery) compare(a, b telemetry.Line) int {
	if !q.ascending {
		a, b = b, a
	}
	for _, label := range q.orderBy {
		if order := strings.Compare(label.of(a), label.of(b)); order != 0 {
			return order
		}
	}
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Seq, b.Seq))
}

func readLogSpan(c echo.Context, report *api.Report) logSpan {
	span := logSpan{to: time.Now()}
	if c.QueryParam("to") != "" {
		span.to = readTime(c, report, "to")
	}
	span.from = span.to.Add(-defaultLogSpan)
	if c.QueryParam("from") != "" {
		span.from = readTime(c, report, "from")
	}
	if span.from.After(span.to) && !report.Has("to") {
		report.Add("from", "must not be after to, which is %s", chartKey(span.to))
	}
	return span
}

func readLogLabel(report *api.Report, field, name string) LogLabel {
	for _, label := range logLabels() {
		if strings.EqualFold(name, string(label)) {
			return label
		}
	}
	report.Add(field, "must be pod, container, source, region or regionZone, not %.50q", name)
	return ""
}

// readList takes a parameter that is repeated, has commas between its values, or both.
func readList(c echo.Context, name string) (values []string) {
	for value := range strings.SplitSeq(strings.Join(c.QueryParams()[name], ","), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}
