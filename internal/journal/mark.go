package journal

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
)

// Trouble is why a step's outputs are not to be trusted.
type Trouble string

// A step is Unfinished from just before it starts until its old outputs are dropped or put back.
const (
	Unfinished  Trouble = "unfinished"
	Failed      Trouble = "failed"
	Interrupted Trouble = "interrupted"
	Adopted     Trouble = "adopted"
)

// Mark says that a step began, and has not succeeded since. Each is a file of its own, so that it outlives a damaged journal.
type Mark struct {
	Version int     `json:"version"`
	Trouble Trouble `json:"trouble"`
	// Keys are those of the step's outputs.
	Keys []string `json:"keys"`
	Kept []Kept   `json:"kept,omitempty"`
	// Globs stand for outputs that are not known beforehand, and Strangers are their matches that are not the step's.
	Globs     []string `json:"globs,omitempty"`
	Strangers []string `json:"strangers,omitempty"`

	folder Folder
	name   string
}

// Marks finds marks by output. The zero value has none.
type Marks struct {
	All    []*Mark
	byName map[string]*Mark
}

// Marks reads every mark. One that is damaged counts as Interrupted, by its file's name alone.
func (f Folder) Marks() (Marks, error) {
	all, err := names(f.join("began"))
	if err != nil || len(all) == 0 {
		return Marks{}, err
	}
	marks := Marks{byName: map[string]*Mark{}}
	for _, name := range all {
		mark := &Mark{folder: f, name: name}
		text, err := os.ReadFile(f.join("began", name))
		if isAbsent(err) {
			continue
		} else if err != nil {
			return Marks{}, err
		}
		if err = json.Unmarshal(text, mark); mark.Version > version {
			return Marks{}, &NewerError{f.join("began", name), mark.Version}
		} else if err != nil || mark.Trouble == "" {
			*mark = Mark{folder: f, name: name, Trouble: Interrupted}
		}
		marks.All, marks.byName[name] = append(marks.All, mark), mark
	}
	for _, mark := range marks.All {
		for _, key := range mark.Keys {
			if marks.byName[fileName(key)] == nil {
				marks.byName[fileName(key)] = mark
			}
		}
	}
	return marks, nil
}

// Of returns the mark on an output, or nil.
func (m Marks) Of(key string) *Mark {
	if len(m.byName) == 0 {
		return nil
	}
	return m.byName[fileName(key)]
}

// NewMark writes nothing until Begin or Leave. Keys is not empty.
func (f Folder) NewMark(keys []string) *Mark {
	return &Mark{Trouble: Unfinished, Keys: keys, folder: f, name: fileName(keys[0])}
}

// Begin writes the mark, and then keeps the old outputs that it lists.
func (m *Mark) Begin() error {
	m.Trouble, m.Version = Unfinished, version
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	// A mark that is cut short still counts, and nothing has been moved yet.
	if err := os.WriteFile(m.folder.join("began", m.name), text, 0o666); err != nil {
		return err
	}
	for i := range m.Kept {
		if err := m.keep(i); err != nil {
			return err
		}
	}
	return nil
}

// Leave writes the mark as one that needs no more work, but keeps the step stale.
func (m *Mark) Leave(trouble Trouble) error {
	text, err := json.Marshal(Mark{Version: version, Trouble: trouble, Keys: m.Keys})
	if err != nil {
		return err
	}
	if err := replaceFile(m.folder.join("began", m.name), text, false); err != nil {
		return err
	}
	m.dropKept()
	return nil
}

// Remove takes the mark away, and then the old outputs.
func (m *Mark) Remove() error {
	if err := os.Remove(m.folder.join("began", m.name)); err != nil && !isAbsent(err) {
		return err
	}
	m.dropKept()
	return nil
}

// Release takes the mark off keys, which a step with other outputs has now made.
func (m *Mark) Release(keys []string) error {
	var others []string
	for _, key := range m.Keys {
		if !slices.Contains(keys, key) {
			others = append(others, key)
		}
	}
	var err error
	if len(others) > 0 {
		rest := m.folder.NewMark(others)
		if err = rest.Leave(m.Trouble); rest.name == m.name {
			return err
		}
	}
	return errors.Join(err, m.Remove())
}

// SweepKept moves to .flow/failed the old outputs that no mark lists any more. Call it once every Unfinished mark has been restored.
func (f Folder) SweepKept() (moved []string, err error) {
	all, err := names(f.join("kept"))
	for _, name := range all {
		to := f.shelf("failed", "old-"+strings.TrimLeft(name[min(len(name), len(fileName(""))):], "-"))
		err = errors.Join(err, move(f.join("kept", name), f.absolute(to)))
		moved = append(moved, to)
	}
	return moved, err
}
