package files

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/bunnysim/bunnysim/internal/api"
)

// Body returns a request's body as a reader whose failure is a 400, so that it is not taken for the disk's.
func Body(r *http.Request) io.Reader { return body{r.Body} }

type body struct{ io.Reader }

func (b body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF {
		return n, api.Errorf(http.StatusBadRequest, "The body could not be read to its end, so nothing was stored: %v.", err)
	}
	return n, err
}

// Refusal puts the failures that a store may meet into words. It returns any other error as it is.
func Refusal(err error) error {
	switch {
	case err == nil:
		return nil
	// bbolt passes on only the text of some errors.
	case strings.Contains(err.Error(), syscall.ENOSPC.Error()), errors.Is(err, syscall.EDQUOT):
		return api.Errorf(http.StatusInsufficientStorage, "The disk that holds bunnysim's data folder is full, so nothing was stored. Free some space, and try again.")
	case errors.Is(err, ErrClosed):
		return api.Errorf(http.StatusServiceUnavailable, "The request was cut short: %v.", err)
	}
	return err
}

// Serve answers a GET or HEAD with the content that Open returned, and honours ranges and conditions.
// Over plain HTTP/1 the kernel sends it.
func Serve(w http.ResponseWriter, r *http.Request, entry Entry, content io.ReadSeeker) {
	w.Header().Set("Content-Type", entry.ContentType)
	w.Header().Set("ETag", `"`+entry.ETag+`"`)
	if entry.Size == 0 { // ServeContent would answer a range of the last bytes with "0--1/0"
		r.Header.Del("Range")
	}
	http.ServeContent(w, r, "", entry.Changed, content)
}
