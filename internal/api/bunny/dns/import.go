package dns

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api"
	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
)

// maxFailuresShown is how many lines a warning names.
const maxFailuresShown = 10

// errSkipped is for an entry that is right, and adds no record.
var errSkipped = errors.New("skipped")

type importResult struct{ RecordsSuccessful, RecordsFailed, RecordsSkipped int }

// identity is what makes a record the same as another.
type identity struct {
	kind       int
	name, data string
}

func (r record) identity() identity {
	return identity{r.Type, strings.ToLower(strings.TrimPrefix(r.Name, "@")), r.data()}
}

// importRecords adds the records of a zone file that the zone lacks. One that is wrong does not stop the others.
func importRecords(c core.Call) (result importResult, err error) {
	_, err = edit(c, func(z *zone) error {
		if !utf8.Valid(c.Body) {
			return api.Errorf(http.StatusBadRequest, "The zone file is not UTF-8 text. Save it as UTF-8.")
		}
		entries, err := splitEntries(string(c.Body))
		if err == nil && len(entries) == 0 {
			err = errors.New("it is empty")
		}
		if err != nil {
			return api.Errorf(http.StatusBadRequest, "The body must be a zone file, but %v.", err)
		}
		result, err = z.importEntries(c, entries)
		return err
	})
	return result, err
}

func (z zone) importEntries(c core.Call, entries []entry) (result importResult, err error) {
	existing, err := records.Prefixed(c.Tx, core.PartsOf(z.ID))
	if err != nil {
		return result, err
	}
	known := map[identity]bool{}
	for _, r := range existing {
		known[r.identity()] = true
	}
	var failures []string
	file := reader{domain: z.Domain, origin: z.Domain, owner: z.Domain, ttl: defaultTTL}
	for _, e := range entries {
		switch r, err := file.read(e); {
		case errors.Is(err, errSkipped), r != nil && known[r.identity()]:
			result.RecordsSkipped++
		case err != nil:
			result.RecordsFailed++
			failures = append(failures, fmt.Sprintf("line %d: %v", e.line, err))
		case r != nil:
			if err := z.add(c.Tx, r); err != nil {
				return result, err
			}
			known[r.identity()] = true
			result.RecordsSuccessful++
		}
	}
	if len(failures) > 0 {
		api.Warn(c, "Some records were not imported: "+strings.Join(failures[:min(len(failures), maxFailuresShown)], "; "))
	}
	return result, nil
}

// reader holds what a zone file's earlier entries have set. Its names are absolute, without the last dot.
type reader struct {
	domain, origin, owner string
	ttl                   int
}

// read returns no record for a directive.
func (f *reader) read(e entry) (*record, error) {
	fields := e.fields
	if strings.HasPrefix(fields[0], "$") {
		return nil, f.obey(fields)
	}
	if !e.indented {
		f.owner, fields = f.absolute(fields[0]), fields[1:]
	}
	r := record{recordSettings: recordSettings{TTL: f.ttl}}
	for ; len(fields) > 0; fields = fields[1:] {
		if ttl, ok := parseTTL(fields[0]); ok {
			r.TTL = ttl
		} else if !strings.EqualFold(fields[0], "IN") {
			break
		}
	}
	if len(fields) < 2 {
		return nil, errors.New("a record needs a type and a value")
	}
	cut := len(f.owner) - len(f.domain)
	if cut < 0 || len(f.owner) > maxString || !strings.EqualFold(("." + f.owner)[cut:], "."+f.domain) {
		return nil, fmt.Errorf("%.100q is no name in %s", f.owner, f.domain)
	}
	kind := strings.ToUpper(fields[0])
	r.Name, r.Type = f.owner[:max(cut-1, 0)], slices.Index(typeNames(), kind)
	switch {
	case kind == "SOA", kind == "NS" && r.Name == "": // they are the old name servers'
		return nil, errSkipped
	case r.Type < 0:
		return nil, fmt.Errorf("bunny.net has no %.20q records", kind)
	}
	if err := f.readData(&r, fields[1:]); err != nil {
		return nil, err
	}
	var report api.Report
	r.check("", &report)
	if err := report.Err(); err != nil {
		return nil, err
	}
	return &r, nil
}

func (f *reader) obey(directive []string) error {
	switch name := strings.ToUpper(directive[0]); {
	case name == "$ORIGIN" && len(directive) == 2:
		if origin := f.absolute(directive[1]); len(origin) <= maxString {
			f.origin = origin
			return nil
		}
	case name == "$TTL" && len(directive) == 2:
		if ttl, ok := parseTTL(directive[1]); ok {
			f.ttl = ttl
			return nil
		}
	}
	return errors.New("a directive must be $ORIGIN and a name, or $TTL and a time")
}

func (f *reader) absolute(name string) string {
	if name == "@" {
		return f.origin
	}
	if whole, ok := strings.CutSuffix(name, "."); ok {
		return whole
	}
	return name + "." + f.origin
}

// readData is the inverse of record.data.
func (f *reader) readData(r *record, fields []string) error {
	numbers := map[int][]*int{
		typeMX: {&r.Priority}, typeSRV: {&r.Priority, &r.Weight, &r.Port}, typeCAA: {&r.Flags}, typeSVCB: {&r.Priority}, typeHTTPS: {&r.Priority},
	}[r.Type]
	for _, number := range numbers {
		n, err := strconv.Atoi(fields[0])
		if err != nil || len(fields) < 2 {
			return fmt.Errorf("a %s record needs %d numbers and then a value", typeNames()[r.Type], len(numbers))
		}
		*number, fields = n, fields[1:]
	}
	switch r.Type {
	case typeCNAME, typePTR, typeNS, typeMX, typeSRV:
		if r.Value = f.absolute(fields[0]); len(fields) > 1 {
			return errors.New("more follows the record's target")
		}
		if r.Value == "" {
			r.Value = "." // as in a domain's refusal of all mail
		}
	case typeTXT:
		r.Value = strings.Join(fields, "")
	case typeCAA:
		r.Tag, r.Value = fields[0], strings.Join(fields[1:], " ")
	default:
		r.Value = strings.Join(fields, " ")
	}
	return nil
}
