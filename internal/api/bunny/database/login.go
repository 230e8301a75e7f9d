package database

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// login trades an access key for a token of the management API, as the Terraform
// provider does on each run. The token holds no part of the key, and lasts until the server stops.
type login struct {
	secret     []byte
	accountFor func(key string) (string, error)
}

// loginAccess sets such a token apart from a database's.
const loginAccess = "api"

func (l login) exchange(c echo.Context) error {
	return c.JSON(http.StatusOK, struct{ Token string }{sign(claims{Account: api.Account(c), Access: loginAccess}, l.secret)})
}

func (login) key(r *http.Request) string { return cmp.Or(api.AccessKey(r), bearer(r)) }

func (l login) account(key string) (string, error) {
	t, ok := parseToken(key)
	switch {
	case !ok:
		return l.accountFor(key)
	case t.Access != loginAccess || !t.signedWith(l.secret):
		return "", api.Errorf(http.StatusUnauthorized, "The token is not from this server's POST /apikey/exchange, or the server has restarted since.")
	}
	return t.Account, nil
}

// bearer returns the token of the Authorization header, with or without its scheme.
func bearer(r *http.Request) string {
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return header
}
