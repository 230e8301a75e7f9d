package mc

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

func (a *API) getAutoscaling(c echo.Context) error {
	stored, err := a.readApp(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, stored.Config.AutoScaling)
}

func (a *API) replaceAutoscaling(c echo.Context) error {
	_, err := a.update(c, func(d *draft) error {
		d.Config.AutoScaling = &AutoScaling{}
		return d.decode(autoScalingPath, d.Config.AutoScaling)
	})
	return answerEmpty(c, err)
}

func (a *API) getRegionSettings(c echo.Context) error {
	stored, err := a.readApp(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, stored.Config.RegionSettings.answer())
}

func (a *API) replaceRegionSettings(c echo.Context) error {
	_, err := a.update(c, func(d *draft) error {
		d.Config.RegionSettings = RegionSettingsRequest{}
		return d.decode(regionsPath, &d.Config.RegionSettings)
	})
	return answerEmpty(c, err)
}
