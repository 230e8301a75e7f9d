package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Format is the version of the file's layout:
//
//	meta/format, meta/instance, meta/migrations/<name>
//	accounts/<account>/<table>/<id> = JSON
//
// A change to the records of a table needs no new format, but a Migration.
// Format 1 had no migrations.
const Format = 2

// FileName is the state file's name in the data folder.
const FileName = "state.db"

const (
	metaBucket       = "meta"
	accountsBucket   = "accounts"
	migrationsBucket = "migrations"
	formatKey        = "format"
	instanceKey      = "instance"

	lockWait = 500 * time.Millisecond
	private  = 0o600
)

// ErrLocked is wrapped by the error about a state file that a server has open.
var ErrLocked = errors.New("another bunnysim is using it")

// Open opens the state file in dir, and makes both if they are missing. It
// changes nothing in a file that it refuses.
func Open(dir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); err != nil {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("make the state file %s: %w", path, err)
		}
	}
	instance, err := Check(path)
	if err != nil {
		return nil, err
	}
	db, err := bolt.Open(path, private, &bolt.Options{Timeout: lockWait, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, unusable(path, err)
	}
	// A copy may have come with another mode. Some file systems have none to set.
	_ = os.Chmod(path, private)
	return &Store{db: db, instance: instance}, nil
}

// Path returns the absolute path of the state file.
func (s *Store) Path() string { return s.db.Path() }

// Check reads all of a state file, and returns its instance's ID if Open would
// accept it. It writes nothing.
func Check(path string) (instance string, err error) {
	defer func() { err = unusable(path, err) }()
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < smallestFile {
		return "", damage("it is too short")
	}
	// Opened for reading, bbolt takes a lock and looks at no page but the first two.
	db, err := bolt.Open(path, private, &bolt.Options{Timeout: lockWait, ReadOnly: true})
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err := checkPages(file, db.Info().PageSize); err != nil {
		return "", err
	}
	err = db.View(func(tx *bolt.Tx) error {
		if instance, err = identify(tx); err != nil {
			return err
		}
		return checkRecords(tx.Bucket([]byte(accountsBucket)), accountsBucket, 0)
	})
	return instance, err
}

// Locked reports whether a server has this state file open.
func Locked(path string) bool {
	db, err := bolt.Open(path, private, &bolt.Options{Timeout: time.Nanosecond, ReadOnly: true})
	if err == nil {
		db.Close()
	}
	return errors.Is(err, bolterrors.ErrTimeout)
}

// unusable says what is wrong with a file, and what to do about it.
func unusable(path string, err error) error {
	_, damaged := errors.AsType[damage](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("the state file %s is locked: %w; stop that, or choose another --data-dir", path, ErrLocked)
	case damaged, errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		return fmt.Errorf("the state file %s is damaged (%w) and was left as it is: restore a copy, or move it away to start afresh", path, err)
	}
	return fmt.Errorf("the state file %s cannot be used: %w", path, err)
}

// identify checks the format, and returns the instance's ID.
func identify(tx *bolt.Tx) (string, error) {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil || meta.Get([]byte(formatKey)) == nil {
		return "", errors.New("it is not bunnysim's; choose another --data-dir")
	}
	format, err := strconv.Atoi(string(meta.Get([]byte(formatKey))))
	if err == nil && format > Format {
		return "", fmt.Errorf("it has format %d and this bunnysim reads format %d; upgrade bunnysim, or choose another --data-dir", format, Format)
	}
	instance := string(meta.Get([]byte(instanceKey)))
	if format < 1 || instance == "" {
		return "", damage("its format or instance is unreadable")
	}
	return instance, nil
}

// create gives the file its name only once it is whole, so that neither a kill
// nor a full disk leaves one that looks damaged.
func create(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	instance := workload.RandomID(workload.LowerAlphanumeric, 12)
	draft := path + "." + instance
	defer os.Remove(draft)
	db, err := bolt.Open(draft, private, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		meta, err := tx.CreateBucket([]byte(metaBucket))
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket([]byte(accountsBucket))
		return errors.Join(err,
			meta.Put([]byte(formatKey), []byte(strconv.Itoa(Format))),
			meta.Put([]byte(instanceKey), []byte(instance)))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := publish(draft, path); err != nil {
		return err
	}
	// The name must be on disk too. Windows cannot sync a folder, and need not.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}

// publish names a draft, unless a server that started at the same moment was first.
func publish(draft, path string) error {
	if os.Link(draft, path) == nil {
		return nil
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(draft, path) // The file system has no links.
}
