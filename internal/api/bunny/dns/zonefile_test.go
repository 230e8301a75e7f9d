package dns

import (
	"strings"
	"testing"
)

func FuzzZoneFile(f *testing.F) {
	f.Add("$TTL 1h\n@ IN MX ( 10\n mail ) ; x\n\tTXT \"a\\\"\\200\" b\n$ORIGIN x\n_a._b SRV 1 2 3 .\nc CAA 0 issue \"\"\nd HTTPS 1 . alpn=\"h2\"")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := splitEntries(text)
		file := reader{domain: "a.test", origin: "a.test", owner: "a.test"}
		for _, e := range entries {
			if r, _ := file.read(e); r != nil && strings.ContainsAny(r.Name+r.data(), "\r\n") {
				t.Fatalf("the record %+v would be exported as two lines", r)
			}
		}
	})
}
