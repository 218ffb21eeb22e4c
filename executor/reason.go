package executor

import (
	"strings"

	"example.com/flow/dag"
	"example.com/flow/internal/journal"
)

type reason uint8

const (
	fresh reason = iota
	noOutputs
	futureInput

	// The reasons from here on make a step stale.
	missingInput
	unmatchedGlob
	forced
	viaTag
	viaMethod
	forcedViaTag
	forcedViaMethod
	foreignTable
	missingOutput
	lastRunFailed
	lastRunUnfinished
	tableAdopted
	damagedOutput
	recipeChanged
	inputListChanged
	projected
	noInputs
	volatileInput
	timestamped
	inputChanged
	timelessInput
	futureOutput
	recordLost
)

func (r reason) stale() bool { return r >= missingInput }

// lacksInput is true for the reasons that are errors.
func (r reason) lacksInput() bool { return r == missingInput || r == unmatchedGlob }

// words gives the short label, which is Drake's where Drake has the rule, and a sentence in which "…" stands for the subject.
func (r reason) words() (label, sentence string) {
	words := [...][2]string{
		fresh:             {"up-to-date", ""},
		noOutputs:         {"no outputs", "it runs only when it is forced, or selected by tag or method"},
		futureInput:       {"future input", "… is dated in the future; check the clock, or touch the file"},
		missingInput:      {"missing input", "… does not exist, and no step will make it"},
		unmatchedGlob:     {"missing input", "nothing matches …"},
		forced:            {"forced", ""},
		viaTag:            {"via tag", ""},
		viaMethod:         {"via method", ""},
		forcedViaTag:      {"forced (via tag)", ""},
		forcedViaMethod:   {"forced (via method)", ""},
		foreignTable:      {"missing output", "… exists, but flow did not make it"},
		missingOutput:     {"missing output", "… has no data"},
		lastRunFailed:     {"last run failed", ""},
		lastRunUnfinished: {"last run did not finish", ""},
		tableAdopted:      {"table adopted", "the table was not made by this step"},
		damagedOutput:     {"output damaged", "… is shorter than when it was made"},
		recipeChanged:     {"recipe changed", "the recipe has changed since the step last ran"},
		inputListChanged:  {"input list changed", "the list of inputs has changed since the step last ran"},
		projected:         {"projected timestamped", ""},
		noInputs:          {"no-input step", "a step with no inputs always runs, unless it has [-timecheck]"},
		volatileInput:     {"input may have changed", "… does not tell when it changes; use [-timecheck], or for a table the option stamp"},
		timestamped:       {"timestamped", "… is newer than the output"},
		inputChanged:      {"input changed", "… is not what it was when the step last started"},
		timelessInput:     {"no record", "… has no time to compare, and the step has no record"},
		futureOutput:      {"output dated in the future", "its time cannot show whether … has changed since"},
		recordLost:        {"record lost", "the journal lost this step's record, and the times alone leave a doubt"},
	}[r]
	return words[0], words[1]
}

func (r reason) label() string {
	label, _ := r.words()
	return label
}

func (r reason) sentence(subject string) string {
	_, sentence := r.words()
	return strings.Replace(sentence, "…", subject, 1)
}

// choice is the reason that the way of selecting gives, or fresh.
func choice(s dag.Selected) reason {
	if s.Forced {
		return [...]reason{dag.ByOutput: forced, dag.ByTag: forcedViaTag, dag.ByMethod: forcedViaMethod}[s.By]
	}
	return [...]reason{dag.ByOutput: fresh, dag.ByTag: viaTag, dag.ByMethod: viaMethod}[s.By]
}

func troubleReason(trouble journal.Trouble) reason {
	switch trouble {
	case journal.Failed:
		return lastRunFailed
	case journal.Adopted:
		return tableAdopted
	}
	return lastRunUnfinished
}
