// Package ref owns the identity of a file, folder, remote object or table, and the names that they have on a branch.
// No other package takes such a name apart. It does no I/O, and of flow's packages it imports none.
package ref

import (
	"cmp"
	"iter"
	"strings"
)

// Sort says where a thing lives, and so which backend has it. The values are those of parser.Place.
type Sort uint8

// The sorts.
const (
	Local Sort = iota
	Remote
	Table
)

// Ref is one file, folder, remote object or table.
type Ref struct {
	// Path is its name on the main line. A local one counts from the workflow's folder if it lies
	// inside it, and is absolute otherwise. A remote one is a URL, and a table's is "database:table".
	Path string
	// OnBranch is the name of the branch's version, if that is the one meant.
	OnBranch string
	Sort     Sort
	// Glob says that Path is a pattern, which stands for the files that one step wrote.
	Glob bool
}

// File is a local file or folder on the main line.
func File(path string) Ref { return Ref{Path: path} }

// InDatabase is a table on the main line.
func InDatabase(database, table string) Ref {
	return Ref{Sort: Table, Path: database + ":" + strings.ToLower(table)}
}

// Parse reads a name as Path spells it. isDatabase tells a table from a file with a colon in its name.
func Parse(name string, isDatabase func(name string) bool) Ref {
	switch prefix, rest, found := strings.Cut(name, ":"); {
	case !found:
	case prefix == "s3" || prefix == "hdfs" || prefix == "http" || prefix == "https":
		return Ref{Sort: Remote, Path: name}
	case isDatabase(prefix) && !strings.Contains(rest, "/"):
		return InDatabase(prefix, rest)
	}
	return File(name)
}

// Stored is the name under which the data lies.
func (r Ref) Stored() string { return cmp.Or(r.OnBranch, r.Path) }

// Mainline is the same thing off any branch.
func (r Ref) Mainline() Ref {
	r.OnBranch = ""
	return r
}

// IsFile is true for one local file or folder.
func (r Ref) IsFile() bool { return r.Sort == Local && !r.Glob }

// IsWeb is true for an http or https address, which can only be read, and has no branches.
func (r Ref) IsWeb() bool { return r.Sort == Remote && strings.HasPrefix(r.Path, "http") }

// Home is a table's database or a remote object's scheme. What has one home is asked about in one go.
func (r Ref) Home() string {
	if r.Sort == Local {
		return ""
	}
	home, _, _ := strings.Cut(r.Path, ":")
	return home
}

// Table is a table's name on the main line, without its database.
func (r Ref) Table() string { return r.Path[len(r.Home())+1:] }

// StoredTable is a table's name in its database.
func (r Ref) StoredTable() string { return r.Stored()[len(r.Home())+1:] }

// Inside reports whether path lies below folder.
func Inside(path, folder string) bool {
	return folder == "." && path != "." && !strings.HasPrefix(path, "/") ||
		len(path) > len(folder) && path[len(folder)] == '/' && strings.HasPrefix(path, folder)
}

// Parent is the folder that holds path: "." or "/" at the top.
func Parent(path string) string {
	if end := strings.LastIndexByte(path, '/'); end >= 0 {
		return path[:max(end, 1)]
	}
	return "."
}

// Folders yields the folders above a path, nearest first, and last "." or "/".
func Folders(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path != "." && path != "/" {
			if path = Parent(path); !yield(path) {
				return
			}
		}
	}
}
