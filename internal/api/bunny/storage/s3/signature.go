package s3

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	algorithm       = "AWS4-HMAC-SHA256"
	scopeSuffix     = "/s3/aws4_request"
	dateLayout      = "20060102T150405Z"
	unsignedPayload = "UNSIGNED-PAYLOAD"
	maxSkew         = 15 * time.Minute
	maxExpiry       = 7 * 24 * 60 * 60
)

// signature is a request's Signature Version 4, from its Authorization header or its query.
type signature struct {
	accessKey string
	// scope is "20260320/de/s3/aws4_request". Any region will do.
	scope string
	date  time.Time
	// expires is zero unless the URL is presigned.
	expires time.Duration
	// payload is the body's SHA-256, or the word that stands in for it.
	payload string
	sent    string
	// request is the hash of the canonical request.
	request string
	// key is the signing key, once madeWith has found it.
	key []byte
}

// claimedKey reports whether a request is signed for S3, in any version, and with which access key.
func claimedKey(r *http.Request) (accessKey string, forS3 bool) {
	authorization := r.Header.Get("Authorization")
	if rest, ok := strings.CutPrefix(authorization, "AWS "); ok {
		accessKey, _, _ = strings.Cut(rest, ":")
		return accessKey, true
	}
	credential := authorizationFields(authorization)["Credential"]
	if credential == "" && r.URL.RawQuery != "" {
		query := r.URL.Query()
		if query.Has("AWSAccessKeyId") {
			return query.Get("AWSAccessKeyId"), true
		}
		credential = query.Get("X-Amz-Credential")
	}
	accessKey, _, _ = strings.Cut(credential, "/")
	return accessKey, strings.HasSuffix(credential, scopeSuffix)
}

func authorizationFields(header string) map[string]string {
	list, ok := strings.CutPrefix(header, algorithm+" ")
	if !ok {
		return nil
	}
	fields := map[string]string{}
	for field := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}
	return fields
}

func readSignature(r *http.Request) (*signature, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, invalid("The query cannot be read: %v.", err)
	}
	s := &signature{payload: r.Header.Get("X-Amz-Content-Sha256")}
	var credential, date, headers string
	if fields := authorizationFields(r.Header.Get("Authorization")); fields != nil {
		credential, headers, s.sent, date = fields["Credential"], fields["SignedHeaders"], fields["Signature"], r.Header.Get("X-Amz-Date")
		if s.payload == "" {
			return nil, invalid("The header x-amz-content-sha256 is required. It may be %s.", unsignedPayload)
		}
	} else if query.Get("X-Amz-Algorithm") == algorithm {
		credential, headers, s.sent, date = query.Get("X-Amz-Credential"), query.Get("X-Amz-SignedHeaders"), query.Get("X-Amz-Signature"), query.Get("X-Amz-Date")
		seconds, err := strconv.Atoi(cmp.Or(query.Get("X-Amz-Expires"), "3600"))
		if err != nil || seconds < 1 || seconds > maxExpiry {
			return nil, invalid("X-Amz-Expires must be from 1 to %d seconds.", maxExpiry)
		}
		s.expires, s.payload = time.Duration(seconds)*time.Second, cmp.Or(query.Get("X-Amz-Content-Sha256"), s.payload, unsignedPayload)
		query.Del("X-Amz-Signature")
	} else {
		return nil, denied("The request must be signed with %s. For boto3 and version 1 of the AWS CLI, set signature_version to s3v4.", algorithm)
	}

	if s.date, err = time.Parse(dateLayout, date); err != nil {
		return nil, denied("X-Amz-Date must be a time such as 20260320T160912Z.")
	}
	s.accessKey, s.scope, _ = strings.Cut(credential, "/")
	if !strings.HasPrefix(s.scope, date[:8]+"/") || !strings.HasSuffix(s.scope, scopeSuffix) {
		return nil, denied("The credential must be <zone>/%s/<region>%s.", date[:8], scopeSuffix)
	}
	canonical, err := canonicalHeaders(r, strings.Split(headers, ";"))
	if err != nil {
		return nil, err
	}
	s.request = hashOf([]byte(strings.Join([]string{r.Method, escapePath(cmp.Or(r.URL.Path, "/")), canonicalQuery(query), canonical, headers, s.payload}, "\n")))
	return s, nil
}

// canonicalHeaders refuses an x-amz header that is not signed: added to a presigned
// upload, x-amz-copy-source would turn it into a copy of any object.
func canonicalHeaders(r *http.Request, signed []string) (string, error) {
	if !slices.Contains(signed, "host") {
		return "", denied("The signed headers must include host.")
	}
	for name := range r.Header {
		if name = strings.ToLower(name); strings.HasPrefix(name, "x-amz-") && name != "x-amz-content-sha256" && name != "x-amz-user-agent" && !slices.Contains(signed, name) {
			return "", denied("The header %.100s is not signed.", name)
		}
	}
	var lines strings.Builder
	for _, name := range signed {
		// net/http takes some headers out of the map.
		values := r.Header.Values(name)
		switch name {
		case "host":
			values = []string{r.Host}
		case "transfer-encoding":
			values = r.TransferEncoding
		case "content-length":
			values = []string{strconv.FormatInt(r.ContentLength, 10)}
		}
		lines.WriteString(name + ":" + strings.Join(strings.Fields(strings.Join(values, ",")), " ") + "\n")
	}
	return lines.String(), nil
}

// canonicalQuery relies on Encode's order of names, which for those of S3 is also that of their escaped forms.
func canonicalQuery(query url.Values) string {
	for _, values := range query {
		slices.Sort(values)
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}

// escapePath escapes all but letters, digits, slashes and "-._~".
func escapePath(path string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(path), "+", "%20"), "%2F", "/")
}

func (s *signature) checkTime(now time.Time) error {
	switch age := now.Sub(s.date); {
	case s.expires > 0 && age > s.expires:
		return denied("Request has expired: the URL was valid until %s.", timestamp(s.date.Add(s.expires)))
	case age < -maxSkew, s.expires == 0 && age > maxSkew:
		return refuse(http.StatusForbidden, "RequestTimeTooSkewed", "The request was signed at %s, and the time is %s.", timestamp(s.date), timestamp(now))
	}
	return nil
}

// madeWith reports whether the request was signed with a secret. If so, the chunks of its body are checked against that.
func (s *signature) madeWith(secret string) bool {
	key := []byte("AWS4" + secret)
	for part := range strings.SplitSeq(s.scope, "/") {
		key = mac(key, part)
	}
	matches := s.matches(key, s.sent, algorithm, s.request)
	if matches {
		s.key = key
	}
	return matches
}

// matches reports whether sent is the signature of the lines, which follow the kind, the date and the scope.
func (s *signature) matches(key []byte, sent, kind string, lines ...string) bool {
	text := strings.Join(append([]string{kind, s.date.Format(dateLayout), s.scope}, lines...), "\n")
	return hmac.Equal([]byte(hex.EncodeToString(mac(key, text))), []byte(sent))
}

func mac(key []byte, text string) []byte {
	sum := hmac.New(sha256.New, key)
	sum.Write([]byte(text))
	return sum.Sum(nil)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
