package azure

import (
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// streamTokenPrefix is signed with the rest, so that no token of another kind passes for a stream's.
const streamTokenPrefix = "stream_"

// grant is what a stream token opens: the logs and containers of one app, or the events of one environment.
type grant struct {
	Account string `json:"account"`
	// Workload is new when a resource is deleted and made again, so the old tokens do not open it.
	Workload string    `json:"workload"`
	Expires  time.Time `json:"expires"`
}

func (l login) streamToken(g grant) (string, error) {
	payload, err := json.Marshal(g)
	return l.sign(streamTokenPrefix + base64.RawURLEncoding.EncodeToString(payload)), err
}

// grantOf checks a token that has streamTokenPrefix.
func (l login) grantOf(token string) (g grant, err error) {
	signed, _, _ := strings.Cut(token, ".")
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(signed, streamTokenPrefix))
	switch {
	case err != nil, !hmac.Equal([]byte(token), []byte(l.sign(signed))), json.Unmarshal(payload, &g) != nil:
		return grant{}, api.Errorf(http.StatusUnauthorized, "The token was not issued by this bunnysim. POST getAuthToken gives one.")
	case !time.Now().Before(g.Expires):
		return grant{}, refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The token has expired. POST getAuthToken gives a new one.")
	}
	return g, nil
}

// streamAccount takes a stream token or, as every route does, the access key. As on Azure, the token of a login will not do.
func (l login) streamAccount(token string) (string, error) {
	switch {
	case strings.HasPrefix(token, streamTokenPrefix):
		g, err := l.grantOf(token)
		return g.Account, err
	case token == "", claimsOf(token).Account != "":
		return "", api.Errorf(http.StatusUnauthorized, "A stream takes as its bearer the token that POST getAuthToken gives, not that of a login.")
	}
	return l.accountFor(token)
}

// checkGrant refuses a stream token that was issued for another resource.
func (l login) checkGrant(c echo.Context, workload string) error {
	token := bearer(c.Request())
	if !strings.HasPrefix(token, streamTokenPrefix) {
		return nil
	}
	g, err := l.grantOf(token)
	if err == nil && g.Workload != workload {
		err = refuse(http.StatusForbidden, "AuthorizationFailed", "The token is for another resource than %s.", c.Param("name"))
	}
	return err
}

func (s *service) getAppToken(c echo.Context) error {
	a, err := read(s, c, apps, resourceID(c, appType))
	if err != nil {
		return err
	}
	return s.login.answerStreamToken(c, a.Body.resource, a.Workload)
}

func (s *service) getEnvironmentToken(c echo.Context) error {
	e, err := read(s, c, environments, resourceID(c, environmentType))
	if err != nil {
		return err
	}
	return s.login.answerStreamToken(c, e.Body.resource, e.Workload)
}

func (l login) answerStreamToken(c echo.Context, owner resource, workload string) error {
	g := grant{api.Account(c), workload, time.Now().Add(tokenLife).UTC().Truncate(time.Second)}
	token, err := l.streamToken(g)
	if err != nil {
		return err
	}
	type properties struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expires"`
	}
	return c.JSON(http.StatusOK, struct {
		resource
		Properties properties `json:"properties"`
	}{resource{ID: owner.ID, Name: owner.Name, Type: owner.Type + "/accesstoken", Location: owner.Location}, properties{token, g.Expires}})
}
