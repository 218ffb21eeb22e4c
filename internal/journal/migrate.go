package journal

import (
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"example.com/flow/internal/ref"
	"example.com/flow/internal/stale"
)

// migration turns the frames of format 1 into today's. There a recipe's text had the variables in it.
type migration struct {
	*Journal
	recipes map[uint64]string
	// branches are the names that files' keys end in.
	branches []string
}

func (m *migration) apply(payload string) {
	in := reader{payload[1:]}
	switch payload[0] {
	case frameText:
		hash := in.fixed()
		m.recipes[hash] = in.rest
	case frameRecord:
		record := stale.Manifest{Migrated: true, Outputs: oldStamps(&in), Parts: oldStamps(&in)}
		record.Recipe.Text, record.Variables = splitRecipe(m.recipes[in.fixed()])
		record.Recipe.Hash = xxh3.HashString(record.Recipe.Text)
		record.Ended, record.Duration, record.Accepted = moment(in.number()), time.Duration(in.number())*time.Microsecond, in.number() == 1
		record.Inputs = oldStamps(&in)
		for i := 0; i < len(record.Parts) && record.Ended.IsZero(); i++ {
			record.Parts[i].Flags = stale.Adopted
		}
		for _, out := range record.Outputs {
			if version, mainline, ok := ref.SplitBranch(out.Key); ok && !slices.Contains(m.branches, version[len(mainline)+1:]) {
				m.branches = append(m.branches, version[len(mainline)+1:])
			}
		}
		for _, payload := range m.payloads(&record) {
			m.Journal.apply(string(payload))
		}
	default:
		m.Journal.apply(payload)
	}
}

func oldStamps(in *reader) (stamps []stale.Stamp) {
	for count := in.number(); count > 0 && len(in.rest) > 0; count-- {
		stamps = append(stamps, stale.Stamp{Key: in.take(in.number()), Time: int64(in.fixed()), Size: int64(in.number()) - 1, Version: in.number(), Sum: in.number()})
	}
	return stamps
}

func splitRecipe(old string) (recipe string, variables stale.Variables) {
	head, body, _ := strings.Cut(old, "\n\n")
	for line := range strings.Lines(head + "\n") {
		if strings.HasPrefix(line, "variable ") {
			variables += stale.Variables(line)
		} else {
			recipe += line
		}
	}
	return recipe + "\n" + body, variables
}

// keepBranches notes the ending that format 1 gave the tables of each branch, where today's is another.
// If two branches shared their tables, the one that ran last keeps them.
func (m *migration) keepBranches() {
	runs, _ := m.folder.Runs(RunsKept)
	for _, run := range runs {
		m.branches = append(m.branches, run.Branch)
	}
	taken := map[string]bool{}
	for _, name := range slices.Backward(m.branches) {
		old := "__" + strings.ReplaceAll(name, ".", "_")
		if branch, err := ref.NewBranch(name, ""); err == nil && name != "" && !taken[strings.ToLower(old)] {
			taken[strings.ToLower(old)] = true
			if branch.On(ref.InDatabase("", "")).StoredTable() != old {
				m.Journal.apply(string(branchPayload(name, old)))
			}
		}
	}
}
