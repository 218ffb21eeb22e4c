package parser

import (
	"iter"
	"maps"
	"sort"
	"strings"
)

// variables remembers every assignment, so that a step holds one number in place of a copy of them all.
type variables struct {
	env     map[string]string
	history map[string][]assignment
	version int32
	strict  bool
	// assigned lists the names in order of assignment, for undoing a scope.
	assigned []string
}

type assignment struct {
	version int32
	unset   bool
	value   string
}

func newVariables(env []string) *variables {
	v := &variables{env: make(map[string]string, len(env)), history: map[string][]assignment{}}
	for _, entry := range env {
		if name, value, ok := strings.Cut(entry, "="); ok {
			v.env[name] = value
		}
	}
	return v
}

func (v *variables) set(name, value string) { v.record(name, assignment{value: value}) }

func (v *variables) record(name string, a assignment) {
	v.version++
	a.version = v.version
	v.history[name] = append(v.history[name], a)
	v.assigned = append(v.assigned, name)
}

// restore gives name the value that it had at an earlier version.
func (v *variables) restore(name string, version int32) {
	value, ok := v.declared(name, version)
	v.record(name, assignment{value: value, unset: !ok})
}

// restoreAll undoes every assignment since version.
func (v *variables) restoreAll(version int32) {
	done := map[string]bool{}
	for _, name := range v.assigned[version:] {
		if !done[name] {
			done[name] = true
			v.restore(name, version)
		}
	}
}

func (v *variables) declared(name string, version int32) (string, bool) {
	history := v.history[name]
	i := sort.Search(len(history), func(i int) bool { return history[i].version > version })
	if i == 0 || history[i-1].unset {
		return "", false
	}
	return history[i-1].value, true
}

func (v *variables) lookup(name string, version int32) (string, bool) {
	if value, ok := v.declared(name, version); ok {
		return value, true
	}
	value, ok := v.env[name]
	return value, ok
}

func (v *variables) allDeclared(version int32) map[string]string {
	all := make(map[string]string, len(v.history))
	for name := range v.history {
		if value, ok := v.declared(name, version); ok {
			all[name] = value
		}
	}
	return all
}

func (v *variables) names(version int32) iter.Seq[string] {
	all := v.allDeclared(version)
	maps.Copy(all, v.env)
	return maps.Keys(all)
}

// Var gives a variable's value at the step. Declared is false for one that only the environment has.
func (s *Step) Var(name string) (value string, declared, found bool) {
	if value, ok := s.variables.declared(name, s.version); ok {
		return value, true, true
	}
	value, found = s.variables.env[name]
	return value, false, found
}

// Vars returns a new map of the variables from the workflow, the command line and .env, as they are at the step.
func (s *Step) Vars() map[string]string { return s.variables.allDeclared(s.version) }
