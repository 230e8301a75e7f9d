package pullzone

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// addCertificate checks the certificate and its key, and keeps neither.
func (r routes) addCertificate(c echo.Context) error {
	return r.changeHostname(c, func(z *zone, i int, req hostnameRequest, report *api.Report) {
		certificate, certificateErr := base64.StdEncoding.DecodeString(req.Certificate)
		key, keyErr := base64.StdEncoding.DecodeString(req.CertificateKey)
		if certificateErr != nil || keyErr != nil {
			report.Add("Certificate", "and CertificateKey must be in base64")
		} else if _, err := tls.X509KeyPair(certificate, key); err != nil {
			report.Add("Certificate", "and CertificateKey must be a pair, in PEM: %v", err)
		}
		z.Hostnames[i].HasCertificate = true
	})
}

func (r routes) removeCertificate(c echo.Context) error {
	return r.changeHostname(c, func(z *zone, i int, _ hostnameRequest, report *api.Report) {
		if z.Hostnames[i].System {
			report.Add(hostnameField, "is the pull zone's own, and keeps its certificate")
		}
		z.Hostnames[i].HasCertificate = false
	})
}

func (r routes) updateKeyType(c echo.Context) error {
	const ecdsa, rsa = 0, 1
	err := r.editHostname(c, func(z *zone, i int, req hostnameRequest, report *api.Report) {
		report.Check(req.KeyType != nil && (*req.KeyType == ecdsa || *req.KeyType == rsa), "KeyType", "must be 0 for ECDSA or 1 for RSA")
		z.Hostnames[i].KeyType = req.KeyType
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusOK)
}

func (r routes) loadFreeCertificate(c echo.Context) error {
	if c.QueryParam("hostname") == "" {
		return api.Invalid(api.Problem{Field: "hostname", Message: "is required"})
	}
	return r.certify(c, c.QueryParam("hostname"))
}

// completeChallenge takes the user's word that the challenge is published.
func (r routes) completeChallenge(c echo.Context) error {
	req, _, err := decodeHostname(c)
	if err != nil {
		return err
	}
	return r.certify(c, req.Hostname)
}

// certify notes a certificate at once, for any name that could have a public one.
func (r routes) certify(c echo.Context, name string) error {
	err := r.store.Update(api.Account(c), func(tx *state.Tx) error {
		z, i, err := zoneOfHostname(tx, name)
		if err != nil {
			return err
		}
		if isUnder(name, "internal") {
			return api.Errorf(http.StatusBadRequest, "The domain %s is not pointing to our servers.", name)
		}
		z.Hostnames[i].HasCertificate = true
		return z.save(tx)
	})
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusOK)
}

func (r routes) requestDNSChallenge(c echo.Context) error {
	name, token, err := r.challenge(c)
	if err != nil {
		return err
	}
	record := "_acme-challenge." + strings.TrimPrefix(name, "*.")
	return c.JSON(http.StatusOK, struct{ Hostname, VerificationHostname, Token string }{name, record, token})
}

func (r routes) requestHTTPChallenge(c echo.Context) error {
	name, token, err := r.challenge(c)
	if err != nil {
		return err
	}
	if strings.HasPrefix(name, "*.") {
		return api.Invalid(api.Problem{Field: hostnameField, Message: "is a wildcard, which only a DNS record can verify"})
	}
	return c.JSON(http.StatusOK, struct{ Hostname, FilePath, FileContent string }{name, "/.well-known/acme-challenge/" + token, token})
}

// challenge returns the request's hostname, and a token that nothing will look for.
func (r routes) challenge(c echo.Context) (name, token string, err error) {
	req, _, err := decodeHostname(c)
	if err != nil {
		return "", "", err
	}
	err = r.store.View(api.Account(c), func(tx *state.Tx) error {
		_, _, err := zoneOfHostname(tx, req.Hostname)
		return err
	})
	return req.Hostname, workload.RandomID(workload.Alphanumeric, 43), err
}

// zoneOfHostname returns the zone that has a hostname, and its place among the zone's.
func zoneOfHostname(tx *state.Tx, name string) (z zone, i int, err error) {
	owner, err := owners.Get(tx, strings.ToLower(name))
	if errors.Is(err, state.ErrNotFound) {
		err = api.Errorf(http.StatusNotFound, "No pull zone has the hostname %.100q.", name)
	}
	if err == nil {
		z, err = zones.Get(tx, core.Key(owner))
	}
	if err == nil {
		i, err = z.findHostname(name)
	}
	return z, i, err
}
