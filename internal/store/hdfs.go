package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// hdfs drives the user's own Hadoop client, which knows the cluster's name nodes, Kerberos and encryption.
type hdfs struct {
	getenv func(name string) string
}

// splitHDFS parts hdfs://host:port/path, or hdfs:/path, into its server and a path with no slash at the end.
func splitHDFS(location string) (server, path string) {
	path = location[len("hdfs:"):]
	if rest, found := strings.CutPrefix(path, "//"); found {
		server, path, _ = strings.Cut(rest, "/")
	}
	return server, strings.TrimSuffix("/"+strings.Trim(path, "/"), "/")
}

func joinHDFS(server, path string) string {
	if path == "" {
		path = "/"
	}
	return "hdfs://" + server + path
}

func canonicalHDFS(location string) string { return joinHDFS(splitHDFS(location)) }

var listedFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^-[-rwxtT]{9}.*? \d{4}-\d\d-\d\d \d\d:\d\d (hdfs:.*)$`)
})

// files lists the files at or under paths on one server.
func (h hdfs) files(ctx context.Context, server string, paths []string, flags ...string) ([]string, error) {
	out, err := h.runOver(ctx, onServer(server, paths), "ls", flags...)
	var files []string
	for _, match := range listedFile().FindAllStringSubmatch(out, -1) {
		_, path := splitHDFS(match[1])
		files = append(files, path)
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

func onServer(server string, paths []string) []string {
	locations := make([]string, len(paths))
	for i, path := range paths {
		locations[i] = joinHDFS(server, path)
	}
	return locations
}

func (h hdfs) Stat(ctx context.Context, locations []string) ([]Info, error) {
	pathsOn := map[string][]string{}
	for _, location := range locations {
		server, path := splitHDFS(location)
		pathsOn[server] = append(pathsOn[server], path)
	}
	found := map[string]tallies{}
	for server, paths := range pathsOn {
		found[server] = newTallies(paths)
		if err := h.count(ctx, server, paths, found[server]); err != nil {
			return nil, err
		}
	}
	infos := make([]Info, len(locations))
	for i, location := range locations {
		server, path := splitHDFS(location)
		infos[i] = found[server][path].info()
	}
	return infos, nil
}

// count takes one command if the paths are all files, or all missing. Otherwise it takes two more:
// -ls has times only to the minute, and -stat has no whole paths.
func (h hdfs) count(ctx context.Context, server string, paths []string, all tallies) error {
	files := paths
	infos, err := h.describe(ctx, server, files)
	if err != nil || len(infos) == 0 {
		return err
	}
	if len(infos) < len(files) || slices.ContainsFunc(infos, func(info Info) bool { return info.Folder }) {
		if files, err = h.files(ctx, server, paths, "-R"); err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "._COPYING_") })
		if infos, err = h.describe(ctx, server, files); err != nil {
			return err
		}
	}
	if len(infos) != len(files) {
		return fmt.Errorf("%s: files went away while flow was looking at them, or have names that Hadoop's client cannot print: try again, in a UTF-8 locale", joinHDFS(server, paths[0]))
	}
	for i, file := range files {
		all.add(file, infos[i])
	}
	return nil
}

// describe answers, in order, for those of the paths that exist.
func (h hdfs) describe(ctx context.Context, server string, paths []string) ([]Info, error) {
	out, err := h.runOver(ctx, onServer(server, paths), "stat", "found %Y %b %F")
	var infos []Info
	for line := range strings.Lines(out) {
		var milliseconds, size int64
		var kind string
		if _, err := fmt.Sscanf(line, "found %d %d %s", &milliseconds, &size, &kind); err == nil {
			changed, version := time.UnixMilli(milliseconds), fmt.Sprintf("%d-%d", milliseconds, size)
			infos = append(infos, Info{Exists: true, Newest: changed, Oldest: changed, Size: size, Version: version, Folder: kind == "directory"})
		}
	}
	return infos, err
}

func (h hdfs) List(ctx context.Context, folder string, depth int) ([]string, error) {
	server, path := splitHDFS(folder)
	var flags []string
	if depth != 1 {
		flags = []string{"-R"}
	}
	files, err := h.files(ctx, server, []string{path}, flags...)
	var locations []string
	for _, file := range files {
		if name, below := strings.CutPrefix(file, path+"/"); below && isListed(name, depth) {
			locations = append(locations, strings.TrimSuffix(folder, "/")+"/"+name)
		}
	}
	return locations, err
}

func (h hdfs) Open(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	c, err := h.call(ctx, "cat", literal(canonicalHDFS(path)))
	if err != nil {
		cancel()
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	reader, writer := io.Pipe()
	c.Stdout = writer
	file := &hdfsReader{reader, cancel, make(chan struct{})}
	go func() {
		defer close(file.ended)
		if err := c.outcome(c.Run()); err != nil {
			writer.CloseWithError(fmt.Errorf("%s: %w", path, err))
		}
		_ = writer.Close()
	}()
	// A read of nothing waits for the first bytes, or for the reason that there are none.
	if _, err := reader.Read(nil); err != nil && err != io.EOF {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, -1, nil
}

type hdfsReader struct {
	*io.PipeReader
	cancel context.CancelFunc
	ended  chan struct{}
}

func (r *hdfsReader) Close() error {
	r.cancel()
	err := r.PipeReader.Close()
	<-r.ended
	return err
}

// Create gathers the bytes in a local file. Fed from a pipe, the shell would take flow's death for the end of the data.
func (h hdfs) Create(ctx context.Context, path string) (Writer, error) {
	spool, err := os.CreateTemp(h.getenv("TMPDIR"), "flow-hdfs-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(spool.Name()); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return &hdfsWriter{spool, h, ctx, path}, nil
}

type hdfsWriter struct {
	spool *os.File
	hdfs  hdfs
	ctx   context.Context
	path  string
}

func (w *hdfsWriter) Write(p []byte) (int, error) { return w.spool.Write(p) }

func (w *hdfsWriter) Abort() { _ = w.spool.Close() }

func (w *hdfsWriter) Commit() error {
	defer w.Abort()
	if err := w.put(); err != nil {
		return fmt.Errorf("%s: %w", w.path, err)
	}
	return nil
}

// put relies on the shell, which writes NAME._COPYING_ and only then replaces NAME.
func (w *hdfsWriter) put() error {
	target := canonicalHDFS(w.path)
	kind, err := w.hdfs.run(w.ctx, nil, "stat", "%F", literal(target))
	if errors.Is(err, fs.ErrNotExist) {
		err = w.hdfs.makeParent(w.ctx, target)
	} else if strings.Contains(kind, "directory") {
		err = errors.New("a folder is in the way")
	}
	if err != nil {
		return err
	}
	if _, err := w.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = w.hdfs.run(w.ctx, w.spool, "put", "-f", "-", literal(target))
	return err
}

func (h hdfs) makeParent(ctx context.Context, location string) error {
	server, path := splitHDFS(location)
	_, err := h.run(ctx, nil, "mkdir", "-p", literal(joinHDFS(server, path[:max(strings.LastIndex(path, "/"), 0)])))
	return err
}

func (h hdfs) Remove(ctx context.Context, path string) error {
	if _, err := h.run(ctx, nil, "rm", "-f", literal(canonicalHDFS(path))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Move sets the old file aside first, since the shell never renames over a file and would move into a folder.
func (h hdfs) Move(ctx context.Context, from, to string) error {
	if err := h.move(ctx, canonicalHDFS(from), canonicalHDFS(to)); err != nil {
		return fmt.Errorf("moving %s to %s: %w", from, to, err)
	}
	return nil
}

func (h hdfs) move(ctx context.Context, from, to string) error {
	rename := func(from, to string) error {
		_, err := h.run(context.WithoutCancel(ctx), nil, "mv", literal(from), literal(to))
		return err
	}
	aside := to[:strings.LastIndex(to, "/")+1] + PartialPrefix + rand.Text()
	if err := rename(to, aside); errors.Is(err, fs.ErrNotExist) {
		if err := h.makeParent(ctx, to); err != nil {
			return err
		}
		return rename(from, to)
	} else if err != nil {
		return err
	}
	if err := rename(from, to); err != nil {
		return errors.Join(err, rename(aside, to))
	}
	_, err := h.run(ctx, nil, "rm", "-r", literal(aside))
	return err
}
