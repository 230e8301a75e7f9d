package database

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// jwtHeader is {"alg":"HS256","typ":"JWT"}, the only one that is issued or taken.
const jwtHeader = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9."

// access is what a token allows.
type access string

const (
	fullAccess access = "full-access"
	readOnly   access = "read-only"
)

func (access) Values() []string { return []string{string(fullAccess), string(readOnly)} }

type claims struct {
	Account  string `json:"account"`
	Database string `json:"id,omitzero"`
	Access   access `json:"access"`
	Expires  *int64 `json:"exp,omitzero"`
}

// token is a JWT whose claims are not to be trusted before signedWith says so.
type token struct {
	claims
	signed, signature string
}

func sign(c claims, secret []byte) string {
	payload, _ := json.Marshal(c) // it holds only texts and a number
	signed := jwtHeader + base64.RawURLEncoding.EncodeToString(payload)
	return signed + "." + signature(signed, secret)
}

func signature(signed string, secret []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(signed))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func parseToken(text string) (t token, ok bool) {
	rest, ok := strings.CutPrefix(text, jwtHeader)
	encoded, signature, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	t.signed, t.signature = jwtHeader+encoded, signature
	return t, ok && err == nil && json.Unmarshal(payload, &t.claims) == nil
}

func (t token) signedWith(secret []byte) bool {
	return hmac.Equal([]byte(t.signature), []byte(signature(t.signed, secret)))
}

// secretID names the key that signs a database's tokens. Tokens themselves are not stored.
func secretID(database string) string { return "database/" + database }

// newSecret ends all earlier tokens.
func newSecret(tx *state.Tx, database string) error {
	return state.Secrets.Put(tx, secretID(database), workload.Secret{Value: rand.Text()})
}

func (s *service) generateToken(c echo.Context) error {
	var req struct {
		Authorization access `json:"authorization"`
		ExpiresAt     string `json:"expires_at"`
	}
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	if req.Authorization == "" {
		report.Add("authorization", "is required: %s or %s", fullAccess, readOnly)
	}
	var answer struct {
		Token     string     `json:"token"`
		ExpiresAt *time.Time `json:"expires_at"`
	}
	granted := claims{Account: api.Account(c), Database: c.Param("id"), Access: req.Authorization}
	if req.ExpiresAt != "" {
		expires := parseTime("expires_at", req.ExpiresAt, report)
		answer.ExpiresAt, granted.Expires = &expires, new(expires.Unix())
	}
	err = s.store.View(api.Account(c), func(tx *state.Tx) error {
		if _, err := find(tx, c.Param("id")); err != nil {
			return err
		}
		if err := report.Err(); err != nil {
			return err
		}
		secret, err := state.Secrets.Get(tx, secretID(c.Param("id")))
		answer.Token = sign(granted, []byte(secret.Value))
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *service) revokeTokens(c echo.Context) error {
	err := s.store.Update(api.Account(c), func(tx *state.Tx) error {
		db, err := find(tx, c.Param("id"))
		if err != nil {
			return err
		}
		return newSecret(tx, db.ID)
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func parseTime(field, text string, report *api.Report) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err == nil {
		_, err = t.MarshalText() // Parse takes an offset of 24 hours, which could not be answered
	}
	if err != nil {
		report.Add(field, "must be a time such as 2030-01-31T12:00:00Z, not %.50q", text)
	}
	return t
}
