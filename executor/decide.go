package executor

import (
	"math"
	"slices"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
)

// state is how a file, folder, object or table stands. Times are in nanoseconds, and 0 where there is none.
type state struct {
	newest, oldest int64
	// touched is when a local file was last put in place, which no program can set back.
	touched int64
	size    int64
	version uint64
	exists  bool
	// external is a table or a remote object, whose clock is not this machine's files'.
	external bool
	// volatile counts as always changed, and foreign is a table that flow did not make.
	volatile, foreign bool
	// unasked is a remote input under -timecheck.
	unasked bool
}

// fact is an input or an output.
type fact struct {
	state
	// path has the branch in it, and key is the path as the journal has it.
	path, key string
	// sum is a hash of the content, or 0.
	sum      uint64
	optional bool
	// coming says that an earlier step will make it.
	coming   bool
	branched bool
}

// facts are all that staleness depends on.
type facts struct {
	dag.Selected
	inputs, outputs []fact
	// strict is true in the flow dialect.
	strict, timecheck, checksum bool
	// hasInputs counts a glob with no match too.
	hasInputs, hasGlob, placeholder bool
	// unmatched is a glob that must have a match and has none.
	unmatched string
	// triggered says that a step before this one will run.
	triggered bool
	trouble   journal.Trouble

	recipe        uint64
	usesVariables bool
	// record is nil if there is none.
	record *journal.Record
	// lost says that the journal has lost records, and workflowTouched is then when the workflow's files last changed.
	lost                 bool
	workflowTouched, now int64
}

type verdict struct {
	reason reason
	// remark is a reason that does not make the step stale, but that the user should hear of.
	remark reason
	// rerecord asks for a record of a step that is fresh.
	rerecord bool
	// subject is the input or output that the reason, or else the remark, is about.
	subject string
}

// clockSlack is how far ahead of this machine a file server's clock may run.
const clockSlack = 60e9

// decide is the one judge of staleness. Its rules are numbered as in docs/staleness.md, and the first that fits counts.
func decide(f *facts) verdict {
	if f.placeholder {
		if f.triggered {
			return verdict{reason: projected}
		}
		return verdict{}
	}
	// 1
	for i := range f.inputs {
		if in := &f.inputs[i]; !in.exists && !in.optional && !in.coming {
			return verdict{reason: missingInput, subject: in.path}
		}
	}
	if f.unmatched != "" {
		return verdict{reason: unmatchedGlob, subject: f.unmatched}
	}
	// 2
	if chosen := choice(f.Selected); chosen != fresh {
		return verdict{reason: chosen}
	}
	// 3
	if len(f.outputs) == 0 {
		return verdict{reason: noOutputs}
	}
	// 4
	oldest := int64(math.MaxInt64)
	for i := range f.outputs {
		switch out := &f.outputs[i]; {
		case out.foreign:
			return verdict{reason: foreignTable, subject: out.path}
		case !out.exists && f.triggered && f.timecheck:
			return verdict{reason: projected}
		case !out.exists:
			return verdict{reason: missingOutput, subject: out.path}
		default:
			oldest = min(oldest, out.oldest)
		}
	}
	// 5
	if f.trouble != "" {
		return verdict{reason: troubleReason(f.trouble)}
	}
	record := f.record
	if record != nil && record.Doubtful && !outputsAsRecorded(f.outputs, record) {
		record = nil
	}
	if cut := cutShort(f.outputs, record); cut != "" {
		return verdict{reason: damagedOutput, subject: cut}
	}
	// 6
	v := verdict{rerecord: record == nil}
	if record != nil {
		sameInputs := sameKeys(f.inputs, record.Inputs)
		if record.Recipe != f.recipe || !sameKeys(f.outputs, record.Outputs) {
			v.remark = recipeChanged
		} else if !sameInputs {
			v.remark = inputListChanged
		}
		if v.remark != fresh && (f.strict || f.hasGlob && !sameInputs) {
			return verdict{reason: v.remark}
		}
	}
	// 7
	if !f.timecheck {
		return v
	}
	// 8
	if f.triggered {
		return verdict{reason: projected}
	}
	// 9
	if !f.hasInputs || !f.strict && !f.hasGlob && !slices.ContainsFunc(f.inputs, func(in fact) bool { return in.exists }) {
		return verdict{reason: noInputs}
	}
	// 10, 11 and 12
	for i := range f.inputs {
		if why := judgeInput(f, i, record, oldest, &v); why != fresh {
			return verdict{reason: why, subject: f.inputs[i].path}
		}
	}
	return v
}

