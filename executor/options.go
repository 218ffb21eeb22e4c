package executor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/flow/internal/suggest"
	"example.com/flow/parser"
)

// optionRule is one of the options that every kind has.
type optionRule struct {
	key   string
	valid func(value string) bool
	usage string
}

func (p *Project) generalOptions() []optionRule {
	anything := func(string) bool { return true }
	oneOf := func(values ...string) func(string) bool {
		return func(value string) bool { return slices.Contains(values, value) }
	}
	atLeast := func(least int) func(string) bool {
		return func(value string) bool { n, err := strconv.Atoi(value); return err == nil && n >= least }
	}
	return []optionRule{
		{"protocol", anything, ""},
		{"method", anything, ""},
		{"method-mode", anything, ""},
		{"template", anything, ""},
		{"timecheck", oneOf("true", "false", "nil", "null"), "+timecheck or -timecheck"},
		{"checksum", oneOf("true", "false"), "+checksum or -checksum"},
		{"backup", oneOf("copy", "move", "none"), "backup:copy, backup:move or backup:none"},
		{"timeout", func(value string) bool { d, err := time.ParseDuration(value); return err == nil && d >= 0 }, "a time with its unit, such as timeout:90s or timeout:1h30m"},
		{"retries", atLeast(0), "a count, such as retries:3"},
		{"cpus", atLeast(1), "a count, such as cpus:4"},
		{"pool", anything, ""},
		{"on", func(value string) bool { return p.workspace.Launchers[value] != nil }, p.places()},
		{"memory", func(value string) bool { ok, _ := regexp.MatchString(`^(?i)\d+([KMGT]B?)?$`, value); return ok }, "a size, such as memory:8G"},
		{"partition", anything, ""},
		{"stamp", anything, ""},
	}
}

// vetOptions refuses a Gofile's mistakes. A Drakefile's are dropped, since the same words may mean something else to its author.
func (p *Project) vetOptions() error {
	general := p.generalOptions()
	warned := map[parser.Position]bool{}
	for _, step := range p.workflow.Steps {
		if len(step.Options) == 0 {
			continue
		}
		k := p.kinds[step.Kind()]
		if k == nil && p.rules.RefusesMistakes {
			return p.unknownKind(step)
		}
		var dropped []parser.Option
		for _, option := range step.Options {
			at := slices.IndexFunc(general, func(rule optionRule) bool { return rule.key == option.Key })
			var fault *parser.Error
			switch {
			case at >= 0 && !general[at].valid(option.Value):
				fault = &parser.Error{Pos: option.Pos, Cause: fmt.Sprintf("%s cannot be %q", option.Key, option.Value), Fix: "write " + general[at].usage}
			case option.Key == "on" && option.Value != "local" && k != nil && !k.spec.Process && !option.Default:
				fault = &parser.Error{Pos: option.Pos, Cause: "[" + k.spec.Name + "] runs inside flow, not on " + option.Value, Fix: "remove this option"}
			case at >= 0 || k == nil || slices.Contains(k.spec.Options, option.Key):
				continue
			case p.rules.RefusesMistakes && (!option.Default || !p.anyKindReads(option.Key)):
				return p.unknownOption(option, k, general)
			}
			if fault != nil && p.rules.RefusesMistakes {
				return fault
			} else if fault != nil && !warned[option.Pos] {
				warned[option.Pos] = true
				p.workflow.Warnings = append(p.workflow.Warnings, fmt.Sprintf("%s: %s, and is ignored", option.Pos, fault.Cause))
			}
			dropped = append(dropped, option)
		}
		if len(dropped) > 0 {
			step.Options = slices.DeleteFunc(slices.Clone(step.Options), func(o parser.Option) bool { return slices.Contains(dropped, o) })
		}
	}
	return nil
}

func (p *Project) anyKindReads(key string) bool {
	for _, k := range p.kinds {
		if slices.Contains(k.spec.Options, key) {
			return true
		}
	}
	return false
}

func (p *Project) unknownOption(option parser.Option, k *kind, general []optionRule) error {
	known := slices.Clone(k.spec.Options)
	for _, rule := range general {
		known = append(known, rule.key)
	}
	for _, name := range slices.Sorted(maps.Keys(p.kinds)) {
		if slices.Contains(p.kinds[name].spec.Options, option.Key) {
			return &parser.Error{Pos: option.Pos, Cause: "[" + k.spec.Name + "] has no option " + option.Key, Fix: "remove it; it belongs to [" + name + "]"}
		}
	}
	fix := suggest.Hint(option.Key, slices.Values(known), "remove it")
	if own := k.spec.Options; len(own) > 0 {
		fix += "\n  [" + k.spec.Name + "] takes " + strings.Join(own, ", ")
	}
	return &parser.Error{Pos: option.Pos, Cause: "unknown option " + option.Key, Fix: fix}
}

func (p *Project) unknownKind(step *parser.Step) error {
	fault := &parser.Error{Pos: step.Pos, Cause: "unknown protocol '" + step.Kind() + "'"}
	for _, option := range step.Options {
		if option.Key == "protocol" {
			fault.Pos = option.Pos
		}
	}
	switch name := step.Kind(); {
	case name == "c4" || name == "c4row" || name == "c4rows":
		fault.Cause = "[" + name + "] needs Clojure, which flow does not run"
		fault.Fix = "use [load] to convert between CSV, TSV and JSON Lines, and [sql] or [python] to change rows"
	case slices.ContainsFunc(p.generalOptions(), func(rule optionRule) bool { return rule.key == name }):
		fault.Fix = "a bare word names the kind of step; write +" + name + " or " + name + ":VALUE"
	default:
		fault.Fix = suggest.Hint(name, maps.Keys(p.kinds), "flow loads no JVM plugins: run the program from a shell step, or add a kind in Go")
	}
	return fault
}

// checksTime is false under -timecheck.
func checksTime(options parser.Options) bool {
	value := options.Text("timecheck")
	return value == "" || value == "true"
}

// count reads an option that has been vetted.
func count(options parser.Options, key string) int {
	n, _ := strconv.Atoi(options.Text(key))
	return n
}

// place is where a step's process runs.
func (p *Project) place(step *parser.Step) string {
	if k := p.kinds[step.Kind()]; k == nil || !k.spec.Process {
		return "local"
	} else if on := step.Options.Text("on"); on != "" {
		return on
	} else if p.config.On != "" {
		return p.config.On
	}
	return "local"
}
