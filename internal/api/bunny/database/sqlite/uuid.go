package sqlite

import (
	"errors"

	"github.com/google/uuid"
	"github.com/ncruces/go-sqlite3"
)

// replaceUUIDConversions makes uuid_str and uuid_blob return NULL for what is no UUID, where the driver's fail.
func replaceUUIDConversions(raw *sqlite3.Conn) error {
	register := func(name string, result func(sqlite3.Context, uuid.UUID)) error {
		return raw.CreateFunction(name, 1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			parse := uuid.ParseBytes
			if args[0].Type() == Blob {
				parse = uuid.FromBytes
			}
			if id, err := parse(args[0].RawBlob()); err == nil {
				result(ctx, id)
			}
		})
	}
	return errors.Join(
		register("uuid_str", func(ctx sqlite3.Context, id uuid.UUID) { ctx.ResultText(id.String()) }),
		register("uuid_blob", func(ctx sqlite3.Context, id uuid.UUID) { ctx.ResultBlob(id[:]) }))
}
