package hrana_test

import (
	"net/http"
	"testing"

	"github.com/bunnysim/bunnysim/internal/testkit"
)

func TestFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	testkit.OnSmallDisk(t, "4m", func(disk testkit.Disk) {
		c := startIn(t, disk.Dir)
		c.query("CREATE TABLE t (a)", "INSERT INTO t VALUES ('kept')")
		disk.Fill()
		const large = "INSERT INTO t VALUES (randomblob(5e5))"
		c.fails(execute(large), "SQLITE_FULL", "data folder is full")
		c.query("BEGIN", large)
		c.fails(execute("COMMIT"), "SQLITE_FULL", "data folder is full")
		c.another().want("SELECT a FROM t", "kept")
		refused(t, startIn(t, disk.Dir+"/new").try(), http.StatusServiceUnavailable, "data folder is full")

		c.access.File.Close()
		disk.Free()
		c = startIn(t, disk.Dir)
		c.query("INSERT INTO t VALUES ('new')")
		c.want("SELECT a FROM t", "kept, new")
		c.want("PRAGMA integrity_check", "ok")
	})
}
