package client

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/bunnysim/bunnysim/internal/api/control"
)

// Develop has the server treat the app of this name as being worked on, until the stream is closed.
func (c *Client) Develop(ctx context.Context, name string) (*Stream[control.DevNotice], error) {
	response, err := c.send(ctx, http.MethodPost, devPath(name), http.NoBody, nil) //nolint:bodyclose // The stream closes it.
	if err != nil {
		return nil, err
	}
	return &Stream[control.DevNotice]{cancelled: ctx.Err, body: response.Body, lines: bufio.NewReader(response.Body)}, nil
}

// Sync says where synced files go. Reset forgets those that were sent before, and Restart restarts the container.
type Sync struct {
	Container      string
	Reset, Restart bool
}

// SyncFiles sends an archive of package overlay to an app that is being worked on.
func (c *Client) SyncFiles(ctx context.Context, name string, to Sync, write func(io.Writer) error) error {
	values := url.Values{"container": {to.Container}, "reset": {flag(to.Reset)}, "restart": {flag(to.Restart)}}
	return c.upload(ctx, http.MethodPost, devPath(name)+"/files"+query(0, 0, values), write)
}

func devPath(name string) string { return "/_sim/dev/" + url.PathEscape(name) }

// Place is a path in a container. Pod defaults to the oldest ready one, and Container to the first.
type Place struct{ App, Pod, Container, Path string }

func (p Place) route() string {
	return simApp(p.App) + "/files" + query(0, 0, url.Values{"pod": {p.Pod}, "container": {p.Container}, "path": {p.Path}})
}

// CopyOut returns a file or folder as a tar archive, whose names start with the path's last element.
func (c *Client) CopyOut(ctx context.Context, from Place) (io.ReadCloser, error) {
	return c.download(ctx, from.route())
}

// CopyIn unpacks the tar archive that write makes, in a folder.
func (c *Client) CopyIn(ctx context.Context, to Place, write func(io.Writer) error) error {
	return c.upload(ctx, http.MethodPut, to.route(), write)
}

// ExportVolume returns the files of a volume instance as a tar archive.
func (c *Client) ExportVolume(ctx context.Context, app, instance string) (io.ReadCloser, error) {
	return c.download(ctx, instancePath(app, instance))
}

// ImportVolume replaces the files of a volume instance that no pod holds.
func (c *Client) ImportVolume(ctx context.Context, app, instance string, archive io.Reader) error {
	return c.sendTar(ctx, http.MethodPut, instancePath(app, instance), archive)
}

// DeleteVolumeInstance deletes an instance that no pod holds. The next pod gets a blank one.
func (c *Client) DeleteVolumeInstance(ctx context.Context, app, instance string) error {
	return do(ctx, c, http.MethodDelete, instancePath(app, instance), none{})
}

func instancePath(app, instance string) string {
	return simApp(app) + "/volumes/" + url.PathEscape(instance)
}

// Direct returns a URL on 127.0.0.1 that leads to an app, whatever the Host.
func (c *Client) Direct(ctx context.Context, app string) (string, error) {
	direct, err := call[control.Direct](ctx, c, http.MethodPost, simApp(app)+"/direct", none{})
	return direct.URL, err
}

func (c *Client) download(ctx context.Context, path string) (io.ReadCloser, error) {
	response, err := c.send(ctx, http.MethodGet, path, http.NoBody, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// upload returns once write has.
func (c *Client) upload(ctx context.Context, method, path string, write func(io.Writer) error) error {
	archive, sink := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		buffered := bufio.NewWriterSize(sink, 64<<10)
		err := write(buffered)
		if err == nil {
			err = buffered.Flush()
		}
		sink.CloseWithError(err)
	}()
	err := c.sendTar(ctx, method, path, archive)
	_ = archive.Close()
	<-written
	return err
}

func (c *Client) sendTar(ctx context.Context, method, path string, archive io.Reader) error {
	response, err := c.send(ctx, method, path, archive, http.Header{"Content-Type": {control.Tar}})
	if err != nil {
		return err
	}
	return response.Body.Close()
}
