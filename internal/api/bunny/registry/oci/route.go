package oci

import (
	"net/http"
	"strings"

	"github.com/distribution/reference"
)

// routeKind is what follows the repository in a path, or the whole of one that has none.
type routeKind string

const (
	pingRoute     routeKind = "/v2"
	catalogRoute  routeKind = "/v2/_catalog"
	tagsRoute     routeKind = "/tags"
	manifestRoute routeKind = "/manifests"
	blobRoute     routeKind = "/blobs"
	uploadRoute   routeKind = "/blobs/uploads"
)

// route is a path of the protocol. Its kind is empty for any other path.
type route struct {
	kind       routeKind
	repository string
	// reference is a tag, a digest or an upload's ID.
	reference string
}

func parseRoute(path string) route {
	path = strings.TrimSuffix(path, "/")
	if kind := routeKind(path); kind == pingRoute || kind == catalogRoute {
		return route{kind: kind}
	}
	rest, ok := strings.CutPrefix(path, "/v2/")
	if !ok {
		return route{}
	}
	if repository, ok := strings.CutSuffix(rest, string(uploadRoute)); ok {
		return route{kind: uploadRoute, repository: repository}
	}
	last := strings.LastIndexByte(rest, '/')
	for _, kind := range []routeKind{uploadRoute, blobRoute, manifestRoute, tagsRoute} {
		if repository, ok := strings.CutSuffix(rest[:max(last, 0)], string(kind)); ok {
			return route{kind: kind, repository: repository, reference: rest[last+1:]}
		}
	}
	return route{}
}

// check takes any account ID before a repository's name: scripts have that of the real account written in.
func (r route) check() error {
	switch r.kind {
	case "":
		return refuse(http.StatusNotFound, "UNSUPPORTED", "The registry has no such path.")
	case pingRoute, catalogRoute:
		return nil
	}
	named, err := reference.WithName(Host + "/" + r.repository)
	if err != nil || !strings.Contains(r.repository, "/") {
		return refuse(http.StatusBadRequest, "NAME_INVALID",
			"The repository %.100q must be <account id>/<name>, in lower case. GET /user has the AccountId.", r.repository)
	}
	if r.kind == blobRoute || r.kind == manifestRoute && isDigest(r.reference) {
		return checkDigest(r.reference)
	}
	if r.kind == manifestRoute {
		if _, err := reference.WithTag(named, r.reference); err != nil {
			return refuse(http.StatusBadRequest, "TAG_INVALID", "The tag %.130q must be up to 128 letters, digits, dots, dashes and underscores.", r.reference)
		}
	}
	return nil
}

const digestPrefix = "sha256:"

// isDigest tells a digest from a tag.
func isDigest(reference string) bool { return strings.Contains(reference, ":") }

func checkDigest(digest string) error {
	if sum, ok := strings.CutPrefix(digest, digestPrefix); !ok || len(sum) != 64 || strings.Trim(sum, "0123456789abcdef") != "" {
		return refuse(http.StatusBadRequest, "DIGEST_INVALID", "The digest %.100q must be sha256: and 64 hex digits.", digest)
	}
	return nil
}
