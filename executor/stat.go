package executor

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"example.com/flow/dag"
	"example.com/flow/internal/database"
	"example.com/flow/internal/store"
)

const noFolder = unix.AT_FDCWD

// inParallel shares out the numbers below count in runs. Each worker gets a function of its own from start.
func inParallel(count int, start func() func(from, to int) error) error {
	const run = 512
	if count <= run {
		return start()(0, count)
	}
	var group errgroup.Group
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), count/run+1) {
		group.Go(func() error {
			work := start()
			for {
				from := int(next.Add(run)) - run
				if from >= count {
					return nil
				} else if err := work(from, min(from+run, count)); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// inFolder opens the workflow's folder. Asking from there spares the kernel the walk down to it.
func (p *Project) inFolder(work func(folder int) error) error {
	folder, err := os.Open(p.workflow.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return work(int(folder.Fd()))
}

// statFiles fills in the wanted states, those of the first nodes from early.
func (p *Project) statFiles(ctx context.Context, g *dag.Graph, wanted []bool, early [][]state, states []state) error {
	known := 0
	for _, run := range early {
		known += copy(states[known:], run)
	}
	return p.inFolder(func(folder int) error {
		return inParallel(len(states)-known, func() func(from, to int) error {
			return func(from, to int) (err error) {
				for id := known + from; id < known+to && err == nil; id++ {
					if wanted[id] {
						states[id], err = p.statFile(ctx, folder, g.Nodes[id].Path)
					}
				}
				return errors.Join(err, context.Cause(ctx))
			}
		})
	})
}

// statFile describes a local file or folder.
func (p *Project) statFile(ctx context.Context, folder int, path string) (state, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, path, &stat, 0)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, path, &stat, 0)
	}
	switch {
	case err == nil:
	case errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR):
		return state{}, nil
	default:
		return state{}, &fs.PathError{Op: "cannot look at", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		info, err := store.StatLocal(ctx, p.absolute(path))
		s := stateOf(info)
		s.touched = stat.Ctim.Nano()
		return s, err
	}
	s := state{exists: true, newest: stat.Mtim.Nano(), oldest: stat.Mtim.Nano(), touched: stat.Ctim.Nano(), size: stat.Size}
	// A database's newest rows may be in its log alone.
	if suffix := logSuffix(path); suffix != "" && unix.Fstatat(folder, path+suffix, &stat, 0) == nil && stat.Size > 0 {
		s.newest, s.version = max(s.newest, stat.Mtim.Nano()), uint64(stat.Size)
	}
	return s, nil
}

func logSuffix(path string) string {
	switch filepath.Ext(path) {
	case ".db", ".sqlite", ".sqlite3", ".gpkg":
		return "-wal"
	case ".duckdb":
		return ".wal"
	}
	return ""
}

// isOpenDatabase is true for a file that this process must not open and close, as that would drop the database's locks.
func (p *Project) isOpenDatabase(path string) bool {
	if path == p.workspace.Databases.LocalFile(database.DefaultName) {
		return true
	}
	for _, db := range p.workflow.Databases {
		if path == p.workspace.Databases.LocalFile(db.Name) {
			return true
		}
	}
	return false
}

// checksum hashes the content of a file, or the names and contents under a folder. It gives 0 if it cannot.
func (p *Project) checksum(ctx context.Context, in *fact) uint64 {
	root := p.absolute(in.path)
	paths, err := []string{root}, error(nil)
	if in.version != 0 {
		paths, err = store.Local{}.List(ctx, root, 0)
	}
	var sum uint64
	for _, path := range paths {
		if p.isOpenDatabase(path) || logSuffix(stem(path, p.config.Branch)) == "-wal" || ctx.Err() != nil {
			return 0
		}
		// Reading a pipe or a device would take what the step is meant to get.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return 0
		}
		file, err := os.Open(path)
		if err != nil {
			return 0
		}
		hash := xxh3.NewSeed(xxh3.HashString(path[len(root):]))
		_, err = io.Copy(hash, file)
		if errors.Join(err, file.Close()) != nil {
			return 0
		}
		sum += hash.Sum64()
	}
	// An edit while it was read leaves the hash without a time to go with it.
	if after, statErr := p.statFile(ctx, noFolder, root); errors.Join(err, statErr) != nil || after != in.state || len(paths) == 0 {
		return 0
	}
	return sum | 1
}
