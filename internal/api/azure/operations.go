package azure

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	// operations holds an account's latest maxOperations, under IDs that sort by time.
	operations state.Table[operation] = "run.azure.operations"
	// runningOperations holds the ID of each operation that is in progress, under "<workload>/<ID>".
	runningOperations state.Table[string] = "run.azure.operations.running"
)

const (
	maxOperations = 1000
	appDeleted    = "The app was deleted."
)

// operation is a write that a client polls. One on an app lasts as long as
// liveApp.provisioning says: reconcile ends it, and from then on it does not change.
type operation struct {
	ID       string `json:"id"`
	Resource string `json:"resource"`
	// Workload and Revision are set for an operation on an app.
	Workload string    `json:"workload,omitzero"`
	Revision string    `json:"revision,omitzero"`
	Started  time.Time `json:"started"`
	Status   string    `json:"status"`
	Cause    string    `json:"cause,omitzero"`
}

func startOperation(tx *state.Tx, op operation) (operation, error) {
	id, err := uuid.NewV7()
	op.ID, op.Started = id.String(), time.Now().UTC()
	if kept := operations.IDs(tx, ""); len(kept) >= maxOperations {
		oldest, unread := operations.Get(tx, kept[0])
		err = errors.Join(err, unread, operations.Delete(tx, oldest.ID), runningOperations.Delete(tx, oldest.runningKey()))
	}
	return op, errors.Join(err, op.save(tx))
}

func (op operation) runningKey() string { return op.Workload + "/" + op.ID }

func (op operation) save(tx *state.Tx) error {
	err := operations.Put(tx, op.ID, op)
	if op.Status == inProgress {
		return errors.Join(err, runningOperations.Put(tx, op.runningKey(), op.ID))
	}
	return errors.Join(err, runningOperations.Delete(tx, op.runningKey()))
}

// endOperations ends those of an app's running operations whose revision's provisioning has ended.
func endOperations(tx *state.Tx, workloadID string, provisioning func(revision string) (status, cause string)) (ended bool, err error) {
	ids, err := runningOperations.Prefixed(tx, workloadID+"/")
	for _, id := range ids {
		op, unread := operations.Get(tx, id)
		if unread != nil {
			return false, unread
		}
		if op.Status, op.Cause = provisioning(op.Revision); op.Status != inProgress {
			ended, err = true, errors.Join(err, op.save(tx))
		}
	}
	return ended, err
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

func (s *service) readOperation(c echo.Context) (operation, error) {
	op, err := read(s, c, operations, c.Param("operation"))
	if isNotFound(err) {
		// azurerm would take a 404 to mean that it is still running.
		return op, refuse(http.StatusBadRequest, "OperationNotFound", "The operation %s is not known. Was bunnysim reset?", c.Param("operation"))
	}
	return op, err
}

const operationError = "ContainerAppOperationError"

func (s *service) getOperation(c echo.Context) error {
	op, err := s.readOperation(c)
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

func (s *service) getOperationResult(c echo.Context) error {
	switch op, err := s.readOperation(c); {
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
