package compose

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/bunnysim/bunnysim/internal/api/bunny/mc"
	"github.com/bunnysim/bunnysim/internal/appfile"
)

// Loopback takes the place of a sibling's name. To some programs "localhost" is ::1, or a Unix socket.
const Loopback = "127.0.0.1"

// variables merges a service's env_file and environment.
func (t *translation) variables(service types.ServiceConfig) (map[string]string, error) {
	merged := map[string]string{}
	for _, file := range service.EnvFiles {
		values, err := t.readEnvFile(file, t.source.Environment.Clone().Merge(merged))
		if err != nil {
			return nil, fmt.Errorf("%s: the env_file of %s: %w", t.path, service.Name, err)
		}
		maps.Copy(merged, values)
	}
	for name, value := range service.Environment.Resolve(t.source.Environment.Resolve) {
		if value != nil {
			merged[name] = *value
		}
	}
	return merged, nil
}

func (t *translation) readEnvFile(file types.EnvFile, known types.Mapping) (map[string]string, error) {
	t.Inputs = append(t.Inputs, file.Path)
	// A folder named .env is usually Python's virtual environment.
	if info, err := os.Stat(file.Path); !bool(file.Required) && (errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()) {
		return nil, nil
	}
	text, err := appfile.ReadText(file.Path)
	if err != nil {
		return nil, err
	}
	if file.Format == "raw" {
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") || !strings.Contains(line, "=") })
		return types.NewMapping(lines), nil
	}
	values, err := dotenv.UnmarshalWithLookup(text, known.Resolve)
	if err != nil {
		// The library goes on to quote the line, which may hold a password.
		cause := regexp.MustCompile(`(?s)( in variable name|(quoted value)) .*`).ReplaceAllString(err.Error(), "$2")
		return nil, fmt.Errorf("%s: %s", file.Path, cause)
	}
	return values, nil
}

// siblings finds the names of services where they stand for hosts. A name alone is
// not enough: in POSTGRES_USER=postgres it is none, nor is it twice in redis://redis.
type siblings struct {
	names []string
	// inText matches what comes before a host, the host, and what follows.
	inText                 []*regexp.Regexp
	hostVariable, hostFlag *regexp.Regexp
}

func siblingsOf(services []types.ServiceConfig) siblings {
	var names, quoted []string
	for _, service := range services {
		names = append(names, service.Name, service.ContainerName, service.Hostname)
		for _, network := range service.Networks {
			if network != nil {
				names = append(names, network.Aliases...)
			}
		}
		for _, link := range service.Links {
			_, alias, _ := strings.Cut(link, ":")
			names = append(names, alias)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, name := range names {
		quoted = append(quoted, regexp.QuoteMeta(name))
	}
	host := "(" + strings.Join(quoted, "|") + ")"
	const port, end = `:(?:[89]\d|\d{3,5})`, `(?:$|[\s/?#,;)"'])`
	return siblings{
		names: names,
		inText: []*regexp.Regexp{
			regexp.MustCompile(`(://(?:[^\s/]*@)?)` + host + `((?::\d+)?` + end + `)`),
			regexp.MustCompile(`(^|[\s,=@("'])` + host + `(` + port + end + `)`),
			regexp.MustCompile(`((?i:\b(?:host|hostname|server|data source)=)|(?:^|\s)(?:-h|--host|--hostname)\s+)` + host + `(` + end + `)`),
		},
		hostVariable: regexp.MustCompile(`(?i)(HOSTS?|HOSTNAME|SERVERS?|ADDR|ADDRESS|ENDPOINT)$`),
		hostFlag:     regexp.MustCompile(`^(-h|--host|--hostname)$`),
	}
}

// replace returns text with loopback for each sibling. isHost says that all of it is expected to be a host.
func (s siblings) replace(text string, isHost bool) string {
	if isHost && slices.Contains(s.names, text) {
		return Loopback
	}
	for _, pattern := range s.inText {
		// Twice, since neighbours in a list share the comma between them.
		for range 2 {
			text = pattern.ReplaceAllString(text, "${1}"+Loopback+"${3}")
		}
	}
	return text
}

func (t *translation) setVariables(service types.ServiceConfig, c *mc.ContainerRequest) {
	written := t.Written[service.Name]
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := t.siblings.replace(written[name], t.siblings.hostVariable.MatchString(name))
		if value != written[name] {
			t.noteOf(siblingNote, name+" of "+service.Name)
		}
		c.Variables = append(c.Variables, mc.EnvironmentVariable{Name: name, Value: value})
	}
}

const siblingNote = "containers share one network and have no names for each other, so " + Loopback + " replaces a service's name in %s"

func (t *translation) command(service string, words []string) (replaced []string) {
	for i, word := range words {
		if strings.ContainsRune(word, '\u00a0') {
			t.noteOf("a no-break space, as pasted from a web page, separates no words in the command of %s", service)
		}
		replaced = append(replaced, t.siblings.replace(word, i > 0 && t.siblings.hostFlag.MatchString(words[i-1])))
	}
	if !slices.Equal(words, replaced) {
		t.noteOf(siblingNote, "the command of "+service)
	}
	return replaced
}
