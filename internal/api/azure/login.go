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
	Account string `json:"bunnysim_account,omitzero"`
	// Identity is the resource of a managed identity. Its token has IdentityAccount in place of Account, so it opens only vaults.
	Identity        string `json:"xms_mirid,omitzero"`
	IdentityAccount string `json:"bunnysim_identity_account,omitzero"`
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
	token := l.token(claims{
		Audience: origin(c), Issued: now.Unix(), Expires: now.Add(tokenLife).Unix(),
		Tenant: c.Param("tenant"), Client: client, Object: guidOf(client), Account: api.Account(c),
	})
	return c.JSON(http.StatusOK, struct {
		Token   string  `json:"access_token"`
		Type    string  `json:"token_type"`
		Seconds float64 `json:"expires_in"`
	}{token, "Bearer", tokenLife.Seconds()})
}

func (l login) token(payload claims) string {
	text, _ := json.Marshal(payload) // strings and numbers can always be encoded
	encode := base64.RawURLEncoding.EncodeToString
	return l.sign(encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(text))
}

func (l login) sign(text string) string {
	mac := hmac.New(sha256.New, l.signingKey)
	mac.Write([]byte(text))
	return text + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// account returns the account whose resources a token opens.
func (l login) account(token string) (string, error) {
	payload, err := l.verify(token)
	if err == nil && payload.Account == "" {
		err = refuse(http.StatusForbidden, "AuthorizationFailed", "In bunnysim a managed identity's token opens key vaults, and not Resource Manager.")
	}
	return payload.Account, err
}

// verify takes what is no token of bunnysim's as a key, so that a client's stub credential works. A key has no Object.
func (l login) verify(token string) (claims, error) {
	payload := claimsOf(token)
	switch {
	case token == "":
		return claims{}, refuse(http.StatusUnauthorized, "AuthenticationFailed", "The request has no bearer token in its Authorization header.")
	case payload.Account == "" && payload.IdentityAccount == "":
		account, err := l.accountFor(token)
		return claims{Account: account}, err
	case !hmac.Equal([]byte(token), []byte(l.sign(token[:strings.LastIndexByte(token, '.')]))):
		return claims{}, api.Errorf(http.StatusUnauthorized, "The token was not issued by this bunnysim, or not under its present access key. Log in again.")
	case time.Now().Unix() >= payload.Expires:
		return claims{}, refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The token has expired. Log in again.")
	}
	return payload, nil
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
