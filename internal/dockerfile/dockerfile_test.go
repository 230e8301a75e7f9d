package dockerfile_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bunnysim/bunnysim/internal/dockerfile"
)

const stages = `# syntax=docker/dockerfile:1
ARG HOME_DIR=/srv
FROM node:22 AS base
ARG HOME_DIR
ARG PORT=80
workdir ${HOME_DIR}/app
COPY package*.json \
  # and the lock
  yarn.lock ./
RUN --mount=type=cache,target=/c --mount=type=bind,src=patches,target=/p npm ci
EXPOSE $PORT

FROM base AS dev
RUN <<EOF
COPY not an instruction
EOF
COPY --chown=node ["my src", "src"]
ADD vendor.tar.gz https://example.com/a /opt/
RUN mkdir -p tmp && chown node tmp
VOLUME ["/data"]

FROM nginx
COPY --from=dev /srv/app/dist /www
COPY nginx.conf conf/
COPY ../site.conf /etc/site.conf
`

func TestCopiesAreFollowedThroughStages(t *testing.T) {
	want := dockerfile.Image{Ports: []string{"3000"}, Volumes: []string{"/data"}, Copies: []dockerfile.Copy{
		{Source: "package*.json", Target: "/srv/app", IntoFolder: true, Used: true},
		{Source: "yarn.lock", Target: "/srv/app", IntoFolder: true, Used: true},
		{Source: "patches", Used: true},
		{Source: "my src", Target: "/srv/app/src"},
		{Source: "vendor.tar.gz", IntoFolder: true},
	}}
	if diff := cmp.Diff(want, dockerfile.Parse(stages, "DEV", map[string]string{"PORT": "3000"})); diff != "" {
		t.Error(diff)
	}
	last := dockerfile.Parse(stages, "", nil).Copies
	if diff := cmp.Diff([]dockerfile.Copy{
		{Source: "nginx.conf", IntoFolder: true}, {Source: "site.conf", Target: "/etc/site.conf"}, {Source: "package*.json", Used: true},
	}, last[:3]); diff != "" {
		t.Error(diff)
	}
}

func FuzzNoSourceLeavesTheContext(f *testing.F) {
	f.Add(stages, "dev")
	f.Fuzz(func(t *testing.T, text, target string) {
		for _, c := range dockerfile.Parse(text, target, nil).Copies {
			if !filepath.IsLocal(c.Source) {
				t.Errorf("the source %q", c.Source)
			}
		}
	})
}
