package sqlite

import (
	"errors"
	"reflect"

	"github.com/ncruces/go-sqlite3"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
)

// memoryPage is the unit in which a connection's memory grows.
const memoryPage = 64 << 10

// linearMemory is how SQLite's allocator gets memory from the driver. It never gives any back.
type linearMemory interface {
	Slice() *[]byte
	// Grow returns the number of pages that there were, or -1.
	Grow(pages, maxPages int64) int64
}

// memory takes a connection's memory from the server's budget.
type memory struct {
	linearMemory
	share *budget.Share
	// limit is the connection's own.
	limit int64
	// finishing lets a commit or a close overdraw the budget: cut short, its outcome would be unknown.
	finishing bool
	// lack is why the memory last failed to grow, during the current call.
	lack lack
}

type lack int

const (
	noLack lack = iota
	overLimit
	overBudget
)

// install puts m between SQLite and the driver. The driver has no hook for
// that, and its callbacks come too seldom: one row can take all of a
// connection's memory. So this sets a private field, and fails if that has moved.
func (m *memory) install(raw *sqlite3.Conn) error {
	errChanged := errors.New("this version of the SQLite driver cannot be given a memory budget")
	field := reflect.ValueOf(raw)
	for _, name := range []string{"wrp", "Module", "memImp"} {
		if field.Kind() != reflect.Pointer {
			return errChanged
		}
		field = field.Elem().FieldByName(name)
	}
	if field.Kind() != reflect.Interface || !reflect.TypeOf(m).Implements(field.Type()) {
		return errChanged
	}
	field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	var ok bool
	if m.linearMemory, ok = reflect.TypeAssert[linearMemory](field); !ok {
		return errChanged
	}
	field.Set(reflect.ValueOf(m))
	return nil
}

func (m *memory) Grow(pages, maxPages int64) int64 {
	switch size := int64(len(*m.Slice())) + pages*memoryPage; {
	case size > m.limit:
		m.lack = overLimit
		return -1
	case m.finishing:
		m.share.Set(size)
	case !m.share.Grow(size):
		m.lack = overBudget
		return -1
	}
	return m.linearMemory.Grow(pages, maxPages)
}
