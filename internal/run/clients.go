package run

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/api"
)

//go:embed node.cjs
var nodePreload string

// leadNode makes every Node process load node.cjs, which connects to the proxy's direct port.
func leadNode(scratch string, domains []string, port int) (api.Variable, error) {
	settings, err := json.Marshal(struct {
		Domains []string `json:"domains"`
		Port    int      `json:"port"`
	}{domains, port})
	path := filepath.Join(scratch, "node.cjs")
	err = errors.Join(err, os.WriteFile(path, []byte(nodePreload), 0o600), os.WriteFile(filepath.Join(scratch, "node.json"), settings, 0o600))
	return api.Variable{Name: "NODE_OPTIONS", Value: strings.TrimSpace("--require " + quote(path) + " " + os.Getenv("NODE_OPTIONS"))}, err
}

// leadPHP adds a folder to those that PHP reads settings from: its curl takes a CA from no variable.
func leadPHP(scratch, bundle string) (api.Variable, error) {
	const name = "PHP_INI_SCAN_DIR"
	dir := filepath.Join(scratch, "php")
	settings := fmt.Sprintf("curl.cainfo=%s\nopenssl.cafile=%[1]s\n", quote(bundle))
	err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "bunnysim.ini"), []byte(settings), 0o600))
	// An empty entry stands for PHP's own folder, and an empty variable for none.
	if before, set := os.LookupEnv(name); !set || before != "" {
		dir = before + string(os.PathListSeparator) + dir
	}
	return api.Variable{Name: name, Value: dir}, err
}

// leadWget gives wget a file of settings: built with GnuTLS, as on Debian, it takes a CA from no variable.
// That file takes the place of the user's own, and so ends with a copy of it.
func leadWget(scratch, bundle string) (api.Variable, error) {
	const name = "WGETRC"
	home, _ := os.UserHomeDir()
	own, _ := os.ReadFile(cmp.Or(os.Getenv(name), filepath.Join(home, ".wgetrc"))) // few have one
	path := filepath.Join(scratch, "wgetrc")
	return api.Variable{Name: name, Value: path}, os.WriteFile(path, fmt.Appendf(nil, "ca_certificate = %s\n%s", bundle, own), 0o600)
}

// quote writes a path as both NODE_OPTIONS and php.ini read it.
func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(path) + `"`
}

// maxScriptBytes is how much of a script is searched for clients.
const maxScriptBytes = 256 << 10

// unledClients returns a warning for each client in a command, or in the script
// that it names, which is known to go past the proxy.
func unledClients(args []string) (warnings []string) {
	text := strings.Join(append([]string{filepath.Base(args[0])}, args[1:]...), " ")
	for _, path := range args[:min(len(args), 2)] {
		text += "\n" + readScript(path)
	}
	text = regexp.MustCompile(`(?m)^\s*(#|//).*`).ReplaceAllString(text, "")
	// A command starts a line, or follows a shell's operator or its -c.
	const command = `(?m)(^|[;&|(]|\s-\w*c\s|\b(then|do|exec)\s)\s*(\S*/)?`
	for _, client := range []struct{ pattern, warning string }{
		{command + `(java|mvnw?|gradlew?|kotlin|groovy|sbt)(\.exe)?(\s|$)`, "The JVM ignores proxy variables"},
		{command + `s3cmd\s`, "s3cmd ignores proxy variables"},
		{command + `(sudo|doas|ssh|env -i)\s`, "What runs under sudo, ssh or `env -i` does not get the proxy's variables"},
		{command + `(docker|podman)[ -](run|exec|compose)\s`, "What runs in a container does not get the proxy's variables"},
		{command + `docker\s+(login|push|pull)\s.*\bbunny\.net\b`, "The Docker engine does not use the proxy"},
		{`\b(file_get_contents|fopen)\s*\(\s*["']https?://[\w.-]*\bbunny`, "PHP's file_get_contents and fopen ignore proxy variables"},
	} {
		if regexp.MustCompile(client.pattern).MatchString(text) {
			warnings = append(warnings, client.warning+", so a production host that it names is the real one. Point it at the address in BUNNYSIM_URL.")
		}
	}
	return warnings
}

// readScript returns nothing for what is no text file.
func readScript(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return ""
	}
	if data, err := os.ReadFile(path); err == nil && utf8.Valid(data) {
		return string(data)
	}
	return ""
}
