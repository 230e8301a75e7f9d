package display

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
)

// Faults lists the faults of an account.
func (s *Screen) Faults(faults []api.Fault) {
	rows := [][]span{heading("ID", "METHOD", "PATH", "HITS", "EFFECT")}
	for _, f := range faults {
		hits := strconv.Itoa(f.Hits)
		if f.Count > 0 {
			hits += "/" + strconv.Itoa(f.Count)
		}
		rows = append(rows, []span{{bold, f.ID}, {plain, cmp.Or(f.Method, "*")}, {plain, cmp.Or(f.Path, "*")}, {plain, hits}, {plain, effect(f)}})
	}
	s.table("", rows)
}

func effect(f api.Fault) string {
	var steps []string
	if f.After {
		steps = append(steps, "take effect")
	}
	if f.DelayMs > 0 {
		steps = append(steps, fmt.Sprint("wait ", time.Duration(f.DelayMs)*time.Millisecond))
	}
	if f.Status != 0 {
		steps = append(steps, fmt.Sprint("answer ", f.Status))
	}
	if f.Drop {
		steps = append(steps, "drop the connection")
	}
	return strings.Join(steps, ", then ")
}
