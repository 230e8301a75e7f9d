package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/clock"
	"github.com/bunnysim/bunnysim/internal/vendors"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// DefaultAddr is where a server listens unless told otherwise: "bunny" on a phone's keypad.
const DefaultAddr = "127.0.0.1:28669"

// The runtimes.
const (
	Docker = "docker"
	Sim    = "sim"
)

// dockerMaxPods is the default cap on pods that really run.
const dockerMaxPods = 64

// Config mirrors the flags of `bunnysim serve`. Start from Defaults.
type Config struct {
	Addr       string
	DataDir    string
	Runtime    string
	TimeScale  float64
	Plan       string
	AccessKey  string
	AllowHosts []string
	Pull       string
	// Lenient names the ways in which to be gentler than the platform.
	Lenient workload.Lenient
	// AllowOrigins are the hosts that a pull zone may really fetch from.
	AllowOrigins []string
	// OCIRuntime names the runtime of Docker's that runs apps' containers, if not the default one.
	OCIRuntime string
	// Platform is the variant of apps' images to run, if not the Docker engine's own.
	Platform string
	// FollowImages rolls out a local image whenever a tag in use moves to it.
	FollowImages bool
	// MaxPods caps the pods of all apps. Zero is no cap; a negative number is the runtime's default.
	MaxPods int
	// WarmPods is how many sandboxes are built ahead. A negative number lets recent bursts decide.
	WarmPods int
	// AnycastAddr is the IP that Anycast endpoints listen on, and AnycastPorts
	// a range such as "30000-30019" that they must stay in, if any.
	AnycastAddr  string
	AnycastPorts string
	// TLSAddr is the TLS port's address. Empty is a free port on loopback, the same at each start.
	TLSAddr string
	// CADir is the folder of the local CA, if that is not DataDir.
	CADir string
	// Throwaway says that the state will not be used again, so Close removes volumes too.
	Throwaway bool
	// Seed names a snapshot to load if the shared account is empty.
	Seed string
	// DockerHost overrides the search for the engine.
	DockerHost string
	// Dial says how pods are reached on Docker: auto, direct or relay.
	Dial string
	// Version is what GET /_sim reports.
	Version string
	Log     *slog.Logger
	// Vendors are the clouds that are emulated.
	Vendors []api.Vendor
}

// Defaults returns the configuration of a server with no flags, but for its DataDir.
func Defaults() Config {
	return Config{
		Addr:        DefaultAddr,
		Runtime:     Docker,
		TimeScale:   1,
		Plan:        "standard",
		Pull:        "missing",
		MaxPods:     -1,
		WarmPods:    -1,
		AnycastAddr: "127.0.0.1",
		Dial:        "auto",
		Log:         slog.New(slog.DiscardHandler),
		Vendors:     vendors.All(),
	}
}

// check reports all that is wrong, by the names of the flags.
func (c Config) check() error {
	problems := []error{
		oneOf("--runtime", c.Runtime, Docker, Sim),
		oneOf("--plan", c.Plan, "standard", "trial", "unlimited"),
		oneOf("--pull", c.Pull, "missing", "policy", "never"),
		oneOf("--dial", c.Dial, "auto", "direct", "relay"),
	}
	if !(c.TimeScale >= clock.MinScale && c.TimeScale <= clock.MaxScale) { // this way round for NaN
		problems = append(problems, fmt.Errorf("--time-scale must be from %v to %v, not %v", clock.MinScale, clock.MaxScale, c.TimeScale))
	}
	for _, name := range c.Lenient {
		problems = append(problems, oneOf("--lenient", workload.Leniency(name), workload.Leniencies()...))
	}
	if c.Platform != "" {
		problems = append(problems, oneOf("--platform", c.Platform, "linux/amd64", "linux/arm64"))
	}
	if c.DataDir == "" {
		problems = append(problems, errors.New("--data-dir must name a folder"))
	}
	problems = append(problems, c.checkAddr("--addr", c.Addr))
	if c.TLSAddr != "" {
		problems = append(problems, c.checkAddr("--tls-addr", c.TLSAddr))
	}
	if _, err := netip.ParseAddr(c.AnycastAddr); err != nil {
		problems = append(problems, fmt.Errorf("--anycast-addr must be an IP address, not %q", c.AnycastAddr))
	}
	_, _, err := c.anycastRange()
	return errors.Join(append(problems, err)...)
}

func (c Config) checkAddr(flag, addr string) error {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("%s must be a host and a port, such as %s, not %q", flag, DefaultAddr, addr)
	}
	if !isLoopback(host) && c.AccessKey == "" {
		return fmt.Errorf("%s %s can be reached from other machines, and this server starts containers: set --access-key too", flag, addr)
	}
	return nil
}

func (c Config) anycastRange() (low, high int, err error) {
	if c.AnycastPorts == "" {
		return 0, 0, nil
	}
	from, to, _ := strings.Cut(c.AnycastPorts, "-")
	low, lowErr := strconv.Atoi(from)
	high, highErr := strconv.Atoi(to)
	if lowErr != nil || highErr != nil || low < 1 || high < low || high > 65535 {
		return 0, 0, fmt.Errorf("--anycast-ports must be a range such as 30000-30019, not %q", c.AnycastPorts)
	}
	return low, high, nil
}

func (c Config) maxPods() int {
	if c.MaxPods < 0 && c.Runtime == Docker {
		return dockerMaxPods
	}
	return max(c.MaxPods, 0)
}

func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return fmt.Errorf("%s must be one of %s, not %q", flag, strings.Join(names, ", "), value)
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
