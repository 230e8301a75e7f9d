// Package user answers GET /user, which the official CLI calls to check a key.
package user

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

type user struct {
	ID string `json:"Id"`
	// AccountID starts the names of the account's repositories in the registry.
	AccountID string `json:"AccountId"`
	FirstName string
	LastName  string
	Email     string
	Roles     []string
}

// Mount adds the route to the core API. The name shows users that they are not on the real service.
func Mount(router api.Router) {
	router.GET("/user", func(c echo.Context) error {
		account := api.Account(c)
		return c.JSON(http.StatusOK, user{
			ID:        account,
			AccountID: account,
			FirstName: "bunnysim",
			LastName:  account,
			Email:     account + "@bunnysim.invalid",
			Roles:     []string{"User"},
		})
	})
}
