package gamelift

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/bunnysim/bunnysim/internal/api"
)

// readDocument holds a document to a type's schema, which allows no other properties, and to the rules of check.
func readDocument[T any](document []byte, check func(*checker, T)) (wanted T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wanted); err != nil {
		return wanted, refuse(invalidRequest, "The properties do not fit the type's schema: %s.", describeDecoding(err))
	}
	p := checkMembers(wanted)
	p.checkEmptyEnums("", document, reflect.TypeOf(wanted))
	if check(p, wanted); p.Err() == nil {
		p.checkDocument("", document, encoded(wanted))
	}
	return wanted, p.err()
}

// checkDocument holds a part of a document to what the schema asks beyond GameLift's own rules:
// names in their exact case, no item twice, and texts of one line. read is that part as it was understood.
func (p *checker) checkDocument(at string, sent, read json.RawMessage) {
	name, _, _ := strings.Cut(at[strings.LastIndexByte(at, '.')+1:], "[")
	if strings.HasSuffix(name, "PolicyDocument") {
		return // It is IAM's, and free of these rules.
	}
	sentMembers, readMembers := decoded[map[string]json.RawMessage](sent), decoded[map[string]json.RawMessage](read)
	for _, known := range slices.Sorted(maps.Keys(readMembers)) {
		path := strings.TrimPrefix(at+"."+known, ".")
		for written, value := range sentMembers {
			if written == known {
				p.checkDocument(path, value, readMembers[known])
			} else if strings.EqualFold(written, known) {
				p.Add(path, "must be spelled so, not %q", written)
			}
		}
	}
	sentItems, readItems := decoded[[]json.RawMessage](sent), decoded[[]json.RawMessage](read)
	for i, item := range readItems[:min(len(sentItems), len(readItems))] {
		path := fmt.Sprintf("%s[%d]", at, i)
		if name != "Command" && slices.ContainsFunc(readItems[:i], func(other json.RawMessage) bool { return bytes.Equal(other, item) }) {
			p.Add(path, "must not repeat an earlier item")
		}
		p.checkDocument(path, sentItems[i], item)
	}
	if slices.Contains([]string{"Name", "Key", "Value", "Command"}, name) && strings.Contains(decoded[string](read), "\n") {
		p.Add(at, "must be one line")
	}
}

// decoded returns the zero value for JSON of another type.
func decoded[T any](text json.RawMessage) (value T) {
	_ = json.Unmarshal(text, &value)
	return value
}

// patchStep is an operation of a JSON Patch.
type patchStep struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  *string         `json:"from,omitzero"`
	Value json.RawMessage `json:"value,omitzero"`
}

// resourceSchema is what a patch must know of a type. It names properties.
type resourceSchema struct {
	identifier string
	// computed properties are only ever read, as is nested at any depth. writeOnly ones never are.
	computed, writeOnly []string
	nested              string
	// lists are not read back while they are empty.
	lists []string
}

// readPatch forgives what comes of a provider's comparing its own state, and not ours, with what is wanted.
func (schema resourceSchema) readPatch(document string) ([]patchStep, jsonpatch.Patch, error) {
	var steps []patchStep
	if err := json.Unmarshal([]byte(document), &steps); err != nil {
		return nil, nil, refuse(invalidRequest, "PatchDocument must be a JSON Patch: %s.", describeDecoding(err))
	}
	kept := []patchStep{}
	for _, step := range steps {
		property, _, _ := strings.Cut(strings.TrimPrefix(step.Path, "/"), "/")
		if step.Op == "replace" && step.Path == "/"+property && slices.Contains(schema.writeOnly, property) {
			step.Op = "add"
		}
		if isComputed := slices.Contains(schema.computed, property) || schema.nested != "" && strings.HasSuffix(step.Path, "/"+schema.nested); !isComputed || step.Op == "test" {
			kept = append(kept, step)
		}
	}
	patch, err := jsonpatch.DecodePatch(encoded(kept))
	if err != nil {
		// The library's error quotes the step, which may hold a variable's value.
		return nil, nil, refuse(invalidRequest, "PatchDocument must be a JSON Patch: each step needs a known op, a path, and the value or from that its op takes.")
	}
	return kept, patch, nil
}

// patched returns a resource's properties as a patch leaves them.
func (schema resourceSchema) patched(current json.RawMessage, patch jsonpatch.Patch) ([]byte, error) {
	members := decoded[map[string]json.RawMessage](current)
	for _, name := range schema.lists {
		if members[name] == nil {
			members[name] = json.RawMessage("[]") // It is there to be added to.
		}
	}
	document, err := applyPatch(patch, encoded(members))
	if err != nil {
		return nil, refuse(invalidRequest, "The patch does not apply: %.512v.", err)
	}
	return document, nil
}

// applyPatch recovers, because the library panics when a step goes into a null or compares with one.
func applyPatch(patch jsonpatch.Patch, document []byte) (patched []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("a step meets null, or no value, where an object or a list is needed")
		}
	}()
	return patch.ApplyWithOptions(document, &jsonpatch.ApplyOptions{AllowMissingPathOnRemove: true, AccumulatedCopySizeLimit: api.MaxBodyBytes})
}
