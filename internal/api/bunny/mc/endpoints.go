package mc

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
)

func (a *API) listEndpoints(c echo.Context) error {
	v, err := a.readView(c)
	if err != nil {
		return err
	}
	var items []EndpointListItem
	for _, container := range v.Config.Containers {
		for _, e := range container.Endpoints {
			items = append(items, EndpointListItem{Endpoint: v.endpoint(e), ContainerName: container.Name, ContainerID: string(container.ID)})
		}
	}
	return c.JSON(http.StatusOK, bunny.Whole(items))
}

func (a *API) addEndpoint(c echo.Context) error {
	var added EndpointRequest
	updated, err := a.update(c, func(d *draft) error {
		i, err := d.containerIndex(c.Param("container"))
		if err != nil {
			return err
		}
		container := &d.Config.Containers[i]
		err = d.decode(endpointPath(i, len(container.Endpoints)), &added)
		container.Endpoints = append(container.Endpoints, added)
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, Saved{ID: updated.Endpoints[added.DisplayName].ID})
}

// replaceEndpoint is the one way to rename an endpoint and keep its ID and zone.
func (a *API) replaceEndpoint(c echo.Context) error {
	_, err := a.update(c, func(d *draft) error {
		i, j, err := d.endpointIndex(c.Param("endpoint"))
		if err != nil {
			return err
		}
		endpoint := &d.Config.Containers[i].Endpoints[j]
		ids := d.Endpoints[endpoint.DisplayName]
		*endpoint = EndpointRequest{}
		err = d.decode(endpointPath(i, j), endpoint)
		d.Endpoints[endpoint.DisplayName] = ids
		return err
	})
	return answerEmpty(c, err)
}

func (a *API) deleteEndpoint(c echo.Context) error {
	_, err := a.update(c, func(d *draft) error {
		i, j, err := d.endpointIndex(c.Param("endpoint"))
		if err != nil {
			return err
		}
		container := &d.Config.Containers[i]
		container.Endpoints = slices.Delete(container.Endpoints, j, j+1)
		return nil
	})
	return answerEmpty(c, err)
}

// endpointIndex returns where the endpoint of this ID is, or its 404.
func (a *app) endpointIndex(id string) (container, endpoint int, err error) {
	for i, c := range a.Config.Containers {
		if j := slices.IndexFunc(c.Endpoints, func(e EndpointRequest) bool { return a.Endpoints[e.DisplayName].ID == id }); j >= 0 {
			return i, j, nil
		}
	}
	return 0, 0, notFound("Endpoint")
}

func endpointPath(container, endpoint int) api.Path {
	return containersPath.Index(container).Key("endpoints").Index(endpoint)
}
