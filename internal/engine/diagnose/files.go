package diagnose

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bunnysim/bunnysim/internal/runtime"
	"github.com/bunnysim/bunnysim/internal/workload"
)

const (
	// muchData is what a container may write outside its volumes without a finding.
	muchData = 100_000_000
	// longWrite is the real time over which a volume's growth is compared with the platform's speed.
	longWrite = 10 * time.Second
)

// DataOutsideVolume finds fault with a container that keeps a database, or much data, where a restart loses it.
func DataOutsideVolume(container string, written runtime.Written) (workload.Finding, bool) {
	var what, file string
	if i := slices.IndexFunc(written.Files, isDatabase); i >= 0 {
		file = written.Files[i].Path
		what = "a database's file, " + file + ","
	} else if written.Bytes >= muchData && len(written.Files) > 0 {
		file = written.Files[0].Path
		what = fmt.Sprintf("%s, with %s the largest file,", Size(written.Bytes), file)
	}
	fix := fmt.Sprintf("If it must last, mount a volume at %s.", path.Dir(file))
	if path.Dir(file) == "/" {
		fix = "If it must last, write it to a folder such as /data, and mount a volume there."
	}
	return workload.Finding{
		Code: workload.FindingDataOutsideVolume, Container: container, Fix: fix,
		Message: fmt.Sprintf("The container %s has written %s outside its volumes. Each restart and deploy deletes that.", container, what),
	}, what != ""
}

// isDatabase knows the files of SQLite, PostgreSQL, Redis, MySQL, MongoDB, DuckDB
// and LMDB by their names. Those in a cache or a temporary folder are meant to be lost.
func isDatabase(file runtime.WrittenFile) bool {
	lower := strings.ToLower(file.Path)
	if file.Bytes == 0 || strings.Contains(lower, "cache") || strings.Contains(lower, "/tmp/") {
		return false
	}
	return slices.Contains([]string{"pg_version", "pg_control", "ibdata1", "wiredtiger"}, path.Base(lower)) ||
		slices.Contains([]string{".db", ".db-wal", ".sqlite", ".sqlite3", ".rdb", ".aof", ".ibd", ".wt", ".duckdb", ".mdb"}, path.Ext(lower))
}

// VolumeFull finds fault with a volume of which an instance holds more than its size.
func VolumeFull(volume workload.Volume, usedBytes int64) (workload.Finding, bool) {
	return workload.Finding{
		Code: workload.FindingVolumeFull, Subject: volume.ID,
		Message: fmt.Sprintf("The volume %s holds %s, and its size is %s. On the platform the writes past that fail.", volume.Name, Size(usedBytes), Size(volume.Bytes)),
		Fix:     "Make the volume larger, or delete data from it.",
	}, volume.Bytes > 0 && usedBytes > volume.Bytes
}

// Growth follows the size of one volume instance.
type Growth struct {
	// since and from are the last reading up to which it grew no faster than the limit.
	since time.Time
	from  int64
}

// Judge takes a reading, and finds fault if the instance has long been growing
// faster than the platform writes. A limit of zero is none.
func (g *Growth) Judge(volume workload.Volume, now time.Time, usedBytes, bytesPerSecond int64) (workload.Finding, bool) {
	span := now.Sub(g.since)
	rate := float64(usedBytes-g.from) / span.Seconds()
	if bytesPerSecond == 0 || g.since.IsZero() || span <= 0 || rate <= float64(bytesPerSecond) {
		g.since, g.from = now, usedBytes
		return workload.Finding{}, false
	}
	return workload.Finding{
		Code: workload.FindingVolumeTooSlow, Subject: volume.ID,
		Message: fmt.Sprintf("The volume %s grew by %s a second for %v. On the platform it can be written at %s a second.",
			volume.Name, Size(int64(rate)), span.Round(time.Second), Size(bytesPerSecond)),
		Fix: "Allow for slower writes, or keep large files in object storage.",
	}, span >= longWrite
}

// Size writes a number of bytes in decimal units.
func Size(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.2f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}
