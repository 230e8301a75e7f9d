package appfile

import (
	"strings"
	"text/scanner"
)

// The limits are far above what an app needs. Below them, the cost of reading grows with the file's size alone.
const (
	// maxBytes bounds a file, and also its keys and values once YAML's aliases are expanded.
	maxBytes = 4 << 20
	// maxValues counts every object, list and single value, and those behind an alias each time it is used.
	maxValues = 100_000
	maxDepth  = 100
	// maxYAMLMarks bounds the characters that can start a value, in quotes or not. The YAML
	// parser takes up to a kilobyte for each, before any value can be counted.
	maxYAMLMarks = 300_000
)

// budget is what a file has used of the limits.
type budget struct {
	values, bytes int
	// exceeded is the first limit that was passed, and line where.
	exceeded string
	line     int
}

// spend counts one value, and reports whether the file is still within the limits.
func (b *budget) spend(line, depth, bytes int) bool {
	if b.exceeded != "" {
		return false
	}
	b.values, b.bytes, b.line = b.values+1, b.bytes+bytes, line
	switch {
	case depth > maxDepth:
		b.exceeded = "is nested more than 100 levels deep"
	case b.values > maxValues:
		b.exceeded = tooManyValues
	case b.bytes > maxBytes:
		b.exceeded = "holds more than 4 MB of text"
	}
	return b.exceeded == ""
}

const tooManyValues = "has more than 100,000 values"

// spendJSON counts a text's values before it is parsed: the parser has no limits, and recurses.
func (b *budget) spendJSON(text string) bool {
	var tokens scanner.Scanner
	tokens.Init(strings.NewReader(text))
	tokens.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	tokens.Error = func(*scanner.Scanner, string) {} // the parser tells of mistakes
	for depth := 0; b.exceeded == ""; {
		switch tokens.Scan() {
		case scanner.EOF:
			return true
		case '{', '[':
			depth++
			b.spend(tokens.Line, depth, 0)
		case ',':
			b.spend(tokens.Line, depth, 0)
		case '}', ']':
			depth--
		}
	}
	return false
}

// admitYAML reports whether a text may be given to the parser.
func (b *budget) admitYAML(text string) bool {
	marks, line := 0, 1
	for _, c := range []byte(text) {
		switch c {
		case '\n':
			line++
		case ',', ':', '-', '?', '[', '{':
			if marks++; marks > maxYAMLMarks {
				b.exceeded, b.line = "has more than 300,000 of YAML's marks (, : - ? [ {)", line
				return false
			}
		}
	}
	return true
}
