package gamelift

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// DefaultRegion is that of a request which is not signed.
const DefaultRegion = "us-east-1"

// The services, by the names that their requests give them.
const (
	gameLift     = "GameLift"
	cloudControl = "CloudApiService"
	sts          = "sts"
	iam          = "iam"
)

const (
	protocolHeader = "Smithy-Protocol"
	cborProtocol   = "rpc-v2-cbor"
)

var (
	operationPath = api.Pattern(`^/service/([\w.-]+)/operation/(\w+)$`)
	credential    = api.Pattern(`Credential=(.*?)/\d{8}/([^/]*)/([^/]*)/aws4_request`)
)

// signature is what a request's SigV4 signature says of it. It is not verified.
type signature struct{ key, region, service string }

// signatureOf lets a request that is not signed, as from curl, give its key as bunnysim's own routes take it.
func signatureOf(r *http.Request) signature {
	if m := credential().FindStringSubmatch(r.Header.Get("Authorization")); m != nil {
		return signature{m[1], m[2], m[3]}
	}
	return signature{api.AccessKey(r), DefaultRegion, sts}
}

func keyOf(r *http.Request) string { return signatureOf(r).key }

// target names an operation.
type target struct{ service, operation string }

// pathOf gives a request of any protocol the path that it would have in RPC v2.
func pathOf(r *http.Request, body []byte) string {
	service, operation, ok := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	if !ok {
		form, _ := url.ParseQuery(string(body)) // Whatever is no form has no Action.
		service, operation = signatureOf(r).service, form.Get("Action")
	}
	if path := "/service/" + service + "/operation/" + operation; r.URL.Path == "/" && operationPath().MatchString(path) {
		return path
	}
	return r.URL.Path
}

// targetOf reads the path that pathOf gave.
func targetOf(r *http.Request) target {
	if m := operationPath().FindStringSubmatch(r.URL.Path); m != nil {
		return target{m[1], m[2]}
	}
	return target{}
}

func usesCBOR(r *http.Request) bool { return r.Header.Get(protocolHeader) == cborProtocol }

// usesQuery reports whether the request is a form, which is answered in XML.
func usesQuery(r *http.Request) bool {
	service := targetOf(r).service
	return service != "" && service != gameLift && service != cloudControl && !usesCBOR(r) && r.Header.Get("X-Amz-Target") == ""
}

// decode ignores members that it does not know, as the services do.
func (p *checker) decode(c echo.Context, in any) error {
	read, unmarshal := api.Body, json.Unmarshal
	if usesCBOR(c.Request()) {
		read = func(c echo.Context) ([]byte, error) { return api.BinaryBody(c, api.MaxBodyBytes) }
		unmarshal = cbor.Unmarshal
	}
	body, err := read(c)
	if err != nil || len(body) == 0 {
		return err
	}
	if err := unmarshal(body, in); err != nil {
		return refuse("SerializationException", "The body cannot be read: %s.", describeDecoding(err))
	}
	if usesCBOR(c.Request()) {
		body, _ = cborAsJSON(body) // Only a member that is ignored can be beyond JSON.
	}
	p.checkEmptyEnums("", body, reflect.TypeOf(in))
	return nil
}

// describeDecoding leaves Go's types out of an error.
func describeDecoding(err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return cmp.Or(wrong.Field, "it") + " cannot be a JSON " + wrong.Value
	}
	if wrong, ok := errors.AsType[*cbor.UnmarshalTypeError](err); ok {
		member := wrong.StructFieldName[strings.LastIndexByte(wrong.StructFieldName, '.')+1:]
		return cmp.Or(member, "it") + " cannot hold this CBOR " + wrong.CBORType
	}
	return strings.TrimPrefix(err.Error(), "json: ")
}

// write answers in the protocol of the request.
func write(c echo.Context, status int, out any) error {
	header := c.Response().Header()
	header.Set("X-Amzn-Requestid", uuid.NewString())
	marshal, contentType := json.Marshal, "application/x-amz-json-1.1"
	switch r := c.Request(); {
	case usesQuery(r):
		return c.XML(status, out)
	case usesCBOR(r):
		header.Set(protocolHeader, cborProtocol)
		marshal, contentType = cbor.Marshal, "application/cbor"
	case targetOf(r).service == cloudControl:
		contentType = "application/x-amz-json-1.0"
	}
	body, err := marshal(out)
	if err != nil {
		return err
	}
	return c.Blob(status, contentType, body)
}

// timestamp is seconds since the epoch.
type timestamp float64

func now() timestamp { return timestamp(time.Now().UnixMilli()) / 1000 }

func (t timestamp) time() time.Time { return time.UnixMilli(int64(t*1000 + 0.5)).UTC() }

// text is the form that a time has in Cloud Control's properties and in XML.
func (t timestamp) text() string { return t.time().Format("2006-01-02T15:04:05.000Z") }

// MarshalCBOR adds the tag without which clients refuse a time.
func (t timestamp) MarshalCBOR() ([]byte, error) {
	return cbor.Marshal(cbor.Tag{Number: 1, Content: float64(t)})
}

// nothing is an answer without members.
type nothing struct{}
