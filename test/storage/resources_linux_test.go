package storage_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestFullDiskIsNamedAndLosesNothing(t *testing.T) {
	testkit.OnSmallDisk(t, "8m", func(disk testkit.Disk) {
		s := servertest.Sim(t, inDir(disk.Dir))
		z, unused := newZone(t, s.Client, "files"), newZone(t, s.Client, "unused")
		z.put("a", "old")
		disk.Fill()
		for _, z := range []zone{z, unused} {
			contains(t, z.want(http.StatusInsufficientStorage, "PUT a", version(1)).body, "The disk that holds bunnysim's data folder is full")
		}
		equal(t, "content", "old", z.get("a"))

		disk.Free()
		z.put("a", version(1))
		unused.put("a", version(1))
		equal(t, "files on disk", 2, len(contentFiles(t, filepath.Join(disk.Dir, "storage"))))
	})
}

func TestGigabyteGoesUpAndDownInFlatMemory(t *testing.T) {
	testkit.Slow(t)
	const size = 1 << 30
	server := servertest.Serve(t)
	z := newZone(t, server.Client, "files")
	before := peakMemory(t, server)

	sent, received := sha256.New(), sha256.New()
	upload, err := z.try("PUT", "big", io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), sent))
	testkit.Must(t, err)
	upload.Body.Close()
	equal(t, "status", http.StatusCreated, upload.StatusCode)
	download, err := z.try("GET", "big", nil)
	testkit.Must(t, err)
	defer download.Body.Close()
	equal(t, "length", size, testkit.Value(io.Copy(received, download.Body))(t))
	equal(t, "content", sent.Sum(nil), received.Sum(nil))

	grown := peakMemory(t, server) - before
	t.Logf("the peak of memory grew by %d kB", grown>>10)
	if grown > size/32 {
		t.Errorf("the peak of memory grew by %d MB", grown>>20)
	}
}

func peakMemory(t *testing.T, server *servertest.Process) (bytes int64) {
	status := testkit.Value(os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Cmd.Process.Pid)))(t)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	testkit.Value(fmt.Sscan(line, &bytes))(t)
	return bytes << 10
}
