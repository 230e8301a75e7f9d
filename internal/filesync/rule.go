// Package filesync watches a project's files, and says which of them changed
// under which rule. It only reads, never follows a link, and knows no container.
package filesync

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// Action is what a change of a file calls for. The names are those of Compose's develop.watch.
type Action string

// The actions of a rule.
const (
	Sync        Action = "sync"
	SyncRestart Action = "sync+restart"
	SyncExec    Action = "sync+exec"
	Restart     Action = "restart"
	Rebuild     Action = "rebuild"
)

// Copies reports whether the action puts files into a container.
func (a Action) Copies() bool { return a == Sync || a == SyncRestart || a == SyncExec }

// Rule ties a file or folder of this machine to an action on a container.
type Rule struct {
	Container string
	Action    Action
	// Root is a folder's absolute path. Path and the lists below are relative to it, with slashes.
	Root, Path string
	// Target is where Path is in the container.
	Target string
	// Ignore and Include are patterns as in .dockerignore. An empty Include takes all.
	Ignore, Include []string
	// Masked paths are covered by another mount. Nothing in them is copied, and no folder above them is removed.
	Masked []string
	// Exec is the command of SyncExec.
	Exec []string
	// InImage says that a build has put the files in place, so that only later changes need copying.
	InImage bool
	// Fallback makes a rule yield to any other of its container that covers a file.
	Fallback bool
}

// Source is the absolute path of what the rule watches.
func (r Rule) Source() string { return filepath.Join(r.Root, filepath.FromSlash(r.Path)) }

// TargetOf returns where a path at or below Path is in the container.
func (r Rule) TargetOf(name string) string {
	if r.Path != "." {
		name = strings.TrimPrefix(name, r.Path)
	}
	return path.Join(r.Target, name)
}

// Mask keeps a rule out of a path of the container, if that is below its target.
func (r *Rule) Mask(target string) {
	if rest, below := strings.CutPrefix(path.Clean(target), strings.TrimSuffix(r.Target, "/")+"/"); below {
		r.Masked = append(r.Masked, path.Join(r.Path, rest))
	}
}

// openRoot takes a root that has become a link, as a branch switch can make it, for one that is gone.
// A rule that rebuilds copies no file, and may watch through a link.
func (r Rule) openRoot() (*os.Root, error) {
	if r.Action != Rebuild && Resolve(r.Root) != r.Root {
		return nil, &fs.PathError{Op: "open", Path: r.Root, Err: fs.ErrNotExist}
	}
	return os.OpenRoot(r.Root)
}

// Resolve returns an absolute path without links. Its last elements need not exist.
func Resolve(name string) string {
	name, _ = filepath.Abs(name) // fails only without a working folder, and then so does all else
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(Resolve(parent), filepath.Base(name))
	}
	return name
}

// Inside returns a path relative to root, with slashes, if it is in root once links are resolved.
func Inside(root, name string) (string, bool) {
	relative, err := filepath.Rel(Resolve(root), Resolve(name))
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// IgnoreFile returns the path of the ignore file that a build uses. It need not exist, and dockerfile may be empty.
func IgnoreFile(context, dockerfile string) string {
	if _, err := os.Stat(dockerfile + ".dockerignore"); err == nil && dockerfile != "" {
		return dockerfile + ".dockerignore"
	}
	return filepath.Join(context, ".dockerignore")
}

// ReadIgnore returns the patterns of an ignore file, and none if it is missing.
func ReadIgnore(name string) ([]string, error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return ignorefile.ReadAll(file)
}

// ReadIgnore gives a rule the patterns of an ignore file in its root, unless they
// leave out its very path: what the user names outright is wanted.
func (r *Rule) ReadIgnore(name string) error {
	patterns, err := ReadIgnore(name)
	// A bad pattern is reported when the rule is watched.
	if ignored, _ := patternmatcher.MatchesOrParentMatches(r.Path, patterns); !ignored || r.Path == "." {
		r.Ignore = patterns
	}
	return err
}

// filter is a rule with its patterns compiled.
type filter struct {
	Rule
	ignore, include *patternmatcher.PatternMatcher
}

func newFilter(rule Rule) (filter, error) {
	ignore, ignoreErr := patternmatcher.New(rule.Ignore)
	include, includeErr := patternmatcher.New(rule.Include)
	return filter{rule, ignore, include}, cmp.Or(ignoreErr, includeErr)
}

// covers reports whether the rule applies to a path.
func (f filter) covers(name string) bool {
	return within(name, f.Path) && !f.hides(name) && !matches(f.ignore, name) && (len(f.Include) == 0 || matches(f.include, name))
}

// enters reports whether a folder may hold a path that the rule covers.
func (f filter) enters(dir string) bool {
	switch {
	case within(f.Path, dir):
		return true
	case !within(dir, f.Path) || f.hides(dir):
		return false
	case matches(f.ignore, dir):
		return slices.ContainsFunc(f.Ignore, func(pattern string) bool { return strings.HasPrefix(pattern, "!"+dir+"/") })
	}
	return f.covers(dir) || slices.ContainsFunc(f.Include, func(pattern string) bool {
		return strings.Contains(pattern, "**") || strings.Count(pattern, "/") > strings.Count(dir, "/")
	})
}

func (f filter) hides(name string) bool {
	return name != f.Path && isScratch(path.Base(name)) || slices.ContainsFunc(f.Masked, func(mask string) bool { return within(name, mask) })
}

// holdsMask reports whether removing a path would remove a mount's files with it.
func (f filter) holdsMask(name string) bool {
	return slices.ContainsFunc(f.Masked, func(mask string) bool { return within(mask, name) })
}

func matches(patterns *patternmatcher.PatternMatcher, name string) bool {
	matched, _ := patterns.MatchesOrParentMatches(name) // New has checked the patterns
	return matched && name != "."
}

// within reports whether name is dir, or below it.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// isScratch knows Git's folder, and the files that editors make on the way to saving one.
func isScratch(base string) bool {
	const vimWriteTest = "4913"
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(base, suffix) }
	return base == ".git" || base == ".DS_Store" || base == vimWriteTest || strings.HasPrefix(base, ".#") ||
		slices.ContainsFunc([]string{"~", ".swp", ".swx", "___jb_tmp___", "___jb_old___", ".kate-swp"}, hasSuffix)
}
