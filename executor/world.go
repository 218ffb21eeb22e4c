package executor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
	"example.com/flow/internal/store"
	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
)

// world answers the graph's questions. On a branch, x#B counts as x.
type world struct {
	*Project
	ctx context.Context
}

func (w world) List(folder string, depth int) ([]string, error) {
	paths, err := w.list(w.ctx, folder, depth)
	if w.config.Branch == "" || err != nil {
		return paths, err
	}
	suffix := "#" + w.config.Branch
	paths = slices.DeleteFunc(paths, w.replacedOnBranch())
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, suffix)
	}
	return paths, nil
}

// replacedOnBranch tells the parts of a step that has made other parts on the branch.
func (w world) replacedOnBranch() func(path string) bool {
	var record journal.Record
	known := map[string]bool{}
	return func(path string) bool {
		if key := w.key(path); !known[key] && w.journal.Lookup(key, &record) {
			replaced := slices.ContainsFunc(record.Outputs, func(out journal.Stamp) bool { return w.journal.Made(out.Key + "#" + w.config.Branch) })
			for _, part := range record.Parts {
				known[part.Key], known["/"+part.Key] = true, replaced
			}
		}
		return known["/"+w.key(path)]
	}
}

func (w world) Exists(place parser.Place, path string) (bool, error) {
	node := &dag.Node{Place: place, Path: path}
	states := map[subject]state{w.subjectOf(node, false, ""): {}, w.subjectOf(node, w.mayBranch(node), ""): {}}
	err := w.ask(w.ctx, nil, states)
	for _, s := range states {
		if s.exists {
			return true, err
		}
	}
	return false, err
}

func (w world) Made(path string) bool {
	return w.journal.Made(w.key(path)) || w.config.Branch != "" && w.journal.Made(w.key(path+"#"+w.config.Branch))
}

// key is a path as the journal has it. One that holds a secret is hidden, and told apart by a hash.
func (p *Project) key(path string) string {
	hidden := p.hidePath(path)
	if hidden == path {
		return path
	}
	return fmt.Sprintf("%s (%08x)", hidden, uint32(xxh3.HashString(path)))
}

// list is as dag.World's List, but knows nothing of branches.
func (p *Project) list(ctx context.Context, folder string, depth int) ([]string, error) {
	if scheme := store.Scheme(folder); strings.Contains(folder, ":") && (scheme == "s3" || scheme == "hdfs") {
		remote, err := p.workspace.Stores.For(folder)
		if err != nil {
			return nil, err
		}
		return remote.List(ctx, folder, depth)
	}
	if depth == 0 {
		paths, err := store.Local{}.List(ctx, p.absolute(folder), 0)
		for i, path := range paths {
			paths[i] = p.workspace.Relative(path)
		}
		return paths, err
	}
	paths := []string{folder}
	for range depth {
		var deeper []string
		for _, parent := range paths {
			names, err := namesIn(p.absolute(parent))
			if err != nil {
				return nil, err
			}
			prefix := strings.TrimPrefix(strings.TrimSuffix(parent, "/")+"/", "./")
			deeper = slices.Grow(deeper, len(names))
			for _, name := range names {
				if name != ".flow" && !strings.HasPrefix(name, store.PartialPrefix) {
					deeper = append(deeper, prefix+name)
				}
			}
		}
		paths = deeper
	}
	return paths, context.Cause(ctx)
}

// namesIn gives none for what is not a folder.
func namesIn(folder string) ([]string, error) {
	dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// matches lists the local files that fit a glob, sorted. A glob that ends in #B finds the files of that branch.
func (p *Project) matches(ctx context.Context, glob string) ([]string, error) {
	pattern := wildcard.Compile(glob, '/', nil)
	paths, err := store.Local{}.List(ctx, p.absolute(pattern.Folder()), pattern.Depth())
	for i, path := range paths {
		paths[i] = p.workspace.Relative(path)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		return !pattern.Match(path, nil) || strings.Count(path, "#") > strings.Count(glob, "#") && p.isBranchPart(path)
	}), err
}

// isBranchPart tells parts/a#B, which the glob parts/* would match, from a part with a # in its name.
func (p *Project) isBranchPart(path string) bool {
	var record journal.Record
	suffix := path[strings.LastIndexByte(path, '#'):]
	return p.journal.Lookup(p.key(path), &record) && strings.HasSuffix(record.Outputs[0].Key, suffix)
}
