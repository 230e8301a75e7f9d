package appfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

func (p *parser) parseYAML(text string) (root *value) {
	if !p.budget.admitYAML(text) {
		return nil
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if err != nil && !errors.Is(err, io.EOF) {
			p.addYAMLError(text, err)
		}
		if err != nil || p.budget.exceeded != "" {
			return root
		}
		for _, node := range document.Content {
			switch v := p.fromYAML(node, place{line: node.Line}, 0); {
			case v.is(null):
			case root != nil:
				p.add(place{line: v.line}, "a second YAML document starts here: a file holds one app")
			default:
				root = v
			}
		}
	}
}

func (p *parser) addYAMLError(text string, err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.add(place{line: 1}, "not valid YAML: %v", err)
		return
	}
	line := max(syntax.Mark.Line, 1)
	if strings.Contains(syntax.Message, "exceeded max depth") { // the library's own limit, which is above ours
		p.budget.spend(line, maxDepth+1, 0)
		return
	}
	p.add(place{line: line}, "not valid YAML: %.200s%s", syntax.Message, invisibleCause(text, line))
}

// invisibleCause names a character that looks like a space and is none, on the last such line up to a YAML error's.
func invisibleCause(text string, upTo int) string {
	lines := strings.Split(text, "\n")
	for i, line := range slices.Backward(lines[:min(upTo, len(lines))]) {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return fmt.Sprintf("; line %d is indented with a tab, and YAML takes only spaces", i+1)
		}
		if strings.Contains(line, "\u00a0") {
			return fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", i+1)
		}
	}
	return ""
}

func (p *parser) fromYAML(node *yaml.Node, at place, depth int) *value {
	v := &value{place: at, kind: null}
	if !p.budget.spend(at.line, depth, len(at.name)+len(node.Value)) {
		return v
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		p.aliased = true
		return p.fromYAML(node.Alias, at, depth+1)
	case !strings.HasPrefix(tag, "!!"):
		p.add(at, "starts with %.50s, which YAML takes for a tag: put the value in quotes", tag)
	case node.Kind == yaml.MappingNode:
		v.kind = object
		p.fillFromYAML(v, node, depth)
	case node.Kind == yaml.SequenceNode:
		v.kind = list
		for i, item := range node.Content {
			if p.budget.exceeded != "" {
				break
			}
			v.items = append(v.items, p.fromYAML(item, at.index(i, item.Line), depth+1))
		}
	case tag != "!!null":
		v.kind, v.text = scalar, node.Value
	}
	return v
}

// fillFromYAML adds a mapping's own members, and then those that it merges in with "<<".
func (p *parser) fillFromYAML(v *value, mapping *yaml.Node, depth int) {
	var merged []*value
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if p.budget.exceeded != "" {
			return
		}
		if key := pair[0]; key.ShortTag() != "!!merge" {
			p.addMember(v, lines, key.Value, p.fromYAML(pair[1], v.key(key.Value, key.Line), depth+1))
		} else if other := p.fromYAML(pair[1], v.place, depth+1); other.is(list) {
			merged = append(merged, other.items...)
		} else {
			merged = append(merged, other)
		}
	}
	for _, other := range merged {
		if !other.is(object) {
			p.add(place{line: mapping.Line}, "<< takes an object or an alias such as *name, not %s", other.kind)
		}
		for _, m := range other.members {
			if _, set := lines[m.key]; !set {
				p.addMember(v, lines, m.key, m.value)
			}
		}
	}
}
