package database

import (
	"errors"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
)

// Script is SQL that a user wrote, and where it stands.
type Script struct {
	Text string
	// File is "" for SQL from the command line. Line is that of the text's start.
	File string
	Line int
}

// placed is a complaint about the script's byte at offset, with a caret there if exact. Behind it is an *SQLError.
func (s Script) placed(offset int, exact bool, complaint error) *diag.Error {
	fault := diag.From(complaint)
	fault.Err = &SQLError{Offset: offset, Err: complaint}
	if s.File != "" {
		fault.File, fault.Line = s.File, s.lineAt(offset)
	}
	if exact {
		before := s.Text[:offset]
		after, _, _ := strings.Cut(s.Text[offset:], "\n")
		fault.Excerpt = diag.Excerpt(int(s.lineAt(offset)), before[strings.LastIndexByte(before, '\n')+1:], after)
	}
	return fault
}

func (s Script) lineAt(offset int) int64 {
	return int64(max(s.Line, 1) + strings.Count(s.Text[:offset], "\n"))
}

func (s Script) errorAt(t token, fix, format string, args ...any) error {
	return s.placed(t.start, true, diag.New(fix, format, args...))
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
		return nil, s.placed(0, false, errors.New("there is no SQL statement"))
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
