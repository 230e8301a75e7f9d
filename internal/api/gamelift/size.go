package gamelift

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api"
)

// maxGroupsFit is the most game server groups that the service puts on an instance.
const maxGroupsFit = 5000

// size is what an instance has, or a group takes of it.
type size struct {
	vcpus     float64
	mebibytes int
}

func (s size) String() string { return fmt.Sprintf("%.6g vCPU, %d MiB", s.vcpus, s.mebibytes) }

func (s size) less(other size) size {
	return size{s.vcpus - other.vcpus, s.mebibytes - other.mebibytes}
}

// holds says how many of a group fit.
func (s size) holds(group size) int {
	return min(int((s.vcpus+vcpuSlack)/group.vcpus), s.mebibytes/group.mebibytes, maxGroupsFit)
}

func (c content) size() size { return size{or(c.TotalVcpu, c.reservedVcpu()), *c.TotalMemory} }

// forContainers is what is left of an instance once the system has its share. How much that is, AWS does not say.
func (s size) forContainers() size { return size{s.vcpus, s.mebibytes - s.mebibytes/16} }

var instanceType = api.Pattern(`^(([cgmr])\d[a-z]{0,3})\.(medium|large|xlarge|([1-9]\d?)xlarge)$`)

// sizeOfInstance works an instance's size out from its name, but for the few that follow no rule.
func sizeOfInstance(name string) (size, error) {
	irregular := map[string]size{
		"t2.micro": {1, 1024}, "t2.small": {1, 2048}, "t2.medium": {2, 4096}, "t2.large": {2, 8192},
		"c4.8xlarge": {36, 60 * 1024}, "c5n.9xlarge": {36, 96 * 1024}, "c5n.18xlarge": {72, 192 * 1024},
	}
	if known, ok := irregular[name]; ok {
		return known, nil
	}
	m := instanceType().FindStringSubmatch(name)
	if m == nil {
		return size{}, refuse(invalidRequest, "InstanceType must be an instance type such as c5.large, not %q.", name)
	}
	family, class := m[1], m[2]
	vcpus := map[string]int{"medium": 1, "large": 2, "xlarge": 4}[m[3]]
	if times, err := strconv.Atoi(m[4]); err == nil {
		vcpus = 4 * times
	}
	mebibytesPerVcpu := map[string]int{
		"c": 2048, "g": 2048, "m": 4096, "r": 8192,
		"c3": 1920, "c4": 1920, "c5n": 2688, "m3": 3840, "r3": 7808, "r4": 7808,
	}
	return size{float64(vcpus), vcpus * cmp.Or(mebibytesPerVcpu[family], mebibytesPerVcpu[class])}, nil
}
