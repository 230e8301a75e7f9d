package gamelift

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/bunnysim/bunnysim/internal/api"
)

// journalBody turns a body into plain JSON, in which the journal can find the values of variables.
func journalBody(r *http.Request, body []byte) []byte {
	switch service := targetOf(r).service; {
	case service != gameLift && service != cloudControl && service != sts:
		// AWS_ENDPOINT_URL sends the calls of every service here.
		return []byte(api.NotKept)
	case usesCBOR(r):
		text, err := cborAsJSON(body)
		if err != nil {
			return []byte("(CBOR that is too long to show, or not valid)")
		}
		return text
	case service == cloudControl && !json.Valid(body):
		return []byte("(JSON that is too long to show, or not valid)")
	case service == cloudControl:
		return inlineDocuments(body)
	}
	return body
}

func cborAsJSON(body []byte) ([]byte, error) {
	mode, err := cbor.DecOptions{DefaultMapType: reflect.TypeFor[map[string]any]()}.DecMode()
	if err != nil {
		return nil, err
	}
	var value any
	if err := mode.Unmarshal(body, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// inlineDocuments puts the documents that Cloud Control holds in strings in the place of those strings.
func inlineDocuments(value json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil {
		for i := range list {
			list[i] = inlineDocuments(list[i])
		}
		return encoded(list)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		return value
	}
	_, unknownType := typeRef{decoded[string](members["TypeName"])}.resolve()
	for name, member := range members {
		if unknownType != nil && (name == "DesiredState" || name == "PatchDocument") {
			members[name] = encoded(api.NotKept)
			continue
		}
		switch name {
		case "ResourceDescription", "ResourceDescriptions":
			members[name] = inlineDocuments(member)
		case "DesiredState", "Properties":
			members[name] = unquote(member)
		case "PatchDocument":
			members[name] = byPath(unquote(member))
		}
	}
	return encoded(members)
}

func unquote(member json.RawMessage) json.RawMessage {
	var document string
	if json.Unmarshal(member, &document) != nil || !json.Valid([]byte(document)) {
		return encoded("(not JSON in a string)")
	}
	return json.RawMessage(document)
}

// byPath shows each step of a patch as {"replace /Path": value}, since what is masked goes by a member's name.
func byPath(patch json.RawMessage) json.RawMessage {
	var steps []patchStep
	if json.Unmarshal(patch, &steps) != nil {
		return patch
	}
	shown := make([]map[string]json.RawMessage, len(steps))
	for i, step := range steps {
		shown[i] = map[string]json.RawMessage{step.Op + " " + step.Path: step.Value}
		if step.From != nil {
			shown[i]["from"] = encoded(step.From)
		}
	}
	return encoded(shown)
}

// encoded is for values that hold nothing but what JSON can.
func encoded(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
