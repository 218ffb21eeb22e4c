package database

import "slices"

// AppendedInput is an input that a table has the rows of. It may have just a name, unless an append took it.
type AppendedInput struct {
	// Number is in the origin column of its rows.
	Number int64  `json:"number,omitempty"`
	Name   string `json:"name"`
	// Hash stands for the input as it was stored, together with the text of the step that read it.
	Hash string `json:"hash,omitempty"`
	// Content is a hash of what it holds, whatever its name or compression, and Size is the bytes of that.
	// Parts has the Content of each file in an archive of several.
	Content string   `json:"content,omitempty"`
	Size    int64    `json:"size,omitempty"`
	Parts   []string `json:"parts,omitempty"`
	// Recipe stands for all else that its rows depend on.
	Recipe string `json:"recipe,omitempty"`
	// Closed says that its name has passed to other rows.
	Closed bool `json:"closed,omitempty"`
	// OnBranch says that a branch took it, and Replaces marks the main line's inputs whose rows went then. A merge clears both.
	OnBranch bool     `json:"onBranch,omitempty"`
	Replaces []string `json:"replaces,omitempty"`
}

// marks are the words by which the input is known again. A hash counts only under its name, since two servers' versions may be alike.
func (input AppendedInput) marks() []string {
	if input.Content == "" {
		return []string{input.Hash + " " + input.Name}
	}
	return []string{input.Hash + " " + input.Name, input.Content}
}

// inputSet holds marks.
type inputSet map[string]bool

func newInputSet(inputs []AppendedInput) inputSet {
	set := inputSet{}
	for _, input := range inputs {
		if input.Hash != "" {
			set.add(input.marks())
		}
	}
	return set
}

func (set inputSet) add(marks []string) {
	for _, mark := range marks {
		set[mark] = true
	}
}

func (set inputSet) has(input AppendedInput) bool {
	return slices.ContainsFunc(input.marks(), func(mark string) bool { return set[mark] })
}

// numbersOf gives the numbers of those inputs that the set has.
func (set inputSet) numbersOf(inputs []AppendedInput) []int64 {
	var numbers []int64
	for _, input := range inputs {
		if set.has(input) {
			numbers = append(numbers, input.Number)
		}
	}
	return numbers
}

// closeEarlier leaves each name to the last open input that has it.
func closeEarlier(inputs []AppendedInput) {
	taken := map[string]bool{}
	for i, input := range slices.Backward(inputs) {
		if !input.Closed {
			inputs[i].Closed, taken[input.Name] = taken[input.Name], true
		}
	}
}

// isFrom is the condition that a row came from one of these inputs. It is never NULL. prefix comes before the column.
func (s *Session) isFrom(prefix string, numbers []int64) string {
	if len(numbers) == 0 {
		return "1 = 0"
	}
	return "coalesce(" + prefix + s.Quote(OriginColumn) + ", 0) IN (" + joinNumbers(numbers) + ")"
}
