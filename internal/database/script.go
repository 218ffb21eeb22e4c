package database

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Script is SQL that a user wrote, and where it stands.
type Script struct {
	Text string
	// File is "" for SQL from the command line. Line is that of the text's start.
	File string
	Line int
}

// ScriptError is a fault at a place in a Script.
type ScriptError struct {
	Script Script
	// Offset is the byte at fault if Exact, and else the start of the statement.
	Offset int
	Exact  bool
	Err    error
	// Fix says what to do about it; it may be empty.
	Fix string
}

func (e *ScriptError) Unwrap() error { return e.Err }

func (e *ScriptError) Error() string {
	before := e.Script.Text[:e.Offset]
	line := max(e.Script.Line, 1) + strings.Count(before, "\n")
	message := e.Err.Error()
	if e.Script.File != "" {
		message = fmt.Sprintf("%s:%d: %s", e.Script.File, line, message)
	}
	if e.Exact {
		after, _, _ := strings.Cut(e.Script.Text[e.Offset:], "\n")
		message += excerpt(line, before[strings.LastIndexByte(before, '\n')+1:], after)
	}
	if e.Fix != "" {
		message += "\n  fix: " + e.Fix
	}
	return message
}

// excerpt draws a line with a caret between before and after.
func excerpt(line int, before, after string) string {
	const reach = 80
	if runes := []rune(before); len(runes) > reach {
		before = "…" + string(runes[len(runes)-reach:])
	}
	if runes := []rune(after); len(runes) > reach {
		after = string(runes[:reach]) + "…"
	}
	shown := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, before+after)
	return fmt.Sprintf("\n%5d | %s\n      | %*s^", line, strings.TrimRight(shown, " "), utf8.RuneCountInString(before), "")
}

func (s Script) errorAt(t token, fix, format string, args ...any) error {
	return &ScriptError{Script: s, Offset: t.start, Exact: true, Err: fmt.Errorf(format, args...), Fix: fix}
}

// split gives the tokens of each statement, without its semicolon. There is at least one.
func (s Script) split(syntax Syntax) ([][]token, error) {
	var statements [][]token
	var current []token
	// A trigger or a routine has semicolons between its BEGIN and END.
	routine, depth := false, 0
	tokens := syntax.tokens(s.Text)
	for i, t := range tokens {
		switch {
		case t.kind == unclosedToken:
			return nil, s.errorAt(t, "", "this quote or comment is never closed")
		case t.is(";") && depth == 0:
			if len(current) > 0 {
				statements = append(statements, current)
			}
			current, routine = nil, false
			continue
		case !routine:
			const longestOpening = 4 // CREATE OR REPLACE TEMP
			routine = len(current) > 0 && len(current) <= longestOpening && current[0].is("create") && slices.ContainsFunc([]string{"trigger", "function", "procedure"}, t.is)
		case t.is("begin"), t.is("case") && !tokens[i-1].is("end"):
			depth++
		case t.is("end") && (i+1 == len(tokens) || !slices.ContainsFunc([]string{"if", "loop", "while", "repeat"}, tokens[i+1].is)):
			depth = max(depth-1, 0)
		}
		current = append(current, t)
	}
	if len(current) > 0 {
		statements = append(statements, current)
	}
	if len(statements) == 0 {
		return nil, &ScriptError{Script: s, Err: fmt.Errorf("there is no SQL statement")}
	}
	return statements, nil
}

// Check finds, without a database, what would keep the script from giving rows.
func (s Script) Check(syntax Syntax) error {
	statements, err := s.split(syntax)
	if err != nil {
		return err
	}
	return s.givesRows(statements[len(statements)-1])
}

func (s Script) givesRows(last []token) error {
	if slices.ContainsFunc([]string{"create", "insert", "replace", "update", "delete", "drop", "alter", "commit"}, last[0].is) {
		return s.errorAt(last[0], "end with a SELECT; its rows are what flow writes or shows", "the last statement must give rows, and %s gives none", strings.ToUpper(last[0].text))
	}
	return nil
}

// Variables lists each :name once.
func (s Script) Variables(syntax Syntax) []string {
	var names []string
	for _, t := range syntax.tokens(s.Text) {
		if t.kind == variableToken {
			names = append(names, t.text[1:])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Words holds, in lower case, all in the script that may name a table.
func (s Script) Words(syntax Syntax) map[string]bool {
	words := map[string]bool{}
	for _, t := range syntax.tokens(s.Text) {
		words[t.word()] = true
	}
	return words
}
