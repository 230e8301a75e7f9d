package storage_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// BenchmarkDownload fetches one large file from bunnysim and from nginx in turn, and reports the ratio of their speeds.
func BenchmarkDownload(b *testing.B) {
	const size = 256 << 20
	dir := b.TempDir()
	z := newZone(b, servertest.Serve(b, "--data-dir", dir).Client, "files")
	upload, err := z.try("PUT", "big", io.LimitReader(rand.NewChaCha8([32]byte{}), size))
	testkit.Must(b, err)
	upload.Body.Close()
	fromNginx := z
	fromNginx.client.BaseURL = startNginx(b, contentFiles(b, filepath.Join(dir, "storage"))[0])

	buffer := make([]byte, 1<<20)
	download := func(z zone) time.Duration {
		began := time.Now()
		response, err := z.try("GET", "big", nil)
		testkit.Must(b, err)
		defer response.Body.Close()
		equal(b, "length", size, testkit.Value(io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, buffer))(b))
		return time.Since(began)
	}
	var ours, theirs time.Duration
	for b.Loop() {
		ours += download(z)
		theirs += download(fromNginx)
	}
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "of-nginx")
}

// startNginx serves a file as /files/big, and returns the server's URL.
func startNginx(b *testing.B, file string) string {
	listener := testkit.Value(net.Listen("tcp", "127.0.0.1:0"))(b)
	address, dir := listener.Addr().String(), b.TempDir()
	listener.Close()
	config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
		http { access_log off; sendfile on; server { listen %s; location = /files/big { alias %s; } } }`, address, file)
	testkit.Must(b, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	nginx := exec.Command(testkit.Program(b, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	testkit.Must(b, nginx.Start())
	b.Cleanup(func() {
		_ = nginx.Process.Kill()
		_ = nginx.Wait() // its error is the kill
	})
	testkit.Eventually(b, "nginx to listen", func() bool {
		response, err := http.Head("http://" + address)
		return err == nil && response.Body.Close() == nil
	})
	return "http://" + address
}
