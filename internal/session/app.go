package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/control"
	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/client"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// NoAppError says that the server does not have the app that was named.
type NoAppError string

func (e NoAppError) Error() string { return string(e) }

// App finds the app that the first argument names, or else the one of the current folder's app file.
func (s Session) App(ctx context.Context, args []string) (control.App, error) {
	if len(args) > 0 && args[0] != "" {
		return s.describe(ctx, args[0])
	}
	if len(args) > 0 {
		return control.App{}, errors.New("the app's name is empty")
	}
	file, err := LoadFile(".")
	if errors.Is(err, appfile.ErrNotFound) {
		return control.App{}, errors.New("name an app, as this folder has no app file; `bunnysim ps` lists them")
	}
	if err != nil {
		return control.App{}, err
	}
	id, err := s.Match(ctx, file)
	if err != nil {
		return control.App{}, err
	}
	if id == "" {
		return control.App{}, NoAppError(fmt.Sprintf("%s, the app in %s, is not on this server: `bunnysim up` creates it", file.App.Name, file.Path))
	}
	return s.describe(ctx, id)
}

func (s Session) describe(ctx context.Context, nameOrID string) (control.App, error) {
	app, err := s.Sim.Describe(ctx, nameOrID, false)
	if client.IsNotFound(err) {
		err = NoAppError(fmt.Sprintf("no app has the name or ID %q; `bunnysim ps` lists them", nameOrID))
	}
	return app, err
}

// PodID expands the start of a pod's ID, which is all that logs and events show. An empty prefix gives an empty ID.
func PodID(app control.App, prefix string) (string, error) {
	if prefix == "" {
		return "", nil
	}
	pods := slices.DeleteFunc(slices.Clone(app.Status.Pods), func(pod workload.PodStatus) bool { return !strings.HasPrefix(pod.ID, prefix) })
	if len(pods) != 1 {
		return "", fmt.Errorf("--pod %s must be the start of one pod's ID, and fits %d; `bunnysim ps %s` lists them", prefix, len(pods), Argument(app))
	}
	return pods[0].ID, nil
}

// Argument returns how a suggested command names an app: by its ID, if its name would need quotes.
func Argument(app control.App) string {
	if strings.Trim(app.Name, workload.Alphanumeric+"-_.") != "" || strings.HasPrefix(app.Name, "-") {
		return app.ID
	}
	return app.Name
}

// Match returns the ID of the file's app, or "" if there is none yet. An ID
// that is unknown here is usually that of the app on the platform.
func (s Session) Match(ctx context.Context, file *appfile.File) (string, error) {
	apps, err := s.Sim.ListApps(ctx)
	var named []string
	for _, app := range apps {
		if app.ID == file.ID {
			return app.ID, nil
		}
		if app.Name == file.App.Name {
			named = append(named, app.ID)
		}
	}
	if len(named) > 1 {
		return "", fmt.Errorf("%d apps are named %q: %s; remove all but one with `bunnysim down ID`, or put the id in %s",
			len(named), file.App.Name, strings.Join(named, ", "), file.Path)
	}
	return cmp.Or(named...), err
}
