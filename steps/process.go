package steps

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/flow/internal/proc"
	"example.com/flow/internal/workspace"
)

// command describes args as the job's process. The executor has vetted the options read here.
func command(w *workspace.Workspace, job *Job, args ...string) proc.Command {
	c := proc.Command{
		Name: job.Pos.String(), Args: args, Env: job.Env, Dir: job.Dir,
		Stdin: job.Stdin, Stdout: job.Stdout, Stderr: job.Stderr, Say: job.Say,
		KeepBackground: !w.Strict,
		Memory:         job.Options.Text("memory"),
		Partition:      job.Options.Text("partition"),
	}
	c.CPUs, _ = strconv.Atoi(job.Options.Text("cpus"))
	c.Timeout, _ = time.ParseDuration(job.Options.Text("timeout"))
	if len(job.Outputs) > 0 {
		c.Name = job.Outputs[0].Name
	}
	for _, output := range job.Outputs {
		if filepath.IsAbs(output.Path) && output.Glob == "" {
			c.Outputs = append(c.Outputs, output.Path)
		}
	}
	return c
}

// launch runs c where the job's option "on" says.
func launch(ctx context.Context, w *workspace.Workspace, job *Job, c proc.Command) error {
	return w.Launchers[place(job)].Run(ctx, c)
}

func place(job *Job) string {
	if on := job.Options.Text("on"); on != "" {
		return on
	}
	return "local"
}

// findProgram returns the first of names that is on the job's PATH.
func findProgram(job *Job, names ...string) (string, error) {
	path, _ := job.Lookup("PATH")
	for _, name := range names {
		for _, folder := range filepath.SplitList(path) {
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(job.Dir, folder)
			}
			if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return found, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not on the PATH: install it, or add its folder to PATH", strings.Join(names, " or "))
}

// withScript hands run the path of a file that holds text for as long as run lasts.
func withScript(w *workspace.Workspace, text string, run func(path string) error) error {
	file, err := os.CreateTemp(w.TempDir, "body-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(text + "\n")
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return run(file.Name())
}
