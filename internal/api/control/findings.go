package control

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Finding is a finding with the app that it is about.
type Finding struct {
	// App is the app's ID, and Name its name.
	App  string `json:"app"`
	Name string `json:"name"`
	workload.Finding
}

func (r routes) listFindings(c echo.Context) error {
	catalog, err := r.catalog()
	if err != nil {
		return err
	}
	var all []Finding
	for _, id := range catalog.ids(api.Account(c)) {
		key := workload.Key{Account: api.Account(c), ID: id}
		if spec, _ := catalog.get(key); spec != nil {
			for _, finding := range r.Telemetry.Findings(key) {
				all = append(all, Finding{App: id, Name: spec.Name, Finding: finding})
			}
		}
	}
	return c.JSON(http.StatusOK, listOf(all))
}
