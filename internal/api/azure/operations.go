package azure

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// operations holds an account's latest maxOperations, under IDs that sort by time.
const operations state.Table[operation] = "run.azure.operations"

const maxOperations = 1000

// operation is a write that a client polls. One on an app lasts until its revision is provisioned.
type operation struct {
	ID       string    `json:"id"`
	Resource string    `json:"resource"`
	Revision string    `json:"revision,omitzero"`
	Started  time.Time `json:"started"`
	Status   string    `json:"status"`
	Cause    string    `json:"cause,omitzero"`
}

func startOperation(tx *state.Tx, op operation) (operation, error) {
	id, err := uuid.NewV7()
	op.ID, op.Started = id.String(), time.Now().UTC()
	if kept := operations.IDs(tx, ""); len(kept) >= maxOperations {
		err = errors.Join(err, operations.Delete(tx, kept[0]))
	}
	return op, errors.Join(err, operations.Put(tx, op.ID, op))
}

// setPollHeaders says where to poll. Even what is done already has these headers, or azurerm sleeps for ten seconds.
func (op operation) setPollHeaders(c echo.Context, on resource) echo.Context {
	c.Response().Header().Set("Azure-AsyncOperation", op.url(c, regionOf(on.Location), "Statuses"))
	c.Response().Header().Set("Retry-After", "1")
	return c
}

// answerAccepted answers that the operation goes on, and where its result will be.
func (op operation) answerAccepted(c echo.Context, region string) error {
	c.Response().Header().Set("Location", op.url(c, region, "Results"))
	c.Response().Header().Set("Retry-After", "1")
	return c.NoContent(http.StatusAccepted)
}

func (op operation) url(c echo.Context, region, what string) string {
	path := subscriptionID(c) + "/providers/" + appNamespace + "/locations/" + region + "/containerappOperation" + what + "/" + op.ID
	return origin(c) + (&url.URL{Path: path, RawQuery: "api-version=" + url.QueryEscape(c.QueryParam("api-version"))}).String()
}

// poll brings an operation up to date. Once it has ended, it stays as it is.
func (s service) poll(c echo.Context) (operation, error) {
	op, err := read(s, c, operations, c.Param("operation"))
	if isNotFound(err) {
		// azurerm would take a 404 to mean that it is still running.
		return op, refuse(http.StatusBadRequest, "OperationNotFound", "The operation %s is not known. Was bunnysim reset?", c.Param("operation"))
	}
	if err != nil || op.Status != inProgress {
		return op, err
	}
	switch a, err := read(s, c, apps, op.Resource); {
	case isNotFound(err):
		op.Status, op.Cause = canceled, "The app was deleted."
	case err != nil:
		return op, err
	default:
		op.Status, op.Cause = s.withStatus(c, a).provisioning(op.Revision)
	}
	if op.Status == inProgress {
		return op, nil
	}
	if op.Status == succeeded {
		// The revision that this one took over from loses its host, and a snapshot knows which one was ready.
		if err := s.changeApp(c, op.Resource, func(*app, environment) error { return nil }); err != nil && !isNotFound(err) {
			return op, err
		}
	}
	return op, s.Store.Record(api.Account(c), func(tx *state.Tx) error { return operations.Put(tx, op.ID, op) })
}

const operationError = "ContainerAppOperationError"

func (s service) getOperation(c echo.Context) error {
	op, err := s.poll(c)
	if err != nil {
		return err
	}
	answer := struct {
		ID      string     `json:"id"`
		Name    string     `json:"name"`
		Started time.Time  `json:"startTime"`
		Status  string     `json:"status"`
		Error   *errorBody `json:"error,omitzero"`
	}{c.Request().URL.Path, op.ID, op.Started, op.Status, nil}
	if op.Cause != "" {
		answer.Error = &errorBody{Code: operationError, Message: op.Cause}
	}
	c.Response().Header().Set("Retry-After", "1")
	return c.JSON(http.StatusOK, answer)
}

func (s service) getOperationResult(c echo.Context) error {
	switch op, err := s.poll(c); {
	case err != nil:
		return err
	case op.Status == inProgress:
		return op.answerAccepted(c, c.Param("location"))
	case op.Status != succeeded:
		return refuse(http.StatusBadRequest, operationError, "%s", op.Cause)
	default:
		return s.answerApp(c, op.Resource)
	}
}
