package appfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
)

// resolveFromDotenv gives each variable whose value is the name of a key in the
// .env beside the file that key's value, as the official CLI does.
func (r *reader) resolveFromDotenv(root *value) error {
	var variables []*mc.EnvironmentVariable
	for _, c := range r.App.Containers {
		for i := range c.Variables {
			variables = append(variables, &c.Variables[i])
		}
	}
	path := filepath.Join(filepath.Dir(r.Path), ".env")
	// A folder of that name is usually Python's virtual environment.
	if info, err := os.Stat(path); len(variables) == 0 || errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil
	}
	text, err := ReadText(path)
	if err != nil {
		return err
	}
	values := r.dotenvValues(path, text)
	var names []string
	var used budget
	for _, v := range variables {
		if value, ok := values[v.Value]; ok {
			v.Value, names = value, append(names, v.Name)
			used.spend(0, 0, len(value))
		}
	}
	if used.exceeded != "" {
		return remarkf(r.Path, root.line, "with the values of %s the file %s, which is the limit", path, used.exceeded)
	}
	if len(names) > 0 {
		r.note(root, "takes %s from %s", strings.Join(names, ", "), path)
	}
	return nil
}

// dotenvValues is as lenient as the official CLI, since other tools read the
// file too: the last of a name counts, and a line that sets nothing is skipped.
func (r *reader) dotenvValues(path, text string) map[string]string {
	values, escapes := map[string]string{}, unescaper()
	for entry := range envEntries(text) {
		switch {
		case !entry.assigned || strings.ContainsAny(entry.name, ".-"):
		case entry.unclosed:
			r.Notes = append(r.Notes, remarkf(path, entry.line, "%s has a quote that is not closed, so the rest of the file is ignored", entry.name))
		case entry.quote == '"':
			values[entry.name] = escapes.Replace(entry.text)
		case entry.quote == 0 && strings.HasPrefix(entry.text, "#"):
			values[entry.name] = ""
		default:
			values[entry.name] = entry.text
		}
	}
	return values
}
