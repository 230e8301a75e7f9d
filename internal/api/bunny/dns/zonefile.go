package dns

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api"
)

// entry is a record or a directive of a zone file (RFC 1035, section 5), split into fields.
type entry struct {
	line int
	// indented entries have the name of the one before.
	indented bool
	fields   []string
}

// lexeme matches one of: a line's end, blanks, a comment, a parenthesis, a field, or what is left over.
var lexeme = api.Pattern(`^(?:\n|[ \t\r]+|;[^\n]*|[()]|(?:"(?:\\.|[^"\\\n])*"|\\.|[^ \t\r\n;()"\\])+)`)

// splitEntries fails only where it cannot tell where an entry ends.
func splitEntries(file string) (entries []entry, err error) {
	line, depth, current, atStart := 1, 0, entry{line: 1}, true
	for file += "\n"; file != ""; {
		text := lexeme().FindString(file)
		if text == "" {
			return nil, fmt.Errorf("line %d has a quote or a backslash that is not closed", line)
		}
		switch file = file[len(text):]; text[0] {
		case '\n':
			if line++; depth == 0 {
				if len(current.fields) > 0 {
					entries = append(entries, current)
				}
				current = entry{line: line}
			}
		case ' ', '\t', '\r':
			current.indented = current.indented || atStart
		case ';':
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return nil, fmt.Errorf("line %d closes a parenthesis that is not open", line)
			}
		default:
			current.fields = append(current.fields, unescape(text))
		}
		atStart = text == "\n" && depth == 0
	}
	if depth > 0 {
		return nil, fmt.Errorf("line %d opens a parenthesis that is not closed", current.line)
	}
	return entries, nil
}

// unescape drops a field's quotes, and reads \X and \DDD.
func unescape(field string) string {
	var out strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] != '\\' {
			if field[i] != '"' {
				out.WriteByte(field[i])
			}
			continue
		}
		i++
		digits := field[i:min(i+3, len(field))]
		if code, err := strconv.ParseUint(digits, 10, 8); err == nil && len(digits) == 3 {
			out.WriteByte(byte(code))
			i += 2
		} else {
			out.WriteByte(field[i])
		}
	}
	return out.String()
}

// parseTTL reads seconds, or BIND's units as in 1h30m.
func parseTTL(text string) (seconds int, ok bool) {
	units := map[byte]int{'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400}
	for rest := strings.ToLower(text); rest != ""; {
		after := strings.TrimLeft(rest, "0123456789")
		n, err := strconv.ParseInt(rest[:len(rest)-len(after)], 10, 32)
		unit := 1
		if after != "" {
			unit, after = units[after[0]], after[1:]
		}
		if err != nil || unit == 0 {
			return 0, false
		}
		seconds, rest = seconds+int(n)*unit, after
	}
	return seconds, text != ""
}
