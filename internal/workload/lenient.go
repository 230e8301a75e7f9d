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
)

// Leniencies lists the values of --lenient.
func Leniencies() []Leniency { return []Leniency{LenientCDN, LenientDrain, LenientLimits} }

// Lenient is what the user gave to --lenient.
type Lenient []string

// Has reports whether the user asked for a leniency.
func (l Lenient) Has(name Leniency) bool { return slices.Contains(l, string(name)) }
