package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// watchInterval is the least time between two messages of a watch. Changes within it come as one.
const watchInterval = 100 * time.Millisecond

// watch sends the account's apps in full, or one of them, at once and after each change.
func (r routes) watch(c echo.Context) error {
	apps, first := map[string]App{}, true
	return r.followApps(c, func(out *stream, changed map[string]*App) {
		differs := first
		for id, app := range changed {
			old, had := apps[id]
			if app == nil {
				delete(apps, id)
				differs = differs || had
			} else if !reflect.DeepEqual(old, *app) {
				apps[id], differs = *app, true
			}
		}
		if first = false; differs {
			send(out, 0, listOf(slices.SortedFunc(maps.Values(apps), func(a, b App) int {
				return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
			})))
		}
	})
}

// changes is watch that sends only differences. Each message is a JSON Patch
// for an object of the apps by ID, and the first replaces the whole.
func (r routes) changes(c echo.Context) error {
	var sent map[string]any
	return r.followApps(c, func(out *stream, changed map[string]*App) {
		old, now := map[string]any{}, map[string]any{}
		for id, app := range changed {
			if was, had := sent[id]; had {
				old[id] = was
				delete(sent, id)
			}
			if app != nil {
				now[id] = asDecodedJSON(app)
			}
		}
		var p patch
		if sent == nil {
			sent = map[string]any{}
			p.put("replace", "", now)
		} else {
			p.diffObjects("", old, now)
		}
		if maps.Copy(sent, now); len(p) > 0 {
			send(out, 0, p)
		}
	})
}

func asDecodedJSON(app *App) (value any) {
	data, _ := json.Marshal(app) // an App is made of what was stored as JSON, and of measurements
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// followApps calls write with the apps that the request selects, and then with
// those that may have changed. A deleted app is nil.
func (r routes) followApps(c echo.Context, write func(out *stream, changed map[string]*App)) error {
	in := inputOf(c)
	secrets := in.flag("secrets")
	key, err := r.findIfNamed(c, in.Get("app"))
	if err := cmp.Or(in.err(), err); err != nil {
		return err
	}
	catalog, err := r.catalog()
	if err != nil {
		return err
	}
	ctx, cancel := r.untilShutdown(c)
	defer cancel()
	subscription := catalog.subscribe(ctx, key, r.Engine.Changes(ctx))
	out := openStream(ctx, c)
	defer out.close()

	ids := []string{key.ID}
	if key.ID == "" {
		ids = catalog.ids(key.Account)
	}
	for ; ; ids = catalog.take(subscription) {
		changed := map[string]*App{}
		for _, id := range ids {
			changed[id] = r.app(c, catalog, workload.Key{Account: key.Account, ID: id}, secrets)
		}
		write(out, changed)
		if app, selected := changed[key.ID]; selected && app == nil {
			out.signal(EventEnd)
			return nil
		}
		out.flush()
		if !receive(ctx, time.After(watchInterval)) || !receive(ctx, subscription.wake) {
			return nil
		}
	}
}
