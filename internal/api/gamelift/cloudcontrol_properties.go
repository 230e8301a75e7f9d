package gamelift

import (
	"bytes"
	"cmp"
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

// properties is a definition as its CloudFormation schema has it.
type properties struct {
	identity
	content
	Tags []tag `json:",omitempty" range:"0..200"`
	// SourceVersionNumber is only ever written.
	SourceVersionNumber int `json:",omitzero" range:"0.."`

	// The rest is only ever read. What a request says of it is ignored.
	ARN           string `json:"ContainerGroupDefinitionArn"`
	CreationTime  string
	VersionNumber int
	Status        string
	StatusReason  string `json:",omitzero"`
}

func propertiesOf(d definition, v version) properties {
	return properties{
		identity: v.identity, content: v.content, Tags: d.Tags,
		ARN: v.ARN, CreationTime: v.CreationTime.time().Format("2006-01-02T15:04:05.000Z"),
		VersionNumber: v.VersionNumber, Status: v.Status, StatusReason: v.StatusReason,
	}
}

// readProperties holds a document to the schema, which allows no other properties.
func readProperties(document []byte) (wanted properties, err error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wanted); err != nil {
		return wanted, refuse(invalidRequest, "The properties do not fit the type's schema: %s.", describeDecoding(err))
	}
	p := checkMembers(wanted)
	p.checkEmptyEnums("", document, reflect.TypeOf(wanted))
	if wanted.TotalVcpu == nil {
		p.Add("TotalVcpuLimit", "is required")
	}
	if wanted.Support != nil && len(wanted.Support) == 0 {
		p.Add("SupportContainerDefinitions", "must have an item, or be left out")
	}
	if p.Err() == nil {
		p.checkDocument("", document, encoded(wanted))
	}
	return wanted, p.err()
}

// checkDocument holds a part of a document to what the schema asks beyond GameLift's own rules:
// names in their exact case, no item twice, and texts of one line. read is that part as it was understood.
func (p *checker) checkDocument(at string, sent, read json.RawMessage) {
	name, _, _ := strings.Cut(at[strings.LastIndexByte(at, '.')+1:], "[")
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

// readPatch forgives what comes of a provider's comparing its own state, and not ours, with what is wanted.
func readPatch(document string) (jsonpatch.Patch, error) {
	var steps []patchStep
	if err := json.Unmarshal([]byte(document), &steps); err != nil {
		return nil, refuse(invalidRequest, "PatchDocument must be a JSON Patch: %s.", describeDecoding(err))
	}
	computed := []string{"/ContainerGroupDefinitionArn", "/CreationTime", "/VersionNumber", "/Status", "/StatusReason"}
	kept := []patchStep{}
	for _, step := range steps {
		if step.Op == "replace" && (step.Path == "/SourceVersionNumber" || step.Path == "/Tags") {
			step.Op = "add" // The one is never read back, and the other not when it is empty.
		}
		if step.Op == "test" || !slices.Contains(computed, step.Path) && !strings.HasSuffix(step.Path, "/ResolvedImageDigest") {
			kept = append(kept, step)
		}
	}
	patch, err := jsonpatch.DecodePatch(encoded(kept))
	if err != nil {
		// The library's error quotes the step, which may hold a variable's value.
		return nil, refuse(invalidRequest, "PatchDocument must be a JSON Patch: each step needs a known op, a path, and the value or from that its op takes.")
	}
	return patch, nil
}

func (p properties) patched(patch jsonpatch.Patch) (properties, error) {
	// Tags is there to be added to, even when there are none.
	document, err := applyPatch(patch, encoded(struct {
		properties
		Tags []tag
	}{p, append([]tag{}, p.Tags...)}))
	if err != nil {
		return p, refuse(invalidRequest, "The patch does not apply: %.512v.", err)
	}
	var id identity
	if json.Unmarshal(document, &id) == nil && (id.Name != p.Name || cmp.Or(id.ContainerGroupType, gameServerGroup) != p.ContainerGroupType) {
		return p, refuse("NotUpdatableException", "Name and ContainerGroupType are set when a definition is created, and cannot be changed.")
	}
	return readProperties(document)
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
