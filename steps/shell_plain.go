package steps

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/flow/internal/proc"
	"example.com/flow/internal/workspace"
)

// isPlainTool lists small programs that no shell has built in, that do not care who their parent is, and that die of SIGPIPE.
func isPlainTool(program string) bool {
	switch program {
	case "awk", "base64", "bzip2", "cat", "cmp", "comm", "cp", "cut", "date", "grep", "gunzip", "gzip", "head", "join",
		"ln", "ls", "md5sum", "mkdir", "mv", "nl", "paste", "rev", "rm", "sed", "seq", "sha1sum", "sha256sum", "shuf",
		"sort", "split", "tac", "tail", "touch", "tr", "uniq", "wc", "xz", "yes", "zcat":
		return true
	}
	return false
}

// plainCommand spares a body such as "sort $INPUT > $OUTPUT" its shell, which takes longer to start than the tool
// takes to run. At the least doubt or fault it gives up, and the shell does what it does. Done closes the redirections.
func plainCommand(w *workspace.Workspace, job *Job, shell string) (c proc.Command, done func() error, ok bool) {
	program, _, _ := strings.Cut(job.Body, " ")
	if !isPlainTool(program) || strings.ContainsAny(job.Body, "\n\r\\") || place(job) != "local" || !startsPlainly(job, shell) {
		return c, nil, false
	}
	args, redirections, ok := parsePlain(job)
	if !ok {
		return c, nil, false
	}
	path, err := findProgram(job, program)
	if err != nil || !startsLikeAProgram(path) {
		return c, nil, false
	}
	c = command(w, job, args...)
	c.Path = path
	var files []*os.File
	done = func() (err error) {
		for _, file := range files {
			err = errors.Join(err, file.Close())
		}
		return err
	}
	for _, redirection := range redirections {
		file, err := redirection.open(job.Dir)
		if err != nil {
			_ = done()
			return c, nil, false
		}
		if files = append(files, file); redirection.flags == os.O_RDONLY {
			c.Stdin = file
		} else {
			c.Stdout = file
		}
	}
	return c, done, true
}

// startsPlainly is false where the shell would read a file, take options or learn functions before the body.
func startsPlainly(job *Job, shell string) bool {
	if name := filepath.Base(shell); name != "bash" && name != "sh" && name != "dash" {
		return false
	}
	return !slices.ContainsFunc(job.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "BASH") || strings.HasPrefix(entry, "SHELLOPTS=") || strings.HasPrefix(entry, "PATH=") && strings.Contains(entry, "~")
	})
}

// startsLikeAProgram is false for a script with no #! line, which only a shell can run.
func startsLikeAProgram(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, err = file.Read(start[:])
	return err == nil && (string(start[:]) == "#!" || start[0] >= 0x7f)
}

type redirection struct {
	path  string
	flags int
}

func (r redirection) open(dir string) (*os.File, error) {
	path := r.path
	if !filepath.IsAbs(path) {
		// Not cleaned: "link/../a" need not be "a".
		path = dir + "/" + path
	}
	// A device, a pipe or a link to /dev/stdout would block flow, or mean something else to it.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
		return nil, fs.ErrInvalid
	}
	return os.OpenFile(path, r.flags, 0o666)
}

// parsePlain reads a body that is one command with literal words, flow's own variables, and <, > or >>.
func parsePlain(job *Job) (args []string, redirections []redirection, ok bool) {
	file, err := parseShell(job.Body)
	if err != nil || len(file.Stmts) != 1 {
		return nil, nil, false
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Semicolon.IsValid() {
		return nil, nil, false
	}
	for _, word := range call.Args {
		fields, ok := plainFields(job, word)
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
		fields, ok := plainFields(job, redirect.Word)
		if !known || redirect.N != nil || !ok || len(fields) != 1 {
			return nil, nil, false
		}
		redirections = append(redirections, redirection{fields[0], flags})
	}
	return args, redirections, true
}

// plainFields expands a word in which nothing is left to split or match, unless it is a bare list of such names.
func plainFields(job *Job, word *syntax.Word) ([]string, bool) {
	if variable := plainVariable(word.Parts[0]); variable != nil && len(word.Parts) == 1 {
		for _, list := range nameLists(job) {
			if list.variable == variable.Param.Value {
				joined, exported := job.Lookup(list.variable)
				values := list.values()
				return values, exported && joined == strings.Join(values, " ") && !strings.ContainsAny(strings.Join(values, ""), fragile)
			}
		}
	}
	text, ok := plainText(job, word.Parts, false)
	return []string{text}, ok
}

func plainText(job *Job, parts []syntax.WordPart, quoted bool) (text string, ok bool) {
	for _, part := range parts {
		var piece string
		ok = false
		switch part := part.(type) {
		case *syntax.Lit:
			piece, ok = part.Value, !strings.Contains(part.Value, "$") && (quoted || !strings.ContainsAny(part.Value, "*?[{~"))
		case *syntax.SglQuoted:
			piece, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, ok = plainText(job, part.Parts, true)
			ok = ok && !part.Dollar
		case *syntax.ParamExp:
			if plainVariable(part) != nil && holdsOneName(job, part.Param.Value) {
				piece, _ = job.Lookup(part.Param.Value)
				ok = piece != "" && (quoted || !strings.ContainsAny(piece, fragile))
			}
		}
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, true
}
