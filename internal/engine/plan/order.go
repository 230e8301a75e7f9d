package plan

import (
	"fmt"
	"slices"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// unmetDependency says which dependency keeps a container from its first start, if one does.
func (p *Pod) unmetDependency(index int) Cause {
	if p.Containers[index].Launched {
		return Cause{}
	}
	for _, d := range p.version.Template.Containers[index].After {
		i := slices.IndexFunc(p.Containers, func(other *Container) bool { return other.Name == d.Container })
		if i < 0 || p.Containers[i].meets(d.Condition) {
			continue
		}
		message := fmt.Sprintf("waiting until %s is %s", d.Container, d.Condition)
		if other := p.Containers[i]; other.Finished {
			message = fmt.Sprintf("cannot start, as %s %s", d.Container, other.LastExit.Message)
		} else if d.Condition == workload.Succeeded {
			message = fmt.Sprintf("waiting until %s has succeeded", d.Container)
		}
		return Cause{workload.ReasonWaiting, message}
	}
	return Cause{}
}

func (c *Container) meets(condition workload.Condition) bool {
	switch condition {
	case workload.Healthy:
		return c.Running && c.Started && c.Ready
	case workload.Finished:
		return c.Finished
	case workload.Succeeded:
		return c.Finished && c.ExitCode != nil && *c.ExitCode == 0
	}
	return c.Launched
}

// StopOrder sorts the indexes of containers into waves: each container is in an
// earlier wave than those it depends on.
func StopOrder(containers []workload.Container) (waves [][]int) {
	var left []int
	for i := range containers {
		left = append(left, i)
	}
	for len(left) > 0 {
		needed, free := partition(left, func(i int) bool {
			return slices.ContainsFunc(left, func(j int) bool {
				return slices.ContainsFunc(containers[j].After, func(d workload.Dependency) bool { return d.Container == containers[i].Name })
			})
		})
		if len(free) == 0 { // a cycle, which never started
			return append(waves, needed)
		}
		waves, left = append(waves, free), needed
	}
	return waves
}

// EndedEssential returns the essential container whose end the rest of the pod has yet to follow, or nil.
func (p *Pod) EndedEssential() *Container {
	for _, c := range p.Containers {
		if c.Role == workload.Essential && c.Crashed && c.Launched {
			return c
		}
	}
	return nil
}

// RestartAllWith notes that the rest of the pod was stopped because of one
// container. All start again, in their order, when its back-off is over.
func (p *Pod) RestartAllWith(ended *Container, because string) {
	why := Cause{workload.ReasonRestarted, "was stopped with its pod, as " + because}
	for _, c := range p.Containers {
		if c.Running {
			c.Crashed, c.LastExit = true, why
		}
		c.Rewind()
		c.retryAt = ended.retryAt
	}
}
