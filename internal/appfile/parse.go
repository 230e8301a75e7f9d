package appfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// parser makes values of what a JSON or YAML parser found.
type parser struct {
	located
	budget budget
	// lineEnds holds the offsets of a JSON text's line ends.
	lineEnds []int
	// aliased is set once a YAML alias has been expanded.
	aliased bool
}

func parse(path, text string) (*value, error) {
	p, content := &parser{located: located{file: path}}, strings.TrimSpace(text)
	var root *value
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case content == "":
		p.add(place{line: 1}, "the file is empty")
	case strings.HasPrefix(content, "```"):
		p.add(place{line: 1}, "the file starts with ```, as a code block in Markdown does: remove that line, and the one at its end")
	case ext == ".json", ext == ".jsonc", ext != ".yaml" && ext != ".yml" && strings.ContainsAny(content[:1], "{/"):
		root = p.parseJSON(text)
	default:
		root = p.parseYAML(text)
	}
	switch b := p.budget; {
	case b.exceeded != "" && p.aliased:
		return nil, remarkf(path, b.line, "the file's aliases expand until it %s, which is the limit", b.exceeded)
	case b.exceeded != "":
		return nil, remarkf(path, b.line, "the file %s, which is the limit", b.exceeded)
	}
	return root, p.err()
}

// addMember refuses a second member of one key: parsers disagree on which of them counts.
// lines holds where each of the object's keys was set.
func (p *parser) addMember(to *value, lines map[string]int, key string, held *value) {
	if line, set := lines[key]; set {
		p.add(held.place, "is set on line %d too: keep one", line)
		return
	}
	lines[key] = held.line
	to.with(key, held)
}

func (p *parser) parseJSON(text string) *value {
	if !p.budget.spendJSON(text) {
		return nil
	}
	// A line comment needs a line end, even the last.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		line = min(line, strings.Count(strings.TrimRight(text, "\n"), "\n")+1)
		p.add(place{line: line}, "not valid JSON at column %d: %.200v", column, errors.Unwrap(err))
		return nil
	}
	for i := range len(text) {
		if text[i] == '\n' {
			p.lineEnds = append(p.lineEnds, i)
		}
	}
	return p.fromJSON(root, place{line: p.lineOf(root)})
}

func (p *parser) lineOf(v hujson.Value) int {
	before, _ := slices.BinarySearch(p.lineEnds, v.StartOffset)
	return before + 1
}

func (p *parser) fromJSON(parsed hujson.Value, at place) *value {
	v := &value{place: at}
	switch parsed := parsed.Value.(type) {
	case *hujson.Object:
		v.kind = object
		lines := map[string]int{}
		for _, m := range parsed.Members {
			key := p.fromJSON(m.Name, at).text
			p.addMember(v, lines, key, p.fromJSON(m.Value, at.key(key, p.lineOf(m.Name))))
		}
	case *hujson.Array:
		v.kind = list
		for i, item := range parsed.Elements {
			v.items = append(v.items, p.fromJSON(item, at.index(i, p.lineOf(item))))
		}
	case hujson.Literal:
		if v.kind, v.text = scalar, parsed.String(); parsed.Kind() == 'n' {
			v.kind, v.text = null, ""
		}
	}
	return v
}
