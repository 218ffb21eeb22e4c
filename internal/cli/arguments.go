package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/flow/parser"
)

// splitArguments parts flags from targets. After the first target, "-x" may be a flag or may
// take the target x out. It is a flag if it is plainly spelt as one and isTarget, given the flags so far, denies the name.
func splitArguments(f *pflag.FlagSet, args []string, isTarget func(flags []string, name string) bool) (flags, targets []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isFlag, wantsValue := false, false
		switch {
		case arg == "--":
			return flags, append(targets, args[i+1:]...)
		case strings.HasPrefix(arg, "--"):
			flag := f.Lookup(arg[2:])
			isFlag, wantsValue = true, flag != nil && flag.NoOptDefVal == ""
		case len(arg) > 1 && arg[0] == '-':
			var plain bool
			plain, wantsValue = readShort(f, arg[1:])
			isFlag = len(targets) == 0 || plain && !isTarget(flags, arg[1:])
		}
		if !isFlag {
			targets = append(targets, arg)
		} else if flags = append(flags, arg); wantsValue && i+1 < len(args) {
			i++
			flags = append(flags, args[i])
		}
	}
	return flags, targets
}

// readShort reads the letters after one dash. They are plain if each is a flag, and any value joined to them is a number.
func readShort(f *pflag.FlagSet, letters string) (plain, wantsValue bool) {
	for i := range len(letters) {
		flag, rest := f.ShorthandLookup(letters[i:i+1]), letters[i+1:]
		switch {
		case flag == nil || letters[i] >= 0x80:
			return false, false
		case strings.HasPrefix(rest, "="):
			return true, false
		case flag.NoOptDefVal == "":
			return rest == "" || flag.Value.Type() == "int" && strings.Trim(rest, "0123456789") == "", rest == ""
		}
	}
	return true, false
}

// isTargetName looks into the workflow without running its $(…).
func (*options) isTargetName(flags []string, name string) bool {
	var sofar options
	if sofar.flagSet().Parse(flags) != nil || sofar.readVariables() != nil {
		return false
	}
	w, err := sofar.parseQuietly()
	return err == nil && makes(w, name)
}

func (o *options) parseQuietly() (*parser.Workflow, error) {
	path, err := findWorkflow(o.workflow)
	if err != nil {
		return nil, err
	}
	return parser.Parse(path, parser.Config{Env: os.Environ(), Vars: o.variables, Base: o.base})
}

func makes(w *parser.Workflow, name string) bool {
	return slices.ContainsFunc(w.Steps, func(step *parser.Step) bool {
		return slices.ContainsFunc(step.Outputs, func(output parser.Name) bool { return output.Text == name || output.Path == name })
	})
}

// takeBareWord reads "flow status" as "flow --status", unless the workflow makes something of that name.
func (a *app) takeBareWord(ctx context.Context) error {
	if a.command != "" || len(a.targets) == 0 {
		return nil
	}
	word := a.targets[0]
	if !slices.ContainsFunc(commands(), func(c command) bool { return c.bare && c.flag == word }) {
		return nil
	}
	// A broken workflow is the command's to tell of, if it needs one.
	if project, err := a.open(ctx); err == nil && makes(project.Workflow(), word) {
		return nil
	}
	a.command, a.targets = word, a.targets[1:]
	if flag := new(options).flagSet().Lookup(word); flag.NoOptDefVal == "" {
		if len(a.targets) == 0 {
			name, _ := pflag.UnquoteUsage(flag)
			return usageError(word+" needs "+name, "write flow "+word+" "+name)
		}
		a.argument, a.targets = a.targets[0], a.targets[1:]
	}
	return nil
}
