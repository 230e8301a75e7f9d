package sqlite

import "strings"

// verb returns the keyword that says what a valid statement does, in capitals:
// its first, or the first after its WITH clause. SQLite does not tell it, and
// the authorizer also hears of the rows that a DROP or a full-text index writes.
func verb(sql string) string {
	var depth int
	var inWith, afterTable bool
	for sql != "" {
		var token string
		token, sql = nextToken(sql)
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
			afterTable = depth == 0
		case token == ",":
			afterTable = false
		case depth > 0 || !isLetter(token[0]):
		case !inWith && strings.EqualFold(token, "WITH"):
			inWith = true
		case !inWith || afterTable && !strings.EqualFold(token, "AS"):
			return strings.ToUpper(token)
		default:
			afterTable = false // the parentheses held the names of a table's columns
		}
	}
	return ""
}

// nextToken cuts off a comment, a quoted text, a run of letters or one other byte.
func nextToken(sql string) (token, rest string) {
	for _, pair := range [...][2]string{{"--", "\n"}, {"/*", "*/"}, {"'", "'"}, {`"`, `"`}, {"`", "`"}, {"[", "]"}} {
		if inside, ok := strings.CutPrefix(sql, pair[0]); ok {
			_, rest, _ = strings.Cut(inside, pair[1])
			return sql[:len(sql)-len(rest)], rest
		}
	}
	end := 1
	for isLetter(sql[0]) && end < len(sql) && isLetter(sql[end]) {
		end++
	}
	return sql[:end], sql[end:]
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }
