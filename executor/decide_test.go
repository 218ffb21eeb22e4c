package executor

import (
	"testing"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
)

const now = 1000e9

func file(name string, time int64) fact {
	return fact{state: state{exists: true, newest: time, oldest: time, touched: time, size: 5}, path: name, key: name}
}

// built is a step "out <- in" just after it has run.
func built(strict bool) *facts {
	return &facts{
		inputs: []fact{file("in", 10)}, outputs: []fact{file("out", 20)},
		strict: strict, timecheck: true, hasInputs: true, recipe: 1, now: now,
		record: &journal.Record{
			Recipe: 1, Inputs: []journal.Stamp{{Key: "in", Time: 10, Size: 5}}, Outputs: []journal.Stamp{{Key: "out", Time: 20, Size: 5}},
		},
	}
}

func TestDecide(t *testing.T) {
	type change = func(*facts)
	input := func(time int64) change { return func(f *facts) { f.inputs[0] = file("in", time) } }
	output := func(time int64) change { return func(f *facts) { f.outputs[0] = file("out", time) } }
	var (
		noRecord    = func(f *facts) { f.record = nil }
		noTimecheck = func(f *facts) { f.timecheck = false }
		triggered   = func(f *facts) { f.triggered = true }
		noInput     = func(f *facts) { f.inputs[0].state = state{} }
		noOutput    = func(f *facts) { f.outputs[0].state = state{} }
		newRecipe   = func(f *facts) { f.recipe = 2 }
		otherInput  = func(f *facts) { f.inputs[0] = file("other", 10) }
		force       = func(f *facts) { f.Forced = true }
		lost        = func(f *facts) { f.lost = true }
		table       = func(f *facts) { f.inputs[0].external, f.inputs[0].version, f.record.Inputs[0].Version = true, 7, 7 }
		summed      = func(f *facts) { f.checksum, f.inputs[0].sum, f.record.Inputs[0].Sum = true, 9, 9 }
	)
	for _, c := range []struct {
		name        string
		changes     []change
		flow, drake reason
	}{
		{"as it was", nil, fresh, fresh},
		{"missing input", []change{noInput, force}, missingInput, missingInput},
		{"input still to be made", []change{noInput, triggered, func(f *facts) { f.inputs[0].coming = true }}, projected, projected},
		{"optional input gone", []change{noInput, func(f *facts) { f.inputs[0].optional = true }}, inputChanged, noInputs},
		{"glob with no match", []change{func(f *facts) { f.unmatched = "*.csv" }}, unmatchedGlob, unmatchedGlob},
		{"forced", []change{force, noTimecheck}, forced, forced},
		{"by tag", []change{func(f *facts) { f.By = dag.ByTag }}, viaTag, viaTag},
		{"no outputs", []change{triggered, func(f *facts) { f.outputs = nil }}, noOutputs, noOutputs},
		{"missing output", []change{noOutput, noTimecheck}, missingOutput, missingOutput},
		{"missing output after a stale step", []change{noOutput, triggered}, projected, projected},
		{"a table of someone else's", []change{func(f *facts) { f.outputs[0].foreign = true }}, foreignTable, foreignTable},
		{"failed", []change{noTimecheck, func(f *facts) { f.trouble = journal.Failed }}, lastRunFailed, lastRunFailed},
		{"unfinished with no record", []change{noRecord, func(f *facts) { f.trouble = journal.Unfinished }}, lastRunUnfinished, lastRunUnfinished},
		{"output cut short", []change{func(f *facts) { f.outputs[0].size = 0 }}, damagedOutput, damagedOutput},
		{"recipe", []change{newRecipe, noTimecheck}, recipeChanged, fresh},
		{"input list", []change{otherInput}, inputListChanged, fresh},
		{"a glob's matches", []change{otherInput, func(f *facts) { f.hasGlob = true }}, inputListChanged, inputListChanged},
		{"-timecheck", []change{noTimecheck, input(30), triggered}, fresh, fresh},
		{"no inputs", []change{func(f *facts) { f.inputs, f.record.Inputs, f.hasInputs = nil, nil, false }}, noInputs, noInputs},
		{"newer input", []change{input(30)}, timestamped, timestamped},
		{"input changed in the output's tick", []change{input(20)}, timestamped, timestamped},
		{"both touched at once", []change{input(30), output(30)}, inputChanged, fresh},
		{"older input", []change{input(5)}, inputChanged, fresh},
		{"input of another size", []change{func(f *facts) { f.inputs[0].size = 6 }}, inputChanged, fresh},
		{"output edited by hand", []change{output(40)}, fresh, fresh},
		{"older output put in place", []change{output(5)}, timestamped, timestamped},
		{"the step left its output alone", []change{input(30), func(f *facts) { f.record.Inputs[0].Time = 30 }}, fresh, timestamped},
		{"accepted", []change{input(30), func(f *facts) { f.record.Inputs[0].Time, f.record.Accepted = 30, true }}, fresh, fresh},
		{"same content", []change{input(30), summed}, fresh, fresh},
		{"other content", []change{input(30), summed, func(f *facts) { f.inputs[0].sum = 8 }}, timestamped, timestamped},
		{"table with a later clock", []change{input(30), table}, fresh, fresh},
		{"table of another version", []change{table, func(f *facts) { f.inputs[0].version = 8 }}, inputChanged, inputChanged},
		{"table that cannot tell", []change{table, func(f *facts) { f.inputs[0].volatile = true }}, volatileInput, volatileInput},
		{"no record", []change{noRecord, newRecipe}, fresh, fresh},
		{"no record, newer input", []change{noRecord, input(30)}, timestamped, timestamped},
		{"no record, no time", []change{input(0), table, noRecord}, timelessInput, timelessInput},
		{"no record, future output", []change{noRecord, output(2 * now)}, futureOutput, futureOutput},
		{"future output hides an edit", []change{output(2 * now), input(30)}, inputChanged, inputChanged},
		{"lost record, surely fresh", []change{noRecord, lost}, fresh, fresh},
		{"lost record, input put in place since", []change{noRecord, lost, func(f *facts) { f.inputs[0].touched = 30 }}, recordLost, recordLost},
		{"lost record, workflow edited since", []change{noRecord, lost, func(f *facts) { f.workflowTouched = 30 }}, recordLost, recordLost},
		{"an older record outlived a lost one", []change{lost, output(40), func(f *facts) { f.record.Doubtful, f.usesVariables = true, true }}, recordLost, recordLost},
	} {
		for strict, want := range map[bool]reason{true: c.flow, false: c.drake} {
			f := built(strict)
			for _, apply := range c.changes {
				apply(f)
			}
			if got := decide(f).reason; got != want {
				t.Errorf("%s (strict %v): %q, want %q", c.name, strict, got.label(), want.label())
			}
		}
	}
}

func TestDecideAsksForARecordOnlyWhenItIsSafe(t *testing.T) {
	f := built(true)
	if decide(f).rerecord {
		t.Error("a step that is as recorded is recorded again")
	}
	if f.record = nil; !decide(f).rerecord {
		t.Error("a fresh step with no record is not recorded")
	}
	f = built(false)
	f.recipe, f.checksum = 2, true
	if v := decide(f); v.rerecord || v.remark != recipeChanged {
		t.Errorf("a Drakefile's changed recipe gives %+v", v)
	}
}
