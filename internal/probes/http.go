package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxRedirects = 9
	maxBodyBytes = 10 << 10
)

func checkHTTP(ctx context.Context, a *attempt, c workload.HTTPCheck) error {
	path := "/" + strings.TrimPrefix(c.Path, "/")
	asked := fmt.Sprintf("GET :%d%s", c.Port, path)

	target, err := url.Parse("http://" + a.address(c.Port) + path)
	if err != nil {
		// A path that is not validly escaped, such as /100%, is meant literally.
		target = &url.URL{Scheme: "http", Host: a.address(c.Port), Path: path}
	}
	if c.TLS {
		target.Scheme = "https"
	}
	target.RawQuery = strings.ReplaceAll(target.RawQuery, " ", "%20")
	request := &http.Request{
		Method: http.MethodGet,
		URL:    target,
		Header: http.Header{"User-Agent": {userAgent}, "Accept": {"*/*"}},
	}
	declared := http.Header{}
	for _, h := range c.Headers {
		declared.Add(h.Name, h.Value)
	}
	maps.Copy(request.Header, declared)
	request.Host = cmp.Or(declared.Get("Host"), c.Host)

	response, err := httpClient(ctx, a, c.Status == 0).Do(request.WithContext(ctx))
	if err != nil {
		return a.unanswered(ctx, asked, plainHTTPError(err))
	}
	defer response.Body.Close()

	if response.Request.Response != nil {
		asked += ", redirected to " + response.Request.URL.RequestURI() + ","
	}
	switch status := response.StatusCode; {
	case c.Status != 0 && status != c.Status:
		return fmt.Errorf("%s answered %d, not %d%s", asked, status, c.Status, quoteBody(response))
	case c.Status == 0 && (status < http.StatusOK || status >= http.StatusBadRequest):
		return fmt.Errorf("%s answered %d%s", asked, status, quoteBody(response))
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(response.Body, maxBodyBytes)); err != nil {
		return a.unanswered(ctx, asked, plainHTTPError(err))
	}
	return nil
}

// quoteBody returns a colon and the start of the body, if there is one.
func quoteBody(response *http.Response) string {
	body := &excerpt{}
	_, _ = io.CopyN(body, response.Body, maxOutput) // the status has decided, whatever arrives
	if text := body.String(); text != "" {
		return ": " + text
	}
	return ""
}

// httpClient reaches nothing but the pod, on a new connection for each request.
func httpClient(ctx context.Context, a *attempt, follow bool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			// The transport's own context for a dial outlives the request.
			DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
				port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
				if err != nil {
					return nil, err
				}
				return a.dial(ctx, port)
			},
			// No certificate names a pod's IP.
			TLSClientConfig:    &tls.Config{InsecureSkipVerify: true},
			DisableKeepAlives:  true,
			DisableCompression: true,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			switch {
			case !follow || next.URL.Hostname() != a.host:
				return http.ErrUseLastResponse
			case len(via) > maxRedirects:
				return fmt.Errorf("more than %d redirects", maxRedirects)
			default:
				return nil
			}
		},
	}
}

// plainHTTPError drops the URL, which a cause already gives.
func plainHTTPError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection closed without a whole answer")
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
