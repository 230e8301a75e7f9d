package control

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
)

// The parts of OpenAPI 3.0 that the document uses.
type (
	document struct {
		OpenAPI    string                         `json:"openapi"`
		Info       map[string]string              `json:"info"`
		Paths      map[string]map[string]pathItem `json:"paths"`
		Components components                     `json:"components"`
	}
	components struct {
		Schemas         schemas                      `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	pathItem struct {
		OperationID string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitempty"`
		RequestBody *payload              `json:"requestBody,omitzero"`
		Responses   map[string]payload    `json:"responses"`
	}
	parameter struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description"`
		Required    bool    `json:"required,omitzero"`
		Schema      *schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description,omitzero"`
		Content     map[string]media `json:"content,omitempty"`
	}
	media struct {
		Schema *schema `json:"schema"`
	}
	schema struct {
		Ref         string             `json:"$ref,omitzero"`
		Type        string             `json:"type,omitzero"`
		Format      string             `json:"format,omitzero"`
		Description string             `json:"description,omitzero"`
		Nullable    bool               `json:"nullable,omitzero"`
		Items       *schema            `json:"items,omitzero"`
		Properties  map[string]*schema `json:"properties,omitempty"`
		Required    []string           `json:"required,omitempty"`
		Values      *schema            `json:"additionalProperties,omitzero"`
	}
)

// openAPI makes its schemas from the wire types, so that the two cannot part.
func (r routes) openAPI(c echo.Context) error {
	doc := document{
		OpenAPI: "3.0.3",
		Info: map[string]string{
			"title": "bunnysim control API", "version": "1",
			"description": "Watch and steer an account's emulated apps. A key that starts with test- is an account of its own.",
		},
		Paths: map[string]map[string]pathItem{},
		Components: components{
			Schemas:         schemas{},
			SecuritySchemes: map[string]map[string]string{"key": {"type": "apiKey", "in": "header", "name": "AccessKey"}},
		},
	}
	for _, op := range r.table() {
		method, below, _ := strings.Cut(op.Route, " ")
		if doc.Paths["/_sim"+below] == nil {
			doc.Paths["/_sim"+below] = map[string]pathItem{}
		}
		doc.Paths["/_sim"+below][strings.ToLower(method)] = doc.Components.Schemas.describe(op)
	}
	return c.JSONPretty(http.StatusOK, doc, "  ")
}

func (known schemas) describe(op api.ControlRoute) pathItem {
	asJSON := func(t reflect.Type) map[string]media { return map[string]media{"application/json": {known.of(t)}} }
	item := pathItem{OperationID: op.ID, Summary: op.Summary, Security: []map[string][]string{{"key": {}}}}
	for _, param := range op.Params {
		p := parameter{Name: param.Name, In: "query", Description: param.Description, Schema: &schema{Type: param.Type}}
		if inPath(op, param) {
			p.In, p.Required = "path", true
		}
		item.Parameters = append(item.Parameters, p)
	}
	if op.BodyMedia != "" {
		item.RequestBody = &payload{Content: map[string]media{op.BodyMedia: {&schema{Type: "string"}}}}
	}
	if op.Body != nil {
		item.RequestBody = &payload{Content: asJSON(op.Body)}
	}

	status, success := http.StatusNoContent, payload{Description: "Done", Content: map[string]media{}}
	if op.Answer != nil {
		status, success.Content = http.StatusOK, asJSON(op.Answer)
	}
	if op.Media != "" {
		status, success.Content[op.Media] = http.StatusOK, media{&schema{Type: "string"}}
	}
	if op.Streamed != nil {
		status, success.Content["text/event-stream"] = http.StatusOK, media{known.of(op.Streamed)}
		success.Description = "In a stream, the schema is that of each unnamed event's data. The event gap says that items are missing, and end that the app is deleted"
	}
	item.Responses = map[string]payload{
		strconv.Itoa(cmp.Or(op.Status, status)): success,
		"default":                               {Description: "A refusal", Content: asJSON(of[api.Error]())},
	}
	if op.Keyless {
		item.Security = item.Security[:0]
	}
	if op.ID == "wait" {
		item.Responses["204"] = payload{Description: "The app is gone"}
	}
	return item
}

// schemas holds those of named structs.
type schemas map[string]*schema

func (known schemas) of(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case t == of[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case t == of[time.Duration]():
		return &schema{Type: "integer", Format: "int64", Description: "Nanoseconds"}
	case t == of[json.RawMessage](), kind == reflect.Interface:
		return &schema{Nullable: true}
	case kind == reflect.String, t.Implements(of[interface{ MarshalText() ([]byte, error) }]()):
		return &schema{Type: "string"}
	case kind == reflect.Pointer:
		return known.of(t.Elem())
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case kind == reflect.Float64:
		return &schema{Type: "number"}
	case kind == reflect.Slice:
		return &schema{Type: "array", Items: known.of(t.Elem()), Nullable: true}
	case kind == reflect.Map:
		return &schema{Type: "object", Values: known.of(t.Elem())}
	case kind != reflect.Struct:
		return &schema{Type: "integer", Format: "int64"}
	}
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	if strings.Contains(t.Name(), "[") { // a List
		known.addFields(object, t)
		return object
	}
	name := path.Base(t.PkgPath()) + "." + t.Name()
	if t == of[api.Problem]() { // generated clients know it by this name
		name = "api.Problem"
	}
	if known[name] == nil {
		known[name] = object
		known.addFields(object, t)
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

func (known schemas) addFields(object *schema, t reflect.Type) {
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "-" || !field.IsExported():
		case name == "" && field.Anonymous:
			known.addFields(object, field.Type)
		default:
			name = cmp.Or(name, field.Name)
			object.Properties[name] = known.of(field.Type)
			// A request may leave out what an answer always has of these.
			if options == "" && !slices.Contains([]string{"hits", "exitCode"}, name) {
				object.Required = append(object.Required, name)
			}
		}
	}
}
