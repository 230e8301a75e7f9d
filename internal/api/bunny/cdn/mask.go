package cdn

import (
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

// isSecret reports whether a header or a parameter of this name may hold a credential.
func isSecret(name string) bool {
	switch name {
	case "Accept", "Accept-Encoding", "User-Agent", "Date", "Server", "Via", "Etag", "Last-Modified", "Cache-Control", "Content-Type", "Content-Length", "X-Real-Ip",
		"Cdn-Pullzone", "Cdn-Requestcountrycode", "Cdn-Requestid", "Cdn-Cache", "Cdn-Status", "Cdn-Proxyver", "Cdn-Requestpullsuccess",
		"Cdn-Requestpullcode", "Cdn-Cachedat", "Cdn-Requesttime", "Cdn-Host", "Cdn-Pullzoneid", "Cdn-Mobiledevice", "Cdn-Serverid",
		"Cdn-Serverzone", "Cdn-Connectionid", "Cdn-Loopcount", "X-Forwarded-For", "X-Forwarded-Proto":
		return false // The usual names are spared the search.
	}
	name = strings.ToLower(name)
	for _, word := range [...]string{"auth", "cookie", "key", "token", "secret", "pass", "session", "sig", "credential", "csrf", "xsrf", "jwt"} {
		if strings.Contains(name, word) {
			return true
		}
	}
	return name == "code"
}

// maskHeader returns a header's value as it may be kept. Cookies keep their names and attributes.
func maskHeader(name, value string) string {
	switch {
	case strings.HasPrefix(name, "Access-Control-"), strings.HasPrefix(name, "X-Bunnysim-"):
		return value
	case name == "Set-Cookie":
		cookie, attributes, found := strings.Cut(value, ";")
		if found {
			attributes = ";" + attributes
		}
		return maskPair(cookie) + attributes
	case name == "Cookie":
		return mapParts(value, ";", maskPair)
	case isSecret(name):
		return api.Masked
	case name == "Location" || name == "Referer" || strings.HasSuffix(name, "-Uri") || strings.HasSuffix(name, "-Url"):
		return maskURL(value)
	}
	return value
}

func maskPair(pair string) string {
	if name, _, ok := strings.Cut(pair, "="); ok {
		return name + "=" + api.Masked
	}
	return api.Masked
}

// maskURL hides a login before the host, a token that leads a path, and the secrets in a query.
func maskURL(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?") {
		if at := strings.LastIndexByte(rest[:strings.IndexAny(rest+"/", "/?")], '@'); at >= 0 {
			address = scheme + "://" + api.Masked + rest[at:]
		}
	}
	if before, token, ok := strings.Cut(address, pathTokenPrefix); ok {
		address = before + pathTokenPrefix + api.Masked + token[strings.IndexAny(token+"/", "&/?"):]
	}
	if path, query, ok := strings.Cut(address, "?"); ok {
		return path + "?" + maskQuery(query)
	}
	return address
}

func maskQuery(query string) string {
	return mapParts(query, "&", func(pair string) string {
		if strings.Contains(pair, "=") && isSecret(nameOf(pair)) && !strings.HasPrefix(pair, "token_") {
			return maskPair(pair)
		}
		return pair
	})
}

// maskKey hides the secrets in the query of a cache key. Its other parts hold digests.
func maskKey(key string) string {
	if !strings.Contains(key, "?") {
		return key
	}
	address, _, _ := strings.Cut(key, " ")
	return maskURL(address) + key[len(address):]
}

func mapParts(text, separator string, change func(string) string) string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		parts[i] = change(part)
	}
	return strings.Join(parts, separator)
}
