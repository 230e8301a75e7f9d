package dns

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
	"github.com/bunnysim/bunnysim/internal/state"
)

// maxString is the most bytes that one string of a TXT record holds.
const maxString = 255

// typeNames are by type. Those in lower case are bunny.net's own, which no zone file can hold.
func typeNames() []string {
	return strings.Fields("A AAAA CNAME TXT MX redirect flatten pullzone SRV CAA PTR script NS SVCB HTTPS TLSA")
}

// exportZone answers with a zone file, as BIND reads it.
func exportZone(store *state.Store) echo.HandlerFunc {
	return func(c echo.Context) error {
		var z wholeZone
		err := store.View(api.Account(c), func(tx *state.Tx) (err error) {
			z, err = getZone(core.Call{Context: c, Tx: tx})
			return err
		})
		if err != nil {
			return err
		}
		var file strings.Builder
		fmt.Fprintf(&file, "$ORIGIN %s.\n", z.Domain)
		for _, r := range z.Records {
			name := typeNames()[r.Type]
			if r.Disabled || name != strings.ToUpper(name) {
				file.WriteString("; ")
			}
			fmt.Fprintf(&file, "%s\t%d\tIN\t%s\t%s\n", cmp.Or(r.Name, "@"), r.TTL, name, r.data())
		}
		return c.String(http.StatusOK, file.String())
	}
}

// data is the part of a record's line that follows its type.
func (r record) data() string {
	target := escape(strings.TrimSuffix(r.Value, "."), ` ;()"\`) + "."
	switch r.Type {
	case typeCNAME, typePTR, typeNS:
		return target
	case typeMX:
		return fmt.Sprintf("%d %s", r.Priority, target)
	case typeSRV:
		return fmt.Sprintf("%d %d %d %s", r.Priority, r.Weight, r.Port, target)
	case typeCAA:
		return fmt.Sprintf("%d %s %s", r.Flags, escape(r.Tag, ` ;()"\`), quote(r.Value))
	case typeSVCB, typeHTTPS:
		return fmt.Sprintf("%d %s", r.Priority, escape(r.Value, `;()\`))
	case typeTXT:
		var parts []string
		for part := range slices.Chunk([]byte(r.Value), maxString) {
			parts = append(parts, quote(string(part)))
		}
		return strings.Join(parts, " ")
	}
	return escape(cmp.Or(r.LinkName, r.Value), `;()"\`)
}

func quote(text string) string { return `"` + escape(text, `"\`) + `"` }

// escape keeps a user's text on its line and in its field.
func escape(text, special string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b < ' ' || b > '~':
			fmt.Fprintf(&out, `\%03d`, b)
		case strings.IndexByte(special, b) >= 0:
			out.WriteString(`\` + string(b))
		default:
			out.WriteByte(b)
		}
	}
	return out.String()
}
