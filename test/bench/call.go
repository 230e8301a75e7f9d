package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// caller sends plain requests to a server, for the APIs that internal/client does not cover.
type caller struct {
	url    string
	header http.Header
}

// as returns a caller with a key of bunny.net's.
func (s server) as(key string) caller {
	return caller{s.URL(), http.Header{"Accesskey": {key}, "Content-Type": {"application/json"}}}
}

// open returns the body of a successful answer.
func (c caller) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s %s", method, path, response.Status, text)
	}
	return response.Body, nil
}

// send drops the answer.
func (c caller) send(ctx context.Context, method, path, body string) error {
	answer, err := c.open(ctx, method, path, strings.NewReader(body))
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(io.Discard, answer)
	return err
}

func ask[T any](ctx context.Context, c caller, method, path, body string) (value T, err error) {
	answer, err := c.open(ctx, method, path, strings.NewReader(body))
	if err != nil {
		return value, err
	}
	defer answer.Close()
	return value, json.NewDecoder(answer).Decode(&value)
}
