package control

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/engine"
	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Tar is the media type of the archives that files go in and out as.
const Tar = "application/x-tar"

// WorkEngine is what the routes for daily work need of the engine.
type WorkEngine interface {
	Develop(account, name string, dev engine.Development) (end func())
	RestartContainer(key workload.Key, container string) error
	RunOnce(ctx context.Context, key workload.Key, pod, container string, command runtime.Command) (int, error)
	DeleteVolumeInstances(key workload.Key, ids []string) error
}

// Files reaches the files of containers and volumes, as package runtime describes.
type Files interface {
	SyncFiles(ctx context.Context, runID string, remove []string, archive io.Reader) error
	CopyIn(ctx context.Context, runID, dir string, archive io.Reader) error
	CopyOut(ctx context.Context, runID, path string, to io.Writer) error
	ExportVolume(ctx context.Context, id string, to io.Writer) error
	ImportVolume(ctx context.Context, id string, archive io.Reader) error
}

// Direct is the answer of POST /_sim/apps/{app}/direct.
type Direct struct {
	URL string `json:"url"`
}

func (r routes) workRoutes() []api.ControlRoute {
	text := func(name, description string) api.Param {
		return api.Param{Name: name, Type: "string", Description: description}
	}
	flag := func(name, description string) api.Param {
		return api.Param{Name: name, Type: "boolean", Description: description}
	}
	name := text("name", "The name of an app, which need not exist yet")
	place := append(params("app"), text("path", "An absolute path in the container"),
		text("pod", "A pod's ID; by default the oldest ready one"), text("container", "A container's name; by default the first"))
	instance := append(params("app"), text("instance", "The ID of one of the volume instances in the app's status"))
	return []api.ControlRoute{
		{
			Route: "POST /dev/{name}", ID: "develop", Handler: r.develop, Params: []api.Param{name}, Streamed: of[DevNotice](), Status: http.StatusOK,
			Summary: "Treat an app as `bunnysim dev` does, for as long as this stream is open",
		},
		{
			Route: "POST /dev/{name}/files", ID: "syncFiles", Handler: r.syncFiles, BodyMedia: Tar,
			Params: []api.Param{
				name, text("container", "The container's name"), flag("reset", "Forget the files that were sent before"), flag("restart", "Restart the container"),
			},
			Summary: "Put files into a container of an app that is being worked on, now and at each start",
		},
		{
			Route: "GET /apps/{app}/files", ID: "copyOut", Handler: r.copyOut, Params: place, Media: Tar,
			Summary: "Read a file or folder of a container",
		},
		{
			Route: "PUT /apps/{app}/files", ID: "copyIn", Handler: r.copyIn, Params: place, BodyMedia: Tar,
			Summary: "Unpack an archive in a folder of a container",
		},
		{
			Route: "GET /apps/{app}/volumes/{instance}", ID: "exportVolume", Handler: r.exportVolume, Params: instance, Media: Tar,
			Summary: "Read the files of a volume instance",
		},
		{
			Route: "PUT /apps/{app}/volumes/{instance}", ID: "importVolume", Handler: r.importVolume, Params: instance, BodyMedia: Tar,
			Summary: "Replace the files of a volume instance that no pod holds",
		},
		{
			Route: "DELETE /apps/{app}/volumes/{instance}", ID: "deleteVolume", Handler: r.deleteVolume, Params: instance,
			Summary: "Delete a volume instance that no pod holds, with its data",
		},
		{
			Route: "POST /apps/{app}/direct", ID: "direct", Handler: r.direct, Params: params("app"), Answer: of[Direct](),
			Summary: "Open a port on 127.0.0.1 that leads to the app, whatever the Host",
		},
	}
}

func (r routes) needFiles() error {
	if r.Simulated {
		return api.Errorf(http.StatusConflict, "Simulated containers have no files. Start bunnysim with --runtime docker.")
	}
	return nil
}

func (r routes) copyOut(c echo.Context) error {
	runID, name, err := r.place(c)
	if err != nil {
		return err
	}
	return sendTar(c, func(w io.Writer) error { return r.Runtime.CopyOut(c.Request().Context(), runID, name, w) })
}

