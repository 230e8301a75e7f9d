package appfile_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/appfile"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// repeat joins n copies of a format, which may use the copy's number.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestAFilePastALimitIsRefusedWithThatLimit(t *testing.T) {
	testkit.Slow(t)
	nested := strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000)
	for _, c := range []struct{ name, text, want string }{
		{"app.json", "\n" + nested, "app.json:2: the file is nested more than 100 levels deep"},
		{"app.json", strings.Repeat("[", 4<<20), "nested more than 100 levels"},
		{"app.yaml", nested, "app.yaml:1: the file is nested more than 100 levels deep"},
		{"app.yaml", strings.Repeat("- ", 200) + "x", "nested more than 100 levels"},
		{"app.yaml", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 3000) + "]", "aliases expand until it holds more than 4 MB"},
		{"app.yaml", "a: &a {" + repeat(400, "k%d: 1,") + "}\nb: [" + strings.Repeat("{<<: *a},", 400) + "]", "aliases expand until it has more than 100,000 values"},
		{"app.json", "{" + repeat(200_000, `"k%d":1,`) + "}", "the file has more than 100,000 values"},
		{"app.yaml", repeat(200_000, "k%d: 1\n"), "app.yaml:100000: the file has more than 100,000 values"},
		{"app.yaml", "[" + strings.Repeat("1,", 2_000_000) + "]", "more than 300,000 of YAML's marks"},
		{"app.yaml", strings.Repeat("#", 4<<20+1), "larger than 4 MB"},
	} {
		inFolder(t, c.name, c.text)
		_, err := appfile.Load(c.name)
		wantError(t, err, c.want)
	}
}

func TestBracketsInStringsAndCommentsAreNoNesting(t *testing.T) {
	brackets := strings.Repeat("[{", 200)
	file := load(t, "bunny.jsonc", `// `+brackets+`
		{"app": {"name": "a", /* `+brackets+` */ "containers": {"web": {"image": "a", "env": {"A": "\/\"`+brackets+`"}}}}}`)
	if got := file.App.Containers[0].Variables[0].Value; got != `/"`+brackets {
		t.Errorf("got %s", got)
	}
}

// shapes are files that grow with n in each way that a file can.
func shapes() map[string]func(n int) (app, env string) {
	web := func(members string) string {
		return `{"app": {"name": "a", "containers": {"web": {"image": "a", ` + members + `}}}}`
	}
	return map[string]func(int) (string, string){
		"variables": func(n int) (string, string) {
			return web(`"env": {` + repeat(n, `"A%d": "B%[1]d",`) + `}`), repeat(n, "B%d='x'\n")
		},
		"volumes": func(n int) (string, string) {
			return web(`"volumes": [` + repeat(n, `{"mount": "/%d"},`) + `]`), ""
		},
		"endpoints": func(n int) (string, string) {
			return web(`"endpoints": [` + strings.Repeat(`{"type": "cdn"},`, n) + `]`), ""
		},
		"values under a long key": func(n int) (string, string) {
			return web(`"` + strings.Repeat("k", 10*n) + `": [` + strings.Repeat("1,", n) + `]`), ""
		},
	}
}

func readShape(tb testing.TB) {
	file := testkit.Value(appfile.Load("bunny.jsonc"))(tb)
	testkit.Must(tb, file.AddEnvFile(".env"))
	file.Request()
}

func writeShape(tb testing.TB, app, env string) {
	tb.Chdir(tb.TempDir())
	testkit.Must(tb, os.WriteFile("bunny.jsonc", []byte(app), 0o600))
	testkit.Must(tb, os.WriteFile(".env", []byte(env), 0o600))
}

func TestMemoryGrowsNoFasterThanTheFile(t *testing.T) {
	for name, shape := range shapes() {
		allocated := func(n int) uint64 {
			app, env := shape(n)
			writeShape(t, app, env)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			readShape(t)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(300), allocated(3000); large > 20*small {
			t.Errorf("ten times the %s allocate %d bytes, against %d", name, large, small)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, shape := range shapes() {
		for _, n := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				app, env := shape(n)
				writeShape(b, app, env)
				for b.Loop() {
					readShape(b)
				}
			})
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range forms() {
		f.Add(text, "RATE=\"a\\\"\nb\" # c\nexport CITY='x'\n")
	}
	f.Fuzz(func(t *testing.T, app, env string) {
		inFolder(t, "app", app, ".env", env)
		file, err := appfile.Load("app")
		if err == nil {
			err = file.AddEnvFile(".env")
			file.Request()
		}
		if err != nil && !strings.HasPrefix(err.Error(), "app") && !strings.HasPrefix(err.Error(), ".env") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
