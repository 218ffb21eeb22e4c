package dag_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/flow/dag"
	"example.com/flow/internal/testenv"
	"example.com/flow/parser"
)

// disk is a dag.World. A name that ends in ! was made by a step.
type disk []string

func (d disk) List(folder string, depth int) (paths []string, err error) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	for _, name := range d {
		rest, inside := strings.CutPrefix(strings.TrimSuffix(name, "!"), prefix)
		if parts := strings.Split(rest, "/"); inside && depth == 0 {
			paths = append(paths, prefix+rest)
		} else if inside && len(parts) >= depth {
			paths = append(paths, prefix+strings.Join(parts[:depth], "/"))
		}
	}
	return paths, nil
}

func (d disk) Exists(_ parser.Place, path string) (bool, error) {
	return slices.Contains(d, path) || d.Made(path), nil
}

func (d disk) Made(path string) bool { return slices.Contains(d, path+"!") }

// plan gives the selected steps as "outputs<-inputs", with + before a forced one and ~ before a placeholder.
func plan(text string, files disk, targets ...string) (string, error) {
	w, err := parser.Parse("/w/Gofile", parser.Config{Open: func(path string) (io.ReadCloser, error) {
		if strings.HasSuffix(path, ".env") {
			return io.NopCloser(strings.NewReader("")), nil
		}
		return io.NopCloser(strings.NewReader(strings.ReplaceAll(text, " | ", "\n"))), nil
	}})
	if err != nil {
		return "", err
	}
	g, err := dag.Build(w, files, "/w", targets)
	if err != nil {
		return "", err
	}
	selected, err := g.Select(targets)
	var lines []string
	for _, s := range selected {
		step := g.Steps[s.Step]
		side := func(edges []dag.Edge) string {
			var paths []string
			for _, edge := range edges {
				paths = append(paths, g.Nodes[edge.Node].Path)
			}
			return strings.Join(paths, ",")
		}
		signs := map[bool]string{true: "+"}[s.Forced] + map[bool]string{true: "~"}[step.Placeholder]
		lines = append(lines, signs+side(step.Outputs)+"<-"+side(step.Inputs))
	}
	return strings.Join(lines, " "), err
}

