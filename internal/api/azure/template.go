package azure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// template is what a revision runs. Any change of it makes a new revision.
type template struct {
	Suffix         string      `json:"revisionSuffix"`
	Grace          *int        `json:"terminationGracePeriodSeconds,omitzero"`
	Containers     []container `json:"containers"`
	InitContainers []container `json:"initContainers,omitempty"`
	Scale          scale       `json:"scale"`
	Volumes        []volume    `json:"volumes,omitempty"`
	ServiceBinds   []opaque    `json:"serviceBinds,omitempty"`
}

type container struct {
	Name      string     `json:"name"`
	Image     string     `json:"image"`
	Command   []string   `json:"command,omitempty"`
	Args      []string   `json:"args,omitempty"`
	Env       []variable `json:"env,omitempty"`
	Resources resources  `json:"resources"`
	Mounts    []mount    `json:"volumeMounts,omitempty"`
	Probes    []probe    `json:"probes,omitempty"`
}

type variable struct {
	Name   string  `json:"name"`
	Value  *string `json:"value,omitzero"`
	Secret string  `json:"secretRef,omitzero"`
}

type resources struct {
	CPU       *float64 `json:"cpu,omitzero"`
	Memory    string   `json:"memory,omitzero"`
	Ephemeral string   `json:"ephemeralStorage"`
}

type mount struct {
	Volume  string `json:"volumeName"`
	Path    string `json:"mountPath"`
	SubPath string `json:"subPath,omitzero"`
}

type volume struct {
	Name         string       `json:"name"`
	Type         storageType  `json:"storageType"`
	StorageName  string       `json:"storageName,omitzero"`
	Secrets      []secretFile `json:"secrets,omitempty"`
	MountOptions string       `json:"mountOptions,omitzero"`
}

type secretFile struct {
	Secret string `json:"secretRef"`
	Path   string `json:"path,omitzero"`
}

type storageType string

const (
	emptyDir     storageType = "EmptyDir"
	secretVolume storageType = "Secret"
)

// Values implements api.Enum.
func (storageType) Values() []string {
	return []string{"EmptyDir", "Secret", "AzureFile", "NfsAzureFile"}
}

func (v volume) isShare() bool { return v.Type != emptyDir && v.Type != secretVolume }

func (t template) volume(name string) (volume, bool) {
	i := slices.IndexFunc(t.Volumes, func(v volume) bool { return v.Name == name })
	if i < 0 {
		return volume{}, false
	}
	return t.Volumes[i], true
}

func (t *template) fillDefaults() {
	for i, c := range t.Containers {
		t.Containers[i].Resources = c.Resources.withDefaults()
	}
	// azurerm lets an init container leave its size out, and then shows a difference for any that it reads.
	for i, c := range t.InitContainers {
		size := &t.InitContainers[i].Resources
		size.CPU = nilIfZero(c.Resources.CPU) // azurerm's way to leave it out
		size.Ephemeral = size.withDefaults().Ephemeral
	}
	for i, v := range t.Volumes {
		t.Volumes[i].Type = cmp.Or(v.Type, emptyDir)
	}
	s := &t.Scale
	s.Max, s.Cooldown, s.Polling = cmp.Or(s.Max, new(10)), cmp.Or(s.Cooldown, new(300)), cmp.Or(s.Polling, new(30))
}

func (r resources) withDefaults() resources {
	r.CPU, r.Memory = cmp.Or(r.CPU, new(0.5)), cmp.Or(r.Memory, "1Gi")
	switch {
	case *r.CPU <= 0.25:
		r.Ephemeral = "1Gi"
	case *r.CPU <= 0.5:
		r.Ephemeral = "2Gi"
	case *r.CPU <= 1:
		r.Ephemeral = "4Gi"
	default:
		r.Ephemeral = "8Gi"
	}
	return r
}

// sameAs reports whether two templates differ in no more than their suffix.
func (t template) sameAs(other template) bool {
	return bytes.Equal(t.normalized(), other.normalized())
}

// normalized encodes a template so that two which run the same are equal.
func (t template) normalized() []byte {
	t.Suffix, t.Containers, t.InitContainers = "", mapped(t.Containers, container.normalized), mapped(t.InitContainers, container.normalized)
	text, _ := json.Marshal(t) // what was parsed from JSON can be encoded
	return text
}

// normalized fills in the default size, and leaves out each zero or empty value that acts as if it were absent.
func (c container) normalized() container {
	c.Resources = c.Resources.withDefaults()
	c.Env = mapped(c.Env, func(v variable) variable {
		v.Value = nilIfZero(v.Value)
		return v
	})
	c.Probes = mapped(c.Probes, probe.withoutZeros)
	return c
}

// mapped returns a new list of what change makes of each item.
func mapped[T, U any](items []T, change func(T) U) (changed []U) {
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}

const gibibyte = 1 << 30

// quantity reads an amount such as "0.5", "250m" or "1.5Gi". It returns 0 for what is not a positive one.
func quantity(text string) float64 {
	number := strings.TrimRight(text, "kmKMGi")
	unit := map[string]float64{"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": gibibyte}[text[len(number):]]
	n, err := strconv.ParseFloat(number, 64)
	if amount := n * unit; err == nil && amount > 0 && amount < math.MaxInt64/1024 {
		return amount
	}
	return 0
}

// valueOr returns an optional member's value, or else the fallback.
func valueOr[T any](member *T, fallback T) T { return *cmp.Or(member, &fallback) }

func nilIfZero[T comparable](member *T) *T {
	if member == nil || *member == *new(T) {
		return nil
	}
	return member
}
