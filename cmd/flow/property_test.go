package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/flow/internal/testenv"
)

// world is a random workflow on disk, and a model of which of its steps have a right to run.
type world struct {
	t            *rapid.T
	program, dir string
	steps        []*modelStep
	edits        int
}

type modelStep struct {
	name     string
	inputs   []string
	options  string
	recipe   int
	mayRun   bool
	recorded int
}

const sources = 3

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) {
	if err := os.WriteFile(w.path(name), []byte(text), 0o666); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name))
	return string(text)
}

func (w *world) writeGofile() {
	var text strings.Builder
	for _, s := range slices.Backward(w.steps) {
		fmt.Fprintf(&text, `%[1]s <- %[2]s [-find %[3]s]
  echo %[1]s >> ran
  echo half > $OUTPUT
  if test -e trap.%[1]s; then . ./trap.%[1]s; fi
  (echo %[1]s.%[4]d; cat $INPUTS) | cksum > $OUTPUT
`, s.name, strings.Join(s.inputs, ", "), s.options, s.recipe)
	}
	w.write("Gofile", text.String())
}

func (w *world) changed(name string) {
	for _, s := range w.steps {
		s.mayRun = s.mayRun || slices.Contains(s.inputs, name)
	}
}

// run checks that only steps with a reason ran, and returns whether flow succeeded.
func (w *world) run(args ...string) bool {
	w.write("ran", "")
	command := exec.Command(w.program, append([]string{"--json"}, args...)...)
	command.Dir = w.dir
	output, err := command.Output()
	started, done := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(string(output)) {
		var event struct{ Event, Step string }
		_ = json.Unmarshal([]byte(line), &event)
		started[event.Step], done[event.Step] = started[event.Step] || event.Event == "started", done[event.Step] || event.Event == "done"
	}
	ran := strings.Fields(w.read("ran"))
	for _, s := range w.steps {
		if slices.Contains(ran, s.name) && !s.mayRun && s.recipe == s.recorded {
			w.t.Fatalf("%s was fresh, and ran:\n%s", s.name, output)
		}
		// A step that was killed may have been recorded just before.
		if done[s.name] || started[s.name] && command.ProcessState.ExitCode() < 0 {
			w.changed(s.name)
		}
		if s.mayRun = (s.mayRun || started[s.name]) && !done[s.name]; done[s.name] {
			s.recorded = s.recipe
		}
	}
	return err == nil
}

func (w *world) outputs() map[string]string {
	all := map[string]string{}
	for _, s := range w.steps {
		all[s.name] = w.read(s.name)
	}
	return all
}

func (w *world) act(t *rapid.T) {
	step := rapid.SampledFrom(w.steps).Draw(t, "step")
	source := fmt.Sprint("source", rapid.IntRange(0, sources-1).Draw(t, "source"))
	jobs := fmt.Sprint("-j", rapid.IntRange(1, 3).Draw(t, "jobs"))
	switch action := rapid.SampledFrom([]string{"edit", "older", "recipe", "delete", "run", "target", "exit 1", "INT", "TERM", "KILL"}).Draw(t, "action"); action {
	case "edit", "older":
		w.edits++
		w.write(source, strings.Repeat("x", w.edits))
		if then := time.Unix(1e9, 0); action == "older" && os.Chtimes(w.path(source), then, then) != nil {
			t.Fatal("cannot set a time")
		}
		w.changed(source)
	case "recipe":
		step.recipe = 1 - step.recipe
		w.writeGofile()
	case "delete":
		_ = os.Remove(w.path(step.name))
		step.mayRun = true
	case "run":
		if !w.run(jobs) {
			t.Fatal("a run with no fault failed")
		}
	case "target":
		w.run(jobs, step.name)
	default:
		trap := action
		if action != "exit 1" {
			// The watchdog ends only a body that flow has listed.
			trap = `until grep -q "^$$ " .flow/workflows/Gofile/running; do sleep 0.01; done; kill -` + action + " $PPID; sleep 600"
		}
		before := w.outputs()
		w.write("trap."+step.name, trap)
		w.run(jobs)
		_ = os.Remove(w.path("trap." + step.name))
		if action == "KILL" {
			// Any command that writes clears up first.
			w.run("...", "-...")
		}
		for name, now := range w.outputs() {
			if now == "half\n" || now == "" && before[name] != "" || name == step.name && now != before[name] {
				t.Fatalf("after %s in %s, %s went from %q to %q", action, step.name, name, before[name], now)
			}
		}
	}
}

// After any edits, failures and interruptions, one run gives what a clean build gives; and no fresh step ever runs.
func TestAnyHistoryEndsInACleanBuild(t *testing.T) {
	program := testenv.Flow(t)
	testenv.Check(t, 25, func(r *rapid.T) {
		w := &world{t: r, program: program, dir: t.TempDir()}
		var names []string
		for i := range sources {
			names = append(names, fmt.Sprint("source", i))
			w.write(names[i], "first")
		}
		for i := range rapid.IntRange(1, 6).Draw(r, "steps") {
			w.steps = append(w.steps, &modelStep{
				name: fmt.Sprint("out", i), mayRun: true,
				inputs:  rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(r, "inputs"),
				options: rapid.SampledFrom([]string{"", "+checksum", "backup:move"}).Draw(r, "options"),
			})
			names = append(names[:len(names):len(names)], w.steps[i].name)
		}
		w.writeGofile()
		if rapid.IntRange(0, 3).Draw(r, "built") > 0 {
			w.run()
		}
		for range rapid.IntRange(6, 16).Draw(r, "actions") {
			w.act(r)
		}
		if !w.run("-j2") {
			r.Fatal("the last run failed")
		}
		if w.run(); w.read("ran") != "" {
			r.Fatalf("a second run ran %s", w.read("ran"))
		}

		clean := &world{t: r, program: program, dir: t.TempDir(), steps: w.steps}
		for _, name := range append(names[:sources:sources], "Gofile") {
			clean.write(name, w.read(name))
		}
		for _, s := range clean.steps {
			s.mayRun = true
		}
		if !clean.run() || fmt.Sprint(clean.outputs()) != fmt.Sprint(w.outputs()) {
			r.Fatalf("got %v, and a clean build %v", w.outputs(), clean.outputs())
		}
	})
}
