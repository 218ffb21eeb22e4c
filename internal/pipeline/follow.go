package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/store"
)

// followFile hears of a file that SQL reads by itself, as DuckDB's can. A change to it must not go unnoticed.
func (r *run) followFile(name string) (err error) {
	const fix = "add it to the step's line, and read it by the name that it then has as a table"
	location, isLocal := name, !strings.Contains(name, "://")
	if isLocal {
		if location, err = filepath.Abs(name); err != nil {
			return err
		}
	}
	listed := slices.DeleteFunc(slices.Concat(r.data, r.forChecks), func(input Ref) bool { return !standsFor(input, location) })
	if i := slices.IndexFunc(listed, func(input Ref) bool { return input.Path != input.mainline() && input.Path != location }); i >= 0 {
		return diag.New("read it by its name as a table, "+sqlName(listed[i]), "the SQL reads the main line's %s, and the step's input is the branch's", shown(listed[i]))
	}
	info, statErr := os.Stat(location)
	switch {
	case !isLocal && len(listed) > 0:
	case !isLocal:
		return diag.New(fix, "the SQL reads %s, and flow cannot tell when that changes", store.Shown(name))
	case statErr == nil && info.Mode().IsRegular():
		if len(listed) == 0 && r.Read != nil {
			r.Read(location)
		}
	case statErr != nil && strings.ContainsAny(name, "*?["):
		// The engine's glob must give no file that the step's leaves out.
		matches, _ := filepath.Glob(location)
		known := map[string]bool{}
		for _, input := range listed {
			known[input.Path] = true
		}
		if len(listed) == 0 || slices.ContainsFunc(matches, func(match string) bool { return !known[match] && !isFolder(Ref{Path: match}) }) {
			return diag.New(fix, "the SQL reads the files that match %s, and flow cannot tell when those change", name)
		}
	default: // it may be a server's address, with a password
		return diag.New(fix, "the SQL reads something that is no plain file on this machine, and flow cannot tell when that changes")
	}
	return nil
}

// standsFor reports whether the input is the file at a location, or came from a glob or folder that takes in all that it matches.
func standsFor(input Ref, location string) bool {
	folder, isTree := strings.CutSuffix(input.Glob, "**")
	isGlob := strings.ContainsAny(location, "*?[")
	return !input.isTable() && (input.Path == location || input.mainline() == location || isGlob && (input.Glob == location || isTree && strings.HasPrefix(location, folder)))
}
