package executor

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/parser"
)

// recipeWriter spells what decides a step's result, apart from its lists of inputs and outputs. It reuses its memory.
type recipeWriter struct {
	text, body []byte
	// usesVariables says that text names at least one.
	usesVariables bool
	mentioned     []string
}

// write sets r.text. extra names variables that the body does not show.
func (r *recipeWriter) write(p *Project, step *parser.Step, extra []string) {
	kindName := step.Kind()
	k := p.kinds[kindName]
	r.text = append(append(append(r.text[:0], "kind: "...), kindName...), '\n')
	if len(step.Options) > 0 && k != nil {
		options := slices.DeleteFunc(slices.Clone(step.Options), func(o parser.Option) bool { return !slices.Contains(k.spec.Options, o.Key) })
		slices.SortStableFunc(options, func(a, b parser.Option) int { return cmp.Compare(a.Key, b.Key) })
		for _, option := range options {
			r.text = fmt.Appendf(r.text, "option %s: %s\n", option.Key, p.portable(option.Value))
		}
	}
	if step.Dir != p.workflow.Dir {
		r.text = fmt.Appendf(r.text, "folder: %s\n", p.workspace.Relative(step.Dir))
	}
	r.writeNames(p, step)

	r.body = step.AppendBody(r.body[:0])
	r.mentioned = append(r.mentioned[:0], extra...)
	r.findMentions(step, kindName == "shell", k != nil && !k.spec.Process)
	slices.Sort(r.mentioned)
	r.usesVariables = false
	for _, name := range slices.Compact(r.mentioned) {
		if value, _, found := step.Var(name); found {
			sum := sha256.Sum256([]byte(name + "=" + p.portable(value)))
			r.text, r.usesVariables = fmt.Appendf(r.text, "variable %s: %x\n", name, sum[:6]), true
		}
	}
	r.text = append(append(append(r.text, '\n'), r.body...), '\n')
}

func (r *recipeWriter) writeNames(p *Project, step *parser.Step) {
	var databases []string
	if in := step.Options.Text("in"); in != "" {
		databases = append(databases, in)
	}
	for _, names := range [...][]parser.Name{step.Inputs, step.Outputs} {
		for i := range names {
			if names[i].Alias != "" {
				r.text = fmt.Appendf(r.text, "input %d: called %s\n", i, names[i].Alias)
			}
			if names[i].Place == parser.Table {
				databases = append(databases, names[i].Path[:strings.IndexByte(names[i].Path, ':')])
			}
		}
	}
	slices.Sort(databases)
	for _, name := range slices.Compact(databases) {
		r.text = fmt.Appendf(r.text, "database %s: %s\n", name, p.workspace.Databases.Address(name))
	}
}

// findMentions looks for $[V], $V, ${V} and :V, and outside the shell also for "V", as in os.environ["V"].
// A variable that only the environment has counts where flow itself puts in its value.
func (r *recipeWriter) findMentions(step *parser.Step, isShell, binds bool) {
	signs := `$:"'`
	if isShell {
		signs = "$:"
	}
	for rest := r.body; ; {
		at := bytes.IndexAny(rest, signs)
		if at < 0 || at+1 == len(rest) {
			return
		}
		sign := rest[at]
		rest = rest[at+1:]
		pasted := sign == '$' && rest[0] == '['
		if sign == '$' && (pasted || rest[0] == '{' || rest[0] == '(') {
			rest = bytes.TrimLeft(rest, "[{(#! ")
		}
		end := 0
		for end < len(rest) && (isWordByte(rest[end]) || pasted && rest[end] == '-') {
			end++
		}
		if end == 0 || (sign == '"' || sign == '\'') && (end == len(rest) || rest[end] != sign) {
			continue
		}
		if _, declared, found := step.Var(string(rest[:end])); declared || found && (pasted || binds && sign == ':') && !isStepVariable(string(rest[:end])) {
			r.mentioned = append(r.mentioned, string(rest[:end]))
		}
	}
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// portable lets a project move without a change to its recipes.
func (p *Project) portable(value string) string {
	if p.workflow.Dir == "/" {
		return value
	}
	return strings.ReplaceAll(value, p.workflow.Dir, ".")
}
