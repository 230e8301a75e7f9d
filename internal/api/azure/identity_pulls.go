package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/state"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// environmentIdentity is what a registry calls the system-assigned identity of the app's environment.
const environmentIdentity = "system-environment"

// registryAt returns the stored registry that has a host, or nil.
func registryAt(tx *state.Tx, host string) (*stored, error) {
	name, isAzures := strings.CutSuffix(host, "."+RegistryDomain)
	if !isAzures {
		return nil, nil
	}
	r, err := findByName(tx, registryType, name)
	if isNotFound(err) {
		return nil, nil
	}
	return &r, err
}

// checkPulls returns a problem for each image of the app's template that it may not pull.
func (s *service) checkPulls(tx *state.Tx, a app, e environment) (problems []string, err error) {
	t := a.Body.Properties.Template
	for i, c := range slices.Concat(t.InitContainers, t.Containers) {
		image, _ := parseImage(c.Image) // it was checked
		host, _, _ := strings.Cut(image.Repository, "/")
		details, reason, err := s.checkPull(tx, a, e, strings.ToLower(host))
		if err != nil {
			return nil, err
		}
		list := "containers"
		if i < len(t.InitContainers) {
			list = "initContainers"
		}
		if reason != "" {
			problems = append(problems, invalidField("template."+list+"."+c.Name+".image", c.Image, details, reason))
		}
	}
	return problems, nil
}

// checkPull returns no reason if the app may pull from a host. Of a registry that is not stored, no role can be known.
func (s *service) checkPull(tx *state.Tx, a app, e environment, host string) (details, reason string, err error) {
	acr, err := registryAt(tx, host)
	if err != nil || s.platform.Lenient.Has(workload.LenientRoles) {
		return "", "", err
	}
	logins := a.configuration().Registries
	i := slices.IndexFunc(logins, func(r registry) bool { return registryHost(r.Server) == host })
	if i < 0 {
		var anonymous bool
		if acr != nil {
			if acr.Properties.get("anonymousPullEnabled", &anonymous); !anonymous {
				reason = fmt.Sprintf("Add %s to configuration.registries, with an identity that has the role AcrPull.", host)
			}
		}
		return "UNAUTHORIZED: authentication required", reason, nil
	}
	if logins[i].Password != "" {
		return "", "", nil
	}

	owner, identities, name := "app", a.Body.Identity, logins[i].Identity
	details = fmt.Sprintf("unable to pull image using Managed identity %.300s for registry %s", name, host)
	if strings.EqualFold(name, environmentIdentity) {
		owner, identities, name = "environment", e.Body.Identity, systemIdentity
	}
	p, found := identities.principal(name)
	if !found && !strings.EqualFold(name, systemIdentity) {
		p, found = e.Body.Identity.principal(name)
	}
	if !found {
		return details, notAssigned(owner, name), nil
	}
	if acr == nil {
		return "", "", nil
	}
	allows, action, role := allowsAction, "/pull/read", "AcrPull"
	if strings.EqualFold(acr.Properties.text("roleAssignmentMode"), "AbacRepositoryPermissions") {
		allows, action, role = allowsDataAction, "/repositories/content/read", "Container Registry Repository Reader"
	}
	if allowed, err := allows(tx, p.id, acr.ID, registryType+action); allowed || err != nil {
		return "", "", err
	}
	return details, fmt.Sprintf("Assign the principal %s the role %s on %s.", p.id, role, acr.ID), nil
}

// identityWarnings are about the registries that are reached by identity, and not stored.
func (a app) identityWarnings(tx *state.Tx) (w warnings) {
	for _, r := range a.configuration().Registries {
		if acr, _ := registryAt(tx, registryHost(r.Server)); acr == nil && r.Password == "" {
			w = append(w, fmt.Sprintf("The registry %s is not one of this account's, so no role is checked, and its images are pulled without a login.", r.Server))
		}
	}
	return w
}

// registryImages stands in for the stored registries, which hold no images. It
// finds theirs on this machine, and never asks the real host of the same name.
type registryImages struct {
	runtimeImages
	store *state.Store
}

// runtimeImages is a name to embed by: the interface has a method called Images.
type runtimeImages = runtime.Images

// localName returns an image's name without its host, if that is the host of a registry in the asking workload's account.
func (r registryImages) localName(ctx context.Context, image workload.Image) (local workload.Image, isOurs bool, err error) {
	host, path, _ := strings.Cut(image.Repository, "/")
	key, _ := runtime.WorkloadOf(ctx)
	err = r.store.View(key.Account, func(tx *state.Tx) error {
		acr, err := registryAt(tx, strings.ToLower(host))
		isOurs = acr != nil
		return err
	})
	if named, invalid := reference.ParseNormalizedNamed("docker.io/" + path); invalid == nil {
		image.Repository = named.Name()
	}
	return image, isOurs, err
}

func (r registryImages) Image(ctx context.Context, image workload.Image) (runtime.ImageInfo, error) {
	info, err := r.runtimeImages.Image(ctx, image)
	if errors.Is(err, runtime.ErrNotFound) {
		if local, isOurs, _ := r.localName(ctx, image); isOurs {
			return r.runtimeImages.Image(ctx, local)
		}
	}
	return info, err
}

func (r registryImages) Pull(ctx context.Context, image workload.Image, login workload.Secret, progress func(string)) error {
	local, isOurs, err := r.localName(ctx, image)
	if err != nil {
		return err
	}
	if !isOurs {
		return r.runtimeImages.Pull(ctx, image, login, progress)
	}
	if _, err = r.Image(ctx, image); errors.Is(err, runtime.ErrNotFound) {
		return fmt.Errorf("the image %s is not on this machine, and its registry here holds none: build it under that name, or as %s", image, local)
	}
	return err
}

// Platforms cannot know the other variants of an image that once came from the real host.
func (r registryImages) Platforms(ctx context.Context, image workload.Image, login workload.Secret) ([]string, error) {
	if _, isOurs, err := r.localName(ctx, image); isOurs || err != nil {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	return r.runtimeImages.Platforms(ctx, image, login)
}
