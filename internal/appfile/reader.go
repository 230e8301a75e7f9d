package appfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/problems"
)

// reader fills a File from values, and gathers all that is wrong with them.
type reader struct {
	*File
	located
	// volumeSizes holds the volumes that containers have declared so far, by name.
	volumeSizes map[string]volumeSize
}

// problem and note take words that follow the value's name.
func (r *reader) problem(v *value, format string, args ...any) {
	if v.parent == nil {
		format = "the app " + format
	}
	r.add(v.place, format, args...)
}

func (r *reader) note(v *value, format string, args ...any) {
	if len(r.Notes) < problems.Max {
		r.Notes = append(r.Notes, remarkf(r.Path, v.line, "%s %s", cmp.Or(v.path(), "the app"), fmt.Sprintf(format, args...)))
	}
}

// expect reports whether v is there and of a kind. Another kind is a problem.
func (r *reader) expect(v *value, k kind) bool {
	if v != nil && v.kind != k {
		r.problem(v, "must be %s, not %s", k, v.kind)
	}
	return v.is(k)
}

// get returns the member that has one of these keys, in any letter case. Null is absent.
func (r *reader) get(v *value, keys ...string) (found *value) {
	if !r.expect(v, object) {
		return nil
	}
	v.opened = true
	for _, m := range v.members {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, m.key) }) {
			continue
		}
		switch m.read = true; {
		case m.is(null):
		case found != nil:
			r.problem(m.value, "means the same as %s on line %d: keep one", found.path(), found.line)
		default:
			found = m.value
		}
	}
	return found
}

// ignore takes keys that mean nothing here for known ones.
func (r *reader) ignore(v *value, keys ...string) {
	for _, key := range keys {
		r.get(v, key)
	}
}

func (r *reader) text(v *value) string {
	if !r.expect(v, scalar) {
		return ""
	}
	return v.text
}

func (r *reader) items(v *value) []*value {
	if !r.expect(v, list) {
		return nil
	}
	return v.items
}

func (r *reader) number(v *value) int {
	n, err := strconv.ParseFloat(strings.TrimSpace(r.text(v)), 64)
	if v.is(scalar) && (err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32) {
		r.problem(v, "must be a whole number, not %.50q", v.text)
		return 0
	}
	return int(n)
}

// choice returns which of the options v is, in any letter case, or "".
func (r *reader) choice(v *value, options ...string) string {
	text := strings.TrimSpace(r.text(v))
	if i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, text) }); i >= 0 {
		return options[i]
	}
	if v.is(scalar) {
		r.problem(v, "must be one of %s, not %.50q", strings.Join(options, ", "), v.text)
	}
	return ""
}

func (r *reader) truth(v *value) bool {
	return slices.Contains([]string{"true", "yes", "on"}, r.choice(v, "true", "false", "yes", "no", "on", "off"))
}

// decode stores v in the field of the request that is at a path.
func (r *reader) decode(target reflect.Value, v *value, at api.Path) {
	if v == nil {
		return
	}
	r.origins[string(at)] = v.place
	if custom, ok := reflect.TypeAssert[json.Unmarshaler](target.Addr()); ok {
		quoted, _ := json.Marshal(r.text(v)) // a string can always be encoded
		if err := custom.UnmarshalJSON(quoted); err != nil {
			r.problem(v, "%v", err)
		}
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		r.decode(target.Elem(), v, at)
	case reflect.Struct:
		for field, held := range target.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key != "deploy" { // the command that reads the file decides that
				r.decode(held, r.get(v, key), at.Key(key))
			}
		}
	case reflect.Map:
		texts := map[string]string{}
		if r.expect(v, object) {
			for _, m := range v.members {
				texts[m.key] = r.text(m.value)
			}
		}
		target.Set(reflect.ValueOf(texts))
	case reflect.Slice:
		items := r.items(v)
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			r.decode(target.Index(i), item, at.Index(i))
		}
	case reflect.Bool:
		target.SetBool(r.truth(v))
	case reflect.String:
		if enum, ok := reflect.TypeAssert[api.Enum](target); ok {
			target.SetString(r.choice(v, enum.Values()...))
		} else {
			target.SetString(r.text(v))
		}
	default:
		target.SetInt(int64(r.number(v)))
	}
}

// noteUnread tells of the keys that nothing asked for, which are usually typing mistakes.
func (r *reader) noteUnread(v *value) {
	for _, item := range v.items {
		r.noteUnread(item)
	}
	for _, m := range v.members {
		switch {
		case m.read || !v.opened:
			r.noteUnread(m.value)
		case !m.is(null) && m.key != "$schema" && !strings.HasPrefix(m.key, "x-"):
			r.note(m.value, "is not a known key, and is ignored")
		}
	}
}
