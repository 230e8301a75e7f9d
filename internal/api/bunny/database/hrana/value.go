package hrana

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/sqlite"
)

// value is an argument, as it is sent.
type value sqlite.Value

func (v *value) UnmarshalJSON(data []byte) error {
	var sent struct {
		Type   string          `json:"type"`
		Value  json.RawMessage `json:"value"`
		Base64 *string         `json:"base64"`
	}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	var text string
	isText := bytes.HasPrefix(sent.Value, []byte(`"`)) && json.Unmarshal(sent.Value, &text) == nil
	var err error
	switch sent.Type {
	case "null":
		v.Type = sqlite.Null
		return nil
	case "integer":
		v.Type = sqlite.Integer
		v.Int, err = strconv.ParseInt(text, 10, 64)
		return need(err == nil, `an integer's value must be a string that holds 64 bits, such as "42"`)
	case "float":
		v.Type = sqlite.Float
		v.Float, err = strconv.ParseFloat(string(sent.Value), 64)
		return need(err == nil, "a float's value must be a number")
	case "text":
		v.Type, v.Bytes = sqlite.Text, []byte(text)
		return need(isText, "a text's value must be a string")
	case "blob":
		if v.Type = sqlite.Blob; sent.Base64 != nil {
			v.Bytes, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(*sent.Base64, "="))
		}
		return need(sent.Base64 != nil && err == nil, "a blob must have its bytes in base64")
	}
	return fmt.Errorf("a value's type must be null, integer, float, text or blob, not %.50q", sent.Type)
}

// rowSize is at least the size of a row's JSON, which can be six times that of its values.
func rowSize(row []sqlite.Value) int {
	size := len("[],")
	for _, v := range row {
		size += len(`{"type":"float","value":-1.2345678901234567e-100},`)
		if v.Type == sqlite.Blob {
			size += base64.RawStdEncoding.EncodedLen(len(v.Bytes))
			continue
		}
		size += len(v.Bytes)
		for _, r := range string(v.Bytes) {
			switch {
			case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
				size++
			case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
				size += len(`u0000`)
			}
		}
	}
	return size
}

// appendRow appends a row's JSON.
func appendRow(out []byte, row []sqlite.Value) []byte {
	out = append(out, '[')
	for i, v := range row {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendValue(out, v)
	}
	return append(out, ']')
}

func appendValue(out []byte, v sqlite.Value) []byte {
	switch v.Type {
	case sqlite.Integer:
		return fmt.Appendf(out, `{"type":"integer","value":"%d"}`, v.Int)
	case sqlite.Float:
		if math.IsInf(v.Float, 0) {
			return append(out, `{"type":"float","value":null}`...) // JSON has no infinity
		}
		number := strconv.FormatFloat(v.Float, 'g', -1, 64)
		if !strings.ContainsAny(number, ".e") {
			number += ".0" // or Python would read an int
		}
		return fmt.Appendf(out, `{"type":"float","value":%s}`, number)
	case sqlite.Text:
		text, _ := json.Marshal(string(v.Bytes)) // any string can be encoded
		return fmt.Appendf(out, `{"type":"text","value":%s}`, text)
	case sqlite.Blob:
		return fmt.Appendf(out, `{"type":"blob","base64":"%s"}`, base64.RawStdEncoding.EncodeToString(v.Bytes))
	}
	return append(out, `{"type":"null"}`...)
}
