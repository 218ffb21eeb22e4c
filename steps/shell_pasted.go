package steps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quotePastedPaths gives the body with each path that $[INPUT], $[BASE] and the like put there quoted to suit its
// place, so that a project works in a folder such as "Dropbox (Ann's)". A body that does not parse is left alone.
func quotePastedPaths(job *Job) string {
	paths := pastedPaths(job)
	if len(paths) == 0 {
		return job.Body
	}
	// The body is parsed with a plain word standing in for each path.
	var hide []string
	for i, path := range paths {
		hide = append(hide, path, fmt.Sprintf("/_flow_path_%d_", i))
	}
	body := strings.NewReplacer(hide...).Replace(job.Body)
	file, err := parseShell(body)
	if err != nil {
		return job.Body
	}
	restorer := func(quote func(string) string) *strings.Replacer {
		var pairs []string
		for i, path := range paths {
			pairs = append(pairs, hide[2*i+1], quote(path))
		}
		return strings.NewReplacer(pairs...)
	}
	bare := restorer(shellQuote)
	inSingle := restorer(strings.NewReplacer("'", `'\''`).Replace)
	inDouble := restorer(strings.NewReplacer(`"`, `\"`, "$", `\$`, "`", "\\`", `\`, `\\`).Replace)
	asText := restorer(func(path string) string { return path })

	restorers := map[syntax.Node]*strings.Replacer{}
	var pieces []syntax.Node
	note := func(parts []syntax.WordPart, restorer *strings.Replacer) {
		for _, part := range parts {
			if _, literal := part.(*syntax.Lit); literal && restorers[part] == nil {
				restorers[part], pieces = restorer, append(pieces, part)
			}
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc != nil {
				note(node.Hdoc.Parts, asText)
			}
		case *syntax.Word:
			note(node.Parts, bare)
		case *syntax.DblQuoted:
			note(node.Parts, inDouble)
		case *syntax.SglQuoted:
			restorers[node], pieces = inSingle, append(pieces, node)
		}
	}
	slices.SortFunc(pieces, func(a, b syntax.Node) int { return cmp.Compare(a.Pos().Offset(), b.Pos().Offset()) })
	var out strings.Builder
	done := 0
	for _, piece := range pieces {
		start := max(done, min(int(piece.Pos().Offset()), len(body)))
		end := max(start, min(int(piece.End().Offset()), len(body)))
		out.WriteString(asText.Replace(body[done:start]) + restorers[piece].Replace(body[start:end]))
		done = end
	}
	return out.String() + asText.Replace(body[done:])
}

// pastedPaths lists the step's paths that stand in its body and mean something to a shell, the longest first.
func pastedPaths(job *Job) (paths []string) {
	consider := func(path string) {
		if filepath.IsAbs(path) && strings.ContainsAny(path, fragile+"'\"`$&;|<>(){}") && strings.Contains(job.Body, path) {
			paths = append(paths, path)
		}
	}
	for _, list := range nameLists(job) {
		for _, artifact := range list.artifacts {
			consider(artifact.Path)
		}
	}
	for _, variable := range []string{"BASE", "INPUTS_FILE", "INPUT_DB", "OUTPUT_DB"} {
		value, _ := job.Lookup(variable)
		consider(value)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return paths
}
