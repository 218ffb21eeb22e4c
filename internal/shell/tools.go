package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// tool is what is known of a command by its name. All but an unknown one die of SIGPIPE. To know a tool only spares
// the body some rewriting, or the step a shell.
type tool int

const (
	unknownTool tool = iota
	// builtinTool writes no file, and may be part of the shell.
	builtinTool
	// filterTool writes no file.
	filterTool
	// eitherTool writes a file or its standard output, but not both.
	eitherTool
	// scriptedTool writes the files that its script names.
	scriptedTool
	writerTool
)

func toolOf(program string) tool {
	switch program {
	case ":", "[", "basename", "break", "cd", "continue", "dirname", "echo", "exit", "false", "printf", "pwd", "read",
		"return", "set", "shift", "sleep", "test", "true", "unset", "wait":
		return builtinTool
	case "base64", "cat", "cmp", "comm", "cut", "date", "grep", "head", "join", "ls", "md5sum", "nl", "paste", "rev",
		"seq", "sha1sum", "sha256sum", "tac", "tail", "tr", "wc", "yes", "zcat":
		return filterTool
	case "bzip2", "gunzip", "gzip", "shuf", "sort", "uniq", "xz":
		return eitherTool
	case "awk", "sed":
		return scriptedTool
	case "cp", "ln", "mkdir", "mv", "rm", "split", "tee", "touch":
		return writerTool
	}
	return unknownTool
}

// readsToTheEnd is true of common readers that never leave early and succeed. Their pipelines run as written.
func (b *body) readsToTheEnd(stage *syntax.Stmt) bool {
	if slices.ContainsFunc(stage.Redirs, func(redirect *syntax.Redirect) bool { return strings.HasPrefix(redirect.Op.String(), "<") }) {
		return false
	}
	if loop, ok := stage.Cmd.(*syntax.WhileClause); ok {
		return b.readsEveryLine(loop)
	}
	program := b.programOf(stage.Cmd)
	if program == "" {
		return false
	}
	var operands []*syntax.Word
	for _, arg := range stage.Cmd.(*syntax.CallExpr).Args[1:] {
		if text := b.source(arg); !strings.HasPrefix(text, "-") || program == "sed" && strings.ContainsAny(text, "fqQ") || program == "awk" && !strings.HasPrefix(text, "-F") {
			operands = append(operands, arg)
		}
	}
	isScriptWithout := func(words ...string) bool {
		return len(operands) == 1 && !has(operands[0], func(*syntax.ParamExp) bool { return true }) && !has(operands[0], isSubstitution) &&
			!strings.HasPrefix(b.source(operands[0]), "-") &&
			!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(b.source(operands[0]), word) })
	}
	switch program {
	case "bzip2", "cut", "gzip", "sort", "tail", "tee", "tr", "uniq", "wc", "xz", "zstd":
		return true
	case "cat", "md5sum", "nl", "rev", "sha1sum", "sha256sum", "tac":
		return len(operands) == 0
	case "sed":
		return isScriptWithout("q", "Q")
	case "awk":
		return isScriptWithout("BEGIN", "exit", "nextfile")
	}
	return false
}

// readsEveryLine is true of "while read" with no other way out.
func (b *body) readsEveryLine(loop *syntax.WhileClause) bool {
	if loop.Until || len(loop.Cond) != 1 || loop.Cond[0].Negated || len(loop.Cond[0].Redirs) > 0 || b.programOf(loop.Cond[0].Cmd) != "read" || b.runsUnseenCode {
		return false
	}
	if slices.ContainsFunc(loop.Cond[0].Cmd.(*syntax.CallExpr).Args, func(arg *syntax.Word) bool { return strings.HasPrefix(arg.Lit(), "-") && arg.Lit() != "-r" }) {
		return false
	}
	return !slices.ContainsFunc(b.withFunctions(loop.Do...), func(statement *syntax.Stmt) bool {
		return has(statement, func(call *syntax.CallExpr) bool {
			return len(call.Args) > 0 && slices.Contains([]string{"", "break", "continue", "exec", "exit", "return"}, nameOf(call))
		})
	})
}

// mayComplain is true of statements with a program that may outlive SIGPIPE and say so on the standard error that it is given.
func (b *body) mayComplain(statements []*syntax.Stmt) bool {
	for _, root := range b.withFunctions(statements...) {
		for statement := range all[*syntax.Stmt](root) {
			if b.callsUnknown(statement.Cmd) && !slices.ContainsFunc(statement.Redirs, redirectsErrors) {
				return true
			}
		}
	}
	return false
}

// callsUnknown is true of a command that is neither a known tool nor one of the body's functions.
func (b *body) callsUnknown(command syntax.Command) bool {
	call, ok := command.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && b.functions[nameOf(call)] == nil && toolOf(b.programOf(call)) == unknownTool
}

func redirectsErrors(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll || redirect.N != nil && redirect.N.Value == "2"
}

// writesFile is true of a redirection that may lead to a file.
func writesFile(redirect *syntax.Redirect) bool {
	harmless := slices.Contains([]string{"/dev/null", "/dev/stderr", "/dev/stdout"}, redirect.Word.Lit())
	if redirect.Op == syntax.DplOut {
		harmless = slices.Contains([]string{"1", "2", "-"}, redirect.Word.Lit())
	}
	return strings.Contains(redirect.Op.String(), ">") && !harmless
}
