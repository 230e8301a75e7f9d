package plan

import (
	"fmt"
	"testing"

	"github.com/bunnysim/bunnysim/internal/workload"
)

func TestContainersStopBeforeThoseTheyDependOn(t *testing.T) {
	after := func(name string, others ...string) workload.Container {
		c := workload.Container{Name: name}
		for _, other := range others {
			c.After = append(c.After, workload.Dependency{Container: other})
		}
		return c
	}
	for want, containers := range map[string][]workload.Container{
		"[[0 1]]":         {after("a"), after("b")},
		"[[1 3] [2] [0]]": {after("db"), after("game", "cache", "db"), after("cache", "db"), after("logs")},
		"[[2] [0 1]]":     {after("a", "b"), after("b", "a"), after("c")},
	} {
		if got := fmt.Sprint(StopOrder(containers)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
