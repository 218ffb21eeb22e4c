package diag

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestAnErrorIsDrawnWithItsPlaceAndFix(t *testing.T) {
	fault := &Error{File: "Gofile", Line: 3, Column: 6, Cause: "no such column", Excerpt: Excerpt(3, "a <- ", "b\x1b"), Fix: "write c"}
	if got, want := fault.Error(), "Gofile:3:6: no such column\n    3 | a <- b\n      |      ^\n  fix: write c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFromKeepsTheFixAndTheStatusOfAWrappedError(t *testing.T) {
	inner := New("make it", "cannot read a.csv: %w", fs.ErrNotExist)
	inner.Status = Wrong
	got := From(fmt.Errorf("step 2: %w", inner))
	if got.Cause != "step 2: cannot read a.csv: file does not exist" || got.Fix != "make it" || StatusOf(got) != Wrong || !errors.Is(got, fs.ErrNotExist) {
		t.Errorf("got %#v", got)
	}
	if plain := From(fs.ErrClosed); plain.Error() != fs.ErrClosed.Error() || StatusOf(plain) != Failed {
		t.Errorf("got %#v", plain)
	}
}
