package docker

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	progressEvery = 3 * time.Second
	// pullStall is how long a pull may go without any news.
	pullStall = 5 * time.Minute
)

var errStalled = errors.New("the registry has sent nothing for five minutes")

// Pull fetches an image for the configured platform. Without one that is
// Docker's own, or else linux/amd64, which many machines can emulate.
func (r *Runtime) Pull(ctx context.Context, wanted workload.Image, login workload.Secret, progress func(string)) error {
	if err := runtime.CheckName(wanted); err != nil {
		return err
	}
	options := image.PullOptions{RegistryAuth: registryAuth(wanted, login), Platform: r.config.Platform}
	err := r.pull(ctx, wanted, options, progress)
	if err != nil && options.Platform == "" && containsAny(err.Error(), "no matching manifest", "no match for platform") {
		options.Platform = "linux/amd64"
		err = r.pull(ctx, wanted, options, progress)
	}
	return explainRegistry(ctx, wanted, login, err)
}

func registryHost(of workload.Image) string {
	host, _, _ := strings.Cut(of.Repository, "/")
	return host
}

func registryAuth(wanted workload.Image, login workload.Secret) string {
	if login == (workload.Secret{}) {
		return ""
	}
	// Three strings always encode.
	auth, _ := registry.EncodeAuthConfig(registry.AuthConfig{Username: login.User, Password: login.Value, ServerAddress: registryHost(wanted)})
	return auth
}

func (r *Runtime) pull(ctx context.Context, wanted workload.Image, options image.PullOptions, progress func(string)) error {
	return r.transfer(ctx, func(ctx context.Context, d *daemon) error {
		// Docker answers only after the registry has, so a long wait is not its fault.
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stall := time.AfterFunc(pullStall, func() { cancel(errStalled) })
		defer stall.Stop()

		stream, err := d.ImagePull(ctx, wanted.String(), options)
		if err == nil {
			defer stream.Close()
			meter := pullMeter{layers: map[string]layerProgress{}, tell: progress}
			err = readProgress(stream, func(message progressMessage) {
				stall.Reset(pullStall)
				meter.note(message)
			})
		}
		if errors.Is(context.Cause(ctx), errStalled) {
			return errStalled
		}
		return err
	})
}

// explainRegistry puts the cause first. It wraps nothing of the daemon's error,
// which quotes the registry, and that may quote the password.
func explainRegistry(ctx context.Context, wanted workload.Image, login workload.Secret, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, workload.ErrRuntimeAway) {
		return err
	}
	host, detail := registryHost(wanted), err.Error()
	lower := strings.ToLower(detail)
	if login.Value != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(login.User + ":" + login.Value))
		detail = strings.NewReplacer(basic, "***", login.Value, "***").Replace(detail)
	}
	refused := containsAny(lower, "unauthorized", "authentication required", "no basic auth", "incorrect username", "denied", "forbidden")
	switch {
	// With containerd's image store, a registry's demand for a password has these words before it.
	case strings.Contains(lower, "repository does not exist") && !strings.Contains(lower, "no basic auth"):
		return missingError{fmt.Errorf("%s has no such image, or keeps it private: %s", host, detail)}
	case refused && login == workload.Secret{}:
		return fmt.Errorf("%s wants credentials: %s", host, detail)
	case refused:
		return fmt.Errorf("%s refused the credentials of %q: %s", host, login.User, detail)
	case containsAny(lower, "not found", "manifest unknown", "name unknown"):
		return missingError{fmt.Errorf("%s has no such image: %s", host, detail)}
	}
	return errors.New(detail)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// progressMessage is one line of the answer to a pull or a load.
type progressMessage struct {
	ID, Status     string
	ProgressDetail struct{ Current int64 }
	ErrorDetail    struct{ Message string }
}

// readProgress returns the error that a stream with the status 200 may end in.
func readProgress(stream io.Reader, each func(progressMessage)) error {
	for messages := json.NewDecoder(stream); ; {
		var message progressMessage
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.ErrorDetail.Message != "":
			return errors.New(message.ErrorDetail.Message)
		}
		each(message)
	}
}

// pullMeter sums up the messages about single layers, now and then.
type pullMeter struct {
	layers map[string]layerProgress
	tell   func(string)
	told   time.Time
}

type layerProgress struct {
	bytes int64
	done  bool
}

func (m *pullMeter) note(message progressMessage) {
	layer := m.layers[message.ID]
	switch message.Status {
	case "Pulling fs layer", "Waiting":
		m.layers[message.ID] = layer
		return
	case "Downloading":
		layer.bytes = message.ProgressDetail.Current
	case "Pull complete", "Already exists":
		layer.done = true
	case "Download complete", "Extracting":
	default:
		return
	}
	m.layers[message.ID] = layer
	if m.tell == nil || time.Since(m.told) < progressEvery {
		return
	}
	var done int
	var bytes int64
	for _, layer := range m.layers {
		bytes += layer.bytes
		if layer.done {
			done++
		}
	}
	m.told = time.Now()
	m.tell(fmt.Sprintf("%d of %d layers ready, %.1f MB downloaded", done, len(m.layers), float64(bytes)/1e6))
}
