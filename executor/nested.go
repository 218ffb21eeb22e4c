package executor

import (
	"slices"
	"strings"

	"example.com/flow/internal/journal"
	"example.com/flow/internal/vars"
	"example.com/flow/steps"
)

// These variables tell a flow that a step or a $(…) starts what is around it.
const (
	// runningVariable lists the state folders of the runs, a line each, and branchVariable has the innermost one's branch.
	runningVariable = "FLOW_RUNNING"
	branchVariable  = "FLOW_BRANCH"
	// readingVariable lists the workflows that are being parsed.
	readingVariable = "FLOW_READING"
)

func lookupEnv(env []string, name string) string {
	value, _ := (&steps.Job{Env: env}).Lookup(name)
	return value
}

func listed(env []string, name string) []string { return strings.Split(lookupEnv(env, name), "\n") }

// appendToList gives the entry NAME=value with one more line.
func appendToList(env []string, name, line string) string {
	return name + "=" + strings.TrimPrefix(lookupEnv(env, name)+"\n"+line, "\n")
}

func isInsideRun(env []string, folder journal.Folder) bool {
	return slices.Contains(listed(env, runningVariable), folder.Path())
}

// inheritedBranch lets "flow --query" in a body read what the step does.
func inheritedBranch(env []string, folder journal.Folder) string {
	if runs := listed(env, runningVariable); runs[len(runs)-1] == folder.Path() {
		return lookupEnv(env, branchVariable)
	}
	return ""
}

// stepEnv is what every step inherits. An outer step's $INPUT is not passed on.
func stepEnv(config Config, folder journal.Folder, strict bool) []string {
	isNested := lookupEnv(config.Env, runningVariable) != ""
	env := slices.DeleteFunc(slices.Clone(config.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// Drake has no INPUTS_FILE of its own, so there it is the user's.
		return name == runningVariable || name == branchVariable || vars.IsStepVariable(name) && (strict || isNested || name != "INPUTS_FILE")
	})
	if config.Branch != "" {
		env = append(env, branchVariable+"="+config.Branch)
	}
	return append(env, appendToList(config.Env, runningVariable, folder.Path()))
}
