package clone

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	requestTime = time.Minute
	maxAnswer   = 64 << 20
	// A source that answers 429 is asked this often, with at most maxPause between.
	maxTries = 5
	maxPause = 30 * time.Second
)

var errNotFound = errors.New("404 Not Found")

// object is an answer of the source, or a part of one. Its members are kept as they came, known or not.
type object map[string]any

func (o object) text(key string) string {
	if o[key] == nil {
		return ""
	}
	return fmt.Sprint(o[key])
}

// objects returns those of a list.
func objects(list any) (all []object) {
	items, _ := list.([]any)
	for _, item := range items {
		if o, ok := item.(map[string]any); ok {
			all = append(all, o)
		}
	}
	return all
}

// source is the account that is copied. Its only way out is get.
type source struct {
	url, key string
	client   *http.Client
	// seen holds the shape of all answers, and visited the paths that gave them, by route.
	seen    map[string]shape
	visited map[string][]string
	// sawKey says that an answer held the key, which was then taken out.
	sawKey bool
}

func newSource(address, key string) (*source, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.ContainsAny(address, "?#"):
		// It is not repeated, since it may hold a password.
		return nil, errors.New("--from must be a plain URL such as " + DefaultSource)
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		return nil, errors.New("--from must be https unless it is on this machine, since the key is sent there")
	case key == "":
		return nil, errors.New("set " + KeyVariable + " to the API key of the account that is to be copied")
	}
	// A redirect would take the key along.
	client := &http.Client{Timeout: requestTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &source{url: strings.TrimRight(address, "/"), key: key, client: client, seen: map[string]shape{}, visited: map[string][]string{}}, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// object reads a route such as /pullzone/{id}, and notes the shape of the answer.
func (s *source) object(ctx context.Context, route, id string) (object, error) {
	path := strings.Replace(route, "{id}", url.PathEscape(id), 1)
	value, err := s.get(ctx, path)
	if err != nil {
		return nil, err
	}
	route, _, _ = strings.Cut(route, "?")
	if s.seen[route] == nil {
		s.seen[route] = shape{}
	}
	s.seen[route].add("", value)
	s.visited[route] = append(s.visited[route], path)
	return asObject(value), nil
}

// asObject takes a bare list as a page that holds all.
func asObject(value any) object {
	if o, ok := value.(map[string]any); ok {
		return o
	}
	return object{"Items": value}
}

// list reads all pages of a list of either API, and returns the items.
func (s *source) list(ctx context.Context, route string) (all []object, err error) {
	query, items, id := "?page=1&perPage=1000", "Items", "Id"
	if strings.HasPrefix(route, "/mc/") {
		query, items, id = "?limit=100", "items", "id"
	}
	page, err := s.object(ctx, route+query, "")
	known := map[string]bool{}
	for number := 2; err == nil; number++ {
		if _, ok := page[items].([]any); !ok {
			return nil, fmt.Errorf("GET %s%s: the answer holds no list", s.url, route)
		}
		before := len(all)
		for _, item := range objects(page[items]) {
			if !known[item.text(id)] {
				all, known[item.text(id)] = append(all, item), true
			}
		}
		switch {
		case len(all) == before: // a source that ignores the page would be asked for ever
			return all, nil
		case page.text("cursor") != "":
			query = "?limit=100&nextCursor=" + url.QueryEscape(page.text("cursor"))
		case page["HasMoreItems"] == true:
			query = fmt.Sprintf("?page=%d&perPage=1000", number)
		default:
			return all, nil
		}
		var next any
		next, err = s.get(ctx, route+query)
		page = asObject(next)
	}
	return nil, err
}

func (s *source) get(ctx context.Context, path string) (any, error) {
	for try := 1; ; try++ {
		body, pause, err := s.getOnce(ctx, path)
		if pause > 0 && try < maxTries {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if err != nil {
			return nil, fmt.Errorf("GET %s%s: %w", s.url, path, err)
		}
		value, err := decode(body)
		if err != nil {
			return nil, fmt.Errorf("GET %s%s: the answer is not JSON, or is larger than %d MB", s.url, path, maxAnswer>>20)
		}
		return s.withoutKey(value), nil
	}
}

// getOnce returns a pause if the request should be sent again after it.
func (s *source) getOnce(ctx context.Context, path string) (body []byte, pause time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header = http.Header{"Accesskey": {s.key}, "Accept": {"application/json"}, "User-Agent": {"bunnysim"}}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, 0, errors.Unwrap(err)
	}
	defer response.Body.Close()
	status := fmt.Errorf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK:
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
		return body, 0, err
	case http.StatusNotFound:
		return nil, 0, errNotFound
	case http.StatusUnauthorized:
		return nil, 0, fmt.Errorf("%w: check %s", status, KeyVariable)
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return nil, min(time.Duration(max(seconds, 1))*time.Second, maxPause), status
	}
	return nil, 0, status
}

func decode(body []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// minKey keeps a key such as "dev", which another bunnysim takes, from being cut out of ordinary words.
const minKey = 16

// withoutKey takes the key out of all texts: an app that calls the API has it among its variables.
func (s *source) withoutKey(value any) any {
	switch v := value.(type) {
	case string:
		if len(s.key) >= minKey && strings.Contains(v, s.key) {
			s.sawKey = true
			return strings.ReplaceAll(v, s.key, "")
		}
	case []any:
		for i := range v {
			v[i] = s.withoutKey(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = s.withoutKey(v[name])
		}
	}
	return value
}
