package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
	"example.com/flow/internal/store"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

const (
	maxCopied = 1 << 30
	maxKept   = 10_000
)

// guard chooses which old files to keep while a step runs.
type guard struct {
	*execution
	mark *journal.Mark
	// backup is the option's value, or "none" for a kind that never leaves a partial output.
	backup string
	copied int64
	warn   func(string)
	// oldParts are the files that the step's globs stood for, and strangers the states of their other matches.
	oldParts  map[string]bool
	strangers map[string]state
}

func (e *execution) guard(ctx context.Context, k *kind, job *steps.Job) (*guard, error) {
	g := &guard{execution: e, mark: e.project.folder.NewMark(e.outputKeys()), backup: job.Options.Text("backup"), warn: job.Warn}
	// With several outputs a failure may come between two of them.
	if k.spec.Atomic && len(e.outputs) == 1 && job.Outputs[0].Glob == "" {
		g.backup = "none"
	}
	for i, out := range e.outputs {
		var err error
		switch {
		case job.Outputs[i].Glob != "":
			err = g.setPartsAside(ctx, out.path, e.plan.graph.Nodes[e.step().Outputs[i].Node].Path)
		case !out.external && g.backup != "none":
			err = g.keepOutput(ctx, out.path)
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (g *guard) keepOutput(ctx context.Context, path string) error {
	p := g.project
	if p.isOpenDatabase(p.absolute(path)) {
		g.warn(path + " is one of the workflow's databases, so no copy of it is kept")
		return nil
	}
	if info, err := os.Stat(p.absolute(path)); err != nil || !info.IsDir() {
		sidecars := p.sidecars(path)
		if g.keepFile(path, len(sidecars) > 0) {
			for _, sidecar := range sidecars {
				g.keepFile(sidecar, true)
			}
		}
		return nil
	}
	files, err := store.Local{}.List(ctx, p.absolute(path), 0)
	if len(files) > maxKept {
		g.warn(fmt.Sprintf("%s holds more than %d files, so no copy of it is kept", path, maxKept))
		return err
	}
	// A folder often holds other steps' outputs and sources, and is never emptied.
	backup := g.backup
	g.backup = "copy"
	for _, file := range files {
		file = p.workspace.Relative(file)
		if !g.isOthers(file) && !p.isOpenDatabase(p.absolute(file)) && !g.keepFile(file, false) {
			break
		}
	}
	g.backup = backup
	return err
}

// sidecars names the files that travel with a database.
func (p *Project) sidecars(path string) []string {
	switch logSuffix(stem(path, p.config.Branch)) {
	case ".wal":
		return []string{path + ".wal"}
	case "-wal":
		return []string{path + "-wal", path + "-shm", path + "-journal"}
	}
	return nil
}

func stem(path, branch string) string {
	if branch == "" {
		return path
	}
	return strings.TrimSuffix(path, "#"+branch)
}

// keepFile is false if the file is too large to keep. A shared one stays where others have it open.
func (g *guard) keepFile(path string, shared bool) bool {
	p := g.project
	info, err := os.Lstat(p.absolute(path))
	kept := journal.Kept{Path: path, Way: journal.Absent}
	switch {
	case errors.Is(err, os.ErrNotExist):
	case err != nil || info.Mode().Type()&^os.ModeSymlink != 0:
		return true
	case info.Mode().Type() == os.ModeSymlink:
		kept.Way = journal.Linked
		kept.Link, _ = os.Readlink(p.absolute(path))
		// A step may write through the link, unless that leads to what it reads.
		if target, err := filepath.EvalSymlinks(p.absolute(path)); err == nil && !g.reads(target) && g.backup != "move" {
			g.keepFile(target, true)
		}
	case g.backup == "move":
		kept.Way = journal.Moved
	case g.copied+info.Size() > maxCopied && !p.folder.CanClone(path):
		g.warn(path + " is too large to copy (the limit is 1 GiB for a step), so a failure would lose it; [backup:move] keeps it at no cost")
		return false
	default:
		if kept.Way, g.copied = journal.WayToCopy(info), g.copied+info.Size(); shared {
			kept.Way = journal.Copied
		}
	}
	if err == nil {
		kept.Time, kept.Size = info.ModTime().UnixNano(), info.Size()
	}
	g.mark.Kept = append(g.mark.Kept, kept)
	return true
}

func (g *guard) reads(file string) bool {
	target, err := os.Stat(file)
	return err != nil || slices.ContainsFunc(g.inputs, func(in fact) bool {
		info, err := os.Stat(g.project.absolute(in.path))
		return !in.external && err == nil && os.SameFile(info, target)
	})
}

// isDeclared reports whether some step names the file as its output.
func isDeclared(graph *dag.Graph, path string) bool {
	id, ok := graph.Find(parser.Local, path)
	return ok && graph.Nodes[id].Producer != dag.NoStep
}

// putBack undoes a step that did not succeed, and tells what it did.
func (p *Project) putBack(ctx context.Context, mark *journal.Mark, trouble journal.Trouble) (story []string, err error) {
	known := map[string]bool{}
	for _, path := range mark.Strangers {
		known[path] = true
	}
	for _, kept := range mark.Kept {
		known[kept.Path] = true
	}
	var partial []string
	for _, glob := range mark.Globs {
		paths, listErr := p.matches(ctx, glob)
		err = errors.Join(err, listErr)
		for _, path := range paths {
			if !known[path] {
				to, moveErr := p.folder.Shelve(path)
				partial, err = append(partial, to), errors.Join(err, moveErr)
			}
		}
	}
	restored, restoreErr := mark.Restore()
	if partial = append(restored.Partial, partial...); len(partial) > 0 {
		story = append(story, "the partial output is in "+shortList(partial))
	}
	if err = errors.Join(err, restoreErr); err != nil {
		return story, err
	}
	if len(restored.Back) > 0 {
		story = append(story, "the old output is back: "+shortList(restored.Back))
	}
	// If this fails the mark stays as it was, and that keeps the step stale too.
	_ = mark.Leave(trouble)
	return story, nil
}
