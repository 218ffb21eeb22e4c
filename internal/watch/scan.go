package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"example.com/flow/internal/wildcard"
)

// Sources say what to watch. A path or pattern that is not absolute counts from Dir.
type Sources struct {
	Dir string
	// Paths are files or folders, which need not exist.
	Paths    []string
	Patterns []*wildcard.Pattern
	// Ignore, if set, picks out the files and folders that a run itself writes. Info may be nil.
	Ignore func(path string, info fs.FileInfo) bool
}

// version tells a file's contents apart without reading them.
type version struct {
	modified, size int64
	inode          uint64
}

// snapshot is the sources at one moment, and the folders in which a change to them would show.
type snapshot struct {
	files   map[string]version
	folders map[string]bool
}

type scanner struct {
	Sources
	snapshot
}

func scan(sources Sources) snapshot {
	s := scanner{sources, snapshot{files: map[string]version{}, folders: map[string]bool{}}}
	for _, path := range sources.Paths {
		s.noteParent(s.absolute(path))
		s.visit(path, nil, nil)
	}
	for _, pattern := range sources.Patterns {
		s.noteParent(s.absolute(pattern.Folder()))
		if info, err := os.Stat(s.absolute(pattern.Folder())); err == nil {
			s.visitEntries(pattern.Folder(), pattern, []fs.FileInfo{info})
		}
	}
	return s.snapshot
}

func (s *scanner) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// noteParent notes the nearest folder above path that exists. A file is never watched itself, since an editor replaces it.
func (s *scanner) noteParent(path string) {
	for path != filepath.Dir(path) {
		if path = filepath.Dir(path); s.folders[path] {
			return
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			s.folders[path] = true
			return
		}
	}
}

// visit records path, or the files under it, that fit pattern; all of them if that is nil. Above guards against a loop of links.
func (s *scanner) visit(path string, pattern *wildcard.Pattern, above []fs.FileInfo) {
	if pattern != nil && pattern.Match(path, nil) && pattern.Depth() > 0 {
		pattern = nil
	}
	wanted := pattern == nil || pattern.Match(path, nil)
	if !wanted && !pattern.MayLieUnder(path) {
		return
	}
	full := s.absolute(path)
	info, err := os.Lstat(full)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(full); err == nil {
			s.noteParent(target)
		}
		info, err = os.Stat(full)
	}
	switch {
	case err != nil, s.Ignore != nil && s.Ignore(path, info):
	case info.IsDir():
		if !slices.ContainsFunc(above, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }) {
			s.visitEntries(path, pattern, append(above, info))
		}
	case wanted && info.Mode().IsRegular():
		v := version{modified: info.ModTime().UnixNano(), size: info.Size()}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			v.inode = stat.Ino
		}
		s.files[path] = v
	}
}

func (s *scanner) visitEntries(folder string, pattern *wildcard.Pattern, above []fs.FileInfo) {
	entries, err := os.ReadDir(s.absolute(folder))
	if err != nil {
		return
	}
	s.folders[s.absolute(folder)] = true
	for _, entry := range entries {
		if name := entry.Name(); name != ".flow" && name != "_logs" {
			s.visit(filepath.Join(folder, name), pattern, above)
		}
	}
}

// changesSince lists the files that are new, gone or different.
func (s snapshot) changesSince(old snapshot) (paths []string) {
	for path, v := range s.files {
		if before, ok := old.files[path]; !ok || before != v {
			paths = append(paths, path)
		}
	}
	for path := range old.files {
		if _, ok := s.files[path]; !ok {
			paths = append(paths, path)
		}
	}
	return paths
}
