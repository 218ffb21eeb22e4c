package cli

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/flow/internal/ui"
)

//go:embed all:starter
var starter embed.FS

// initProject writes the starter project here, or in the folder named. It never replaces a file.
func (a *app) initProject(context.Context) error {
	folder := "."
	if len(a.targets) > 0 {
		folder = a.targets[0]
	}
	if existing := workflowIn(folder); existing != "" {
		return usageError(existing+" exists already", "name an empty folder: flow --init FOLDER")
	}
	if others, _ := filepath.Glob(filepath.Join(folder, "raw", "*")); len(others) > 0 {
		return usageError(filepath.Join(folder, "raw")+" has files already, which the sample would mix with", "name an empty folder: flow --init FOLDER")
	}
	files, _ := fs.Sub(starter, "starter")
	var written []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		path := filepath.Join(folder, name)
		if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		} else if _, err := os.Lstat(path); err == nil {
			return nil
		}
		text, _ := fs.ReadFile(files, name)
		written = append(written, path)
		return os.WriteFile(path, text, 0o666)
	})
	if err = a.tell("written", written, "Wrote %s", "", err); err == nil && !a.json {
		next := "flow"
		if folder != "." {
			next = "cd " + folder + " && flow"
		}
		a.console.Say(ui.Strong, "Now type: %s", next)
	}
	return err
}
