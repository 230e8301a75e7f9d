package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Masked stands in for a value that is not shown.
const Masked = "***"

// NotKept stands in for a body of a call that is not emulated. Nothing tells which of its members are secrets.
const NotKept = "(not kept, since bunnysim does not emulate this)"

// A member holds a secret, or variables, if its name holds one of these words.
func usualSecretWords() []string {
	return []string{"password", "passphrase", "secret", "token", "signature", "authorization", "key"}
}

// A probe's headers count as variables: any of them may be a credential.
func variableWords() []string { return []string{"env", "httpheaders"} }

// asksForSecrets reports whether a request is an action such as listSecrets,
// whose answer holds them under names that do not say so.
func asksForSecrets(r *http.Request, words []string) bool {
	return r.Method == http.MethodPost && firstWord(path.Base(r.URL.Path), words) >= 0
}

// maskSecrets makes a body fit to be kept. With all, every value in it is a secret.
func maskSecrets(body []byte, words []string, all bool) string {
	text := strings.TrimPrefix(string(body[:min(len(body), JournalBodyBytes)]), "\ufeff")
	if strings.ContainsRune(text, 0) { // as in UTF-16, in which no word would be found
		return "(not UTF-8 text)"
	}
	if len(body) > JournalBodyBytes {
		text += fmt.Sprintf("… (cut at %d bytes)", JournalBodyBytes)
	}
	return mask(strings.ToValidUTF8(text, string(utf8.RuneError)), words, all)
}

var passwordInURL = Pattern(`(://[^\s/"@:]*:)[^\s/"]+@`)

// maskVariables hides the values of environment variables, and the passwords in
// URLs. A body that is sent to a path ending in /env holds nothing but variables.
func maskVariables(path, body string) string {
	body = passwordInURL().ReplaceAllString(body, "${1}"+Masked+"@")
	return mask(body, variableWords(), strings.HasSuffix(path, "/env"))
}

func maskQuery(query string, words []string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		written, _, _ := strings.Cut(pair, "=")
		if name, err := url.QueryUnescape(written); err != nil || firstWord(name, words) >= 0 {
			pairs[i] = written + "=" + Masked
		}
	}
	return strings.Join(pairs, "&")
}

// mask hides all values, or those below the members that the words name. In a
// text that is not JSON nothing tells where a value ends, so the rest goes.
func mask(text string, words []string, all bool) string {
	end := firstWord(text, words)
	switch {
	case text == "", end < 0 && !all && !strings.Contains(text, `\u`):
		return text
	case json.Valid([]byte(text)):
		return maskJSON(text, words, all)
	case all:
		return Masked
	case end < 0:
		return text
	}
	return text[:end] + Masked + " (the rest is masked, since this is not valid JSON)"
}

// firstWord returns where the first of the words ends in text, in any letter case, or -1.
func firstWord(text string, words []string) int {
	lower := []byte(text) // strings.ToLower could change its length
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	text, end := string(lower), -1
	for _, word := range words {
		if i := strings.Index(text, word); i >= 0 && (end < 0 || i+len(word) < end) {
			end = i + len(word)
		}
	}
	return end
}

// level is an object or array that is being read.
type level struct {
	object, hidden bool
	// listed objects are items of an array, such as {"name": ..., "value": ...}.
	listed bool
	// member is the name of the value that comes next, once named is set.
	member string
	named  bool
}

// hides reports whether the next value is masked. Names of secrets and variables stay visible.
func (l level) hides(words []string) bool {
	name := strings.ToLower(l.member)
	if l.listed && name == "name" || slices.Contains([]string{"username", "errorkey"}, name) {
		return false
	}
	return l.hidden || firstWord(name, words) >= 0
}

// maskJSON replaces strings and numbers in place, and leaves all else as it was sent.
func maskJSON(text string, words []string, all bool) string {
	var out strings.Builder
	decoder, levels, copied := json.NewDecoder(strings.NewReader(text)), []level{{hidden: all}}, 0
	decoder.UseNumber()
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			return out.String() + text[copied:]
		}
		top := &levels[len(levels)-1]
		if name, ok := token.(string); ok && top.object && !top.named {
			top.member, top.named = name, true
			continue
		}
		top.named = false
		switch token {
		case json.Delim('{'), json.Delim('['):
			levels = append(levels, level{object: token == json.Delim('{'), hidden: top.hides(words), listed: !top.object && len(levels) > 1})
		case json.Delim('}'), json.Delim(']'):
			levels = levels[:len(levels)-1]
		case nil, true, false, "":
		default:
			if top.hides(words) {
				start := len(text) - len(strings.TrimLeft(text[before:], " \t\r\n:,"))
				out.WriteString(text[copied:start] + `"` + Masked + `"`)
				copied = int(decoder.InputOffset())
			}
		}
	}
}
