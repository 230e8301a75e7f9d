package docker

import "context"

var (
	OwnContainer     = ownContainer
	WithoutPageCache = withoutPageCache
)

// JoinAs is Join for a process that runs in that container.
func (r *Runtime) JoinAs(ctx context.Context, self string) error {
	return r.change(ctx, func(ctx context.Context, d *daemon) error { return r.join(ctx, d, self) })
}
