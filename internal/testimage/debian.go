package testimage

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
	"github.com/bunnysim/bunnysim/internal/workload"
)

// Software is a program that Debian packages.
type Software string

// The software that Debian makes images of. Each image also has sh, common
// commands, openssl, the system's root certificates, and the user 1000.
const (
	// Nginx serves /usr/share/nginx/html on port 80.
	Nginx Software = "nginx"
	// Postgres starts as Docker's official image does. It heeds PGDATA, POSTGRES_USER,
	// POSTGRES_PASSWORD and POSTGRES_DB, listens on 5432, and has psql and pg_isready.
	Postgres Software = "postgres"
	// Redis listens on 6379 and keeps its data in /data. It has redis-cli.
	Redis Software = "redis"
	// Node and Python have their interpreter, node or python3, and no package manager.
	Node   Software = "node"
	Python Software = "python"
)

const nginxConfig = `user nobody nogroup;
daemon off;
pid /tmp/nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	server { listen 80; root /usr/share/nginx/html; }
}
`

const postgresStart = `#!/bin/sh
set -e
if [ "$(id -u)" = 0 ]; then
	mkdir -p "$PGDATA"
	chown -R postgres "$PGDATA"
	exec setpriv --reuid postgres --regid postgres --clear-groups "$0" "$@"
fi
if [ ! -s "$PGDATA/PG_VERSION" ]; then
	user=${POSTGRES_USER:-postgres}
	echo "${POSTGRES_PASSWORD:?must be set}" >/tmp/password
	initdb --no-sync --no-locale --encoding UTF8 --username "$user" --pwfile /tmp/password --auth trust
	echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
	if [ "${POSTGRES_DB:-$user}" != postgres ]; then
		echo "CREATE DATABASE \"${POSTGRES_DB:-$user}\"" | postgres --single -F postgres >/dev/null
	fi
fi
exec postgres -c listen_addresses='*' -c jit=off "$@"
`

// Debian makes an image of this machine's copy of a program, with config on top
// of its defaults. It has no entry point, so it also serves as a Dockerfile's FROM.
// The image is named by its content and stays in the engine, for every test process to share.
func Debian(t testing.TB, software Software, config Config) workload.Image {
	t.Helper()
	docker := reachNative(t, string(software))
	files := debianBase(t)
	defaults := software.install(t, files)
	config.Env = slices.Concat([]string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"}, defaults.Env, config.Env)
	config.Expose, config.Volumes = append(defaults.Expose, config.Expose...), append(defaults.Volumes, config.Volumes...)
	if config.Cmd == nil {
		config.Cmd = defaults.Cmd
	}

	sum := sha256.New()
	fmt.Fprint(sum, config)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprint(sum, path, files[path])
	}
	name := workload.Image{Repository: "docker.io/bunnysim/debian-" + string(software), Tag: fmt.Sprintf("%x", sum.Sum(nil)[:6])}
	if docker.imageID(t, name) == "" {
		docker.load(t, name, assemble(t, files.layer(t), nil, config))
	}
	return name
}

func debianBase(t testing.TB) fileSystem {
	const roots = "/etc/ssl/certs/ca-certificates.crt"
	files := fileSystem{
		"/tmp/":                 {mode: 0o1777},
		"/etc/passwd":           {mode: 0o644, text: "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/tmp:/bin/sh\napp:x:1000:1000::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"},
		"/etc/group":            {mode: 0o644, text: "root:x:0:\npostgres:x:999:\napp:x:1000:\nnogroup:x:65534:\n"},
		"/usr/lib/ssl/cert.pem": {link: roots},
	}
	files.copy(t, roots)
	programs := []string{"/bin/sh"}
	for _, command := range []string{"cat", "chmod", "chown", "cp", "env", "id", "ls", "mkdir", "mv", "openssl", "rm", "setpriv", "sleep", "touch"} {
		programs = append(programs, "/usr/bin/"+command)
	}
	files.copyPrograms(t, programs...)
	return files
}

// install adds the software's files, and returns how it is started.
func (s Software) install(t testing.TB, files fileSystem) Config {
	t.Helper()
	switch s {
	case Nginx:
		files.copyPrograms(t, "/usr/sbin/nginx")
		files["/etc/nginx/nginx.conf"] = file{mode: 0o644, text: nginxConfig}
		files["/usr/share/nginx/html/index.html"] = file{mode: 0o644, text: "<h1>Welcome to nginx!</h1>\n"}
		files["/var/lib/nginx/"], files["/var/log/nginx/"] = file{mode: 0o1777}, file{mode: 0o1777}
		return Config{Cmd: []string{"nginx"}, Expose: []string{"80/tcp"}}
	case Postgres:
		const data = "/var/lib/postgresql/data"
		home := filepath.Dir(newest(t, "/usr/lib/postgresql/*/bin"))
		for _, program := range []string{"bin/postgres", "bin/initdb", "bin/psql", "bin/pg_isready", "lib/plpgsql.so", "lib/dict_snowball.so"} {
			files.copyPrograms(t, filepath.Join(home, program))
			if strings.HasPrefix(program, "bin/") {
				files["/usr/local/"+program] = file{link: filepath.Join(home, program)}
			}
		}
		files.copy(t, "/usr/share/postgresql/"+filepath.Base(home), "man")
		files.copy(t, "/usr/share/zoneinfo/UTC")
		files["/usr/local/bin/start-postgres"] = file{mode: 0o755, text: postgresStart}
		files["/var/run/postgresql/"], files[data+"/"] = file{mode: 0o1777}, file{mode: 0o1777}
		return Config{Cmd: []string{"start-postgres"}, Env: []string{"PGDATA=" + data}, Expose: []string{"5432/tcp"}, Volumes: []string{data}}
	case Redis:
		files.copyPrograms(t, "/usr/bin/redis-server", "/usr/bin/redis-cli")
		files["/data/"] = file{mode: 0o1777}
		return Config{Cmd: []string{"redis-server", "--dir", "/data", "--protected-mode", "no"}, Expose: []string{"6379/tcp"}, Volumes: []string{"/data"}}
	case Node:
		files.copyPrograms(t, "/usr/bin/node")
		// Debian's own build keeps parts of Node in these; others have none.
		for _, part := range testkit.Value(filepath.Glob("/usr/share/nodejs/*"))(t) {
			if slices.Contains([]string{"acorn", "acorn-walk", "cjs-module-lexer", "undici"}, filepath.Base(part)) {
				files.copy(t, part)
			}
		}
		return Config{Cmd: []string{"node"}}
	case Python:
		library := filepath.Dir(newest(t, "/usr/lib/python3.*/lib-dynload"))
		files.copy(t, library, "test", "config-*")
		files.copyPrograms(t, append(testkit.Value(filepath.Glob(library+"/lib-dynload/*.so"))(t), "/usr/bin/python3")...)
		return Config{Cmd: []string{"python3"}, Env: []string{"PYTHONUNBUFFERED=1"}}
	}
	t.Fatalf("test image: there is none of %q", s)
	return Config{}
}

// newest returns the last path that matches a pattern.
func newest(t testing.TB, pattern string) string {
	t.Helper()
	found := testkit.Value(filepath.Glob(pattern))(t)
	if len(found) == 0 {
		testkit.Missing(t, "Debian's %s", pattern)
	}
	return found[len(found)-1]
}
