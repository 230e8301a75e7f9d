package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// authorize is asked about each part of a statement while it is prepared.
func (c *Conn) authorize(action sqlite3.AuthorizerActionCode, first, second, schema, _ string) sqlite3.AuthorizerReturnCode {
	c.memory.finishing = false // a script has gone on to its next statement
	// SQLite looks for an interruption only in long statements, and a script may have a million short ones.
	if c.denyAll || c.raw.GetInterrupt().Err() != nil {
		return sqlite3.AUTH_DENY
	}
	if action == sqlite3.AUTH_CREATE_TABLE && schema == "temp" {
		action = sqlite3.AUTH_CREATE_TEMP_TABLE
	}
	// The driver shows an empty argument as none, but SQLite would take it as a zero.
	if action == sqlite3.AUTH_PRAGMA && c.hasEmptyLiteral && isOurSetting(strings.ToLower(first)) {
		second = "''"
	}
	what := unsupported(action, first, second)
	if what == "" {
		return sqlite3.AUTH_OK
	}
	c.refusal = "unsupported statement: Bunny Database does not allow " + what
	return sqlite3.AUTH_DENY
}

// unsupported names what Bunny Database refuses, which includes all that could name a file.
func unsupported(action sqlite3.AuthorizerActionCode, first, second string) string {
	switch action {
	case sqlite3.AUTH_ATTACH, sqlite3.AUTH_DETACH:
		return "ATTACH, DETACH or VACUUM" // VACUUM works by attaching a file
	case sqlite3.AUTH_ANALYZE:
		return "ANALYZE"
	case sqlite3.AUTH_CREATE_TEMP_TABLE:
		return "CREATE TEMP TABLE"
	case sqlite3.AUTH_PRAGMA:
		switch name := strings.ToLower(first); {
		case name == "optimize", name == "wal_checkpoint":
			return "PRAGMA " + name
		case second != "" && !takesArgument(name):
			return fmt.Sprintf("setting PRAGMA %.50s", name)
		}
	case sqlite3.AUTH_FUNCTION:
		if isTooNew(strings.ToLower(second)) {
			return second + "(), which its SQLite 3.45 lacks"
		}
	}
	return ""
}

// takesArgument reports whether a pragma may be given one. Those that could lift a limit or name a file may not.
func takesArgument(pragma string) bool {
	switch pragma {
	case "table_info", "table_xinfo", "table_list", "index_info", "index_xinfo", "index_list",
		"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check",
		"application_id", "user_version", "foreign_keys", "defer_foreign_keys", "ignore_check_constraints",
		"recursive_triggers", "legacy_alter_table", "case_sensitive_like", "reverse_unordered_selects",
		"automatic_index", "busy_timeout", "cache_size", "query_only":
		return true
	}
	return false
}

func isOurSetting(pragma string) bool {
	switch pragma {
	case "journal_mode", "journal_size_limit", "synchronous", "temp_store", "wal_autocheckpoint":
		return true
	}
	return false
}

// admit looks at what the authorizer cannot see, before a text is prepared.
func (c *Conn) admit(sql string) error {
	// SQLite would stop reading at it, perhaps just before a WHERE.
	if strings.ContainsRune(sql, 0) {
		return &Error{Code: "SQL_PARSE_ERROR", Message: "The SQL holds a NUL character. Pass such a text as an argument."}
	}
	c.hasEmptyLiteral = slices.ContainsFunc([]string{`''`, `""`, "``", "[]"}, func(empty string) bool { return strings.Contains(sql, empty) })
	return nil
}

func isTooNew(function string) bool {
	switch function {
	case "if", "json_pretty", "json_array_insert", "jsonb_array_insert", "unistr", "unistr_quote":
		return true
	}
	return false
}
