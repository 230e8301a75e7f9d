package appfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/distribution/reference"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/api/bunny/registry"
)

// BuiltNamespace holds the images that are built from Dockerfiles.
const BuiltNamespace = "bunnysim-local"

var notInImageNames = regexp.MustCompile(`[^a-z0-9]+`)

// readImage completes the image of container i, which a file may give as a
// Dockerfile, as one reference, or in the API's parts.
func (r *reader) readImage(i int, v *value) Source {
	c := &r.App.Containers[i]
	if dockerfile := r.get(v, "dockerfile"); dockerfile != nil {
		BuiltImage(c, r.App.Name)
		return r.readBuild(dockerfile, r.get(v, "context"))
	}
	written, at := path.Join(c.ImageNamespace, c.ImageName), r.get(v, "imageName")
	if c.ImageName == "" {
		written, at = strings.TrimSpace(c.Image), r.get(v, "image")
	}
	if written == "" {
		r.problem(v, `has neither an "image" nor a "dockerfile"`)
		return Source{}
	}
	given := *c
	host, err := SplitImage(c, written)
	if err != nil {
		r.problem(at, "%v", err)
		return Source{}
	}
	r.noteOverruled(v, given, *c)
	for _, key := range []string{"imageNamespace", "imageName", "imageTag"} {
		field := fmt.Sprintf("containerTemplates[%d].%s", i, key)
		r.origins[field] = cmp.Or(r.origins[field], at.place)
	}
	return Source{Host: host}
}

// BuiltImage names the image that is to be built for a container of an app.
func BuiltImage(c *mc.ContainerRequest, app string) {
	name := strings.Trim(notInImageNames.ReplaceAllString(strings.ToLower(fmt.Sprintf("%.100s-%.100s", app, c.Name)), "-"), "-")
	c.ImageRegistryID, c.ImageNamespace, c.ImageName = registryOf(""), BuiltNamespace, name
	c.Image, c.ImageTag, c.ImageDigest, c.ImagePullPolicy = "", "", "", mc.PullIfNotPresent
}

// noteOverruled tells of a key that names another image than the one taken. That
// is no error: the API's answers have both forms, and people edit one of them.
func (r *reader) noteOverruled(v *value, given, taken mc.ContainerRequest) {
	name := func(c mc.ContainerRequest) string { return path.Join(c.ImageNamespace, c.ImageName) + ":" + c.ImageTag }
	var whole mc.ContainerRequest
	_, _ = SplitImage(&whole, strings.TrimSpace(given.Image)) // what is no image's name differs
	switch {
	case given.ImageName != "" && given.Image != "" && name(whole) != name(taken):
		r.note(r.get(v, "image"), "is ignored, since imageName and the keys beside it name %s", name(taken))
	case given.ImageName == "" && given.ImageNamespace != "" && given.ImageNamespace != taken.ImageNamespace:
		r.note(r.get(v, "imageNamespace"), "is ignored, since image names %s", name(taken))
	}
}

// SplitImage fills in the parts of an image's name as Docker reads it, and returns the host if one is written.
func SplitImage(c *mc.ContainerRequest, written string) (host string, err error) {
	if strings.ContainsAny(written, "<>{}$") {
		return "", fmt.Errorf("still has a placeholder: put your own image in place of %.100q", written)
	}
	named, err := reference.ParseNormalizedNamed(written)
	if err != nil {
		return "", fmt.Errorf("must name an image such as nginx:1.29 or ghcr.io/acme/api:v2, not %.100q: %w", written, err)
	}
	namespace, name, ok := strings.Cut(reference.Path(named), "/")
	if !ok {
		return "", fmt.Errorf("needs a namespace, which the API requires: %s/NAMESPACE/%s", reference.Domain(named), namespace)
	}
	// The file's own split is kept, since the API echoes it.
	if path.Join(c.ImageNamespace, c.ImageName) != reference.Path(named) || c.ImageNamespace == "" {
		c.ImageNamespace, c.ImageName = namespace, name
	}
	if tagged, ok := named.(reference.Tagged); ok {
		if c.ImageTag != "" && c.ImageTag != tagged.Tag() {
			return "", fmt.Errorf("has the tag %s, but imageTag is %s: keep one", tagged.Tag(), c.ImageTag)
		}
		c.ImageTag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		if c.ImageDigest != "" && c.ImageDigest != digested.Digest().String() {
			return "", errors.New("has another digest than imageDigest: keep one")
		}
		c.ImageDigest = digested.Digest().String()
	}
	c.Image, c.ImageTag = "", cmp.Or(c.ImageTag, "latest")
	if host = reference.Domain(named); !strings.Contains(written, host+"/") {
		host = ""
	}
	c.ImageRegistryID = cmp.Or(c.ImageRegistryID, registryOf(host))
	return host, nil
}

// registryOf is empty for a host that only the server can know.
func registryOf(host string) api.ID {
	switch host {
	case "", "docker.io":
		return api.ID(strconv.Itoa(registry.DockerHubID))
	case "ghcr.io":
		return api.ID(strconv.Itoa(registry.GitHubID))
	}
	return ""
}

// readBuild takes paths from the app file's folder. The context defaults to the Dockerfile's.
func (r *reader) readBuild(dockerfile, context *value) Source {
	locate := func(v *value, folder bool) string {
		found := filepath.FromSlash(strings.ReplaceAll(r.text(v), `\`, "/"))
		if !filepath.IsAbs(found) {
			found = filepath.Join(filepath.Dir(r.Path), found)
		}
		if info, err := os.Stat(found); err != nil || info.IsDir() != folder {
			r.problem(v, "names %s, where there is no such %s", found, map[bool]string{false: "file", true: "folder"}[folder])
		}
		return found
	}
	source := Source{Dockerfile: locate(dockerfile, false)}
	if source.Context = filepath.Dir(source.Dockerfile); context != nil {
		source.Context = locate(context, true)
	}
	return source
}
