package executor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The times of a large graph's files come partly from the lookahead, and each must reach its own node.
func TestALargePlanFindsJustTheStaleSteps(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	write := func(name, text string, age time.Duration) string {
		path, then := filepath.Join(dir, name), time.Now().Add(-age)
		if os.WriteFile(path, []byte(text), 0o666) != nil || os.Chtimes(path, then, then) != nil {
			t.Fatal("cannot write", name)
		}
		return path
	}
	var written strings.Builder
	var want []string
	for i := range 3000 {
		name, age := fmt.Sprintf("%04d", i), 3*time.Hour
		if random.IntN(10) == 0 {
			want, age = append(want, name+".out"), time.Hour
		}
		write(name+".in", "", age)
		write(name+".out", "", 2*time.Hour)
		fmt.Fprintf(&written, "%s.out <- %[1]s.in\n  true\n", name)
	}
	for _, text := range []string{written.String(), "{i}.out <- {i}.in\n  true\n"} {
		project, err := Open(t.Context(), write("Gofile", text, 4*time.Hour), Config{})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := project.Plan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for step := range plan.Stale() {
			got = append(got, step.Name())
		}
		if !slices.Equal(got, want) || project.Close() != nil {
			t.Errorf("%d steps are stale, want %d", len(got), len(want))
		}
	}
}
