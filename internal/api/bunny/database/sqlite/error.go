package sqlite

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/ncruces/go-sqlite3"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
)

// Error is why a statement failed, with the code by which libSQL's clients know it.
type Error struct {
	Message string `json:"message"`
	Code    string `json:"code"`
}

func (e *Error) Error() string { return e.Message }

func errClosed() *Error {
	return &Error{Code: "STREAM_CLOSED", Message: "The connection is closed, and its transaction was rolled back."}
}

// errInterrupted is for a statement that failed after its context had ended.
func errInterrupted(cause, err error) *Error {
	if errors.Is(err, sqlite3.BUSY) {
		return &Error{Code: "SQLITE_BUSY", Message: "SQLite error: database is locked by another connection's transaction: " + cause.Error()}
	}
	return &Error{Code: "SQLITE_INTERRUPT", Message: "The statement was stopped: " + cause.Error()}
}

// ErrBudget is for work that keeps to its own limits, and finds the server's memory used by others.
func ErrBudget(b *budget.Budget) *Error {
	return &Error{Code: "SQLITE_NOMEM", Message: fmt.Sprintf(
		"Too little is free of the %d MB of memory that all of bunnysim's SQL shares. Try again, or run fewer large statements at once.", b.Size()>>20)}
}

// errExhausted is for a panic of the driver. Its stack has a fixed size of 64 KB.
func (c *Conn) errExhausted(cause any) *Error {
	err := &Error{Code: "SQLITE_NOMEM"}
	switch c.memory.lack {
	case overBudget:
		err = ErrBudget(c.file.limits.Budget)
	case overLimit:
		err.Message = fmt.Sprintf("The statement needs more than a connection's %d MB of memory.", c.file.limits.Memory>>20)
	default:
		err.Message = fmt.Sprintf("The statement nests too deeply for bunnysim, which takes about 200 terms of a UNION ALL and 300 levels of an expression (%v).", cause)
	}
	err.Message += " The connection is closed, and its transaction was rolled back."
	return err
}

// explain gives an error of the driver or the system the words of libSQL's server.
func (f *File) explain(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	code := sqlite3.ERROR
	errors.As(err, &code)
	// The driver puts the code's text before SQLite's own message.
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), code.Error()+": "), "sqlite3: ")
	located, _ := errors.AsType[*sqlite3.Error](err)
	switch {
	case code == sqlite3.ERROR && isSyntaxError(message):
		return &Error{Code: "SQL_PARSE_ERROR", Message: fmt.Sprintf("SQL string could not be parsed: %.1000s", message)}
	case code == sqlite3.ERROR && located != nil && located.SQL() != "":
		return &Error{Code: "SQL_INPUT_ERROR", Message: fmt.Sprintf("SQL input error: %.1000s", message)}
	case code == sqlite3.FULL:
		message += fmt.Sprintf(": the database is at its limit of %d MB, or the disk of bunnysim's data folder is full", f.limits.Size/1e6)
	case errors.Is(err, syscall.ENOSPC):
		code, message = sqlite3.FULL, "the disk of bunnysim's data folder is full"
	case code == sqlite3.TOOBIG:
		message += fmt.Sprintf(": bunnysim takes %d MB in a value or a row", f.limits.Value>>20)
	case errors.Is(err, sqlite3.READONLY):
		message += ": the token or the connection is read-only"
	}
	return &Error{Code: codeName(code), Message: fmt.Sprintf("SQLite error: %.1000s", message)}
}

func isSyntaxError(message string) bool {
	return message == "incomplete input" || strings.HasPrefix(message, "unrecognized token: ") ||
		strings.HasPrefix(message, "near ") && strings.HasSuffix(message, ": syntax error")
}

func codeName(code sqlite3.ErrorCode) string {
	names := map[sqlite3.ErrorCode]string{
		sqlite3.BUSY: "BUSY", sqlite3.LOCKED: "LOCKED", sqlite3.READONLY: "READONLY", sqlite3.IOERR: "IOERR",
		sqlite3.CORRUPT: "CORRUPT", sqlite3.FULL: "FULL", sqlite3.CANTOPEN: "CANTOPEN", sqlite3.TOOBIG: "TOOBIG",
		sqlite3.CONSTRAINT: "CONSTRAINT", sqlite3.MISMATCH: "MISMATCH", sqlite3.AUTH: "AUTH", sqlite3.NOTADB: "NOTADB",
	}
	if name, ok := names[code]; ok {
		return "SQLITE_" + name
	}
	return "SQLITE_UNKNOWN"
}
