package proc

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// The watchdog kills the group and removes the script of each line that it reads. The groups here are made up, so none is started.
func TestRosterCutShortHasOnlyWholeRecentLines(t *testing.T) {
	r := newRoster(t.TempDir())
	var err error
	if r.file, err = os.Create(r.path); err != nil {
		t.Fatal(err)
	}
	defer r.file.Close()

	random := rand.New(rand.NewPCG(1, 0))
	var before []byte
	cuts := 0
	for range 1000 {
		g := group(1000 + random.IntN(200))
		script, running := r.scripts[g]
		if running {
			r.remove(g)
		} else {
			script = "/tmp/my scripts/" + strings.Repeat("x", 1+random.IntN(120))
			r.add(g, script)
		}
		known := map[string]bool{fmt.Sprint(g, " ", script): true}
		for g, script := range r.scripts {
			known[fmt.Sprint(g, " ", script)] = true
		}
		after, err := os.ReadFile(r.path)
		if err != nil {
			t.Fatal(err)
		}
		if got := rosterLines(after); len(got) != len(r.scripts) {
			t.Fatalf("the roster lists %d of %d groups", len(got), len(r.scripts))
		}
		for cut := pageSize; cut < len(before); cut += pageSize {
			cuts++
			for _, line := range rosterLines(slices.Concat(after[:cut], before[cut:])) {
				if !known[line] {
					t.Fatalf("after a cut at %d, the watchdog reads %q", cut, line)
				}
			}
		}
		before = after
	}
	if cuts == 0 {
		t.Fatal("no roster was longer than a page")
	}
}

// rosterLines reads as the shell does: whole lines without their indent, up to an empty one.
func rosterLines(text []byte) (lines []string) {
	for line := range strings.Lines(strings.TrimPrefix(string(text), rosterHeader)) {
		line, whole := strings.CutSuffix(strings.TrimLeft(line, " "), "\n")
		if !whole || line == "" {
			break
		}
		lines = append(lines, line)
	}
	return lines
}
