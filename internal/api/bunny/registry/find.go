package registry

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/distribution/reference"
	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny"
	"github.com/bunnysim/bunnysim/internal/images"
	"github.com/bunnysim/bunnysim/internal/state"
)

const (
	maxReferenceLength = 512
	// maxSuggestions bounds the tags, and the similar images, from one registry.
	maxSuggestions = 20
)

type findRequest struct {
	Image       string   `json:"image"`
	RegistryIDs []api.ID `json:"registryIds"`
}

type findAnswer struct {
	bunny.List[foundImage]
	Registries  []registryResult `json:"registries"`
	Suggestions struct {
		SameImageTags []imageWithTags `json:"sameImageTags"`
		SimilarImages []locatedImage  `json:"similarImages"`
	} `json:"suggestions"`
}

type locatedImage struct {
	RegistryID string `json:"registryId"`
	Namespace  string `json:"imageNamespace"`
	Name       string `json:"imageName"`
}

type foundImage struct {
	locatedImage
	Host     string `json:"registryHostname"`
	IsPublic bool   `json:"isPublic"`
	Tag      string `json:"imageTag"`
	Digest   string `json:"imageDigest"`
}

type imageWithTags struct {
	locatedImage
	Tags []string `json:"tags"`
}

type findStatus string

const (
	statusFound        findStatus = "found"
	statusNotFound     findStatus = "notFound"
	statusUnauthorized findStatus = "unauthorized"
	statusUnavailable  findStatus = "unavailable"
)

type registryResult struct {
	RegistryID string     `json:"registryId"`
	Status     findStatus `json:"status"`
	// Message is nil unless the registry could not be searched.
	Message *string `json:"message"`
}

// wantedImage is a parsed reference. Its host and its tag are empty if it names none.
type wantedImage struct{ host, path, tag string }

// search is the look for an image in one registry.
type search struct {
	registry Registry
	source   source

	digest string
	// tags are those of the image. They are listed only if no registry has the wanted one.
	tags    []string
	similar []string
	err     error
}

// findImage looks for an image in several registries at once. One that fails does not fail the request.
func (r routes) findImage(c echo.Context) error {
	var req findRequest
	report, err := api.Decode(c, &req)
	if err != nil {
		return err
	}
	report.Text("image", req.Image, maxReferenceLength)
	report.Check(len(req.RegistryIDs) > 0, "registryIds", "must name at least one registry")
	if err := report.Err(); err != nil {
		return err
	}
	wanted, err := parseReference(req.Image)
	if err != nil {
		return err
	}
	searches, err := r.searchesFor(c, req.RegistryIDs, wanted.host)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	if wanted.tag != "" {
		inParallel(searches, func(s *search) { s.digest, s.err = s.source.digest(ctx, wanted.path, wanted.tag) })
	}
	if !slices.ContainsFunc(searches, func(s *search) bool { return s.status() == statusFound }) {
		inParallel(searches, func(s *search) { s.suggest(ctx, wanted) })
	}
	return c.JSON(http.StatusOK, answerOf(c, wanted, searches))
}

// parseReference reads [registry/]namespace/name[:tag]. As for Docker, a bare name is in the namespace library.
func parseReference(text string) (wantedImage, error) {
	text = strings.TrimSpace(text)
	var wanted wantedImage
	if first, rest, nested := strings.Cut(text, "/"); nested && hostPattern().MatchString(strings.ToLower(first)) {
		wanted.host, text = canonicalHost(first), rest
	}
	named, err := reference.ParseNormalizedNamed(cmp.Or(wanted.host, dockerHubHost) + "/" + text)
	if _, pinned := named.(reference.Digested); err != nil || pinned || !strings.Contains(reference.Path(named), "/") {
		return wantedImage{}, api.Errorf(http.StatusUnprocessableEntity,
			"The image must be [registry/]namespace/name[:tag], with the namespace and the name in lower case, such as ghcr.io/owner/app:v1.")
	}
	wanted.path = reference.Path(named)
	if tagged, ok := named.(reference.Tagged); ok {
		wanted.tag = tagged.Tag()
	}
	return wanted, nil
}

