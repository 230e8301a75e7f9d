package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// nginxConfig takes a folder, the directives of the http block, an address, and those of its one location.
const nginxConfig = `daemon off;
user root;
worker_processes auto;
pid %[1]s/nginx.pid;
events {}
http {
	access_log off;
	sendfile on;
	keepalive_requests 1000000;
	proxy_temp_path %[1]s/temp;
	proxy_cache_path %[1]s/cache keys_zone=cache:1m;
	%[2]s
	server {
		listen %[3]s;
		location / { %[4]s }
	}
}`

// nginx starts one, and returns its URL at its first answer to path.
func (b *bench) nginx(ctx context.Context, http, location, path string) (site, error) {
	address, err := freeAddress()
	if err != nil {
		return site{}, err
	}
	dir, err := os.MkdirTemp(b.dir, "nginx-")
	if err != nil {
		return site{}, err
	}
	config, served := filepath.Join(dir, "nginx.conf"), site{url: "http://" + address + path}
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, dir, http, address, location), 0o600); err != nil {
		return site{}, err
	}
	_, err = b.launch(ctx, served, "nginx", "-e", "stderr", "-c", config)
	return served, err
}
