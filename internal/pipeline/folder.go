package pipeline

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
	"example.com/flow/internal/store"
)

// expandFolders puts the files below a local folder in its place, as a glob would. Hidden ones are left out.
func (r *run) expandFolders(ctx context.Context, inputs []Ref) ([]Ref, error) {
	var expanded []Ref
	for _, input := range inputs {
		if !isFolder(input) {
			expanded = append(expanded, input)
			continue
		}
		files, err := r.filesIn(ctx, input)
		if err != nil {
			return nil, err
		}
		before := len(expanded)
		for _, file := range files {
			if below, inside := strings.CutPrefix(file.mainline(), filepath.Clean(input.mainline())); !inside || !strings.Contains(below, "/.") {
				file.Alias, file.Glob = input.Alias, filepath.Join(input.mainline(), "**")
				expanded = append(expanded, file)
			}
		}
		if len(expanded) == before {
			return nil, diag.New("put the data there, or take the folder off the step's line", "the folder %s has no files", input.Name)
		}
	}
	return expanded, nil
}

func isFolder(input Ref) bool {
	if input.isTable() || input.Absent || isRemote(input) {
		return false
	}
	info, err := os.Stat(input.Path)
	return err == nil && info.IsDir()
}

func (r *run) filesIn(ctx context.Context, folder Ref) ([]Ref, error) {
	if r.Files != nil {
		return r.Files(folder)
	}
	paths, err := store.Local{}.List(ctx, folder.Path, 0)
	slices.Sort(paths)
	files := make([]Ref, len(paths))
	for i, file := range paths {
		below := strings.TrimPrefix(file, filepath.Clean(folder.Path))
		files[i] = Ref{Name: path.Join(folder.Name, below), Path: file, Mainline: filepath.Join(folder.mainline(), below)}
	}
	return files, err
}
