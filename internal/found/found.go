// Package found follows a step's body, and the scripts that it runs, to the files and variables that they name.
package found

import (
	"context"
	"slices"
	"strings"

	"example.com/flow/dag"
	"example.com/flow/internal/mention"
	"example.com/flow/internal/ref"
	"example.com/flow/internal/vars"
	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
)

// Result is what a step names. Steps may share one, so it is never changed.
type Result struct {
	// Files are sorted, and include any that the step lists.
	Files []File
	// Written are the files that it plainly writes, and Globs the patterns that a shell will expand in the project.
	Written, Globs []string
	// Variables are those of the workflow that it names.
	Variables []string
	// Texts are the body and the scripts.
	Texts []string
}

// File is a file of the project, by its one name.
type File struct {
	Path              string
	IsScript, IsSpelt bool
}

// Spells reports whether the body or a script has path in its text, and does not only get it as an input.
func (r *Result) Spells(path string) bool {
	at, found := r.search(path)
	return found && r.Files[at].IsSpelt || slices.Contains(r.Written, path)
}

// IsScript reports whether path is one of the scripts.
func (r *Result) IsScript(path string) bool {
	at, found := r.search(path)
	return found && r.Files[at].IsScript
}

func (r *Result) search(path string) (int, bool) {
	return slices.BinarySearchFunc(r.Files, path, func(file File, path string) int { return strings.Compare(file.Path, path) })
}

// Finder remembers what it has read, so it is for one moment. It is for one goroutine.
type Finder struct {
	*Project
	ctx    context.Context
	bodies map[string]*memo
	body   []byte
	// step is the one at hand, and asked lists the variables that its result has depended on so far.
	step  *dag.Step
	asked []variable
}

type variable struct {
	name, value string
	found       bool
}

// memo is a result that holds for every step with the same text, as long as some variables have the same values.
type memo struct {
	*Result
	scope vars.Scope
	asked []variable
}

// Finder gives one that shares the project's knowledge with any others.
func (p *Project) Finder(ctx context.Context) *Finder {
	return &Finder{Project: p, ctx: ctx, bodies: map[string]*memo{}}
}

// Find reads a step of a kind. Only a process has scripts among its inputs.
func (f *Finder) Find(step *dag.Step, isProcess bool) *Result {
	source := step.Source
	f.step, f.body = step, source.AppendBody(f.body[:0])
	size := len(f.body)
	var scripts []mention.File
	for i := 0; isProcess && i < len(step.Inputs); i++ {
		if node := &f.Graph.Nodes[step.Inputs[i].Node]; node.Place == parser.Local && f.mayBeScript(node) {
			scripts = append(scripts, mention.File{Path: f.local.Absolute(node.Path), Dir: source.Dir})
			f.body = append(append(f.body, 0), node.Path...)
		}
	}
	f.body = append(append(append(append(f.body, 0), source.Kind()...), 0), source.Dir...)
	if m := f.bodies[string(f.body)]; m != nil && f.holds(m) {
		return m.Result
	}
	key := string(f.body)
	f.asked = nil
	result := f.follow(mention.Source{Language: mention.OfKind(source.Kind()), Text: key[:size], Dir: source.Dir}, scripts, isProcess)
	f.bodies[key] = &memo{result, source.Scope(), f.asked}
	return result
}

// Command lists the files that a $(…) may read: those that it or its scripts name, and if it asks flow a query, the databases.
func (f *Finder) Command(command parser.Command, databases []string) (paths []string) {
	f.step = nil
	lookup := func(name string) (string, bool) {
		for _, entry := range slices.Backward(command.Env) {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				return value, true
			}
		}
		return "", false
	}
	r := f.follow(mention.Source{Language: mention.Shell, Text: command.Text, Dir: command.Dir, Var: lookup}, nil, true)
	for _, file := range r.Files {
		paths = append(paths, file.Path)
		if text, language := f.script(ref.File(file.Path), mention.None); language != mention.None && language != mention.Shell {
			// Read as a body, a script gives the files that its strings name too.
			for _, named := range mention.Paths(mention.Source{Language: language, Text: text, Dir: command.Dir, Var: lookup}, &answers{f, r}).Read {
				paths = append(paths, f.nameOf(named.Path))
			}
		}
	}
	if slices.ContainsFunc(r.Texts, func(text string) bool { return strings.Contains(text, "--query") }) {
		paths = append(paths, databases...)
	}
	return paths
}

func (f *Finder) holds(m *memo) bool {
	if names, _ := f.step.Wildcards(); len(names) == 0 && m.scope == f.step.Source.Scope() {
		return true
	}
	return !slices.ContainsFunc(m.asked, func(then variable) bool { return f.variable(then.name) != then })
}

func (f *Finder) variable(name string) variable {
	names, values := f.step.Wildcards()
	if at := slices.Index(names, name); at >= 0 {
		return variable{name, values[at], true}
	}
	value, found := f.step.Source.Scope().Lookup(name)
	return variable{name, value, found}
}

func (f *Finder) lookup(name string) (string, bool) {
	if vars.IsStepVariable(name) {
		return "", false
	}
	v := f.variable(name)
	if !slices.Contains(f.asked, v) {
		f.asked = append(f.asked, v)
	}
	return v.value, v.found
}

// follow reads a body, then each script that it or another leads to.
func (f *Finder) follow(body mention.Source, queue []mention.File, isProcess bool) *Result {
	if body.Var == nil {
		body.Var = f.lookup
	}
	r := &Result{}
	files := &answers{Finder: f, result: r}
	read := func(source mention.Source) {
		r.Texts = append(r.Texts, source.Text)
		named := mention.Paths(source, files)
		queue = append(queue, named.Read...)
		for _, path := range named.Written {
			r.Written = append(r.Written, f.nameOf(path))
		}
		for name := range mention.Names(source.Text) {
			if isProcess && f.variables.Declares(name) && !slices.Contains(r.Variables, name) {
				r.Variables = append(r.Variables, name)
			}
		}
	}
	listed := len(queue)
	read(body)
	var places map[string]int
	for i := 0; i < len(queue); i++ {
		file := queue[i]
		path := f.nameOf(file.Path)
		at, known := places[path]
		if places == nil {
			places = map[string]int{}
		}
		if !known {
			at, places[path], r.Files = len(r.Files), len(r.Files), append(r.Files, File{Path: path})
		}
		if r.Files[at].IsSpelt = r.Files[at].IsSpelt || i >= listed; !isProcess || r.Files[at].IsScript {
			continue
		}
		if text, language := f.script(ref.File(path), file.Language); language != mention.None {
			r.Files[at].IsScript = true
			read(mention.Source{Language: language, Text: text, Path: file.Path, Dir: file.Dir, Search: file.Search, Var: body.Var})
		}
	}
	slices.SortFunc(r.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	r.Files = slices.DeleteFunc(r.Files, func(file File) bool { return slices.Contains(r.Written, file.Path) })
	return r
}

// answers is mention.Files for one result.
type answers struct {
	*Finder
	result *Result
}

func (a *answers) IsFile(path string) bool { return a.isFile(path) }

func (a *answers) Glob(pattern string) []string {
	pattern, inside := strings.CutPrefix(pattern, wildcard.Escape(a.local.Dir)+"/")
	if !inside {
		return nil
	}
	a.result.Globs = append(a.result.Globs, pattern)
	var paths []string
	for _, file := range a.matches(a.ctx, pattern).Files {
		if path := a.local.Absolute(file.Path); a.isFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
