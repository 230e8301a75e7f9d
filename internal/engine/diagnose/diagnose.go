// Package diagnose turns what the engine has seen of a pod into findings, and
// picks the line of a log that explains a crash. It is pure: its callers look,
// keep the time and report.
package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Platform is the only one that the emulated services run.
const Platform = "linux/amd64"

// IsPlatform reports whether an image's platform is Platform, or a variant of it.
func IsPlatform(platform string) bool { return strings.HasPrefix(platform, Platform) }

// Architecture finds fault with an image that has no variant for Platform.
func Architecture(container string, image workload.Image, platforms []string) (workload.Finding, bool) {
	return workload.Finding{
		Code: workload.FindingWrongArchitecture, Container: container,
		Message: fmt.Sprintf("The image %s is only for %s, and the platform runs only %s.", image, list(platforms), Platform),
		Fix:     "Build it with `--platform " + Platform + "`, or choose a tag that has that variant.",
	}, len(platforms) > 0 && !slices.ContainsFunc(platforms, IsPlatform)
}

// SlowStart finds fault with a start that is known to have taken two thirds of what its probe allows.
func SlowStart(container string, role workload.ProbeRole, tookOver, allowed time.Duration) (workload.Finding, bool) {
	fix := "Give the startup probe a higher failure threshold or a longer period."
	if role == workload.Liveness {
		fix = "Add a startup probe that allows more time, or give the liveness probe a longer initial delay."
	}
	return workload.Finding{
		Code: workload.FindingSlowStart, Container: container, Fix: fix,
		Message: fmt.Sprintf("The container %s took over %v to start, and its %s probe restarts it at %v. On a busier machine it will not get there.",
			container, tookOver.Truncate(100*time.Millisecond), role, allowed),
	}, tookOver > 0 && 3*tookOver >= 2*allowed
}

// UnpromisedRestart is the finding of a container that ended by itself with a code that the platform does not take for a failure.
func UnpromisedRestart(container string, code int) workload.Finding {
	return workload.Finding{
		Code: workload.FindingUnpromisedRestart, Container: container,
		Message: fmt.Sprintf("The container %s ended by itself with code %d. bunnysim restarts it, but the platform does not count that code as a failure and promises no restart.", container, code),
		Fix:     "Keep the main process running in the foreground, and exit with code 1 when it should be restarted.",
	}
}

// SigtermIgnored is the finding of a container that had to be killed.
func SigtermIgnored(container, pod string, grace time.Duration) workload.Finding {
	return workload.Finding{
		Code: workload.FindingSigtermIgnored, Container: container,
		Message: fmt.Sprintf("The container %s of pod %s was still running %v after SIGTERM, and was killed. Each deploy waits that long, and then loses what was not saved.", container, pod, grace),
		Fix:     "Handle SIGTERM: finish the requests in flight and exit. As process 1, a program without a handler ignores the signal, and a shell passes it on only with `exec`.",
	}
}

// RequestsDropped is the finding of a pod that failed requests while it stopped. container may be empty.
func RequestsDropped(container, pod string, count int) workload.Finding {
	requests := fmt.Sprintf("%d requests", count)
	if count == 1 {
		requests = "a request"
	}
	return workload.Finding{
		Code: workload.FindingRequestsDropped, Container: container,
		Message: fmt.Sprintf("The pod %s failed %s that it had taken before it was told to stop.", pod, requests),
		Fix:     "On SIGTERM, stop accepting connections and exit only when the requests in flight are answered. The platform does not wait for them.",
	}
}

// list joins words as a sentence does: "a, b and c". It names five at most.
func list(words []string) string {
	const most = 5
	if len(words) > most {
		words = append(words[:most-1:most-1], fmt.Sprintf("%d more", len(words)-most+1))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
