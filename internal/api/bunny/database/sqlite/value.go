package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

// Type is one of SQLite's five kinds of value.
type Type = sqlite3.Datatype

// The kinds of value.
const (
	Null    = sqlite3.NULL
	Integer = sqlite3.INTEGER
	Float   = sqlite3.FLOAT
	Text    = sqlite3.TEXT
	Blob    = sqlite3.BLOB
)

// Value is an argument or a cell. Bytes holds a text or a blob.
type Value struct {
	Type  Type
	Int   int64
	Float float64
	Bytes []byte
}

// readRow copies the current row.
func (c *Conn) readRow(stmt *sqlite3.Stmt, row []Value) error {
	room := c.file.limits.Value
	for i := range row {
		v := &row[i]
		*v = Value{Type: stmt.ColumnType(i)}
		switch v.Type {
		case Integer:
			v.Int = stmt.ColumnInt64(i)
		case Float:
			v.Float = stmt.ColumnFloat(i)
		case Text:
			v.Bytes = stmt.ColumnRawText(i)
		case Blob:
			v.Bytes = stmt.ColumnRawBlob(i)
		}
		if room -= int64(len(v.Bytes)); room < 0 {
			return sqlite3.TOOBIG
		}
		// The raw bytes are in the connection's memory, which reading the next column may move.
		v.Bytes = slices.Clone(v.Bytes)
	}
	return nil
}

// bind wants an argument for each parameter, and a parameter for each argument.
func bind(ctx context.Context, stmt *sqlite3.Stmt, s Statement) error {
	if len(s.Args) > stmt.BindCount() {
		return errArguments("the statement has %d parameters, and %d arguments were given", stmt.BindCount(), len(s.Args))
	}
	used := map[string]bool{}
	for i := 1; i <= stmt.BindCount() && ctx.Err() == nil; i++ {
		var value Value
		if name, ok := s.nameFor(stmt, i); ok {
			value, used[name] = s.Named[name], true
		} else if i <= len(s.Args) {
			value = s.Args[i-1]
		} else {
			return errArguments("there is no argument for parameter %d %.100s", i, stmt.BindName(i))
		}
		if err := value.bind(stmt, i); err != nil {
			return err
		}
	}
	for name := range s.Named {
		if !used[name] {
			return errArguments("the statement has no parameter named %.100q", name)
		}
	}
	return ctx.Err()
}

// nameFor returns the name of the argument that is meant for a parameter.
func (s Statement) nameFor(stmt *sqlite3.Stmt, param int) (string, bool) {
	if len(s.Named) == 0 {
		return "", false
	}
	name := stmt.BindName(param)
	if _, ok := s.Named[name]; ok || name == "" {
		return name, name != ""
	}
	_, ok := s.Named[name[1:]]
	return name[1:], ok
}

func (v Value) bind(stmt *sqlite3.Stmt, param int) error {
	switch v.Type {
	case Integer:
		return stmt.BindInt64(param, v.Int)
	case Float:
		return stmt.BindFloat(param, v.Float)
	case Text:
		return stmt.BindText(param, string(v.Bytes))
	case Blob:
		if len(v.Bytes) == 0 {
			return stmt.BindZeroBlob(param, 0) // a nil slice would be NULL
		}
		return stmt.BindBlob(param, v.Bytes)
	}
	return stmt.BindNull(param)
}

func errArguments(format string, args ...any) *Error {
	return &Error{Code: "ARGS_INVALID", Message: "Arguments do not match SQL parameters: " + fmt.Sprintf(format, args...)}
}
