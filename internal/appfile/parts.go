package appfile

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

// container rearranges what the CLI's form and the templates' have in common,
// and adds the container's volumes to the app's.
func (r *reader) container(c, name, volumes *value) *value {
	container := r.pick(c, "image", "imageNamespace", "imageName", "imageTag", "imageDigest", "dockerfile", "context").
		with("name", name).
		with("imageRegistryId", r.get(c, "registry", "imageRegistryId")).
		with("environmentVariables", r.variables(r.get(c, "env", "environment", "environmentVariables")))
	if command := r.get(c, "command"); command.is(scalar) {
		container.with("entryPoint", c.asObject().with("command", command))
	} else {
		container.with("entryPoint", c.asObject().with("commandArray", command))
	}
	mounts := c.asList()
	for _, v := range r.items(r.get(c, "volumes", "persistentVolumes")) {
		mounts.items = append(mounts.items, r.mount(v, r.text(name), volumes))
	}
	return container.with("volumeMounts", mounts)
}

func (r *reader) require(v *value, keys ...string) *value {
	found := r.get(v, keys...)
	if found == nil && v.is(object) {
		r.problem(v, "has no %q", keys[0])
	}
	return found
}

// regions takes an object of "allowed" and "required", or the required ones alone.
func (r *reader) regions(v *value) *value {
	switch {
	case v == nil:
		return nil
	case v.is(object):
		return v.asObject().with("allowedRegionIds", r.get(v, "allowed")).with("requiredRegionIds", r.get(v, "required"))
	case v.is(scalar):
		v = v.asList(v)
	}
	return v.asObject().with("requiredRegionIds", v)
}

// variables takes a map, or a list of name/value, key/value or NAME=value.
func (r *reader) variables(v *value) *value {
	if v == nil {
		return nil
	}
	variables := v.asList()
	for _, m := range v.members {
		variables.items = append(variables.items, m.asObject().with("name", m.asText(m.key)).with("value", m.value))
	}
	if !v.is(object) {
		for _, item := range r.items(v) {
			variables.items = append(variables.items, r.variable(item))
		}
	}
	return variables
}

func (r *reader) variable(item *value) *value {
	if !item.is(scalar) {
		return r.pick(item, "value").with("name", r.require(item, "name", "key"))
	}
	name, text, ok := strings.Cut(item.text, "=")
	if !ok {
		r.problem(item, "must be NAME=value")
	}
	return item.asObject().with("name", item.asText(name)).with("value", item.asText(text))
}

type volumeSize struct{ gigabytes, line int }

// mount returns the mount of a container's volume, and declares the volume unless another container has.
func (r *reader) mount(v *value, container string, volumes *value) *value {
	at, name, size := r.require(v, "mount", "mountPath"), r.get(v, "name"), r.size(v)
	if name == nil {
		// The name is what finds the data again, so it must not depend on the order in the file.
		name = v.asText(fmt.Sprintf("%.100s", container) + strings.ReplaceAll(path.Clean("/"+r.text(at)), "/", "-"))
		r.note(v, "has no name, so it is called %s", name.text)
	}
	if first, declared := r.volumeSizes[r.text(name)]; !declared {
		if size == nil {
			size = v.asText("1")
			r.note(v, "has no size, so it gets 1 GB")
		}
		r.volumeSizes[r.text(name)] = volumeSize{r.number(size), size.line}
		volumes.items = append(volumes.items, v.asObject().with("name", name).with("size", size))
	} else if size != nil && r.number(size) != first.gigabytes {
		r.problem(size, "is %d, but line %d gives that volume %d GB", r.number(size), first.line, first.gigabytes)
	}
	return v.asObject().with("name", name).with("mountPath", at)
}

// size is in the whole gigabytes that the API takes.
func (r *reader) size(volume *value) *value {
	size, megabytes := r.get(volume, "size", "sizeGB"), r.get(volume, "sizeMB")
	if megabytes == nil {
		return size
	}
	if size != nil {
		r.problem(megabytes, "is a second size, beside %s: keep one", size.path())
	}
	return megabytes.asText(strconv.Itoa((r.number(megabytes) + 1023) / 1024))
}
