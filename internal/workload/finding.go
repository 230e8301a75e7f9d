package workload

import "slices"

// Finding says that an app will misbehave in production.
type Finding struct {
	Code FindingCode `json:"code"`
	// Severity is that of Code. The telemetry fills it in.
	Severity Severity `json:"severity"`
	// Container is empty if the finding is about the whole app.
	Container string `json:"container,omitzero"`
	// Message quotes what was seen, and Fix says what to do. Both are whole
	// sentences. Neither may hold a secret, such as all of a variable's value.
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Subject tells apart findings of one code and container, such as those of two ports.
	Subject string `json:"-"`
}

// Severity says how bad a finding is.
type Severity string

// An error will break the app. A warning is a risk that its owner may accept.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// FindingCode names a kind of finding. Users silence findings and test for them by code, so a code never changes.
type FindingCode string

// The codes, by what they are known from. docs/reference/findings.md explains each.
const (
	// The configuration.
	FindingSiblingHostname    FindingCode = "sibling-hostname"
	FindingUnexpandedVariable FindingCode = "unexpanded-variable"
	FindingRepeatedVariable   FindingCode = "repeated-variable"
	FindingBlockedPort        FindingCode = "blocked-port"
	FindingStaleDigest        FindingCode = "stale-digest"
	FindingNoReadinessProbe   FindingCode = "no-readiness-probe"
	FindingSeparateVolumes    FindingCode = "separate-volumes"
	FindingVolumeDowntime     FindingCode = "volume-downtime"
	FindingSharedVolume       FindingCode = "shared-volume"
	FindingNotEmulated        FindingCode = "not-emulated"

	// The image, and the pod's sockets.
	FindingWrongArchitecture  FindingCode = "wrong-architecture"
	FindingNothingListening   FindingCode = "nothing-listening"
	FindingLoopbackOnly       FindingCode = "loopback-only"
	FindingTooManyConnections FindingCode = "too-many-connections"
	FindingTLSMismatch        FindingCode = "tls-mismatch"

	// Starts, exits and stops.
	FindingSlowStart         FindingCode = "slow-start"
	FindingUnpromisedRestart FindingCode = "unpromised-restart"
	FindingSigtermIgnored    FindingCode = "sigterm-ignored"
	FindingRequestsDropped   FindingCode = "requests-dropped"

	// Files and volumes.
	FindingDataOutsideVolume FindingCode = "data-outside-volume"
	FindingVolumeTooSlow     FindingCode = "volume-too-slow"
	FindingVolumeFull        FindingCode = "volume-full"

	// Traffic.
	FindingCookieStripped      FindingCode = "cookie-stripped"
	FindingPrivateAnswerCached FindingCode = "private-answer-cached"
	FindingQueryIgnored        FindingCode = "query-ignored"
	FindingHeaderDropped       FindingCode = "header-dropped"
	FindingOriginTimeout       FindingCode = "origin-timeout"
)

// FindingCodes lists all codes, the errors first.
func FindingCodes() []FindingCode {
	return append(errorCodes(),
		FindingUnexpandedVariable, FindingNoReadinessProbe, FindingSeparateVolumes, FindingVolumeDowntime, FindingSharedVolume,
		FindingNotEmulated, FindingSlowStart, FindingUnpromisedRestart, FindingDataOutsideVolume, FindingVolumeTooSlow,
		FindingVolumeFull, FindingQueryIgnored, FindingHeaderDropped)
}

func errorCodes() []FindingCode {
	return []FindingCode{
		FindingSiblingHostname, FindingRepeatedVariable, FindingBlockedPort, FindingStaleDigest, FindingWrongArchitecture,
		FindingNothingListening, FindingLoopbackOnly, FindingTooManyConnections, FindingTLSMismatch, FindingSigtermIgnored,
		FindingRequestsDropped, FindingCookieStripped, FindingPrivateAnswerCached, FindingOriginTimeout,
	}
}

// Severity returns the severity of every finding with this code.
func (c FindingCode) Severity() Severity {
	if slices.Contains(errorCodes(), c) {
		return SeverityError
	}
	return SeverityWarning
}

// The reasons of the events that tell of findings.
const (
	ReasonFinding         Reason = "Finding"
	ReasonFindingResolved Reason = "FindingResolved"
)