// judgeInput compares one input with the record, and where that does not vouch for it, with the oldest output.
func judgeInput(f *facts, i int, record *journal.Record, oldest int64, v *verdict) reason {
	in := &f.inputs[i]
	if in.volatile {
		return volatileInput
	}
	future := !in.external && in.newest > f.now+clockSlack
	if future && v.remark == fresh {
		v.remark, v.subject = futureInput, in.path
	}
	then := recorded(record, i, in.key)
	switch {
	case then == nil:
	case in.matches(then) || in.sum != 0 && in.sum == then.Sum:
		// The record takes the new time, so that the file is hashed only once.
		v.rerecord = v.rerecord || v.remark != recipeChanged && v.remark != inputListChanged && f.checksum && in.hashable() && (then.Sum == 0 || !in.matches(then))
		trusted := f.strict || f.checksum || record.Accepted || in.external || future ||
			slices.ContainsFunc(f.outputs, func(out fact) bool { return out.external })
		if trusted && noOutputIsOlder(f.outputs, record) {
			return fresh
		}
	case in.exists && (in.newest > oldest || in.newest == oldest && outputsAsRecorded(f.outputs, record)):
		return timestamped
	case f.strict || in.external || oldest > f.now+clockSlack:
		return inputChanged
	case v.remark == fresh:
		v.remark, v.subject, v.rerecord = inputChanged, in.path, false
	}
	switch {
	case !in.exists:
		return fresh
	case in.newest > oldest:
		return timestamped
	case then != nil:
		return fresh
	case in.external && in.newest == 0:
		return timelessInput
	case oldest > f.now+clockSlack:
		return futureOutput
	case f.lost && (f.usesVariables || max(f.workflowTouched, in.touched) > oldest):
		return recordLost
	}
	return fresh
}

// recorded finds an input in the record. It is at the same index unless the list has changed.
func recorded(record *journal.Record, i int, key string) *journal.Stamp {
	if record == nil {
		return nil
	}
	if i >= len(record.Inputs) || record.Inputs[i].Key != key {
		if i = slices.IndexFunc(record.Inputs, func(s journal.Stamp) bool { return s.Key == key }); i < 0 {
			return nil
		}
	}
	return &record.Inputs[i]
}

func (in *fact) matches(then *journal.Stamp) bool {
	switch {
	case !in.exists:
		return then.Size < 0
	case in.external && in.version != 0:
		return in.version == then.Version
	}
	return in.newest == then.Time && in.size == then.Size && in.version == then.Version
}

// hashable is false for an empty file, which is a marker and so goes by its time.
func (in *fact) hashable() bool { return in.exists && !in.external && in.size > 0 }

func sameKeys(now []fact, then []journal.Stamp) bool {
	if len(now) != len(then) {
		return false
	}
	for i := range now {
		if now[i].key != then[i].Key {
			return false
		}
	}
	return true
}

func outputsAsRecorded(outputs []fact, record *journal.Record) bool {
	return slices.EqualFunc(outputs, record.Outputs, func(out fact, then journal.Stamp) bool {
		return out.oldest == then.Time && out.size == then.Size
	})
}

func noOutputIsOlder(outputs []fact, record *journal.Record) bool {
	for i := range outputs {
		if i >= len(record.Outputs) || outputs[i].oldest < record.Outputs[i].Time {
			return false
		}
	}
	return true
}

// cutShort names a file that has its recorded time but is smaller, as a power cut leaves it.
func cutShort(outputs []fact, record *journal.Record) string {
	for i := 0; record != nil && i < min(len(outputs), len(record.Outputs)); i++ {
		if out, then := &outputs[i], &record.Outputs[i]; out.size < then.Size && out.oldest == then.Time && out.version == 0 && out.key == then.Key {
			return out.path
		}
	}
	return ""
}
