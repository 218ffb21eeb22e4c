package plan

import (
	"strings"

	"example.com/flow/internal/job"
	"example.com/flow/internal/ref"
	"example.com/flow/internal/resource"
	"example.com/flow/internal/wildcard"
	"example.com/flow/parser"
)

// Unify gives each thing one Path throughout a workflow, though it be reached through a linked folder, or have two names for
// its database. The first output's spelling wins. It also returns how the steps wrote the tables that it renamed.
func Unify(w *parser.Workflow, resources *resource.Set) (*resource.Names, map[*parser.Name]job.Spelling) {
	var outputs map[string]bool
	names := resources.NewNames(func(path string) bool {
		if outputs == nil {
			outputs = map[string]bool{}
			for _, step := range w.Steps {
				for _, output := range step.Outputs {
					outputs[output.Path] = true
				}
			}
		}
		return outputs[path]
	})
	spellings := map[*parser.Name]job.Spelling{}
	last := ""
	eachName(w, func(name *parser.Name) {
		switch name.Place {
		case parser.Local:
			if folder := literalFolder(name); folder != last {
				last = folder
				names.Folder(folder)
			}
		case parser.Table:
			written := ref.Ref{Sort: ref.Table, Path: name.Path}
			if one := names.Table(written); one != written {
				name.Path, spellings[name] = one.Path, job.Spelling{Database: written.Home(), Schema: strings.TrimSuffix(written.Table(), one.Table())}
			}
		}
	})
	if !names.HasLinks() {
		return names, spellings
	}
	eachName(w, func(name *parser.Name) {
		if name.Place != parser.Local {
			return
		} else if !name.Pattern {
			name.Path = names.File(name.Path)
		} else if folder := literalFolder(name); names.Folder(folder) != folder {
			rest := strings.TrimPrefix(strings.TrimPrefix(name.Path, wildcard.Escape(folder)), "/")
			name.Path = strings.TrimPrefix(wildcard.Escape(names.Folder(folder))+"/", "./") + rest
		}
	})
	return names, spellings
}

func eachName(w *parser.Workflow, visit func(*parser.Name)) {
	for _, step := range w.Steps {
		for i := range step.Outputs {
			visit(&step.Outputs[i])
		}
	}
	for _, step := range w.Steps {
		for i := range step.Inputs {
			visit(&step.Inputs[i])
		}
	}
}

func literalFolder(name *parser.Name) string {
	if name.Pattern {
		return wildcard.Compile(name.Path, '/', nil).Folder()
	}
	return ref.Parent(name.Path)
}
