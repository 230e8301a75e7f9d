package api

import (
	"reflect"

	"github.com/labstack/echo/v4"
)

// ControlRoute is a route under /_sim, with all that the OpenAPI document says
// of it. It needs a key, is in no journal, and is hit by no fault.
type ControlRoute struct {
	// Route is a method and a path below /_sim: "GET /storage/{zone}/files".
	Route string
	// ID names the operation, and Summary describes it.
	ID, Summary string
	Handler     echo.HandlerFunc
	// Params describe the path's parameters and the query's. Any other in a query is refused.
	Params []Param
	// Body and Answer are the types of the JSON that goes in and out: reflect.TypeFor[T]().
	Body, Answer reflect.Type
	// Streamed is the type of each event, if the route can answer with a stream.
	Streamed reflect.Type
	// Media is the media type of an answer that is not JSON, and BodyMedia that of such a body.
	Media, BodyMedia string
	// Status is that of success, if it is not 200 with an answer or 204 without.
	Status  int
	Keyless bool
}

// Param is a parameter of a ControlRoute. It is in the path if that names it, and else in the query.
type Param struct {
	Name string
	// Type is "string", "boolean" or "integer".
	Type        string
	Description string
}

// ControlTable gathers the routes that vendors add to /_sim. The zero value is ready to use.
type ControlTable struct{ routes []ControlRoute }

// Add adds routes. It must be called before package control mounts them.
func (t *ControlTable) Add(routes ...ControlRoute) { t.routes = append(t.routes, routes...) }

// Routes returns all that were added.
func (t *ControlTable) Routes() []ControlRoute { return t.routes }
