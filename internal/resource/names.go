package resource

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/flow/internal/database"
	"example.com/flow/internal/ref"
)

// Names gives each thing one name: the first that it is asked about. So a workflow that has only one name for a thing keeps it.
// It is safe for concurrent use.
type Names struct {
	local *Local
	pool  *database.Pool
	// isOutput tells the links that a step makes. They may lead elsewhere tomorrow, and so keep their own names.
	isOutput func(path string) bool

	mutex   sync.Mutex
	folders map[string]folder
	// first has the name of each folder by its path without links, and of each database by its identity.
	first     map[string]string
	databases map[string]string
	hasLinks  bool
}

type folder struct{ name, real string }

// NewNames wants the workflow's folder to be spelt without links.
func (s *Set) NewNames(isOutput func(path string) bool) *Names {
	return &Names{
		local: s.Local, pool: s.Tables.pool, isOutput: isOutput, databases: map[string]string{},
		folders: map[string]folder{".": {".", s.Local.Dir}, "/": {"/", "/"}}, first: map[string]string{s.Local.Dir: "."},
	}
}

// Folder gives the one name of a folder.
func (n *Names) Folder(path string) string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.folder(path).name
}

// HasLinks reports whether any folder so far was a link. Until one is, every name is its own one name.
func (n *Names) HasLinks() bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.hasLinks
}

func (n *Names) folder(path string) folder {
	f, known := n.folders[path]
	if known {
		return f
	}
	parent, base := n.folder(ref.Parent(path)), filepath.Base(path)
	f = folder{filepath.Join(parent.name, base), filepath.Join(parent.real, base)}
	if info, err := os.Lstat(f.real); err == nil && info.Mode().Type() == os.ModeSymlink && !n.isOutput(path) {
		f.real, n.hasLinks = Follow(f.real), true
	}
	if name, met := n.first[f.real]; met {
		f.name = name
	}
	n.folders[path], n.first[f.real] = f, f.name
	return f
}

// File gives the one name of a file or folder. If path itself is a link, it stays one.
func (n *Names) File(path string) string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	parent := n.folder(ref.Parent(path))
	if !n.hasLinks || path == "." || path == "/" {
		return path
	}
	base := filepath.Base(path)
	if name, met := n.first[filepath.Join(parent.real, base)]; met {
		return name
	}
	return filepath.Join(parent.name, base)
}

// Targets lists the other names that path leads through, were it opened, the last being no link.
func (n *Names) Targets(path string) (names []string) {
	const longestChain = 40
	name, at := path, n.local.Absolute(path)
	for range longestChain {
		at = filepath.Join(Follow(filepath.Dir(at)), filepath.Base(at))
		if next := n.File(n.local.Relative(at)); next != name {
			name, names = next, append(names, next)
		}
		target, err := os.Readlink(at)
		if err != nil {
			break
		} else if !filepath.IsAbs(target) {
			target = filepath.Dir(at) + "/" + target
		}
		folder, base := filepath.Split(strings.TrimRight(target, "/"))
		at = filepath.Join(Follow(folder), base)
	}
	return names
}

// Table gives the one name of a table, or of a pattern for tables.
func (n *Names) Table(r ref.Ref) ref.Ref {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	home, known := n.databases[r.Home()]
	if !known {
		identity := "database " + n.pool.Identity(r.Home())
		if home, known = n.first[identity]; !known {
			home = r.Home()
		}
		n.databases[r.Home()], n.first[identity] = home, home
	}
	r.Path = home + ":" + n.pool.TableName(r.Home(), r.Table())
	return r
}

// Follow gives an absolute path without links, as far as it exists. A link counts though it leads to nothing yet.
func Follow(path string) string {
	const longestChain = 40
	links := 0
	var follow func(path string) string
	follow = func(path string) string {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return real
		}
		parent, base := filepath.Split(strings.TrimRight(path, "/"))
		if parent == "" {
			return path
		}
		path = filepath.Join(follow(parent), base)
		target, err := os.Readlink(path)
		if links++; err != nil || links > longestChain {
			return path
		} else if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target
		}
		return follow(target)
	}
	return follow(path)
}
