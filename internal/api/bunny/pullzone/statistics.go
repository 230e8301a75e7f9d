package pullzone

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
)

// chart is values by time. The features below are only stored, so they have never handled a request, and theirs are empty.
type chart struct{}

type optimizerStatistics struct {
	RequestsOptimizedChart, AverageCompressionChart, TrafficSavedChart, AverageProcessingTimeChart chart
	TotalRequestsOptimized, TotalTrafficSaved, AverageProcessingTime, AverageCompressionRatio      float64
}

type originShieldStatistics struct{ ConcurrentRequestsChart, QueuedRequestsChart chart }

type safeHopStatistics struct {
	RequestsRetriedChart, RequestsSavedChart chart
	TotalRequestsRetried, TotalRequestsSaved float64
}

func (r routes) mountStatistics(router api.Router) {
	router.GET("/pullzone/:id/optimizer/statistics", noStatistics[optimizerStatistics](r.store))
	router.GET("/pullzone/:id/originshield/queuestatistics", noStatistics[originShieldStatistics](r.store))
	router.GET("/pullzone/:id/safehop/statistics", noStatistics[safeHopStatistics](r.store))
}

func noStatistics[T any](store *state.Store) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := store.View(api.Account(c), func(tx *state.Tx) error {
			_, err := zoneOfPath(c, tx)
			return err
		})
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, new(T))
	}
}
