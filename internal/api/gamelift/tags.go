package gamelift

import (
	"slices"
	"strings"
)

const maxTags = 200

type tag struct {
	Key   string  `required:"yes" range:"1..128"`
	Value *string `required:"yes" range:"0..256"`
}

// withTags adds tags. One whose key is there already takes its place.
func withTags(tags, more []tag) []tag {
	for _, t := range more {
		if i := slices.IndexFunc(tags, func(other tag) bool { return other.Key == t.Key }); i >= 0 {
			tags[i] = t
		} else {
			tags = append(tags, t)
		}
	}
	return tags
}

// taggedRef is the member of a request that says whose tags it is about.
type taggedRef struct {
	ResourceARN string `required:"yes" range:"1..1011"`
}

// tagsOf returns the tags of a fleet, or those that all versions of a definition share, and a way to replace them.
func (s scope) tagsOf(in taggedRef) (tags []tag, save func([]tag) error, err error) {
	switch resource := in.ResourceARN; {
	case strings.Contains(resource, ":"+definitionKind+"/"):
		d, err := s.definition(referenceTo(s.region, resource).name)
		return d.Tags, func(tags []tag) error { return retag(s.tx, s.id(d.Name), tags) }, err
	case strings.Contains(resource, ":"+fleetKind+"/"):
		f, err := s.fleet(resource)
		return f.Tags, func(tags []tag) error {
			f.Tags = tags
			return fleets.Put(s.tx, s.id(f.ID), f)
		}, err
	}
	if tags, save, ok, err := s.otherTags(in.ResourceARN); ok {
		return tags, save, err
	}
	return nil, nil, refuse(invalidRequest, "ResourceARN must be the ARN of a container group definition, a fleet, an alias or a location, not %q.", in.ResourceARN)
}

type tagInput struct {
	taggedRef
	Tags []tag `required:"yes" range:"0..200"`
}

func tagResource(s scope, in tagInput) (nothing, error) {
	tags, save, err := s.tagsOf(in.taggedRef)
	if err != nil {
		return nothing{}, err
	}
	if tags = withTags(tags, in.Tags); len(tags) > maxTags {
		return nothing{}, refuse("TaggingFailedException", "The resource would have %d tags, and may have %d.", len(tags), maxTags)
	}
	return nothing{}, save(tags)
}

type untagInput struct {
	taggedRef
	TagKeys []string `required:"yes" range:"0..200" each:"1..128"`
}

func untagResource(s scope, in untagInput) (nothing, error) {
	tags, save, err := s.tagsOf(in.taggedRef)
	if err != nil {
		return nothing{}, err
	}
	return nothing{}, save(slices.DeleteFunc(tags, func(t tag) bool { return slices.Contains(in.TagKeys, t.Key) }))
}

type tagsAnswer struct{ Tags []tag }

func listTags(s scope, in taggedRef) (tagsAnswer, error) {
	tags, _, err := s.tagsOf(in)
	return tagsAnswer{append([]tag{}, tags...)}, err
}
