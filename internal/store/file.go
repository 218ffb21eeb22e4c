package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"
)

// PartialPrefix starts the name of a file that is still being written. Listings leave such files out.
const PartialPrefix = ".flow-partial-"

// IsScratch is true for the name of a file or folder that no listing shows: flow's own, and those that Python writes when it imports.
func IsScratch(name string) bool {
	return name == ".flow" || name == "__pycache__" || strings.HasPrefix(name, PartialPrefix)
}

// Local is the machine's own file system.
type Local struct{}

// Open opens a file. The reader is an *os.File, unless it is a named pipe's, which ends with ctx.
func (Local) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	if IsPipe(path) {
		return openPipe(ctx, path), 0, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Create writes beside path and renames. A link is written through, and the old file's mode is kept.
func (Local) Create(_ context.Context, path string) (Writer, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// The name is the same each time, so that what a killed run left is cleared away.
	partial := filepath.Join(filepath.Dir(path), PartialPrefix+strconv.FormatUint(xxh3.HashString(filepath.Base(path)), 36))
	_ = os.Remove(partial)
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	writer := &localWriter{File: file, path: path}
	if old, err := os.Stat(path); err == nil {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			writer.Abort()
			return nil, err
		}
	}
	return writer, nil
}

type localWriter struct {
	*os.File
	path string
}

// holdsName is false once the file is closed, or another writer of the same path has taken the name.
func (w *localWriter) holdsName() bool {
	own, ownErr := w.Stat()
	named, err := os.Lstat(w.Name())
	return ownErr == nil && err == nil && os.SameFile(own, named)
}

func (w *localWriter) Commit() error {
	err := w.Sync()
	if !w.holdsName() {
		_ = w.Close()
		return cmp.Or(err, fmt.Errorf("%s is being written twice at once", w.path))
	}
	if err = errors.Join(err, w.Close()); err == nil {
		err = os.Rename(w.Name(), w.path)
	}
	if err != nil {
		_ = os.Remove(w.Name())
	}
	return err
}

func (w *localWriter) Abort() {
	if w.holdsName() {
		_ = os.Remove(w.Name())
	}
	_ = w.Close()
}

// List follows links to folders, but not round a loop.
func (Local) List(ctx context.Context, folder string, depth int) ([]string, error) {
	var paths []string
	err := walkFiles(ctx, folder, depth, nil, func(path string) error {
		paths = append(paths, path)
		return nil
	})
	return paths, err
}

func walkFiles(ctx context.Context, folder string, depth int, above []fs.FileInfo, visit func(path string) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := os.Open(folder)
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	info, statErr := dir.Stat()
	entries, err := dir.ReadDir(-1)
	_ = dir.Close()
	if isAbsent(err) {
		return nil
	} else if err = errors.Join(statErr, err); err != nil {
		return err
	}
	for _, ancestor := range above {
		if os.SameFile(ancestor, info) {
			return nil
		}
	}
	prefix := strings.TrimSuffix(folder, "/") + "/"
	for _, entry := range entries {
		name := entry.Name()
		if name == "_logs" || IsScratch(name) {
			continue
		}
		path, isFolder := prefix+name, entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(path)
			// An editor's lock file is a hidden link to nothing. Any other dead link stands for data that is missing.
			if err != nil && name[0] == '.' {
				continue
			}
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case !isFolder:
			err = visit(path)
		case depth != 1:
			err = walkFiles(ctx, path, max(depth-1, 0), append(above, info), visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Remove takes away one file.
func (Local) Remove(_ context.Context, path string) error {
	if err := os.Remove(path); !isAbsent(err) {
		return err
	}
	return nil
}

// Move renames from over to. A folder in the way goes only once its successor is in place.
func (Local) Move(_ context.Context, from, to string) error {
	err := os.Rename(from, to)
	if _, statErr := os.Lstat(to); err == nil || statErr != nil {
		return err
	}
	aside := filepath.Join(filepath.Dir(to), PartialPrefix+rand.Text())
	if err := os.Rename(to, aside); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Rename(aside, to))
	}
	return os.RemoveAll(aside)
}
