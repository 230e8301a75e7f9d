package storage_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bunnysim/bunnysim/internal/server/servertest"
	"github.com/bunnysim/bunnysim/internal/testkit"
)

// version is the content of a file's nth upload. Its every line says which it is.
func version(n int64) string { return strings.Repeat(fmt.Sprintf("%15d\n", n), 4096) }

// overwrite uploads one version after another until a request fails, and counts those that were answered.
func (z zone) overwrite(path string, answered *atomic.Int64) {
	for {
		response, err := z.try("PUT", path, strings.NewReader(version(answered.Load()+1)))
		if err != nil {
			return
		}
		if response.Body.Close(); response.StatusCode != http.StatusCreated {
			z.t.Errorf("an upload was answered with %s", response.Status)
			return
		}
		answered.Add(1)
	}
}

// startUpload sends the start of a file, and leaves the request open until the returned writer is closed.
func (z zone) startUpload(path string, requests *sync.WaitGroup) *io.PipeWriter {
	reader, writer := io.Pipe()
	requests.Go(func() {
		if response, err := z.try("PUT", path, reader); err == nil {
			response.Body.Close()
		}
	})
	testkit.Value(io.WriteString(writer, version(0)))(z.t)
	return writer
}

func TestKillsLoseNothingAnsweredAndLeaveNoPartialFile(t *testing.T) {
	testkit.Slow(t)
	dir := t.TempDir()
	server := servertest.Serve(t, "--data-dir", dir)
	z := newZone(t, server.Client, "files")
	var answered [4]atomic.Int64

	for round := range int64(5) {
		var requests sync.WaitGroup
		for i := range answered {
			requests.Go(func() { z.overwrite(fmt.Sprint(i), &answered[i]) })
		}
		unfinished := z.startUpload("unfinished", &requests)
		enough := answered[0].Load() + 3 + round
		testkit.Eventually(t, "some uploads", func() bool {
			return min(answered[0].Load(), answered[1].Load(), answered[2].Load(), answered[3].Load()) >= enough
		})
		_ = server.Stop(os.Kill) // its error is the kill
		unfinished.CloseWithError(io.ErrUnexpectedEOF)
		requests.Wait()

		server = servertest.Serve(t, "--data-dir", dir)
		z.client = server.Client
		for i := range answered {
			// The upload that the kill cut off may have been stored.
			if got, n := z.get(fmt.Sprint(i)), answered[i].Load(); got != version(n) && got != version(n+1) {
				t.Fatalf("file %d has %d bytes that start with %.16q, and version %d was answered", i, len(got), got, n)
			}
		}
		equal(t, "files", []string{"0", "1", "2", "3"}, z.names(""))
		equal(t, "files on disk", len(answered), len(contentFiles(t, filepath.Join(dir, "storage"))))
	}
}

func TestUploadThatIsGivenUpLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	z := newZone(t, servertest.Sim(t, inDir(dir)).Client, "files")
	z.put("a", "old")
	onDisk := func(want int) {
		testkit.Eventually(t, fmt.Sprint(want, " files on disk"), func() bool { return len(contentFiles(t, filepath.Join(dir, "storage"))) == want })
	}
	var requests sync.WaitGroup
	upload := z.startUpload("a", &requests)
	onDisk(2)
	equal(t, "content meanwhile", "old", z.get("a"))
	upload.CloseWithError(io.ErrUnexpectedEOF)
	requests.Wait()
	onDisk(1)
	equal(t, "content", "old", z.get("a"))
}

func TestZoneThatIsDeletedDuringAnUploadLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	z := newZone(t, s.Client, "files")
	var requests sync.WaitGroup
	upload := z.startUpload("a", &requests)
	testkit.Eventually(t, "the upload to start", func() bool { return len(contentFiles(t, filepath.Join(dir, "storage"))) == 1 })
	z.manage("DELETE", "", "").Want(http.StatusNoContent)
	upload.Close()
	requests.Wait()
	s.WaitLog("the files were deleted")
	equal(t, "on disk", nil, testkit.Value(filepath.Glob(filepath.Join(dir, "storage", "*", "*")))(t))
	equal(t, "files of a new zone of that name", nil, newZone(t, s.Client, "files").names(""))
}

func TestServerWhoseFilesWerePrunedHasEmptyZones(t *testing.T) {
	dir := t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	z := newZone(t, s.Client, "files")
	z.put("a", "old")
	s.Stop()
	testkit.Must(t, os.RemoveAll(filepath.Join(dir, "storage")))
	s.Start()
	equal(t, "files", nil, z.names(""))
	z.put("a", "new")
}

func TestFilesOfAZoneThatWentBeforeAKillAreRemovedAtTheStart(t *testing.T) {
	dir, saved := t.TempDir(), t.TempDir()
	s := servertest.Sim(t, inDir(dir))
	z := newZone(t, otherAccount(s.Client, "other"), "files")
	z.put("a", "old")
	testkit.Must(t, os.CopyFS(saved, os.DirFS(filepath.Join(dir, "storage"))))
	z.manage("DELETE", "", "").Want(http.StatusNoContent)
	s.Stop()
	testkit.Must(t, os.CopyFS(filepath.Join(dir, "storage"), os.DirFS(saved)))
	s.Start()
	equal(t, "files on disk", nil, contentFiles(t, filepath.Join(dir, "storage")))
}
