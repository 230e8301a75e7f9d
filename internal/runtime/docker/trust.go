package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
)

const (
	// caFile holds our CA alone, for programs that take roots beside their own.
	caFile = ownFolder + "/ca.pem"
	// maxBundle is twenty times the size of Debian's.
	maxBundle = 4 << 20
)

// systemBundles are where Linux distributions keep their roots, in the order in which Go looks.
func systemBundles() []string {
	return []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
		"/etc/pki/tls/cacert.pem", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem",
	}
}

// extraRootVariables name a file of roots that a program trusts beside its own.
func extraRootVariables() []string { return []string{"NODE_EXTRA_CA_CERTS", "DENO_CERT"} }

// rootVariables name a file of roots that a program trusts in place of its own.
func rootVariables() []string { return []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"} }

// addTrust makes a container that is yet to be created trust a CA, beside its
// image's roots. A variable that the app or its image sets keeps its value.
func (r *Runtime) addTrust(ctx context.Context, d *daemon, b *blueprint, imageEnv []string, ca []byte) error {
	bundle, known := r.bundles.get(b.config.Image)
	if !known {
		// Only a container shows an image's files. The real one takes its place.
		id, err := d.create(ctx, *b)
		if err != nil {
			return err
		}
		if bundle, err = r.findBundle(ctx, d, id, b.config.Image); err != nil {
			return err
		}
	}
	setDefaults := func(names []string, value string) {
		for _, name := range names {
			if lookup(b.config.Env, name) == "" && lookup(imageEnv, name) == "" {
				b.config.Env = append(b.config.Env, name+"="+value)
			}
		}
	}
	setDefaults(extraRootVariables(), caFile)
	// Python's packages bring roots of their own, which a file with ours alone must not replace.
	if bundle != "" {
		setDefaults(rootVariables(), bundle)
	}
	b.beforeStart = append(b.beforeStart, func(ctx context.Context, id string) error { return r.installCA(ctx, d, id, ca) })
	return nil
}

// trustInPod is for containers that ran before their pod needed the CA. Their
// variables cannot change, and a process may have read its roots already.
func (r *Runtime) trustInPod(ctx context.Context, pod string, ca []byte) {
	err := r.changeAlone(ctx, r.names.sandbox(pod), func(ctx context.Context, d *daemon) error {
		listed, err := d.containers(ctx, r.names.filter(LabelPod+"="+pod, LabelRole+"="+RoleApp))
		for _, c := range listed {
			if err == nil && c.State == container.StateRunning {
				err = ignoreMissing(r.installCA(ctx, d, c.ID, ca))
			}
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		r.config.Log.Warn("this pod cannot call bunnysim's services over https until it is restarted", "pod", pod, "error", err)
	}
}

// bundleVariables returns the names in env, such as CURL_CA_BUNDLE, by which a client is given roots of its own.
func bundleVariables(env []string) (names []string) {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); strings.HasSuffix(name, "_CA_BUNDLE") {
			names = append(names, name)
		}
	}
	return names
}

// installCA appends a CA to each file of roots in a container that lacks it.
func (r *Runtime) installCA(ctx context.Context, d *daemon, id string, ca []byte) error {
	c, err := d.ContainerInspect(ctx, id)
	if err != nil {
		return err
	}
	bundle, err := r.findBundle(ctx, d, id, c.Config.Image)
	if err != nil {
		return err
	}
	files := []entry{{name: caFile, mode: 0o644, data: ca}}
	paths := []string{cmp.Or(bundle, systemBundles()[0])}
	for _, name := range slices.Concat(extraRootVariables(), rootVariables(), bundleVariables(c.Config.Env)) {
		if file := absolute(c.Config.WorkingDir, lookup(c.Config.Env, name)); file != "" && file != caFile && !slices.Contains(paths, file) {
			paths = append(paths, file)
		}
	}
	for i, name := range paths {
		file, err := d.readFile(ctx, id, name)
		switch {
		case cerrdefs.IsNotFound(err) && i == 0:
			file = entry{name: name, mode: 0o644}
		case unanswered(err):
			return err
		case err != nil:
			continue // The app's own variable is wrong, as it would be in production.
		}
		// A volume holds the user's data, and outlives this CA.
		inVolume := slices.ContainsFunc(r.volumePaths(c), func(dir string) bool { return strings.HasPrefix(file.name, dir+"/") })
		if !inVolume && !bytes.Contains(file.data, ca) {
			file.data = slices.Concat(file.data, []byte("\n"), ca)
			files = append(files, file)
		}
	}
	return d.upload(ctx, id, files...)
}

// findBundle returns the path of an image's roots, or "" if it has none.
func (r *Runtime) findBundle(ctx context.Context, d *daemon, containerID, imageID string) (string, error) {
	if bundle, known := r.bundles.get(imageID); known {
		return bundle, nil
	}
	found := ""
	for _, bundle := range systemBundles() {
		if _, err := d.readFile(ctx, containerID, bundle); unanswered(err) {
			return "", err
		} else if err == nil {
			found = bundle
			break
		}
	}
	r.bundles.set(imageID, found)
	return found, nil
}

// readFile returns a small file of a container, under the path that any links lead to.
func (d *daemon) readFile(ctx context.Context, id, name string) (entry, error) {
	stream, stat, err := d.CopyFromContainer(ctx, id, name)
	if err == nil && stat.Mode&fs.ModeSymlink != 0 {
		stream.Close()
		name = stat.LinkTarget // Docker has followed it to its end.
		stream, stat, err = d.CopyFromContainer(ctx, id, name)
	}
	if err != nil {
		return entry{}, err
	}
	defer stream.Close()
	if !stat.Mode.IsRegular() || stat.Size > maxBundle {
		return entry{}, fmt.Errorf("%s is no file of certificates", name)
	}
	files := tar.NewReader(stream)
	if _, err := files.Next(); err != nil {
		return entry{}, err
	}
	data, err := io.ReadAll(files)
	return entry{name: name, mode: 0o644, data: data}, err
}

// lookup returns the last value of a variable in a list of "NAME=value".
func lookup(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

func absolute(dir, name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join("/", dir, name)
}

// bundleCache holds the path of each image's roots, by the image's ID.
type bundleCache struct{ paths sync.Map }

func (c *bundleCache) get(image string) (bundle string, known bool) {
	value, _ := c.paths.Load(image)
	bundle, known = value.(string)
	return bundle, known
}

func (c *bundleCache) set(image, bundle string) { c.paths.Store(image, bundle) }
