package s3

import (
	"cmp"
	"encoding/xml"
	"io"
	"net/http"
	"time"

	"github.com/bunnysim/bunnysim/internal/api"
)

const namespace = "http://s3.amazonaws.com/doc/2006-03-01/"

func refuse(status int, code, format string, args ...any) error {
	refusal := api.Errorf(status, format, args...)
	refusal.Code = code
	return refusal
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "InvalidRequest", format, args...)
}

func denied(format string, args ...any) error {
	return refuse(http.StatusForbidden, "AccessDenied", format, args...)
}

func notImplemented(format string, args ...any) error {
	return refuse(http.StatusNotImplemented, "NotImplemented", format, args...)
}

// writeError takes the code from the status if the error has none, as that of a fault has not.
func writeError(w http.ResponseWriter, r *http.Request, e *api.Error) {
	codes := map[int]string{
		http.StatusForbidden: "AccessDenied", http.StatusNotFound: "NoSuchKey", http.StatusPreconditionFailed: "PreconditionFailed",
		http.StatusTooManyRequests: "SlowDown", http.StatusServiceUnavailable: "SlowDown",
		http.StatusNotImplemented: "NotImplemented", http.StatusInsufficientStorage: "InsufficientStorage",
	}
	fallback := "InvalidRequest"
	if e.Status >= http.StatusInternalServerError {
		fallback = "InternalError"
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	closeAfterEmptyUpload(w, r)
	writeXML(w, e.Status, xml.Name{Local: "Error"}, struct{ Code, Message, Resource string }{cmp.Or(e.Code, codes[e.Status], fallback), e.Detail, r.URL.EscapedPath()})
}

// answer sends a result as the element of that name.
func answer[T any](c *call, name string, result T) error {
	writeXML(c.w, http.StatusOK, xml.Name{Space: namespace, Local: name}, result)
	return nil
}

func writeXML[T any](w http.ResponseWriter, status int, name xml.Name, value T) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	// These fail only when the caller has left.
	_, _ = io.WriteString(w, xml.Header)
	_ = xml.NewEncoder(w).EncodeElement(value, xml.StartElement{Name: name})
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func quoted(etag string) string { return `"` + etag + `"` }
