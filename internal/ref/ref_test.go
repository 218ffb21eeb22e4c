package ref

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/flow/internal/testenv"
)

func TestTwoBranchesNeverShareAName(t *testing.T) {
	names := rapid.StringMatching(`[aA_./-]{1,4}`)
	testenv.Check(t, 5000, func(r *rapid.T) {
		first, _ := NewBranch(names.Draw(r, "first"), "")
		second, _ := NewBranch(names.Draw(r, "second"), "")
		for _, thing := range []Ref{File("data/a.csv"), InDatabase("db", "sales.orders"), {Sort: Remote, Path: "s3://b/a.csv"}} {
			one, other := first.On(thing).Stored(), second.On(thing).Stored()
			if first.Name != second.Name && (one == other || thing.Sort == Table && strings.EqualFold(one, other)) {
				r.Fatalf("%q and %q share %s", first.Name, second.Name, one)
			}
			if strings.ContainsAny(one[len(thing.Path):], map[bool]string{true: "./", false: "/"}[thing.Sort == Table]) {
				r.Fatalf("%s lies in another folder or schema", one)
			}
			if back := first.Read(Ref{Sort: thing.Sort, Path: one}); back != first.On(thing) {
				r.Fatalf("%s is read as %+v", one, back)
			}
		}
	})
}

func TestAPlainBranchKeepsItsName(t *testing.T) {
	b, _ := NewBranch("fix_2-a", "")
	if got := b.On(InDatabase("db", "T")).Stored() + " " + b.Under("data", File("data/x/a")).Stored(); got != "db:t__fix_2-a data#fix_2-a/x/a" {
		t.Error(got)
	}
}
