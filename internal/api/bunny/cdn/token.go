package cdn

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/api/bunny/cdn/rules"
)

// pathTokenPrefix starts a path whose first segment is a token with its parameters.
const pathTokenPrefix = "/bcdn_token="

// takePathToken takes a token off the path. Rules, the cache and the origin see the rest.
func (v *visit) takePathToken() {
	if rest, ok := strings.CutPrefix(v.request.RawPath, pathTokenPrefix); ok {
		token, file, _ := strings.Cut(rest, "/")
		v.pathToken, v.request.RawPath = "token="+token, "/"+file
		v.request.Path, _ = url.PathUnescape(v.request.RawPath) // net/url escaped it.
	}
}

func (v *visit) needsToken() bool {
	if _, step := v.matches.First(rules.EnableTokenAuthentication, rules.DisableTokenAuthentication); step != nil {
		return step.Type == rules.EnableTokenAuthentication
	}
	return v.zone.Settings.ZoneSecurityEnabled
}

func (v *visit) checkToken() *refusal {
	if !v.needsToken() {
		return nil
	}
	key, err := v.zone.cdn.config.Secret(v.zone.route.Account, v.zone.SecurityKeyID)
	if err != nil {
		return refuse(http.StatusInternalServerError, "The pull zone's security key cannot be read: %v.", err)
	}
	params, _ := url.ParseQuery(v.pathToken + "&" + v.request.Query) // What cannot be parsed was not signed.
	t := token{key: key, params: params, request: &v.request, bound: v.zone.Settings.ZoneSecurityIncludeHashRemoteIP}
	// A token is signed with the real time, so the platform's clock does not apply.
	if err := t.check(time.Now()); err != nil {
		return refuse(http.StatusForbidden, "The pull zone asks for a token, and %v.", err)
	}
	return nil
}

// token is the parameters of a request that claim a signature.
type token struct {
	key     string
	params  url.Values
	request *rules.Request
	// bound is set if the signature must cover the visitor's address.
	bound bool
}

// check returns what is wrong, as the end of a sentence.
func (t token) check(now time.Time) error {
	signature := t.params.Get("token")
	expires, err := strconv.ParseInt(t.params.Get("expires"), 10, 64)
	signature, advanced := strings.CutPrefix(signature, "HS256-")
	switch {
	case signature == "":
		return errors.New("the request has none")
	case err != nil:
		return errors.New("the request has no expires in Unix seconds")
	case advanced && !t.isAdvanced(signature), !advanced && !t.isBasic(signature):
		return errors.New("this one is not signed with its key for this URL" + t.boundTo())
	case expires < now.Unix():
		return fmt.Errorf("this one expired at %s", time.Unix(expires, 0).UTC().Format(time.RFC3339))
	case advanced:
		return t.checkScope()
	}
	return nil
}

func (t token) boundTo() string {
	if t.bound {
		return " and the address " + t.request.IP.String()
	}
	return ""
}

// paths returns the spellings of the path that a signer may have used.
func (t token) paths() []string { return []string{t.request.RawPath, t.request.Path} }

func (t token) isBasic(signature string) bool {
	var address string
	if t.bound {
		address = t.request.IP.String()
	}
	return slices.ContainsFunc(t.paths(), func(path string) bool {
		sum := md5.Sum([]byte(t.key + path + t.params.Get("expires") + address))
		return isEncoding(signature, sum[:])
	})
}

func (t token) isAdvanced(signature string) bool {
	addresses := [][]byte{nil}
	if t.bound {
		var flagged bool
		if signature, flagged = strings.CutPrefix(signature, "1-"); !flagged {
			return false
		}
		addresses = signedAddresses(t.request.IP)
	}
	paths := t.paths()
	if scope := t.params.Get("token_path"); scope != "" {
		paths = []string{scope}
	}
	for _, path := range paths {
		for _, address := range addresses {
			mac := hmac.New(sha256.New, []byte(t.key))
			mac.Write([]byte(path + t.params.Get("expires") + string(address) + t.signedParams()))
			if isEncoding(signature, mac.Sum(nil)) {
				return true
			}
		}
	}
	return false
}

// signedAddresses returns the forms in which an address may be signed, as bytes: IPv4 whole or as its /24, and IPv6 as its /64.
func signedAddresses(ip netip.Addr) [][]byte {
	network := func(bits int) []byte { return netip.PrefixFrom(ip, bits).Masked().Addr().AsSlice() }
	if ip.Is4() {
		return [][]byte{network(32), network(24)}
	}
	return [][]byte{network(64)}
}

func (t token) signedParams() string {
	var pairs []string
	ignoreOthers := t.params.Get("token_ignore_params") == "true"
	for _, name := range slices.Sorted(maps.Keys(t.params)) {
		if name == "token" || name == "expires" || ignoreOthers && !strings.HasPrefix(name, "token_") {
			continue
		}
		for _, value := range t.params[name] {
			pairs = append(pairs, name+"="+value)
		}
	}
	return strings.Join(pairs, "&")
}

// checkScope holds the request against the limits that were signed.
func (t token) checkScope() error {
	country := t.request.Country
	lists := func(name string) bool {
		return containsFold(strings.Fields(strings.ReplaceAll(t.params.Get(name), ",", " ")), country)
	}
	switch scope := t.params.Get("token_path"); {
	case !strings.HasPrefix(t.request.Path, scope):
		return fmt.Errorf("this one is for paths under %.100q", scope)
	case t.params.Get("token_countries") != "" && !lists("token_countries"), lists("token_countries_blocked"):
		return fmt.Errorf("this one is not for the country %s", country)
	}
	return nil
}

func isEncoding(signature string, sum []byte) bool {
	return hmac.Equal([]byte(signature), []byte(base64.RawURLEncoding.EncodeToString(sum)))
}

// isTokenParam reports whether a parameter of a query belongs to a token, and so not to the cache's key.
func isTokenParam(name string) bool {
	return name == "token" || name == "expires" || strings.HasPrefix(name, "token_")
}
