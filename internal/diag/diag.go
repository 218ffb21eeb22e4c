// Package diag owns flow's one kind of error: where the fault is, its cause, what to do about it,
// and the exit status. It is the only place that draws one. Of flow's packages it imports none.
package diag

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The exit statuses that an error can carry.
const (
	// Failed is work that could not be done. It is the status of an error that names none.
	Failed = 1
	// Wrong is a mistake in the workflow or on the command line.
	Wrong = 2
)

// Error is a fault as the user is told of it. Only Cause must be set.
type Error struct {
	// File is the workflow, script or input at fault. Line and Column count from 1, and are 0 where they are not known.
	File   string
	Line   int64
	Column int
	Cause  string
	// Excerpt is drawn under the cause; the function of that name makes one.
	Excerpt string
	Fix     string
	Status  int
	// Err is what errors.Is and errors.As find behind it.
	Err error
}

// New formats the cause as fmt.Errorf does, %w included.
func New(fix, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Cause: cause.Error(), Fix: fix, Err: cause}
}

func (e *Error) Error() string { return e.Head() + e.fixLine() }

func (e *Error) Unwrap() error { return e.Err }

// Head is the message without its fix.
func (e *Error) Head() string {
	if e.File == "" {
		return e.Cause + e.Excerpt
	}
	place := Place(e.File, e.Line)
	if e.Column > 0 {
		place += fmt.Sprint(":", e.Column)
	}
	return place + ": " + e.Cause + e.Excerpt
}

func (e *Error) fixLine() string {
	if e.Fix == "" {
		return ""
	}
	return "\n  fix: " + e.Fix
}

// From gives any error as a new Error. The words that wrap an Error become part of the cause, and its fix stays the fix.
func From(err error) *Error {
	inner, found := errors.AsType[*Error](err)
	if !found {
		return &Error{Cause: err.Error(), Err: err}
	}
	if err.Error() == inner.Error() {
		same := *inner
		same.Err = err
		return &same
	}
	outer := &Error{Cause: err.Error(), Status: inner.Status, Err: err}
	if cause, last := strings.CutSuffix(outer.Cause, inner.fixLine()); last {
		outer.Cause, outer.Fix = cause, inner.Fix
	}
	return outer
}

// StatusOf is the exit status that err calls for.
func StatusOf(err error) int {
	if fault, found := errors.AsType[*Error](err); found && fault.Status != 0 {
		return fault.Status
	}
	return Failed
}

// Place gives "file:line", or the file alone for line 0.
func Place(file string, line int64) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Excerpt draws a line with a caret between before and after.
func Excerpt(line int, before, after string) string {
	const reach = 100
	if runes := []rune(before); len(runes) > reach {
		before = "…" + string(runes[len(runes)-reach:])
	}
	if runes := []rune(after); len(runes) > reach {
		after = string(runes[:reach]) + "…"
	}
	return fmt.Sprintf("\n%5d | %s\n      | %*s^", line, strings.TrimRight(Printable(before+after), " "), utf8.RuneCountInString(before), "")
}

// Printable keeps a user's text from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// List names the first few of many.
func List(names []string) string {
	const most = 5
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
