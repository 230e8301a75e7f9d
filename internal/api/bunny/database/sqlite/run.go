package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// Statement is one SQL statement and its arguments.
type Statement struct {
	SQL  string
	Args []Value
	// Named arguments may leave off the :, @ or $ of their parameter.
	Named map[string]Value
}

// Column is a column of a result. Type is the one that its table declares, if any.
type Column struct{ Name, Type string }

// Sink takes a statement's result. An error from one of its functions, which may be nil, undoes the statement.
type Sink struct {
	Columns func([]Column) error
	// Row must not keep the slice.
	Row func([]Value) error

	// Changed counts the rows that an INSERT, UPDATE or DELETE wrote.
	Changed int64
	// RowID is the connection's last inserted one. It is set after an INSERT, even one that wrote nothing.
	RowID *int64
}

// Run runs one statement.
func (c *Conn) Run(ctx context.Context, s Statement, sink *Sink) error {
	return c.call(ctx, func() error {
		return c.measure(func() error {
			return c.prepared(s.SQL, func(stmt *sqlite3.Stmt) error {
				return c.execute(ctx, stmt, s, sink)
			})
		})
	})
}

// Script runs statements, up to the first that fails, and drops their rows.
func (c *Conn) Script(ctx context.Context, sql string) error {
	return c.call(ctx, func() error {
		if err := c.admit(sql); err != nil {
			return err
		}
		return c.measure(func() error { return c.raw.Exec(sql) })
	})
}

// Description is what is known of a statement without running it.
type Description struct {
	// Params holds "" for a parameter without a name.
	Params            []string
	Columns           []Column
	Explain, ReadOnly bool
}

// Describe prepares a statement, and does not run it.
func (c *Conn) Describe(ctx context.Context, sql string) (d Description, err error) {
	err = c.call(ctx, func() error {
		return c.prepared(sql, func(stmt *sqlite3.Stmt) error {
			d = Description{Columns: columns(stmt), ReadOnly: stmt.ReadOnly()}
			d.Explain = verb(sql) == "EXPLAIN"
			for i := 1; i <= stmt.BindCount() && ctx.Err() == nil; i++ {
				d.Params = append(d.Params, stmt.BindName(i))
			}
			return ctx.Err()
		})
	})
	return d, err
}

func (c *Conn) measure(fn func() error) error {
	began, written := time.Now(), c.raw.TotalChanges()
	err := fn()
	c.usage.Statements++
	c.usage.RowsWritten += c.raw.TotalChanges() - written
	c.usage.Time += time.Since(began)
	return err
}

// prepared gives fn the one statement of a text.
func (c *Conn) prepared(sql string, fn func(*sqlite3.Stmt) error) error {
	if err := c.admit(sql); err != nil {
		return err
	}
	stmt, tail, err := c.raw.Prepare(sql)
	if err != nil {
		return err
	}
	if stmt == nil {
		return &Error{Code: "SQL_NO_STATEMENT", Message: "SQL string does not contain any statement"}
	}
	if c.holdsStatement(tail) {
		err = &Error{Code: "SQL_MANY_STATEMENTS", Message: "SQL string contains more than one statement"}
	} else {
		err = fn(stmt)
	}
	// A write with RETURNING has made all its changes by its first row, and closing it would keep them.
	c.vetoCommit = stmt.Busy() && !stmt.ReadOnly()
	_ = stmt.Close() // its error is that of the last step
	if c.vetoCommit && !c.raw.GetAutocommit() {
		c.raw.SetInterrupt(context.Background())
		_ = c.raw.Exec("ROLLBACK") // as SQLite does when a write is interrupted
		if own, ok := errors.AsType[*Error](err); ok {
			own.Message += " The transaction was rolled back."
		}
	}
	c.vetoCommit = false
	return err
}

// holdsStatement tells a statement from comments and semicolons. It denies
// everything meanwhile, because a pragma acts as soon as it is prepared.
func (c *Conn) holdsStatement(sql string) bool {
	if sql == "" {
		return false
	}
	c.denyAll = true
	stmt, _, err := c.raw.Prepare(sql)
	c.denyAll = false
	_ = stmt.Close() // it never ran
	return stmt != nil || err != nil
}

func (c *Conn) execute(ctx context.Context, stmt *sqlite3.Stmt, s Statement, sink *Sink) error {
	does := verb(s.SQL)
	// A plan can be asked for without arguments.
	if does != "EXPLAIN" || len(s.Args)+len(s.Named) > 0 {
		if err := bind(ctx, stmt, s); err != nil {
			return err
		}
	}
	if err := c.step(stmt, sink); err != nil {
		return err
	}
	switch does {
	case "INSERT", "REPLACE":
		sink.Changed, sink.RowID = c.raw.Changes(), new(c.raw.LastInsertRowID())
	case "UPDATE", "DELETE":
		sink.Changed = c.raw.Changes()
	}
	return nil
}

func (c *Conn) step(stmt *sqlite3.Stmt, sink *Sink) error {
	// The first step prepares the statement again if the schema has changed, so the columns come after it.
	more := stmt.Step()
	if stmt.Err() == nil && sink.Columns != nil {
		if err := sink.Columns(columns(stmt)); err != nil {
			return err
		}
	}
	row := make([]Value, stmt.ColumnCount())
	for ; more; more = stmt.Step() {
		c.usage.RowsReturned++
		if sink.Row == nil {
			continue
		}
		if err := c.readRow(stmt, row); err != nil {
			return err
		}
		if err := sink.Row(row); err != nil {
			return err
		}
	}
	return stmt.Err()
}

func columns(stmt *sqlite3.Stmt) []Column {
	all := make([]Column, stmt.ColumnCount())
	for i := range all {
		all[i] = Column{Name: stmt.ColumnName(i), Type: stmt.ColumnDeclType(i)}
	}
	return all
}
