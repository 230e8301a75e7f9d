package gamelift

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// checkEmptyEnums reports each member with a oneof tag that a document sends as "".
// Once decoded into a value of type t, such a member looks absent, and would get its default.
func (p *checker) checkEmptyEnums(path string, document json.RawMessage, t reflect.Type) {
	if !bytes.Contains(document, []byte(`""`)) {
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		p.checkEmptyEnums(path, document, t.Elem())
	case reflect.Slice:
		for i, item := range decoded[[]json.RawMessage](document) {
			p.checkEmptyEnums(fmt.Sprintf("%s[%d]", path, i), item, t.Elem())
		}
	case reflect.Struct:
		members := decoded[map[string]json.RawMessage](document)
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			name = cmp.Or(name, field.Name)
			at := strings.TrimPrefix(path+"."+name, ".")
			if string(members[name]) == `""` && field.Tag.Get("oneof") != "" {
				p.text(at, "", field.Tag)
			}
			p.checkEmptyEnums(at, members[name], field.Type)
		}
	}
}
