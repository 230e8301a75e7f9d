package oci

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

func (c *call) listRepositories() error {
	all, err := c.repositories()
	if err != nil {
		return err
	}
	page, err := c.page(all)
	if err != nil {
		return err
	}
	return writeJSON(c.w, http.StatusOK, struct {
		Repositories []string `json:"repositories"`
	}{page})
}

func (c *call) listTags() error {
	all, err := c.tags(c.repository)
	if err != nil {
		return orUnknown(err, "NAME_UNKNOWN", "There is no repository %s.", c.repository)
	}
	page, err := c.page(all)
	if err != nil {
		return err
	}
	return writeJSON(c.w, http.StatusOK, struct {
		Name string   `json:"name"`
		Tags []string `json:"tags"`
	}{c.repository, page})
}

// page returns the n names that follow last, and links to the next page.
func (c *call) page(sorted []string) ([]string, error) {
	query := c.r.URL.Query()
	rest := slices.DeleteFunc(sorted, func(name string) bool { return name <= query.Get("last") })
	if !query.Has("n") {
		return rest, nil
	}
	n, err := strconv.Atoi(query.Get("n"))
	if err != nil || n < 0 {
		return nil, refuse(http.StatusBadRequest, "PAGINATION_NUMBER_INVALID", "n must be a whole number from 0.")
	}
	if n > 0 && n < len(rest) {
		c.w.Header().Set("Link", fmt.Sprintf(`<%s?n=%d&last=%s>; rel="next"`, c.r.URL.EscapedPath(), n, url.QueryEscape(rest[n-1])))
	}
	return rest[:min(n, len(rest))], nil
}
