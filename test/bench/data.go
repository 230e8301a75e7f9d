package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

func (b *bench) storage(ctx context.Context) ([]row, error) {
	const name = "/bench/large"
	s, err := b.serve(ctx, "--runtime", "sim")
	if err != nil {
		return nil, err
	}
	zone, err := ask[struct{ Password string }](ctx, s.as("bench"), "POST", "/storagezone", `{"Name": "bench", "Region": "DE"}`)
	if err != nil {
		return nil, err
	}
	files, content := s.as(zone.Password), bytes.Repeat([]byte("bunnysim"), 32<<20)
	err = errors.Join(files.send(ctx, "PUT", name, string(content)), os.Mkdir(b.path("bench"), 0o700), os.WriteFile(b.path(name), content, 0o600))
	if err != nil {
		return nil, err
	}
	nginx, err := b.nginx(ctx, "", "root "+b.dir+";", name)
	if err != nil {
		return nil, err
	}
	r := row{what: "A file of 256 MiB from Storage, against nginx", unit: " MB/s", atLeast: 0.7}
	r, err = r.inTurns(b.rounds, files.download(ctx, name), caller{url: nginx.url}.download(ctx, ""))
	return []row{r}, err
}

// download measures megabytes a second.
func (c caller) download(ctx context.Context, path string) func() (float64, error) {
	return func() (float64, error) {
		start := time.Now()
		body, err := c.open(ctx, "GET", path, nil)
		if err != nil {
			return 0, err
		}
		defer body.Close()
		// io.Discard would read through a small buffer of its own.
		size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, make([]byte, 1<<20))
		return float64(size) / 1e6 / time.Since(start).Seconds(), err
	}
}

func (b *bench) database(ctx context.Context) ([]row, error) {
	s, err := b.serve(ctx, "--runtime", "sim")
	if err != nil {
		return nil, err
	}
	db, err := s.newDatabase(ctx)
	if err == nil {
		err = db.execute(ctx, "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)")
	}
	if err != nil {
		return nil, err
	}
	writes, writeErr := db.rate(ctx, "INSERT INTO notes (text) VALUES ('note')")
	reads, err := db.rate(ctx, "SELECT text FROM notes WHERE id = 1")
	return []row{
		{what: "Database queries a second, 2 at a time: a read by key", ours: reads},
		{what: "Database queries a second, 2 at a time: a durable insert", ours: writes},
	}, errors.Join(writeErr, err)
}

// database is a caller of one database's SQL service.
type database struct{ caller }

func (s server) newDatabase(ctx context.Context) (database, error) {
	type created struct {
		ID string `json:"db_id"`
	}
	api := s.as("bench")
	db, err := ask[created](ctx, api, "POST", "/database/v2/databases", `{"name": "bench", "storage_region": "eu-west-1", "primary_regions": ["DE"], "replicas_regions": []}`)
	if err != nil {
		return database{}, err
	}
	token, err := ask[struct{ Token string }](ctx, api, "PUT", "/database/v2/databases/"+db.ID+"/auth/generate", `{"authorization": "full-access"}`)
	return database{caller{s.URL() + "/libsql/" + db.ID, map[string][]string{"Authorization": {"Bearer " + token.Token}}}}, err
}

func (d database) execute(ctx context.Context, sql string) error {
	type result struct{ Error struct{ Message string } }
	answer, err := ask[struct{ Results []result }](ctx, d.caller, "POST", "/v2/pipeline",
		strings.Replace(`{"requests": [{"type": "execute", "stmt": {"sql": "SQL"}}, {"type": "close"}]}`, "SQL", sql, 1))
	if err == nil && answer.Results[0].Error.Message != "" {
		err = errors.New(answer.Results[0].Error.Message)
	}
	return err
}

// rate measures the times a second that a statement runs, for three seconds.
func (d database) rate(ctx context.Context, sql string) (float64, error) {
	const span = 3 * time.Second
	var clients errgroup.Group
	var done atomic.Int64
	end := time.Now().Add(span)
	for range 2 {
		clients.Go(func() (err error) {
			for ; err == nil && time.Now().Before(end); done.Add(1) {
				err = d.execute(ctx, sql)
			}
			return err
		})
	}
	err := clients.Wait()
	return float64(done.Load()) / span.Seconds(), err
}
