package dev

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestRulesFollowTheDockerfileUnlessTheUserHasSome(t *testing.T) {
	const node = "FROM node\nWORKDIR /app\nCOPY package*.json ./\nRUN npm ci\nCOPY . .\n"
	for _, c := range []struct {
		name, dockerfile, service string
		options                   Options
		want                      []string
	}{
		{"what no RUN follows is synced", node, "", Options{}, []string{"rebuild .[package*.json]", "sync . /app"}},
		{"what is compiled is rebuilt", "FROM go\nWORKDIR /app\nCOPY . .\nRUN go build", "", Options{}, []string{"rebuild ."}},
		{"a file keeps its name in a folder", "FROM x\nCOPY package.json /etc/\nCOPY src /srv", "", Options{Restart: true}, []string{
			"sync+restart package.json /etc/package.json", "sync+restart src /srv",
		}},
		{"a bind mount wins, but not over packages", node, "volumes: ['./src:/app/src']", Options{}, []string{
			"sync src /app/src", "rebuild .[package*.json]", "rebuild . otherwise",
		}},
		{"a volume is left alone", node, "volumes: ['data:/app/data']", Options{Sync: []string{"web=.:/app/"}}, []string{
			"sync . /app not [data]", "rebuild .[package*.json]", "rebuild . otherwise",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			testkit.Must(t, os.Mkdir("src", 0o755))
			compose := "services: {web: {build: ., " + c.service + "}}\nvolumes: {data: {}}"
			for name, text := range map[string]string{"Dockerfile": c.dockerfile, "compose.yaml": compose, "package.json": ""} {
				testkit.Must(t, os.WriteFile(name, []byte(text), 0o600))
			}
			c.options.Path = "."
			var got []string
			for _, rule := range testkit.Value(Read(c.options))(t).rules["web"] {
				text := fmt.Sprintf("%s %s%v %s not %v", rule.Action, rule.Path, rule.Include, rule.Target, rule.Masked)
				if text = strings.TrimSpace(strings.NewReplacer(" not []", "", "[]", "").Replace(text)); rule.Fallback {
					text += " otherwise"
				}
				if !slices.Contains([]string{"Dockerfile", ".dockerignore"}, filepath.Base(rule.Path)) {
					got = append(got, text)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
