package workload

import "slices"

// Leniency names one way in which bunnysim can be gentler than the platform.
type Leniency string

// The values of --lenient.
const (
	// LenientCDN passes visitors straight to the pods, whatever a pull zone says.
	LenientCDN Leniency = "cdn"
	// LenientDrain lets a pod's requests end before it gets SIGTERM.
	LenientDrain Leniency = "drain"
	// LenientLimits lifts the limits of the platform's sandbox.
	LenientLimits Leniency = "limits"
	// LenientSDK takes a running container for a ready server, though it never reports to the platform.
	LenientSDK Leniency = "sdk"
	// LenientHealth makes a write wait until what it deploys is healthy, and fail with it.
	LenientHealth Leniency = "health"
	// LenientRoles lets every identity do everything, whatever roles it has.
	LenientRoles Leniency = "roles"
)

// Leniencies lists the values of --lenient.
func Leniencies() []Leniency {
	return []Leniency{LenientCDN, LenientDrain, LenientLimits, LenientSDK, LenientHealth, LenientRoles}
}

// Lenient is what the user gave to --lenient.
type Lenient []string

// Has reports whether the user asked for a leniency.
func (l Lenient) Has(name Leniency) bool { return slices.Contains(l, string(name)) }
