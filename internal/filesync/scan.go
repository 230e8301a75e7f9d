package filesync

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// The limits of one rule.
const (
	maxFiles     = 100_000
	maxFileBytes = 100 << 20
)

// Change is what has happened under one rule. Its paths are relative to the rule's root.
type Change struct {
	Rule
	// Removed goes first. Put has each folder before its contents.
	Removed, Put []string
	// Retyped says that a folder took the place of a file, or the reverse.
	Retyped bool
	// Skipped says why files were left out.
	Skipped []string
}

// Count is the number of paths that changed.
func (c Change) Count() int { return len(c.Removed) + len(c.Put) }

// node is what a path was when it was last scanned.
type node struct {
	stamp
	// children is nil unless the path is a folder.
	children map[string]*node
}

type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

// tracker remembers the files of a rule.
type tracker struct {
	filter
	tree  *node
	files int
}

// hints say where to look. With all, that is everywhere.
type hints struct {
	all bool
	// named has the absolute paths of events. It is true for those that were written,
	// which a stamp may not show: a file system's clock is coarse.
	named map[string]bool
	// below has, for each folder above a named path, the names that lead there.
	below map[string]map[string]bool
}

func (h *hints) add(name string, written bool) {
	if h.named == nil {
		h.named, h.below = map[string]bool{}, map[string]map[string]bool{}
	}
	h.named[name] = h.named[name] || written
	for dir := filepath.Dir(name); dir != name; name, dir = dir, filepath.Dir(dir) {
		if h.below[dir] == nil {
			h.below[dir] = map[string]bool{}
		}
		h.below[dir][filepath.Base(name)] = true
	}
}

// scan is one comparison of a tracker with the disk. It goes down from the root,
// an element at a time, and so never passes through a link.
type scan struct {
	*tracker
	hints
	root   *os.Root
	watch  func(dir string) error
	change Change
	err    error
}

func (t *tracker) rescan(h hints, watch func(dir string) error) (Change, error) {
	root, err := t.openRoot()
	if errors.Is(err, fs.ErrNotExist) { // another branch may lack the folder
		return Change{Rule: t.Rule}, nil
	} else if err != nil {
		return Change{}, err
	}
	defer root.Close()
	s := &scan{tracker: t, hints: h, root: root, watch: watch, change: Change{Rule: t.Rule}}
	t.tree = s.visit(".", t.tree, h.all)
	return s.change, s.err
}

// visit returns what a path is now, or nil if that is nothing of the rule's.
func (s *scan) visit(name string, old *node, deep bool) *node {
	covered := s.covers(name)
	if s.err != nil || !covered && !s.enters(name) {
		return old
	}
	now := s.stat(name, covered)
	if old != nil && (now == nil || now.mode.Type() != old.mode.Type()) {
		s.change.Retyped = s.change.Retyped || now != nil && now.mode.IsDir() != old.mode.IsDir()
		s.remove(name, old)
		old = nil
	}
	if now == nil {
		return nil
	}
	absolute := filepath.Join(s.Root, filepath.FromSlash(name))
	written, named := s.named[absolute]
	if old == nil {
		if s.files++; s.files > maxFiles {
			s.err = fmt.Errorf("%s has over %d files, which is the limit: list those that the app does not need in .dockerignore", s.Source(), maxFiles)
		}
	}
	if covered && (old == nil || !now.mode.IsDir() && (written || now.stamp != old.stamp)) {
		s.change.Put = append(s.change.Put, name)
	}
	if now.mode.IsDir() {
		if now.children = map[string]*node{}; old != nil {
			now.children = old.children
		}
		s.visitChildren(name, absolute, now.children, deep || named || old == nil)
	}
	return now
}

func (s *scan) stat(name string, covered bool) *node {
	info, err := s.root.Lstat(filepath.FromSlash(name))
	switch {
	case err != nil:
		s.skip(err)
	case info.IsDir() || covered && info.Mode().Type() == fs.ModeSymlink:
		return &node{stamp: stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}}
	case !covered || !info.Mode().IsRegular():
	case info.Size() > maxFileBytes && s.Action.Copies():
		s.skip(fmt.Errorf("%s is over %d MB", name, maxFileBytes>>20))
	default:
		return &node{stamp: stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}}
	}
	return nil
}

func (s *scan) visitChildren(dir, absolute string, children map[string]*node, deep bool) {
	names := slices.Collect(maps.Keys(s.below[absolute]))
	if deep {
		// The watch comes first, so that a file is either listed or reported.
		if err := s.watch(absolute); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			s.err = err
		}
		entries, err := fs.ReadDir(s.root.FS(), dir)
		s.skip(err)
		names = slices.Collect(maps.Keys(children))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if child := s.visit(path.Join(dir, name), children[name], deep); child != nil {
			children[name] = child
		} else {
			delete(children, name)
		}
	}
}

// remove lists every path, since a folder may come back without its files.
func (s *scan) remove(name string, old *node) {
	for _, child := range slices.Sorted(maps.Keys(old.children)) {
		s.remove(path.Join(name, child), old.children[child])
	}
	// The target folder itself may hold files of the image, and be the app's working folder.
	isTarget := name == s.Path && old.mode.IsDir()
	if s.files--; s.covers(name) && !s.holdsMask(name) && !isTarget {
		s.change.Removed = append(s.change.Removed, name)
	}
}

func (s *scan) skip(why error) {
	if why != nil && !errors.Is(why, fs.ErrNotExist) {
		s.change.Skipped = append(s.change.Skipped, why.Error())
	}
}
