package inspect

import (
	"errors"
	"time"
)

// Since is the value of a flag that names a moment: as a time, or by how long ago it was.
type Since struct{ time.Time }

// Set takes a time with no zone for a local one.
func (s *Since) Set(text string) error {
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		s.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			s.Time = moment
			return nil
		}
	}
	return errors.New("it must be a duration such as 10m, or a time such as 2026-01-31T15:04:05Z")
}

func (s *Since) String() string {
	if s.IsZero() {
		return ""
	}
	return s.Format(time.RFC3339)
}

// Type is what a command's help calls the value.
func (*Since) Type() string { return "TIME" }
