package store

import (
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// tally works out one path's Info from a listing of remote files.
type tally struct {
	file, folder Info
	sum          uint64
}

// tallies maps each path that was asked about to what a listing has shown of it.
type tallies map[string]*tally

func newTallies(paths []string) tallies {
	all := make(tallies, len(paths))
	for _, path := range paths {
		all[path] = &tally{}
	}
	return all
}

// add counts a file towards its own path and each folder above it, up to "".
func (all tallies) add(path string, file Info) {
	if own := all[path]; own != nil {
		own.file = file
	}
	for folder := path; folder != ""; {
		folder = folder[:max(strings.LastIndex(folder, "/"), 0)]
		if above := all[folder]; above != nil {
			above.addBelow(strings.TrimPrefix(path[len(folder):], "/"), file)
		}
	}
}

func (t *tally) addBelow(name string, file Info) {
	if !isListed(name, 0) {
		return
	}
	if !t.folder.Exists || file.Newest.After(t.folder.Newest) {
		t.folder.Newest = file.Newest
	}
	if !t.folder.Exists || file.Oldest.Before(t.folder.Oldest) {
		t.folder.Oldest = file.Oldest
	}
	t.folder.Exists, t.folder.Folder = true, true
	t.folder.Size += file.Size
	t.sum += xxh3.HashString(name + "\x00" + file.Version)
}

// info prefers the file where S3 has both, unless it is the empty one that some tools mark a folder with.
func (t *tally) info() Info {
	if t.file.Size > 0 || !t.folder.Exists {
		return t.file
	}
	t.folder.Version = strconv.FormatUint(t.sum, 16)
	return t.folder
}

// isListed reports whether a name below a folder is a file of data, within depth levels (0 for all).
func isListed(name string, depth int) bool {
	if name == "" || depth > 0 && strings.Count(name, "/") >= depth {
		return false
	}
	for _, marker := range []string{"/", "_$folder$", "._COPYING_"} {
		if strings.HasSuffix(name, marker) {
			return false
		}
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "_logs" || strings.HasPrefix(part, PartialPrefix) {
			return false
		}
	}
	return true
}