func TestPlans(t *testing.T) {
	const diamond = "d <- c, b | b <- a | c, %t <- a | a <- | e <- %t"
	for _, c := range []struct{ name, text, files, targets, want string }{
		{"needs move up, in file order", diamond, "", "", "a<- b<-a c<-a d<-c,b e<-"},
		{"a target brings its needs in the order of its inputs", diamond, "", "d", "a<- c<-a b<-a d<-c,b"},
		{"alone", diamond, "", "=d =a", "a<- d<-c,b"},
		{"downstream", diamond, "", "+^c", "+c<-a +d<-c,b +e<-"},
		{"taking out covers the expansion", diamond, "", "d -b", "c<-a d<-c,b"},
		{"selected again after being taken out", diamond, "", "+=b =e -=b =b", "e<- b<-a"},
		{"other spellings", "x/y <- | z <-", "", "/w/x//y/ file:./z", "x/y<- z<-"},
		{"with BASE", "BASE=out | y <- | {n}.txt <- y", "", "y a.txt", "out/y<- out/a.txt<-out/y"},
		{"part of a cycle", "a <- b | b <- a", "", "=a", "a<-b"},
		{"one of two makers", "a, x <- | a, y <-", "", "y", "a,y<-"},
		{"a folder and what is in it", "list <- dir | dir/a <- | use <- box/f | box <-", "", "", "dir/a<- list<-dir box<- use<-box/f"},
		{"a folder link gives way to a cycle", "dir/a <- list | list <- dir", "", "", "list<-dir dir/a<-list"},

		{"chain of patterns", "c/{n} <- b/{n} | b/{n} <- a/{n}", "a/2 a/1", "", "b/1<-a/1 c/1<-b/1 b/2<-a/2 c/2<-b/2"},
		{"from a planned file", "b/{n} <- a/{n} | a/1 <-", "", "", "a/1<- b/1<-a/1"},
		{"a wildcard spans no folder", "b/{n} <- a/{n}.x", "a/1.x a/deep/2.x a/.3.x", "", "b/1<-a/1.x"},
		{"a repeated wildcard agrees", "b/{n} <- a/{n}/{n}.x", "a/1/1.x a/1/2.x", "", "b/1<-a/1/1.x"},
		{"a join", "o/{a}-{b} <- a/{a}, b/{b}", "a/1 a/2 b/x", "", "o/1-x<-a/1,b/x o/2-x<-a/2,b/x"},
		{"both inputs must match", "o/{n} <- a/{n}, b/{n}, ?c/{n}", "a/1 a/2 b/2 b/3", "", "o/2<-a/2,b/2,c/2"},
		{"one input on demand", "o/{n} <- a/{n}, b/{n} | b/{n} <-", "a/1", "", "b/1<- o/1<-a/1,b/1"},
		{"on demand through two patterns", "all <- b/7 | b/{n} <- a/{n} | a/{n} <- \"http://127.0.0.1/\"{n}", "", "", "a/7<-http://127.0.0.1/7 b/7<-a/7 all<-b/7"},
		{"a source that fits an output stays a source", "all <- x.csv | {n}.csv <- {n}.xls", "x.csv", "", "all<-x.csv"},
		{"a pattern may feed itself while names shrink", "{n} <- {n}.gz", "a.gz.gz", "", "a.gz<-a.gz.gz a<-a.gz"},
		{"a gather for each folder", "s/{c} <- r/{c}/*", "r/x/1 r/x/2 r/y/1", "", "s/x<-r/x/1,r/x/2 s/y<-r/y/1"},
		{"an orphan feeds nothing", "c/{n} <- b/{n} | b/{n} <- a/{n} | all <- b/*", "b/1! b/2", "", "c/2<-b/2 all<-b/2"},
		{"**", "all <- r/**/*.x", "r/1.x r/a/b/2.x r/.git/3.x r/4.y", "", "all<-r/1.x,r/a/b/2.x"},
		{"own outputs and branch files", "r/all <- r/*", "r/1 r/1#b r/all r/all#b r/no#2", "", "r/all<-r/1,r/no#2"},
		{"a quoted star", "all <- 'r/*'", "r/1", "", "all<-r/*"},
		{"a value is no glob", "o/{n} <- r/{n}/*", "r/*/1 r/x/2", "", "o/*<-r/*/1 o/x<-r/x/2"},
		{"tables", "db:{n} <- r/{n}.csv | all <- db:t_*", "r/T-1.csv r/u.csv", "", "db:t_1<-r/T-1.csv db:u<-r/u.csv all<-db:t_1"},
		{"parts to come", "all <- c/* | c/{n} <- p/{n} | p/* <-", "", "all", "p/*<- ~c/*<-p/* all<-"},
		{"parts that are there", "c/{n} <- p/{n} | p/* <-", "p/1!", "c/1", "p/*<- c/1<-p/1"},
		{"a split for each file", "p/{f}/* <- r/{f} | all <- p/*/*", "r/a", "all", "p/a/*<-r/a all<-"},
	} {
		got, err := plan(c.text, strings.Fields(c.files), strings.Fields(c.targets)...)
		if err != nil || got != c.want {
			t.Errorf("%s:\n got %s (%v)\nwant %s", c.name, got, err, c.want)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct{ text, files, targets, want string }{
		{"a <- a", "", "", "cycle dependency detected: a -> a"},
		{"z <- a | a <- b | b <- c | c <- a", "", "z", "cycle dependency detected: a -> b -> c -> a"},
		{"%t <- %t", "", "", "cycle dependency detected: %t -> %t"},
		{"a <- | z <- a | a/ <-", "", "z", "duplicated outputs: a"},
		{"result.csv <-", "", "result", "did you mean result.csv?"},
		{"a <-", "", "@(", "target @(: error parsing regexp"},
		{"{n}.a, log <- {n}.b", "", "", "log lacks a wildcard"},
		{"db:t_* <- a", "", "", "only local files can be outputs with a *"},
		{"db:{n} <- r/{n}", "r/--", "", "n=-- gives the table no name"},
		{"b/{n}x <- a/{n} | a/{n} <- b/{n}", "a/1", "", "feeds itself for ever: it makes b/1x, and from that b/1xx, by way of Gofile:2"},
		{"o/{a}{b} <- r/{a}/{b}", "r/1/23 r/12/3", "", "o/123 would be made twice"},
	} {
		if _, err := plan(c.text, strings.Fields(c.files), strings.Fields(c.targets)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestLongChain(t *testing.T) {
	const length = 100_000
	var text strings.Builder
	for i := length; i > 0; i-- {
		fmt.Fprintf(&text, "n%d <- n%d\n", i, i-1)
	}
	for _, targets := range [][]string{nil, {fmt.Sprint("n", length)}, {"^n0"}} {
		got, err := plan(text.String(), nil, targets...)
		if err != nil || !strings.HasPrefix(got, "n1<-n0 n2<-n1 ") || strings.Count(got, "<-") != length {
			t.Errorf("%v: %.40s… (%v)", targets, got, err)
		}
	}
}

// Whatever is selected, a step comes after all that it depends on, directly or not.
func TestOrderRespectsNeeds(t *testing.T) {
	testenv.Check(t, 100, func(t *rapid.T) {
		count := rapid.IntRange(1, 9).Draw(t, "count")
		lines, reaches := make([]string, count), make([]map[int]bool, count)
		for i := range count {
			inputs := []string{"source"}
			reaches[i] = map[int]bool{}
			for need := range i {
				if rapid.Bool().Draw(t, "edge") {
					inputs, reaches[i][need] = append(inputs, fmt.Sprint(need)), true
					for further := range reaches[need] {
						reaches[i][further] = true
					}
				}
			}
			lines[i] = fmt.Sprint(i, " <- ", strings.Join(inputs, ", "))
		}
		targets := rapid.SliceOfN(rapid.StringMatching(fmt.Sprintf(`[+-]?[=^]?[0-%d]`, count-1)), 0, 4).Draw(t, "targets")
		got, err := plan(strings.Join(rapid.Permutation(lines).Draw(t, "lines"), "\n"), nil, targets...)
		if err != nil {
			t.Fatal(err)
		}
		var earlier []int
		for _, line := range strings.Fields(got) {
			step := int(strings.TrimPrefix(line, "+")[0] - '0')
			if slices.ContainsFunc(earlier, func(other int) bool { return other == step || reaches[other][step] }) {
				t.Fatalf("%d comes too late, or twice, in %s", step, got)
			}
			earlier = append(earlier, step)
		}
	})
}
