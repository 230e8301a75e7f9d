package bunny

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

const (
	defaultPageSize = 20
	maxPageSize     = 1000
	// cursorMark tells a cursor from other text that is base64 too, such as the "null" that jq prints after the last page.
	cursorMark = "from "
)

// List is a page of a Magic Containers list.
type List[T any] struct {
	Items []T      `json:"items"`
	Meta  ListMeta `json:"meta"`
	// Cursor is sent back as nextCursor for the next page. It is nil on the last.
	Cursor *string `json:"cursor"`
}

// ListMeta counts the items of a page and of all pages after it.
type ListMeta struct {
	TotalItems int `json:"totalItems"`
}

// Whole returns a list that is not paged.
func Whole[T any](items []T) List[T] {
	if items == nil {
		items = []T{}
	}
	return List[T]{Items: items, Meta: ListMeta{TotalItems: len(items)}}
}

// Page returns the page that the request asks for, and loads only its items.
// The keys must be sorted. A cursor holds a key rather than a position, so
// deleting items between pages skips none.
func Page[T any](c echo.Context, keys []string, load func(key string) (T, error)) (List[T], error) {
	var report api.Report
	limit := QueryNumber(c, &report, "limit", defaultPageSize, 1, maxPageSize)
	cursor, err := base64.RawURLEncoding.DecodeString(c.QueryParam("nextCursor"))
	from, marked := strings.CutPrefix(string(cursor), cursorMark)
	if err != nil || len(cursor) > 0 && !marked {
		report.Add("nextCursor", "must be the cursor of an earlier page, not %.50q", c.QueryParam("nextCursor"))
	}
	if err := report.Err(); err != nil {
		return List[T]{}, err
	}

	start, _ := slices.BinarySearch(keys, from)
	keys = keys[start:]
	page := List[T]{Items: make([]T, min(limit, len(keys))), Meta: ListMeta{TotalItems: len(keys)}}
	if len(keys) > limit {
		page.Cursor = new(base64.RawURLEncoding.EncodeToString([]byte(cursorMark + keys[limit])))
	}
	for i := range page.Items {
		if page.Items[i], err = load(keys[i]); err != nil {
			return List[T]{}, err
		}
	}
	return page, nil
}

// QueryNumber reads a parameter that may be left out, and reports one that is out of range.
func QueryNumber(c echo.Context, report *api.Report, name string, absent, low, high int) int {
	if c.QueryParam(name) == "" {
		return absent
	}
	n, err := strconv.Atoi(c.QueryParam(name))
	if err != nil || n < low || n > high {
		report.Add(name, "must be a whole number from %d to %d", low, high)
	}
	return n
}