func (r routes) copyIn(c echo.Context) error {
	runID, dir, err := r.place(c)
	if err != nil {
		return err
	}
	return answerCopy(c, r.Runtime.CopyIn(c.Request().Context(), runID, dir, c.Request().Body))
}

// place returns the run and the path that a request names. The run may have ended, since a crash leaves files worth reading.
func (r routes) place(c echo.Context) (runID, name string, err error) {
	in := inputOf(c)
	in.problems.Check(path.IsAbs(in.Get("path")), "path", "must be an absolute path, such as /tmp")
	pod, err := r.choosePod(c, in.Get("pod"))
	if err != nil {
		return "", "", err
	}
	container, err := containerOf(pod, in.Get("container"))
	if err == nil && container.RunID == "" {
		err = api.Errorf(http.StatusConflict, "The container %s of the pod %s has not started yet: %s", container.Name, pod.ID, container.Message)
	}
	return container.RunID, in.Get("path"), cmp.Or(in.err(), err, r.needFiles())
}

func (r routes) exportVolume(c echo.Context) error {
	_, instance, err := r.instance(c)
	if err := cmp.Or(err, r.needFiles()); err != nil {
		return err
	}
	return sendTar(c, func(w io.Writer) error { return r.Runtime.ExportVolume(c.Request().Context(), instance.ID, w) })
}

func (r routes) importVolume(c echo.Context) error {
	_, instance, err := r.instance(c)
	if err := cmp.Or(err, r.needFiles(), needDetached(instance)); err != nil {
		return err
	}
	return answerCopy(c, r.Runtime.ImportVolume(c.Request().Context(), instance.ID, c.Request().Body))
}

func (r routes) deleteVolume(c echo.Context) error {
	key, instance, err := r.instance(c)
	if err := cmp.Or(err, needDetached(instance)); err != nil {
		return err
	}
	if err := r.Engine.DeleteVolumeInstances(key, []string{instance.ID}); err != nil {
		return api.Errorf(http.StatusConflict, "The volume instance was not deleted: %v.", err)
	}
	return c.NoContent(http.StatusNoContent)
}

func (r routes) instance(c echo.Context) (key workload.Key, instance workload.VolumeInstance, err error) {
	if key, err = r.find(c, c.Param("app")); err != nil {
		return key, instance, err
	}
	instances := r.Engine.Status(key).Volumes
	i := slices.IndexFunc(instances, func(v workload.VolumeInstance) bool { return v.ID == c.Param("instance") })
	if i < 0 {
		return key, instance, api.Errorf(http.StatusNotFound, "%s has no volume instance %q.", c.Param("app"), c.Param("instance"))
	}
	return key, instances[i], nil
}

func needDetached(instance workload.VolumeInstance) error {
	if len(instance.Pods) > 0 {
		return api.Errorf(http.StatusConflict, "The pod %s holds the volume instance: stop the app first.", instance.Pods[0])
	}
	return nil
}

func (r routes) direct(c echo.Context) error {
	key, err := r.find(c, c.Param("app"))
	if err != nil {
		return err
	}
	address, err := r.Edge.Direct(key)
	if err != nil {
		return api.Errorf(http.StatusConflict, "%s has no direct address: %v.", c.Param("app"), err)
	}
	return c.JSON(http.StatusOK, Direct{"http://" + address})
}

// sendTar breaks the connection if the archive fails half-way, so that nobody takes a part for the whole.
func sendTar(c echo.Context, write func(io.Writer) error) error {
	c.Response().Header().Set("Content-Type", Tar)
	err := write(c.Response())
	if err == nil {
		return nil
	}
	if c.Response().Committed {
		panic(http.ErrAbortHandler)
	}
	c.Response().Header().Del("Content-Type")
	return answerCopy(c, err)
}

func answerCopy(c echo.Context, err error) error {
	switch {
	case err == nil:
		return c.NoContent(http.StatusNoContent)
	case errors.Is(err, runtime.ErrNotFound):
		return api.Errorf(http.StatusNotFound, "%v.", err)
	case errors.Is(err, workload.ErrRuntimeAway):
		return api.Errorf(http.StatusServiceUnavailable, "%v.", err)
	}
	return api.Errorf(http.StatusBadRequest, "The files were not copied: %v.", err)
}
