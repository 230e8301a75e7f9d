package gamelift

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// requests are kept by their tokens, which sort by time.
const requests state.Table[request] = "gamelift.requests"

const (
	// keptRequests is how many of an account's latest requests are remembered.
	keptRequests = 500
	// maxStatusMessage is the most characters that a StatusMessage may have.
	maxStatusMessage = 2048
)

// The statuses of a request, besides failed.
const (
	inProgress = "IN_PROGRESS"
	succeeded  = "SUCCESS"
)

// request is a change that Cloud Control was asked for.
type request struct {
	Event       progressEvent
	Region      string
	ClientToken string `json:",omitzero"`
	// Fingerprint tells a repeat from another request with the same ClientToken.
	Fingerprint string
}

type progressEvent struct {
	TypeName        string
	Identifier      string `json:",omitzero"`
	RequestToken    string
	Operation       string
	OperationStatus string
	EventTime       timestamp
	ErrorCode       string `json:",omitzero"`
	StatusMessage   string `json:",omitzero"`
}

func (e *progressEvent) fail(code, message string) {
	e.OperationStatus, e.ErrorCode, e.StatusMessage = failed, code, fmt.Sprintf("%.*s", maxStatusMessage, message)
}

type eventAnswer struct{ ProgressEvent progressEvent }

// idempotencyToken is the member that makes a request safe to send again.
type idempotencyToken struct {
	ClientToken *string `range:"1..128" form:"token"`
}

func newRequest(operation string, t typeRef, identifier string, client idempotencyToken, document string) request {
	return request{
		ClientToken: or(client.ClientToken, ""),
		Fingerprint: fmt.Sprintf("%x", sha256.Sum256(encoded([]string{operation, identifier, document}))),
		Event: progressEvent{
			TypeName: t.TypeName, Identifier: identifier, RequestToken: uuid.Must(uuid.NewV7()).String(),
			Operation: operation, OperationStatus: succeeded, EventTime: now(),
		},
	}
}

// submit makes a change, unless the request is a repeat. Where GameLift refuses
// the change, the request is still accepted, and has FAILED.
func (h *handlers) submit(from caller, r request, do func(*change, *progressEvent) error) (eventAnswer, error) {
	r.Region = from.region
	record := changing(h.config, func(s *change, do func(*change, *progressEvent) error) (eventAnswer, error) {
		if first, err := s.findByClientToken(r); first != nil || err != nil {
			return eventAnswer{or(first, r).Event}, err
		}
		if err := do(s, &r.Event); err != nil {
			return eventAnswer{}, err
		}
		return eventAnswer{r.Event}, s.saveRequest(r)
	})
	answer, err := record(from, do)
	errorCodes := map[string]string{
		invalidRequest: "InvalidRequest", malformedPolicy: "InvalidRequest", notFound: "NotFound", conflict: "AlreadyExists", limitExceeded: "ServiceLimitExceeded",
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && errorCodes[refusal.Code] != "" {
		r.Event.fail(errorCodes[refusal.Code], refusal.Error())
		return record(from, func(*change, *progressEvent) error { return nil })
	}
	return answer, err
}

// findByClientToken returns the earlier request with the same ClientToken, if there is one.
func (s scope) findByClientToken(r request) (*request, error) {
	if r.ClientToken == "" {
		return nil, nil
	}
	earlier, err := requests.All(s.tx)
	for _, first := range earlier {
		switch {
		case first.ClientToken != r.ClientToken || first.Region != r.Region:
		case first.Fingerprint == r.Fingerprint && first.Event.TypeName == r.Event.TypeName:
			return &first, nil
		default:
			return nil, refuse("ClientTokenConflictException", "The ClientToken was already used for another request, %s.", first.Event.RequestToken)
		}
	}
	return nil, err
}

func (s scope) saveRequest(r request) error {
	tokens := requests.IDs(s.tx, "")
	err := requests.Put(s.tx, r.Event.RequestToken, r)
	for _, token := range tokens[:max(0, len(tokens)+1-keptRequests)] {
		err = errors.Join(err, requests.Delete(s.tx, token))
	}
	return err
}

// finishRequest ends the request, if there is one, that waited for a version or a deployment. failure is empty if that went well.
func finishRequest(tx *state.Tx, token, failure string) error {
	r, err := requests.Get(tx, token)
	if errors.Is(err, state.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.Event.OperationStatus, r.Event.EventTime = succeeded, now()
	if failure != "" {
		r.Event.fail("NotStabilized", failure)
	}
	return requests.Put(tx, token, r)
}

type requestStatusInput struct {
	RequestToken string `required:"yes" range:"1..128" form:"token"`
}

func getRequestStatus(s scope, in requestStatusInput) (eventAnswer, error) {
	r, err := requests.Get(s.tx, in.RequestToken)
	if errors.Is(err, state.ErrNotFound) || err == nil && r.Region != s.region {
		err = refuse("RequestTokenNotFoundException", "No request in %s has the token %q.", s.region, in.RequestToken)
	}
	return eventAnswer{r.Event}, err
}
