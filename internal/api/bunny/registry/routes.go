package registry

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry/oci"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Config is what the routes need from the rest of the server.
type Config struct {
	Store *state.Store
	// InUse lists the apps that pull from a registry.
	InUse func(tx *state.Tx, id string) ([]string, error)
	// Changed is told of a registry's update, in the same transaction.
	Changed func(tx *state.Tx, id string) error
	Engine  Engine
	// Pull says where a look-up looks: the local engine, the registry, or first one and then the other.
	Pull workload.PullPolicy
	// Pushed returns an account's images in the platform's own registry.
	Pushed func(account string) oci.Images
}

type routes struct{ Config }

// Mount adds the routes of registries to the Magic Containers API.
func Mount(router api.Router, config Config) {
	r := routes{config}
	router.GET("/registries", r.list)
	router.POST("/registries", r.create)
	router.GET("/registries/:registryId", r.get)
	router.PUT("/registries/:registryId", r.update)
	router.DELETE("/registries/:registryId", r.delete)

	router.POST("/registries/images", r.listImages)
	router.POST("/registries/images/find", r.findImage)
	router.POST("/registries/public-images/search", r.searchImages)
	router.POST("/registries/tags", r.listTags)
	router.POST("/registries/tags/paged", r.listTagsPage)
	router.POST("/registries/digest", r.digest)
	router.POST("/registries/image-config", r.imageConfig)
	router.POST("/registries/config-suggestions", r.suggestConfig)
}

func (r routes) list(c echo.Context) error {
	var own []Registry
	err := r.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		own, err = registries.All(tx)
		return err
	})
	if err != nil {
		return err
	}
	var answers []registryAnswer
	for _, registry := range slices.Concat(public(), own, []Registry{platform()}) {
		answers = append(answers, shown(c, registry))
	}
	return c.JSON(http.StatusOK, bunny.Whole(answers))
}

// shown returns a registry as its list has it. For the platform's own, a caller
// on this machine gets the address that it can push to in place of the production name.
func shown(c echo.Context, registry Registry) registryAnswer {
	if slices.Contains(public(), registry) {
		return registry.answer(globalAccount)
	}
	answer := registry.answer(api.Account(c))
	if registry == platform() {
		answer.IsPublic, answer.IsPlatformManaged = false, true
		if !api.Intercepted(c.Request().Context()) {
			answer.HostName = c.Request().Host
		}
	}
	return answer
}

func (r routes) create(c echo.Context) error {
	var req registryRequest
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	registry := Registry{Host: dockerHubHost, Created: now()}
	err = r.Store.Update(api.Account(c), func(tx *state.Tx) error {
		registry.ID, err = core.NewID(tx, func(id int64) bool {
			_, err := registries.Get(tx, core.Key(id))
			return !errors.Is(err, state.ErrNotFound)
		})
		if err != nil {
			return err
		}
		return req.apply(tx, registry, report)
	})
	if err != nil {
		return err
	}
	return saved(c, http.StatusCreated, registry, report)
}

// saved warns of unknown keys: a login under the wrong one makes a public registry, and nothing fails before a pull.
func saved(c echo.Context, status int, registry Registry, report *api.Report) error {
	if warning := bunny.UnknownKeys(report, "id"); warning != "" {
		api.Warn(c, warning)
	}
	return c.JSON(status, saveResult{ID: registry.ID, Status: "saved"})
}

func (r routes) get(c echo.Context) error {
	var registry Registry
	err := r.Store.View(api.Account(c), func(tx *state.Tx) (err error) {
		registry, err = registryOfPath(c, tx)
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, registry.answer(api.Account(c)))
}

func (r routes) update(c echo.Context) error {
	var req registryRequest
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	var registry Registry
	err = r.Store.Update(api.Account(c), func(tx *state.Tx) error {
		if registry, err = registryOfPath(c, tx); err != nil {
			return err
		}
		registry.Updated = now()
		if err := req.apply(tx, registry, report); err != nil {
			return err
		}
		return r.Changed(tx, registry.key())
	})
	if err != nil {
		return err
	}
	return saved(c, http.StatusOK, registry, report)
}

// delete refuses a registry in use with a 409 and not with the status inUse,
// which the Terraform provider would take for success.
func (r routes) delete(c echo.Context) error {
	result := removeResult{Status: "removed"}
	err := r.Store.Update(api.Account(c), func(tx *state.Tx) error {
		registry, err := registries.Get(tx, c.Param("registryId"))
		if errors.Is(err, state.ErrNotFound) {
			result.Status = "notFound"
			return nil
		} else if err != nil {
			return err
		}
		apps, err := r.InUse(tx, registry.key())
		if err != nil {
			return err
		}
		if len(apps) > 0 {
			return api.Errorf(http.StatusConflict, "The registry is used by these applications: %s.", strings.Join(apps, ", "))
		}
		return errors.Join(registries.Delete(tx, registry.key()), state.Secrets.Delete(tx, registry.Login))
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, result)
}

// registryOfPath does not find the built-in registries, and nor does the platform.
func registryOfPath(c echo.Context, tx *state.Tx) (Registry, error) {
	registry, err := registries.Get(tx, c.Param("registryId"))
	if errors.Is(err, state.ErrNotFound) {
		return Registry{}, api.Errorf(http.StatusNotFound, "Container registry not found.")
	}
	return registry, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
