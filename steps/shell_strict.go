package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// reportLine is for the commands that fail in silence, such as a grep that finds nothing.
const reportLine = `trap '[[ $- != *e* ]] || echo "flow: line $LINENO of the body failed" >&2' ERR; `

// rewrite gathers what flow adds to a Gofile's body. It only inserts, and never a line break.
type rewrite struct {
	body       string
	prelude    []string
	insertions []insertion
}

type insertion struct {
	at   int
	text string
}

// strictScript is the job's body with its names quoted and its producers guarded.
func strictScript(job *Job) (string, error) {
	r := &rewrite{body: job.Body}
	if strings.Contains(job.Body, "\n") {
		r.declare(reportLine)
	}
	names := fragileNames(job)
	if names.none() && !strings.Contains(job.Body, "|") && !strings.Contains(job.Body, "<<") {
		return r.script(), nil
	}
	file, err := parseShell(job.Body)
	if fault, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(fault.Text, "unclosed here-document") {
		// bash would take the rest of the body for text, and succeed.
		return "", fmt.Errorf("line %d of the body: %s; its last line must be indented exactly like the body's first", fault.Pos.Line(), fault.Text)
	} else if err != nil && !names.none() {
		return "", fmt.Errorf("cannot quote the names with spaces or wildcards in this body, since it does not parse: line %w", err)
	} else if err != nil {
		// bash has the last word on its own language.
		return r.script(), nil
	}
	names.quote(file, r)
	guardProducers(file, r)
	return r.script(), nil
}

func parseShell(body string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(body), "")
}

// declare puts text before the body, once.
func (r *rewrite) declare(text string) {
	if !slices.Contains(r.prelude, text) {
		r.prelude = append(r.prelude, text)
	}
}

// insert adds text at a place in the body, after what was inserted there earlier.
func (r *rewrite) insert(at syntax.Pos, text string) {
	r.insertions = append(r.insertions, insertion{int(at.Offset()), text})
}

// insertFirst adds text before what was inserted there earlier.
func (r *rewrite) insertFirst(at syntax.Pos, text string) {
	r.insertions = slices.Insert(r.insertions, 0, insertion{int(at.Offset()), text})
}

func (r *rewrite) script() string {
	slices.SortStableFunc(r.insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var script strings.Builder
	script.WriteString(strings.Join(r.prelude, ""))
	done := 0
	for _, insertion := range r.insertions {
		script.WriteString(r.body[done:insertion.at])
		script.WriteString(insertion.text)
		done = insertion.at
	}
	script.WriteString(r.body[done:])
	return script.String()
}

// programOf is the name of the program that a statement calls, or "" if it is anything else.
func programOf(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}
