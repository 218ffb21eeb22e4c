package mention

import (
	"slices"
	"strings"
	"testing"
)

func TestLanguages(t *testing.T) {
	for kind, want := range map[string]Language{"shell": Shell, "eval": Shell, "python": Python, "R": R, "node": Node, "ruby": Other, "plot": SQL, "load": None} {
		if got := OfKind(kind); got != want {
			t.Errorf("OfKind(%q) = %d, want %d", kind, got, want)
		}
	}
	for name, want := range map[string]Language{
		"a/b.SH": Shell, "x.py": Python, "x.R": R, "x.r": R, "x.mjs": Node, "n.ipynb": Other, "q.Sql": SQL,
		"x.csv": None, "py": None, "x.py/run": None, "x.parquet": None, "x.": None, "": None,
	} {
		if got := OfName(name); got != want {
			t.Errorf("OfName(%q) = %d, want %d", name, got, want)
		}
	}
	for start, want := range map[string]Language{
		"#!/bin/sh\npython": Shell, "#! /usr/bin/env python3.12\r\n": Python, "#!/usr/bin/env -S uv run --script": Python,
		"#!/usr/bin/env Rscript": R, "#!/usr/bin/node": Node, "#!/usr/bin/tclsh\nsh": Other, "# sh": None, "\x7fELF": None,
	} {
		if got := OfStart([]byte(start)); got != want {
			t.Errorf("OfStart(%q) = %d, want %d", start, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	const text = `$A ${B_1} $((2*C)) env.D e['E'] get("F") $[g-h] $[I] $1J€`
	if got, want := slices.Collect(Names(text)), strings.Fields("A B_1 C env D e E get F g-h g h I J"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	allocations := testing.AllocsPerRun(10, func() {
		for name := range Names(text) {
			if name == "I" {
				break
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
