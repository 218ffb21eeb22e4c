package dag

import (
	"path"
	"slices"

	"example.com/flow/internal/ref"
	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
)

// unknowns indexes the Unknown nodes, and the input patterns that could read what a folder output will hold.
type unknowns struct {
	patterns map[NodeID]*wildcard.Pattern
	// in lists nodes by their pattern's own folder, and under by every folder above that too.
	in, under map[string][]NodeID

	readFolders map[string]bool
	deepReaders []*wildcard.Pattern
}

func (u *unknowns) add(id NodeID, pattern *wildcard.Pattern) {
	if u.patterns == nil {
		u.patterns, u.in, u.under = map[NodeID]*wildcard.Pattern{}, map[string][]NodeID{}, map[string][]NodeID{}
	}
	u.patterns[id] = pattern
	u.in[pattern.Folder()] = append(u.in[pattern.Folder()], id)
	for folder := range ref.Folders(pattern.Folder()) {
		u.under[folder] = append(u.under[folder], id)
	}
}

// holding lists the nodes among whose files path may be.
func (u *unknowns) holding(path string) (ids []NodeID) {
	if u.patterns == nil {
		return nil
	}
	for folder := range ref.Folders(path) {
		for _, id := range u.in[folder] {
			if u.patterns[id].Match(path, nil) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// overlapping lists the nodes that may bring matches of glob.
func (u *unknowns) overlapping(glob *wildcard.Pattern) []NodeID {
	ids := slices.Concat(u.in[glob.Folder()], u.under[glob.Folder()])
	for folder := range ref.Folders(glob.Folder()) {
		ids = append(ids, u.in[folder]...)
	}
	return slices.DeleteFunc(ids, func(id NodeID) bool { return !glob.Overlaps(u.patterns[id]) })
}

// watch notes an input pattern for offerContents.
func (u *unknowns) watch(pattern *wildcard.Pattern) {
	if u.readFolders == nil {
		u.readFolders = map[string]bool{}
	}
	u.readFolders[pattern.Folder()] = true
	for folder := range ref.Folders(pattern.Folder()) {
		u.readFolders[folder] = true
	}
	if pattern.Depth() != 1 {
		u.deepReaders = append(u.deepReaders, pattern)
	}
}

// offerContents treats an output as a folder of files still unknown, if an input pattern looks inside it.
// Below a pattern's first star there is no telling, and a name with no extension counts as a folder.
func (b *builder) offerContents(node Node) {
	if node.Producer == NoStep || node.Unknown || node.Place != parser.Local {
		return
	}
	if !b.unknowns.readFolders[node.Path] && (path.Ext(node.Path) != "" ||
		!slices.ContainsFunc(b.unknowns.deepReaders, func(p *wildcard.Pattern) bool { return p.MayLieUnder(node.Path) })) {
		return
	}
	if id := b.node(parser.Local, path.Join(wildcard.Escape(node.Path), "**"), true); b.Nodes[id].Producer == NoStep {
		b.Nodes[id].Producer, b.Steps[node.Producer].Replans = node.Producer, true
		b.offer(id)
	}
}
