package mc

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

func (a *API) addContainer(c echo.Context) error {
	updated, err := a.update(c, func(d *draft) error {
		var added ContainerRequest
		err := d.decode(containersPath.Index(len(d.Config.Containers)), &added)
		added.ID = ""
		d.Config.Containers = append(d.Config.Containers, added)
		return err
	})
	if err != nil {
		return err
	}
	containers := updated.Config.Containers
	return c.JSON(http.StatusCreated, a.view(c, updated).container(containers[len(containers)-1]))
}

func (a *API) getContainer(c echo.Context) error {
	stored, err := a.readApp(c)
	if err != nil {
		return err
	}
	return a.answerContainer(c, stored)
}

func (a *API) patchContainer(c echo.Context) error {
	return a.updateContainer(c, func(d *draft, at api.Path, container *ContainerRequest) error {
		// The body is read twice: alone, to see what it has, and over the stored container.
		var sent ContainerRequest
		if err := d.decode(at, &sent); err != nil {
			return err
		}
		stored := *container
		container.Probes = Probes{}
		if err := d.decode(at, container); err != nil {
			return err
		}
		if container.ID = stored.ID; sent.ID != "" && sent.ID != stored.ID {
			d.problem(at.Key("id"), "must be the ID in the path, %s", stored.ID)
		}
		container.finishPatch(stored, sent)
		return nil
	})
}

// finishPatch applies the exceptions to merging by field: a probe is replaced
// whole, and what is stored must not beat what was just sent.
func (c *ContainerRequest) finishPatch(stored, sent ContainerRequest) {
	c.Probes = Probes{
		Startup:   cmp.Or(sent.Probes.Startup, stored.Probes.Startup),
		Readiness: cmp.Or(sent.Probes.Readiness, stored.Probes.Readiness),
		Liveness:  cmp.Or(sent.Probes.Liveness, stored.Probes.Liveness),
	}
	if c.ImageTag != stored.ImageTag || c.ImageName != stored.ImageName || c.ImageNamespace != stored.ImageNamespace {
		c.ImageDigest = sent.ImageDigest
	}
	if sent.EntryPoint.Command != "" {
		c.EntryPoint.CommandArray = sent.EntryPoint.CommandArray
	}
	if sent.EntryPoint.Arguments != "" {
		c.EntryPoint.ArgumentsArray = sent.EntryPoint.ArgumentsArray
	}
}

func (a *API) replaceVariables(c echo.Context) error {
	return a.updateContainer(c, func(d *draft, _ api.Path, container *ContainerRequest) error {
		var values map[string]string
		if err := d.decode("", &values); err != nil {
			return err
		}
		container.Variables = nil
		for _, name := range slices.Sorted(maps.Keys(values)) {
			variable := EnvironmentVariable{Name: name, Value: values[name]}
			// In this body a variable's path is its name.
			d.checkVariable(api.Path(name), api.Path(name), variable)
			container.Variables = append(container.Variables, variable)
		}
		return d.report.Err()
	})
}

func (a *API) deleteContainer(c echo.Context) error {
	_, err := a.update(c, func(d *draft) error {
		i, err := d.containerIndex(c.Param("container"))
		if err != nil {
			return err
		}
		if len(d.Config.Containers) == 1 {
			return api.Errorf(http.StatusBadRequest, "An application's last container cannot be deleted. Undeploy or delete the application instead.")
		}
		d.Config.Containers = slices.Delete(d.Config.Containers, i, i+1)
		return nil
	})
	return answerEmpty(c, err)
}

// updateContainer changes the container in the request's path, and answers with it.
func (a *API) updateContainer(c echo.Context, change func(*draft, api.Path, *ContainerRequest) error) error {
	updated, err := a.update(c, func(d *draft) error {
		i, err := d.containerIndex(c.Param("container"))
		if err != nil {
			return err
		}
		return change(d, containersPath.Index(i), &d.Config.Containers[i])
	})
	if err != nil {
		return err
	}
	return a.answerContainer(c, updated)
}

func (a *API) answerContainer(c echo.Context, stored app) error {
	i, err := stored.containerIndex(c.Param("container"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, a.view(c, stored).container(stored.Config.Containers[i]))
}
