package azure

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	insightsType = "Microsoft.Insights/components"
	// billingWord is the path of a component's daily cap. That has no name and no properties
	// on the wire, and is stored as the properties of a child called default.
	billingWord = "currentbillingfeatures"
	// noIngestion keeps an app's SDK from its default, which is to send telemetry to Azure.
	noIngestion = "https://insights.invalid/"
)

func insightsKind() kind {
	return kind{Type: insightsType, Consequence: "telemetry that is sent with its connection string goes nowhere", Write: writeInsights}
}

func writeInsights(w *write) error {
	p, key, id := w.Properties, guidOf(w.madeUpKey("instrumentation")), guidOf(w.madeUpKey("app"))
	p.set("ApplicationId", w.Name)
	p.set("AppId", id)
	p.set("InstrumentationKey", key)
	p.set("ConnectionString", "InstrumentationKey="+key+";IngestionEndpoint="+noIngestion+";LiveEndpoint="+noIngestion+";ApplicationId="+id)
	p.setDefault("RetentionInDays", 90)
	return w.addBuiltInChild(billingWord, "default", object{
		"CurrentBillingFeatures": opaque(`["Basic"]`),
		"DataVolumeCap":          opaque(`{"Cap": 100, "StopSendNotificationWhenHitCap": false}`),
	})
}

func billingID(c echo.Context) string {
	return resourceID(c, insightsType) + "/" + billingWord + "/default"
}

func (s *service) getBilling(c echo.Context) error {
	r, err := read(s, c, storedResources, billingID(c))
	if err != nil {
		return err
	}
	r.Properties.remove("provisioningState")
	return c.JSON(http.StatusOK, r.Properties)
}

func (s *service) putBilling(c echo.Context) error {
	sent := object{}
	if _, err := api.Decode(c, &sent); err != nil {
		return err
	}
	err := s.Store.Update(api.Account(c), func(tx *state.Tx) error {
		r, err := findStored(tx, billingID(c))
		if err != nil {
			return err
		}
		r.Properties = sent
		return r.save(tx)
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, sent)
}
