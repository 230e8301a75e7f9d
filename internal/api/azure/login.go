package azure

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

const tokenLife = time.Hour

// login trades a client secret, which is the caller's access key, for a token that names its account.
type login struct {
	accountFor func(key string) (string, error)
	signingKey []byte
}

// claims is the payload of a token.
type claims struct {
	Audience string `json:"aud"`
	Issued   int64  `json:"iat"`
	Expires  int64  `json:"exp"`
	Tenant   string `json:"tid"`
	Client   string `json:"appid"`
	// Without Object, azurerm asks Microsoft Graph for it.
	Object  string `json:"oid"`
	Account string `json:"bunnysim_account"`
}

// formOf reads a form, and leaves it to be read again.
func formOf(r *http.Request) url.Values {
	form, _ := url.ParseQuery(string(api.PeekBody(r))) // what does not parse is missing
	return form
}

func clientSecret(r *http.Request) string {
	_, password, _ := r.BasicAuth()
	password, _ = url.QueryUnescape(password)
	return cmp.Or(formOf(r).Get("client_secret"), password, api.AccessKey(r))
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return api.AccessKey(r)
}

func (l login) issue(c echo.Context) error {
	form, now := formOf(c.Request()), time.Now()
	if form.Get("grant_type") != "client_credentials" {
		return refuse(http.StatusBadRequest, "unsupported_grant_type", "grant_type must be client_credentials: log in with a client ID and secret.")
	}
	client := cmp.Or(form.Get("client_id"), ClientID)
	payload, err := json.Marshal(claims{
		Audience: origin(c), Issued: now.Unix(), Expires: now.Add(tokenLife).Unix(),
		Tenant: c.Param("tenant"), Client: client, Object: guidOf(client), Account: api.Account(c),
	})
	if err != nil {
		return err
	}
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(payload)
	return c.JSON(http.StatusOK, struct {
		Token   string  `json:"access_token"`
		Type    string  `json:"token_type"`
		Seconds float64 `json:"expires_in"`
	}{l.sign(signed), "Bearer", tokenLife.Seconds()})
}

func (l login) sign(text string) string {
	mac := hmac.New(sha256.New, l.signingKey)
	mac.Write([]byte(text))
	return text + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// account takes what is no token of bunnysim's as a key, so that a client's stub credential works.
func (l login) account(token string) (string, error) {
	payload := claimsOf(token)
	switch {
	case token == "":
		return "", refuse(http.StatusUnauthorized, "AuthenticationFailed", "The request has no bearer token in its Authorization header.")
	case payload.Account == "":
		return l.accountFor(token)
	case !hmac.Equal([]byte(token), []byte(l.sign(token[:strings.LastIndexByte(token, '.')]))):
		return "", api.Errorf(http.StatusUnauthorized, "The token was not issued by this bunnysim, or not under its present access key. Log in again.")
	case time.Now().Unix() >= payload.Expires:
		return "", refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The token has expired. Log in again.")
	}
	return payload.Account, nil
}

// claimsOf returns what a token says, unchecked, or nothing if it is none.
func claimsOf(token string) (payload claims) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		text, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(text, &payload)
	}
	return payload
}

func tenantOf(c echo.Context) string { return cmp.Or(claimsOf(bearer(c.Request())).Tenant, TenantID) }
