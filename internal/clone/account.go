package clone

import (
	"context"
	"errors"
	"slices"
)

// kind is a kind of resource that is copied.
type kind struct {
	// route is the kind's name in POST /_sim/clone/{kind}.
	route, noun string
	// list is where the source has them, and id and name are members of each.
	list, id, name string
	// clear empties the secrets in an answer.
	clear func(object)
}

func without(members ...string) func(object) {
	return func(o object) {
		for _, member := range members {
			delete(o, member)
		}
	}
}

// emptying empties each variable of each of an answer's parts.
func emptying(parts, variables, value string) func(object) {
	return func(o object) {
		for _, part := range objects(o[parts]) {
			for _, variable := range objects(part[variables]) {
				variable[value] = ""
			}
		}
	}
}

// resource is one thing of the account, as the source answers it.
type resource struct {
	kind
	object
}

// readAccount returns all that is to be copied. Each resource may refer to those before it.
func (s *source) readAccount(ctx context.Context) ([]resource, error) {
	registries, err := s.readRegistries(ctx)
	if err != nil {
		return nil, err
	}
	storageZones, err := s.readAll(ctx, kind{"storagezone", "storage zone", "/storagezone", "Id", "Name", without("Password", "ReadOnlyPassword")})
	if err != nil {
		return nil, err
	}
	apps, generated, err := s.readApps(ctx)
	if err != nil {
		return nil, err
	}
	keys := without("ZoneSecurityKey", "AWSSigningSecret", "LogForwardingToken")
	pullZones, err := s.readAll(ctx, kind{"pullzone", "pull zone", "/pullzone", "Id", "Name", keys}, generated...)
	if err != nil {
		return nil, err
	}
	dnsZones, err := s.readAll(ctx, kind{"dnszone", "DNS zone", "/dnszone", "Id", "Domain", emptying("Records", "EnviromentalVariables", "Value")})
	if err != nil {
		return nil, err
	}
	// These are read for their shape alone, which is worth no failure.
	for _, route := range []string{"/mc/limits", "/mc/regions", "/user"} {
		_, _ = s.object(ctx, route, "")
	}
	return slices.Concat(registries, storageZones, pullZones, apps, dnsZones), nil
}

// readRegistries leaves out the public ones, which every account has.
func (s *source) readRegistries(ctx context.Context) (all []resource, err error) {
	k := kind{"registry", "registry", "/mc/registries", "id", "displayName", without()}
	listed, err := s.list(ctx, k.list)
	for _, item := range listed {
		if item["accountId"] != "global" || item["isPlatformManaged"] == true {
			all = append(all, resource{k, item})
		}
	}
	return all, err
}

// readAll reads each resource of a kind by itself, since a list may show only a part. One that has gone meanwhile is left out.
func (s *source) readAll(ctx context.Context, k kind, unlisted ...string) (all []resource, err error) {
	listed, err := s.list(ctx, k.list)
	if err != nil {
		return nil, err
	}
	ids := unlisted
	for _, item := range listed {
		if item["Deleted"] != true {
			ids = append(ids, item.text(k.id))
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		switch found, err := s.object(ctx, k.list+"/{id}", id); {
		case err == nil:
			all = append(all, resource{k, found})
		case !errors.Is(err, errNotFound):
			return nil, err
		}
	}
	return all, nil
}

// readApps also returns the IDs of the pull zones of their endpoints, which no list holds.
func (s *source) readApps(ctx context.Context) (apps []resource, zones []string, err error) {
	k := kind{"app", "app", "/mc/apps", "id", "name", emptying("containerTemplates", "environmentVariables", "value")}
	if apps, err = s.readAll(ctx, k); err != nil {
		return nil, nil, err
	}
	for _, app := range apps {
		for _, container := range objects(app.object["containerTemplates"]) {
			for _, endpoint := range objects(container["endpoints"]) {
				if id := endpoint.text("pullZoneId"); id != "" && id != "0" {
					zones = append(zones, id)
				}
			}
		}
		// Only this list has the volumes' IDs.
		if len(objects(app.object["volumes"])) > 0 {
			volumes, err := s.object(ctx, "/mc/apps/{id}/volumes", app.text("id"))
			if err != nil {
				return nil, nil, err
			}
			app.object["volumeList"] = volumes["items"]
		}
	}
	return apps, zones, nil
}
