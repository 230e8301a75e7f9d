package registry

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	maxText   = 100
	maxCursor = 128
)

var (
	pathPattern = api.Pattern(`^[a-zA-Z0-9]+(([./_]|__|-+)[a-zA-Z0-9]+)*$`)
	tagPattern  = api.Pattern(`^\w[\w.-]*$`)
)

// query is the body of a look-up.
type query interface {
	registryID() string
	check(*api.Report)
}

type registryQuery struct {
	RegistryID api.ID `json:"registryId"`
}

// registryID also takes the names that the official CLI has for the built-in registries.
func (q registryQuery) registryID() string {
	switch strings.ToLower(string(q.RegistryID)) {
	case "dockerhub":
		return core.Key(DockerHubID)
	case "github":
		return core.Key(GitHubID)
	}
	return string(q.RegistryID)
}

func (q registryQuery) check(report *api.Report) {
	report.Text("registryId", string(q.RegistryID), maxText)
}

type searchQuery struct {
	registryQuery
	Prefix string `json:"prefix"`
	Size   int    `json:"size"`
	Page   int    `json:"page"`
}

func (q searchQuery) check(report *api.Report) {
	q.registryQuery.check(report)
	report.Text("prefix", q.Prefix, maxText)
	report.Range("size", q.Size, 1, 100)
	report.Range("page", q.Page, 1, 100)
}

type repositoryQuery struct {
	registryQuery
	Namespace string `json:"imageNamespace"`
	Name      string `json:"imageName"`
}

func (q repositoryQuery) path() string { return strings.ToLower(q.Namespace + "/" + q.Name) }

func (q repositoryQuery) check(report *api.Report) {
	q.registryQuery.check(report)
	checkPart(report, "imageNamespace", q.Namespace, pathPattern())
	checkPart(report, "imageName", q.Name, pathPattern())
}

type tagPageQuery struct {
	repositoryQuery
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (q tagPageQuery) check(report *api.Report) {
	q.repositoryQuery.check(report)
	report.Range("limit", q.Limit, 1, 1000)
	report.Check(q.Cursor == "" || len(q.Cursor) <= maxCursor && tagPattern().MatchString(q.Cursor), "cursor", "must be the cursor of an earlier page, not %.50q", q.Cursor)
}

type imageQuery struct {
	repositoryQuery
	Tag string `json:"tag"`
}

func (q imageQuery) check(report *api.Report) {
	q.repositoryQuery.check(report)
	checkPart(report, "tag", q.Tag, tagPattern())
}

func checkPart(report *api.Report, field, value string, pattern *regexp.Regexp) {
	report.Text(field, value, maxText)
	if !pattern.MatchString(value) {
		report.Add(field, "must be letters and digits with separators between them, not %q", value)
	}
}

// lookUp decodes the request into q, and answers with what find gets from the registry that it names.
func lookUp[T any](r routes, c echo.Context, q query, find func(source) (T, error)) error {
	report, err := api.Decode(c, q)
	if err != nil {
		return err
	}
	q.check(report)
	if err := report.Err(); err != nil {
		return err
	}
	from, err := r.source(api.Account(c), q.registryID())
	if err != nil {
		return err
	}
	found, err := find(from)
	if err != nil {
		return api.Errorf(http.StatusUnprocessableEntity, "The look-up failed: %v.", err)
	}
	return c.JSON(http.StatusOK, found)
}

func (r routes) source(account, id string) (source, error) {
	if id == core.Key(PlatformID) {
		return source{remote: r.Pushed(account), pull: workload.PullByPolicy}, nil
	}
	remote, err := r.remote(account, id)
	return source{account: account, host: remote.Host, remote: remote, engine: r.Engine, pull: r.Pull}, err
}

func (r routes) remote(account, id string) (remote images.Registry, err error) {
	err = r.Store.View(account, func(tx *state.Tx) error {
		registry, err := Find(tx, id)
		if errors.Is(err, state.ErrNotFound) {
			return api.Errorf(http.StatusUnprocessableEntity, "There is no registry %q.", id)
		} else if err != nil {
			return err
		}
		// A public registry has no secret, and nor has one from a snapshot that left them out.
		login, err := state.Secrets.Get(tx, registry.Login)
		if err != nil && !errors.Is(err, state.ErrNotFound) {
			return err
		}
		remote = images.Registry{Host: registry.Host, User: login.User, Password: login.Value}
		return nil
	})
	return remote, err
}

type imageName struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
}

func imageNames(paths []string) []imageName {
	names := make([]imageName, len(paths))
	for i, path := range paths {
		names[i].ID = path
		if namespace, name, nested := strings.Cut(path, "/"); nested {
			names[i] = imageName{ID: name, Namespace: namespace}
		}
	}
	return names
}

func (r routes) listImages(c echo.Context) error {
	return lookUp(r, c, &registryQuery{}, func(s source) ([]imageName, error) {
		paths, err := s.repositories(c.Request().Context())
		return imageNames(paths), err
	})
}

func (r routes) searchImages(c echo.Context) error {
	q := searchQuery{Size: 20, Page: 1}
	return lookUp(r, c, &q, func(s source) ([]imageName, error) {
		paths, err := s.search(c.Request().Context(), q.Prefix)
		return imageNames(paths[min((q.Page-1)*q.Size, len(paths)):min(q.Page*q.Size, len(paths))]), err
	})
}

type tagName struct {
	Name string `json:"name"`
}

func tagNames(tags []string) []tagName {
	names := make([]tagName, len(tags))
	for i, tag := range tags {
		names[i].Name = tag
	}
	return names
}

func (r routes) listTags(c echo.Context) error {
	var q repositoryQuery
	return lookUp(r, c, &q, func(s source) ([]tagName, error) {
		tags, err := s.tags(c.Request().Context(), q.path())
		return tagNames(tags), err
	})
}

// listTagsPage has the last tag of a page as its cursor, so deleting tags between pages skips none.
func (r routes) listTagsPage(c echo.Context) error {
	q := tagPageQuery{Limit: 100}
	return lookUp(r, c, &q, func(s source) (bunny.List[tagName], error) {
		tags, err := s.tags(c.Request().Context(), q.path())
		page := bunny.Whole(tagNames(slices.DeleteFunc(tags, func(tag string) bool { return tag <= q.Cursor })))
		if len(page.Items) > q.Limit {
			page.Items, page.Cursor = page.Items[:q.Limit], &page.Items[q.Limit-1].Name
		}
		return page, err
	})
}

type tagInfo struct {
	Namespace string `json:"imageNamespace"`
	Image     string `json:"image"`
	Tag       string `json:"tag"`
	Digest    string `json:"digest"`
}

func (r routes) digest(c echo.Context) error {
	var q imageQuery
	return lookUp(r, c, &q, func(s source) (tagInfo, error) {
		digest, err := s.digest(c.Request().Context(), q.path(), q.Tag)
		return tagInfo{Namespace: q.Namespace, Image: q.Name, Tag: q.Tag, Digest: digest}, err
	})
}

func (r routes) imageConfig(c echo.Context) error {
	var q imageQuery
	return lookUp(r, c, &q, func(s source) (imageConfig, error) {
		image, err := s.image(c.Request().Context(), q.path(), q.Tag)
		return configOf(image), err
	})
}

func (r routes) suggestConfig(c echo.Context) error {
	var q imageQuery
	return lookUp(r, c, &q, func(s source) (suggestions, error) {
		image, err := s.image(c.Request().Context(), q.path(), q.Tag)
		return suggestionsFor(q.Name, image), err
	})
}
