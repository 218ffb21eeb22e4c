package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/flow/internal/dialect"
	"example.com/flow/internal/proc"
	"example.com/flow/internal/workspace"
)

// noStdin is Drake's switch that keeps a step from reading standard input.
const noStdin = "no-stdin"

// bodySpec describes a kind that hands its body to a program.
func bodySpec(name string) Spec {
	return Spec{Name: name, Options: []string{noStdin}, NeedsBody: true, Process: true}
}

// command describes args as the job's process. The executor has vetted the options read here.
func command(w *workspace.Workspace, job *Job, args ...string) proc.Command {
	c := proc.Command{
		Name: job.Pos.String(), Args: args, Env: job.Env, Dir: job.Dir,
		Stdin: job.Stdin, Stdout: job.Stdout, Stderr: job.Stderr, Say: job.Say,
		KeepBackground: !dialect.Of(w.Strict).EndsBackground,
		Memory:         job.Options.Text("memory"),
		Partition:      job.Options.Text("partition"),
	}
	if job.Options.Bool(noStdin, false) {
		c.Stdin = nil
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
	launcher, ok := w.Launchers[place(job)]
	if !ok {
		return fmt.Errorf("there is no place named %q to run the step in", place(job))
	}
	return launcher.Run(ctx, c)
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

// launchScript runs the program in args on a file that holds text. The file is private and goes when the program
// ends. As an argument the text, and any secret pasted into it, would show in every user's list of processes.
func launchScript(ctx context.Context, w *workspace.Workspace, job *Job, text string, args ...string) error {
	return withScript(w, text, func(script string) error {
		c := command(w, job, append(slices.Clip(args), script)...)
		c.Script = script
		return launch(ctx, w, job, c)
	})
}

// withScript hands run the path of a file that holds text for as long as run lasts.
func withScript(w *workspace.Workspace, text string, run func(path string) error) error {
	file, err := os.CreateTemp(w.TempDir, "body-")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(w.TempDir, 0o700) == nil {
		file, err = os.CreateTemp(w.TempDir, "body-")
	}
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.WriteString(text + "\n")
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write the body to a file: %w", err)
	}
	return run(file.Name())
}

// mentions reports whether text holds name as a whole word.
func mentions(text, name string) bool {
	inWord := func(b byte) bool { return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }
	for from := 0; ; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			return false
		}
		at += from
		from = at + len(name)
		if (at == 0 || !inWord(text[at-1])) && (from == len(text) || !inWord(text[from])) {
			return true
		}
	}
}

// nameList is $INPUTS or $OUTPUTS.
type nameList struct {
	variable  string
	artifacts []Artifact
}

func nameLists(job *Job) []nameList {
	return []nameList{{"INPUTS", job.Inputs}, {"OUTPUTS", job.Outputs}}
}

func (l nameList) values() []string {
	values := make([]string, 0, len(l.artifacts))
	for _, artifact := range l.artifacts {
		if !artifact.Absent {
			values = append(values, cmp.Or(artifact.Path, artifact.Stored, artifact.Table))
		}
	}
	return values
}

func (l nameList) tooLong() error {
	return fmt.Errorf("the %d names of $%s are too many for a program's environment or arguments: read them from the file $%[2]s_FILE, one a line",
		len(l.artifacts), l.variable)
}

// overlongLists are those that the body uses and that are too long to be in the environment.
func overlongLists(job *Job) (lists []nameList) {
	for _, list := range nameLists(job) {
		if _, exported := job.Lookup(list.variable); exported || len(list.artifacts) == 0 {
			continue
		}
		if mentions(job.Body, list.variable) {
			lists = append(lists, list)
		} else if !mentions(job.Body, list.variable+"_FILE") && job.Warn != nil {
			job.Warn(list.tooLong().Error())
		}
	}
	return lists
}
