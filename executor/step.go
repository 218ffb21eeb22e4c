package executor

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"example.com/flow/dag"
	"example.com/flow/internal/store"
	"example.com/flow/parser"
	"example.com/flow/steps"
)

// Step is one step of a plan, as it stood when the plan was made.
type Step struct {
	plan *Plan
	at   int32
}

func (s *Step) entry() *entry { return &s.plan.entries[s.at] }

func (s *Step) gathered() *gatherer {
	g := s.plan.gatherer()
	g.gather(s.at, s.plan.isTriggered(s.at))
	return g
}

// Source is the step as it was written. A pattern's instances share one.
func (s *Step) Source() *parser.Step { return s.plan.step(s.at).Source }

// Number is the step's place in the file, from 0.
func (s *Step) Number() int { return int(s.plan.step(s.at).Number) }

// Name is the step's first output, else its first tag, else its place in the file. It holds no secret.
func (s *Step) Name() string {
	step := s.plan.step(s.at)
	switch {
	case len(step.Outputs) > 0:
		return s.plan.project.hide(s.plan.graph.Nodes[step.Outputs[0].Node].Path)
	case len(step.Source.OutputTags) > 0:
		return "%" + step.Source.OutputTags[0]
	}
	return step.Source.Pos.String()
}

// key tells a step from all others, from one plan and one run to the next.
func (s *Step) key() string {
	p, step := s.plan.project, s.plan.step(s.at)
	if len(step.Outputs) > 0 {
		return p.key(onBranch(&s.plan.graph.Nodes[step.Outputs[0].Node], p.config.Branch))
	}
	text := step.Source.AppendBody(nil)
	for _, input := range step.Source.Inputs {
		text = append(text, input.Path...)
	}
	return fmt.Sprintf("%s (%08x)", strings.TrimSpace("% "+strings.Join(step.Source.OutputTags, " %")), uint32(xxh3.Hash(text)))
}

// String is "outputs <- inputs". Drake's dialect gives every path in full.
func (s *Step) String() string {
	p, step := s.plan.project, s.plan.step(s.at)
	var branched [2][]fact
	if p.config.Branch != "" {
		g := s.gathered()
		branched = [2][]fact{g.outputs, g.inputs}
	}
	side := func(edges []dag.Edge, facts []fact, tags []string) string {
		names := make([]string, 0, len(edges)+len(tags))
		for i, edge := range edges {
			node := &s.plan.graph.Nodes[edge.Node]
			path := node.Path
			if facts != nil {
				path = facts[i].path
			}
			names = append(names, p.shown(path, node.Place != parser.Local))
		}
		for _, tag := range tags {
			names = append(names, "%"+tag)
		}
		if p.workflow.Strict {
			return shortList(names)
		}
		return strings.Join(names, ", ")
	}
	inputs := side(step.Inputs, branched[1], step.Source.InputTags)
	if inputs == "" && len(step.Source.Inputs) > 0 {
		inputs = step.Glob(0)
	}
	return p.hide(side(step.Outputs, branched[0], step.Source.OutputTags) + " <- " + inputs)
}

// shown spells a path for a message.
func (p *Project) shown(path string, external bool) string {
	switch {
	case external && store.IsWeb(path):
		return store.Shown(path)
	case external || p.workflow.Strict:
		return path
	}
	return p.absolute(path)
}

// Artifacts are the step's inputs, with every glob expanded, and its outputs.
func (s *Step) Artifacts() (inputs, outputs []steps.Artifact) { return s.gathered().artifacts() }

// Stale reports whether a run would start the step.
func (s *Step) Stale() bool { return s.entry().reason.stale() }

// Failed reports whether the step's last run failed or never finished.
func (s *Step) Failed() bool { return s.entry().failed }

// Reason is a short label, such as "timestamped" or "up-to-date", and a sentence that names the cause. The sentence may be empty.
func (s *Step) Reason() (label, detail string) {
	e := s.entry()
	return e.reason.label(), e.reason.sentence(s.plan.project.hidePath(e.subject))
}

// Duration is how long the step's last success took, or 0.
func (s *Step) Duration() time.Duration { return s.entry().expected }

// Log is what the step printed when it last ran.
func (s *Step) Log() (string, error) {
	text, err := os.ReadFile(s.plan.project.folder.Log(s.key()))
	if os.IsNotExist(err) {
		err = nil
	}
	return string(text), err
}
