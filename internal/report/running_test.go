package report

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/flow/internal/report/outline"
	"example.com/flow/internal/secret"
	"example.com/flow/internal/workspace"
)

// eachState has a step in each state, of which the last three read the first one's output.
func eachState(dir string) *outline.Workflow {
	w := &outline.Workflow{Title: "states", File: "Gofile"}
	for s, state := range []outline.State{outline.Fresh, outline.Stale, outline.Running, outline.Failed} {
		name := fmt.Sprint(state, ".txt")
		w.Artifacts = append(w.Artifacts, outline.Artifact{Name: name, Path: filepath.Join(dir, name), Absent: true})
		w.Steps = append(w.Steps, outline.Step{Kind: "shell", State: state, Outputs: []int{s}, Inputs: []int{0}[:min(s, 1)], Log: "half way\n"})
	}
	w.Link()
	return w
}

func TestThePageShowsARunningStep(t *testing.T) {
	b := openInChromium(t, writePage(t, eachState(t.TempDir())))
	b.wantTexts("#states button", "1 failed", "1 running", "1 stale", "1 fresh")
	b.wantTrue(`new Set([...document.querySelectorAll(".node rect")].map(box => getComputedStyle(box).fill)).size === 4`)
	b.click("#detail .item", "running.txt")
	b.wantWithin("#detail", "running", "half way")
}

func TestMarkdownAndJSONShowARunningStep(t *testing.T) {
	dir := t.TempDir()
	r, err := New(t.Context(), &workspace.Workspace{Dir: dir, StateDir: dir}, eachState(dir), secret.New(nil).Hide)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := r.Markdown(&text, dir); err != nil || !strings.Contains(text.String(), "`running.txt`\n\n- **State:** running") {
		t.Errorf("got %v:\n%s", err, &text)
	}
	if got := r.JSON()["steps"].([]Step)[2].State; got != "running" {
		t.Errorf("the JSON says %q", got)
	}
}
