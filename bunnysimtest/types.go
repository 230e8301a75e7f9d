package bunnysimtest

import (
	"io"
	"time"
)

// Info says what a server is.
type Info struct {
	Version string `json:"version,omitzero"`
	URL     string `json:"url"`
	// Runtime is "docker" or "sim". With Simulated, no container really runs.
	Runtime   string `json:"runtime"`
	Simulated bool   `json:"simulated"`
	// Plan and TimeScale are the options of those names.
	Plan      string  `json:"plan"`
	TimeScale float64 `json:"timeScale"`
	// TLSAddr is the host and port that speak TLS, and CAPath the file of the CA that vouches for it.
	TLSAddr string `json:"tlsAddr,omitzero"`
	CAPath  string `json:"caPath,omitzero"`
	// Account and RegionsDown are the caller's.
	Account     string   `json:"account"`
	RegionsDown []string `json:"regionsDown,omitempty"`
}

// Request is a request to an emulated API with its answer, as the journal has it. Secrets are masked.
type Request struct {
	// Seq orders requests by when they ended.
	Seq      uint64        `json:"seq"`
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"duration"`
	Method   string        `json:"method"`
	Path     string        `json:"path"`
	Query    string        `json:"query,omitzero"`
	// Status is 0 if no answer was sent.
	Status       int    `json:"status"`
	UserAgent    string `json:"userAgent,omitzero"`
	RequestBody  string `json:"requestBody,omitzero"`
	ResponseBody string `json:"responseBody,omitzero"`
	// Reasons say why the request was refused.
	Reasons []string `json:"reasons,omitempty"`
	// Fault is the ID of the fault that hit the request.
	Fault string `json:"fault,omitzero"`
}

// RequestFilter selects from the journal. The zero RequestFilter selects all.
type RequestFilter struct {
	// Path may hold a *, which stands for any text.
	Method, Path string
	// Secrets shows the values of environment variables. Passwords and keys stay masked.
	Secrets bool
	// After and Last are as in Filter.
	After uint64
	Last  int
}

// Fault makes requests to an emulated API fail, or wait. The oldest fault that
// matches a request and is not used up hits it.
type Fault struct {
	// ID is assigned.
	ID string `json:"id,omitzero"`
	// Method and Path select requests; an empty one selects all. A * in Path
	// stands for any text, slashes included. The query is no part of a path.
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"`

	// Status, from 400 to 599, is answered in the error shape of the API addressed.
	Status int `json:"status,omitzero"`
	// Message replaces the error's text, and RetryAfter sets that header, in seconds.
	Message    string `json:"message,omitzero"`
	RetryAfter int    `json:"retryAfter,omitzero"`
	// Drop closes the connection without an answer.
	Drop bool `json:"drop,omitzero"`
	// DelayMs is real time to wait first. By itself it only slows the request.
	DelayMs int `json:"delayMs,omitzero"`
	// After lets the request take effect before the fault does.
	After bool `json:"after,omitzero"`

	// Count is the number of requests to hit. Zero is all, until the fault is deleted.
	Count int `json:"count,omitzero"`
	// Hits is the number of requests that it has hit.
	Hits int `json:"hits"`
}

// Script makes simulated containers misbehave. It acts on those that match all
// of Workload, Pod, Container and Image; an empty one matches any.
type Script struct {
	// Workload is an app's ID or name, Pod an ID, and Container a name.
	Workload  string `json:"workload,omitzero"`
	Pod       string `json:"pod,omitzero"`
	Container string `json:"container,omitzero"`
	// Image is a reference such as "nginx:1.27". Without a tag or digest it matches all.
	Image string `json:"image,omitzero"`

	// ImageMissing fails look-ups, pulls and starts. What runs already carries on.
	ImageMissing bool `json:"imageMissing,omitzero"`
	// StartError fails starts with this message, as a wrong command would.
	StartError string `json:"startError,omitzero"`
	// FailProbes fails the probes in these roles, and whatever else asks for the same port and path.
	FailProbes []ProbeRole `json:"failProbes,omitempty"`
	// Crash ends the container now, and at each start while the script stands.
	Crash *Crash `json:"crash,omitzero"`
	// CPUs is the number of cores that the container keeps busy, up to its limit.
	CPUs float64 `json:"cpus,omitzero"`
	// MemoryBytes is what it holds. Past its limit, it is killed as out of memory.
	MemoryBytes int64 `json:"memoryBytes,omitzero"`
}

// Crash is how a scripted container ends.
type Crash struct {
	// ExitCode is taken as it is, but for 0 with OutOfMemory, which becomes 137.
	ExitCode    int  `json:"exitCode"`
	OutOfMemory bool `json:"outOfMemory,omitzero"`
	// Log is the container's last line, on stderr.
	Log string `json:"log,omitzero"`
}

// Visit asks for requests to an app's first HTTP endpoint, one after another.
type Visit struct {
	// Region is where the visitor is.
	Region string `json:"region,omitzero"`
	// Method, Path and Count default to GET, / and 1.
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"`
	Count  int    `json:"count,omitzero"`
}

// Visited is the answer to one request of a Visit.
type Visited struct {
	Status int `json:"status"`
	// Pod and Region say who answered. They are empty if no pod did.
	Pod      string        `json:"pod,omitzero"`
	Region   string        `json:"region,omitzero"`
	Duration time.Duration `json:"duration"`
	// Body is the first 4 KiB.
	Body string `json:"body"`
}

// Command is a process to run in a container.
type Command struct {
	// Pod defaults to the oldest ready one, and Container to the first.
	Pod, Container string
	Args           []string
	// Each of these may be nil. With TTY, all output goes to Stdout.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	TTY            bool
	// Window is the terminal's size at the start, and Resizes has its later ones. Either may be zero.
	Window  Window
	Resizes <-chan Window
}

// Window is the size of a Command's terminal.
type Window struct {
	Rows    int `json:"rows"`
	Columns int `json:"columns"`
}

// Conn is a TCP connection into a pod.
type Conn interface {
	io.ReadWriteCloser
	CloseWrite() error
}
