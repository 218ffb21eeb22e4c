package shell

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Redirection is a file that a command reads or writes, with the flags that open it.
type Redirection struct {
	Path  string
	Flags int
}

// Plain reads a body that needs no shell: one call of a small tool that no shell has built in and that does not care
// who its parent is, with literal words, flow's own variables, and <, > or >>.
func Plain(step Step) (args []string, redirections []Redirection, ok bool) {
	program, _, _ := strings.Cut(step.Body, " ")
	if kind := toolOf(program); kind == unknownTool || kind == builtinTool || strings.ContainsAny(step.Body, "\n\r\\") {
		return nil, nil, false
	}
	file, err := parse(step.Body)
	if err != nil || len(file.Stmts) != 1 {
		return nil, nil, false
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Semicolon.IsValid() {
		return nil, nil, false
	}
	for _, word := range call.Args {
		fields, ok := plainFields(step, word)
		if !ok {
			return nil, nil, false
		}
		args = append(args, fields...)
	}
	for _, redirect := range statement.Redirs {
		flags, known := map[syntax.RedirOperator]int{
			syntax.RdrIn:  os.O_RDONLY,
			syntax.RdrOut: os.O_WRONLY | os.O_CREATE | os.O_TRUNC,
			syntax.AppOut: os.O_WRONLY | os.O_CREATE | os.O_APPEND,
		}[redirect.Op]
		fields, ok := plainFields(step, redirect.Word)
		if !known || redirect.N != nil || !ok || len(fields) != 1 {
			return nil, nil, false
		}
		redirections = append(redirections, Redirection{fields[0], flags})
	}
	return args, redirections, true
}

// plainFields expands a word in which nothing is left to split or match, unless it is a bare list of such names.
func plainFields(step Step, word *syntax.Word) ([]string, bool) {
	variable := plainVariable(word.Parts[0])
	if values, isList := step.list(variable); isList && len(word.Parts) == 1 {
		joined, exported := step.Lookup(variable)
		return values, exported && joined == strings.Join(values, " ") && !slices.ContainsFunc(values, isFragile)
	}
	text, ok := plainText(step, word.Parts, false)
	return []string{text}, ok
}

func plainText(step Step, parts []syntax.WordPart, quoted bool) (text string, ok bool) {
	for _, part := range parts {
		var piece string
		ok = false
		switch part := part.(type) {
		case *syntax.Lit:
			piece, ok = part.Value, !strings.Contains(part.Value, "$") && (quoted || !strings.ContainsAny(part.Value, "*?[{~"))
		case *syntax.SglQuoted:
			piece, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, ok = plainText(step, part.Parts, true)
			ok = ok && !part.Dollar
		case *syntax.ParamExp:
			if variable := plainVariable(part); step.holdsOneName(variable) {
				piece, _ = step.Lookup(variable)
				ok = piece != "" && (quoted || !isFragile(piece))
			}
		}
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, true
}
