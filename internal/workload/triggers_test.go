package workload_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestDailyScheduleHoldsBetweenItsHoursOnTheZonesClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"Etc/UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata"}).Draw(t, "zone")
		// The hours that a change to summer time skips or repeats are left out.
		hours := rapid.SliceOfNDistinct(rapid.IntRange(4, 23), 2, 2, rapid.ID).Draw(t, "hours")
		at := time.Date(2026, 1, 1, 0, 0, rapid.IntRange(0, 366*24*3600).Draw(t, "second"), 0, time.UTC)
		zone, err := workload.Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		hour, start, end := at.In(zone).Hour(), hours[0], hours[1]
		want := (hour-start+24)%24 < (end-start+24)%24
		schedule := workload.Schedule{Start: fmt.Sprintf("0 %d * * *", start), End: fmt.Sprintf("0 %d * * *", end), Zone: name}
		if got, err := schedule.Holds(at); got != want || err != nil {
			t.Fatalf("%+v at %v: got %v, %v", schedule, at.In(zone), got, err)
		}
	})
}

func FuzzNextCronIsLaterOrAnError(f *testing.F) {
	for _, seed := range []string{"*/5 8-18 * * MON-FRI", "TZ=UTC", "0 0 30 2 *", "@every 1s", ", * * * *", "0 0 */0 * *", ""} {
		f.Add(seed)
	}
	after := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, expression string) {
		if next, err := workload.NextCron(expression, after); err == nil && !next.After(after) {
			t.Errorf("%q gives %v", expression, next)
		}
	})
}
