package images

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// The causes that a failed look-up wraps.
var (
	ErrNotFound    = errors.New("not found")
	ErrDenied      = errors.New("access denied")
	ErrUnreachable = errors.New("registry unreachable")
)

// explain says why a look-up of subject failed. It leaves out the body of a
// refusal, where a registry may repeat the login.
func (r Registry) explain(subject string, err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return r.explainStatus(subject, refusal.StatusCode)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %s did not answer in time", ErrUnreachable, r.Host)
	}
	if fault, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, r.Host, fault.Err)
	}
	return fmt.Errorf("ask %s for %s: %s", r.Host, subject, r.maskPassword(err.Error()))
}

func (r Registry) explainStatus(subject string, status int) error {
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status == http.StatusNotFound:
		return fmt.Errorf("%w: %s does not have %s", ErrNotFound, r.Host, subject)
	case denied && r.Password == "":
		return fmt.Errorf("%w: %s does not have %s, or shows it only with a login", ErrDenied, r.Host, subject)
	case denied:
		return fmt.Errorf("%w: %s refused %s to user %q: check the user name and password", ErrDenied, r.Host, subject, r.User)
	}
	return fmt.Errorf("%s answered %d %s when asked for %s", r.Host, status, http.StatusText(status), subject)
}

func (r Registry) maskPassword(text string) string {
	if r.Password == "" {
		return text
	}
	basic := base64.StdEncoding.EncodeToString([]byte(r.User + ":" + r.Password))
	return strings.NewReplacer(basic, "***", r.Password, "***").Replace(text)
}
