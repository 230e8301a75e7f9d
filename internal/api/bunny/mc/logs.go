package mc

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// LogLabel is something that is known of each log line.
type LogLabel string

// The labels.
const (
	LabelPod        LogLabel = "pod"
	LabelContainer  LogLabel = "container"
	LabelSource     LogLabel = "source"
	LabelRegion     LogLabel = "region"
	LabelRegionZone LogLabel = "regionZone"
)

func logLabels() []LogLabel {
	return []LogLabel{LabelPod, LabelContainer, LabelSource, LabelRegion, LabelRegionZone}
}

// of returns a line's value. Regions are in lower case, as in the platform's examples, and each is its own only zone.
func (l LogLabel) of(line telemetry.Line) string {
	switch {
	case l == LabelPod:
		return line.Pod
	case l == LabelContainer:
		return line.Container
	case l == LabelSource && line.Stderr:
		return "stderr"
	case l == LabelSource:
		return "stdout"
	}
	return strings.ToLower(line.Region)
}

// LogPage is a page of an app's log. It is paged by offset, so Cursor is always null.
type LogPage struct {
	Items  []LogRecord `json:"items"`
	Meta   LogPageMeta `json:"meta"`
	Cursor *string     `json:"cursor"`
}

// LogPageMeta has no NextOffset on the last page.
type LogPageMeta struct {
	CurrentItems int  `json:"currentItems"`
	NextOffset   *int `json:"nextOffset"`
}

// LogRecord is a line that a container wrote.
type LogRecord struct {
	Time    time.Time           `json:"timestamp"`
	ID      string              `json:"logId"`
	Message string              `json:"message"`
	Labels  map[LogLabel]string `json:"labels"`
}

func (a *API) searchLogs(c echo.Context) error {
	if _, err := a.readApp(c); err != nil {
		return err
	}
	q, err := readLogQuery(c)
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(a.linesIn(c, q.span), func(line telemetry.Line) bool { return !q.selects(line) })
	slices.SortFunc(lines, q.compare)

	page := LogPage{Items: []LogRecord{}}
	if lines = lines[min(q.offset, len(lines)):]; len(lines) > q.limit {
		lines, page.Meta.NextOffset = lines[:q.limit], new(q.offset+q.limit)
	}
	for _, line := range lines {
		page.Items = append(page.Items, logRecord(line))
	}
	page.Meta.CurrentItems = len(page.Items)
	return c.JSON(http.StatusOK, page)
}

func (a *API) listLogLabels(c echo.Context) error {
	if _, err := a.readApp(c); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, bunny.Whole(logLabels()))
}

func (a *API) listLogLabelValues(c echo.Context) error {
	if _, err := a.readApp(c); err != nil {
		return err
	}
	var report api.Report
	label, span := readLogLabel(&report, "labelId", c.Param("label")), readLogSpan(c, &report)
	if err := report.Err(); err != nil {
		return err
	}
	var values []string
	for _, line := range a.linesIn(c, span) {
		values = append(values, label.of(line))
	}
	slices.Sort(values)
	return c.JSON(http.StatusOK, bunny.Whole(slices.Compact(values)))
}

// linesIn returns the lines that are still kept of the app in the request's path.
func (a *API) linesIn(c echo.Context, span logSpan) []telemetry.Line {
	key := appKey(c)
	return slices.DeleteFunc(a.Telemetry.Logs(telemetry.Query{Account: key.Account, Workload: key.ID}), func(line telemetry.Line) bool {
		return line.Time.Before(span.from) || line.Time.After(span.to)
	})
}

func logRecord(line telemetry.Line) LogRecord {
	record := LogRecord{Time: line.Time.UTC(), ID: strconv.FormatUint(line.Seq, 10), Message: line.Text, Labels: map[LogLabel]string{}}
	for _, label := range logLabels() {
		record.Labels[label] = label.of(line)
	}
	return record
}
