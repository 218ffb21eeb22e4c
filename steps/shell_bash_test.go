package steps

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/flow/internal/proc"
	"example.com/flow/internal/testenv"
)

const plainFolder, oddFolder = "plain", `my odd folder [1] (it's "$x" & *)`

// outcome is all that a body did, with its folder and its script's path taken out.
type outcome struct{ status, stdout, stderr, files string }

func (o outcome) String() string {
	return fmt.Sprintf("status %s\nstdout %.600q\nstderr %.600q\nfiles  %.600s", o.status, o.stdout, o.stderr, o.files)
}

// bodyRunner gives a body's exit status.
type bodyRunner func(t *testing.T, s *shellStep, body string) string

func underFlow(t *testing.T, s *shellStep, body string) string {
	err := s.runAs(t, "shell", body)
	if err == nil {
		return "0"
	} else if strings.Contains(err.Error(), "in <(…)") {
		return "<(…)"
	} else if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return strconv.Itoa(exit.Status)
	}
	return err.Error()
}

func underBash(t *testing.T, s *shellStep, body string) string {
	script := filepath.Join(s.w.TempDir, "body-0")
	if err := os.WriteFile(script, []byte(body+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	bash := exec.Command(testenv.Program(t, "bash"), "-eo", "pipefail", script)
	bash.Dir, bash.Env, bash.Stdout, bash.Stderr = s.Dir, s.Env, &s.out, &s.err
	if err := bash.Run(); bash.ProcessState == nil {
		t.Fatal(err)
	}
	return strconv.Itoa(bash.ProcessState.ExitCode())
}

// runIn runs a body in a new project, whose step makes out from in.csv and other.csv.
func runIn(t *testing.T, folder, body string, run bodyRunner) outcome {
	// t.TempDir would put the test's name, with its punctuation, into the plain folder's path.
	root, err := os.MkdirTemp("", "flow-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(root)
	dir, state, temp := filepath.Join(root, folder), filepath.Join(root, folder+".state"), filepath.Join(root, "temp")
	s := newShellStepIn(t, dir, state, true, "in.csv", "other.csv")
	list := filepath.Join(root, folder+".list")
	s.Env = append(s.Env, "BASE="+dir, "PWD="+dir, "DATA="+dir+"/.", "FLAGS=-a -b", "INPUTS_FILE="+list, "TMPDIR="+temp)
	if err := errors.Join(os.Mkdir(temp, 0o700),
		os.WriteFile(list, []byte(s.Inputs[0].Path+"\n"+s.Inputs[1].Path+"\n"), 0o600),
		os.WriteFile(s.Inputs[0].Path, []byte("1\n2\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "writer.sh"), []byte(`seq 200000 | tee "$OUTPUT"`), 0o600)); err != nil {
		t.Fatal(err)
	}
	status := run(t, s, strings.NewReplacer("$[INPUT]", s.Inputs[0].Path, "$[OUTPUT]", s.Outputs[0].Path, "$[BASE]", dir).Replace(body))

	var files bytes.Buffer
	for _, top := range []string{dir, temp} {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
			if fmt.Fprintf(&files, " %s", strings.TrimPrefix(path, top)); entry != nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				fmt.Fprintf(&files, "=[%s]", content)
			}
			return nil
		})
	}
	noise := regexp.MustCompile(`flow: line \d+ of the body failed\n|` + regexp.QuoteMeta(state) + `/body-\d+`)
	neutral := func(text *bytes.Buffer) string {
		return strings.ReplaceAll(noise.ReplaceAllString(text.String(), ""), dir, "FOLDER")
	}
	return outcome{status, neutral(&s.out), neutral(&s.err), neutral(&files)}
}

func eachBody(t *testing.T, file string, test func(t *testing.T, body string)) {
	archive, err := txtar.ParseFile(filepath.Join(testenv.Root(t), "internal/shell/testdata", file))
	if err != nil || len(archive.Files) == 0 {
		t.Fatalf("no bodies: %v", err)
	}
	for _, body := range archive.Files {
		t.Run(body.Name, func(t *testing.T) {
			t.Parallel()
			test(t, string(body.Data))
		})
	}
}

// In the odd folder, bash itself would take the names apart. There flow must do what bash does in the plain one.
func TestShellAgreesWithBash(t *testing.T) {
	eachBody(t, "same.txtar", func(t *testing.T, body string) {
		body = strings.TrimSuffix(body, "\n")
		want := runIn(t, plainFolder, body, underBash)
		for _, folder := range []string{plainFolder, oddFolder} {
			if got := runIn(t, folder, body, underFlow); got != want {
				t.Errorf("in %s:\n%s\nflow gives\n%s\nbash gives\n%s", folder, body, got, want)
			}
		}
	})
}

func TestShellDiffersFromBashOnPurpose(t *testing.T) {
	eachBody(t, "different.txtar", func(t *testing.T, text string) {
		body, want, _ := strings.Cut(text, "\n=> ")
		result := func(o outcome) string { return o.status + "\n" + o.stdout }
		for _, folder := range []string{plainFolder, oddFolder} {
			if got := runIn(t, folder, body, underFlow); result(got) != want {
				t.Errorf("in %s:\n%s\nflow gives\n%s\nwant %q", folder, body, got, want)
			}
		}
		if result(runIn(t, plainFolder, body, underBash)) == want {
			t.Errorf("bash does the same with\n%s", body)
		}
	})
}