// searchesFor skips the IDs that are not the account's, and the registries of another host. Its own private ones come first.
func (r routes) searchesFor(c echo.Context, ids []api.ID, host string) (searches []*search, _ error) {
	account := api.Account(c)
	var own []Registry
	err := r.Store.View(account, func(tx *state.Tx) (err error) {
		own, err = registries.All(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	private := slices.DeleteFunc(slices.Clone(own), func(r Registry) bool { return r.Login == "" })
	open := slices.DeleteFunc(own, func(r Registry) bool { return r.Login != "" })
	for _, registry := range slices.Concat(private, open, public(), []Registry{platform()}) {
		selected := slices.ContainsFunc(ids, func(id api.ID) bool { return registryQuery{id}.registryID() == registry.key() })
		if !selected || host != "" && host != registry.Host && host != shown(c, registry).HostName {
			continue
		}
		from, err := r.source(account, registry.key())
		if err != nil {
			return nil, err
		}
		searches = append(searches, &search{registry: registry, source: from})
	}
	if len(searches) == 0 {
		return nil, api.Errorf(http.StatusNotFound, "None of registryIds is a registry of this account for %s. GET /mc/registries lists them.", cmp.Or(host, "any host"))
	}
	return searches, nil
}

func inParallel(searches []*search, step func(*search)) {
	var all sync.WaitGroup
	for _, s := range searches {
		all.Go(func() { step(s) })
	}
	all.Wait()
}

// suggest lists the image's tags, and the images whose names start as its own does.
func (s *search) suggest(ctx context.Context, wanted wantedImage) {
	if s.status() != statusNotFound {
		return
	}
	s.tags, s.err = s.source.tags(ctx, wanted.path)
	if s.status() != statusNotFound {
		return
	}
	paths, _ := s.source.search(ctx, wanted.path[strings.LastIndexByte(wanted.path, '/')+1:]) // many registries offer no catalog
	s.similar = slices.DeleteFunc(paths, func(path string) bool { return path == wanted.path || !strings.Contains(path, "/") })
}

func (s *search) status() findStatus {
	switch denied := errors.Is(s.err, images.ErrDenied); {
	case s.err == nil && s.digest != "":
		return statusFound
	// Without a login, Docker Hub and GitHub deny an image that does not exist.
	case s.err == nil, errors.Is(s.err, images.ErrNotFound), denied && s.registry.Login == "":
		return statusNotFound
	case denied:
		return statusUnauthorized
	}
	return statusUnavailable
}

func (s *search) locate(path string) locatedImage {
	namespace, name, _ := strings.Cut(path, "/")
	return locatedImage{RegistryID: s.registry.key(), Namespace: namespace, Name: name}
}

func answerOf(c echo.Context, wanted wantedImage, searches []*search) (answer findAnswer) {
	var found []foundImage
	answer.Suggestions.SameImageTags, answer.Suggestions.SimilarImages = []imageWithTags{}, []locatedImage{}
	for _, s := range searches {
		result := registryResult{RegistryID: s.registry.key(), Status: s.status()}
		switch result.Status {
		case statusFound:
			registry := shown(c, s.registry)
			found = append(found, foundImage{s.locate(wanted.path), registry.HostName, registry.IsPublic, wanted.tag, s.digest})
		case statusNotFound:
			if len(s.tags) > 0 {
				answer.Suggestions.SameImageTags = append(answer.Suggestions.SameImageTags, imageWithTags{s.locate(wanted.path), s.tags[:min(len(s.tags), maxSuggestions)]})
			}
			for _, path := range s.similar[:min(len(s.similar), maxSuggestions)] {
				answer.Suggestions.SimilarImages = append(answer.Suggestions.SimilarImages, s.locate(path))
			}
		case statusUnauthorized, statusUnavailable:
			result.Message = new(s.err.Error())
		}
		answer.Registries = append(answer.Registries, result)
	}
	answer.List = bunny.Whole(found)
	return answer
}
