package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Way is how an old output is kept.
type Way string

// The ways.
const (
	// Absent had no file to keep; what a failed step leaves there is cleared away.
	Absent Way = "absent"
	// Moved is renamed aside.
	Moved Way = "moved"
	// Swapped is renamed aside, and a copy takes its place. The old bytes never move, so a power cut cannot take them.
	Swapped Way = "swapped"
	// Copied stays in place, for a file that others may hold open or reach by another name.
	Copied Way = "copied"
	// Linked is a symbolic link, of which the text is kept.
	Linked Way = "linked"
)

// Kept is one old output file.
type Kept struct {
	// Path counts from the workflow's folder, or is absolute.
	Path string `json:"path"`
	Way  Way    `json:"way"`
	Time int64  `json:"time,omitempty"`
	Size int64  `json:"size,omitempty"`
	Link string `json:"link,omitempty"`
}

func (m *Mark) keptPath(i int) string {
	base := filepath.Base(m.Kept[i].Path)
	return m.folder.join("kept", fmt.Sprintf("%s-%d-%s", m.name, i, base[max(0, len(base)-200):]))
}

func (m *Mark) keep(i int) error {
	path, kept := m.folder.absolute(m.Kept[i].Path), m.keptPath(i)
	switch m.Kept[i].Way {
	case Moved:
		return move(path, kept)
	case Swapped:
		if os.Rename(path, kept) == nil {
			return copyFile(kept, path, os.O_EXCL, false)
		}
		return copyWhole(path, kept)
	case Copied:
		return copyWhole(path, kept)
	}
	return nil
}

func (m *Mark) dropKept() {
	for i, kept := range m.Kept {
		if kept.Way != Absent && kept.Way != Linked {
			_ = os.Remove(m.keptPath(i))
		}
	}
}

// Restored tells what Restore did. Its paths count from the workflow's folder.
type Restored struct {
	// Partial is where the failed step's files are now, and Back the old outputs that are in place again.
	Partial, Back []string
}

// Restore moves what the step wrote to .flow/failed, and puts the old outputs
// back with their old times. It can be cut short and called again.
func (m *Mark) Restore() (done Restored, err error) {
	for i := range m.Kept {
		err = errors.Join(err, m.restore(i, &done))
	}
	return done, err
}

func (m *Mark) restore(i int, done *Restored) error {
	old, path := m.Kept[i], m.folder.absolute(m.Kept[i].Path)
	if _, err := os.Lstat(m.keptPath(i)); isAbsent(err) && old.Way != Absent && old.Way != Linked {
		// It was never taken, or is back already.
		return nil
	}
	now, err := os.Lstat(path)
	if err != nil && !isAbsent(err) {
		return err
	}
	exists := err == nil
	if link, _ := os.Readlink(path); old.Way == Linked && link == old.Link || old.Way == Absent && (!exists || now.IsDir()) {
		return nil
	}
	changed := !exists || now.Size() != old.Size || now.ModTime().UnixNano() != old.Time
	inPlace := exists && old.Way == Copied && now.Mode().IsRegular() && linkCount(now) > 1
	if exists && (changed || old.Way == Absent) {
		partial, shelve := m.folder.shelf("failed", old.Path), move
		if inPlace {
			shelve = copyWhole
		}
		// On a full disk the partial output gives way to the old one.
		if shelve(path, m.folder.absolute(partial)) == nil {
			done.Partial = append(done.Partial, partial)
		} else if !inPlace {
			_ = os.Remove(path)
		}
	}
	if changed && old.Way != Absent {
		done.Back = append(done.Back, old.Path)
	}
	switch {
	case old.Way == Absent:
		return nil
	case old.Way == Linked:
		return os.Symlink(old.Link, path)
	case old.Way == Copied && !changed && sameBytes(path, m.keptPath(i)):
		return os.Remove(m.keptPath(i))
	case inPlace:
		return copyFile(m.keptPath(i), path, os.O_TRUNC, true)
	}
	return move(m.keptPath(i), path)
}

// Settle deals with a Moved file that a successful step did not write again: it
// goes to .flow/retired if retire says so, and else back. It returns where the retired ones are.
func (m *Mark) Settle(retire func(path string) bool) (retired []string, err error) {
	for i, old := range m.Kept {
		if old.Way != Moved {
			continue
		}
		if _, statErr := os.Lstat(m.folder.absolute(old.Path)); !errors.Is(statErr, fs.ErrNotExist) {
			continue
		}
		to := old.Path
		if retire(old.Path) {
			to = m.folder.shelf("retired", old.Path)
			retired = append(retired, to)
		}
		err = errors.Join(err, move(m.keptPath(i), m.folder.absolute(to)))
	}
	return retired, err
}

// Shelve moves a file that a failed step wrote to .flow/failed, and returns where it is.
func (f Folder) Shelve(path string) (string, error) {
	to := f.shelf("failed", path)
	return to, move(f.absolute(path), f.absolute(to))
}

// Retire moves a part that its step no longer makes to .flow/retired.
func (f Folder) Retire(path string) error {
	return move(f.absolute(path), f.absolute(f.shelf("retired", path)))
}

// shelf clears a place for path under a folder of .flow, and returns it, counted from the workflow's folder.
func (f Folder) shelf(name, path string) string {
	place := filepath.Join(".flow", name, strings.TrimPrefix(path, "/"))
	if os.MkdirAll(filepath.Dir(f.absolute(place)), 0o777) != nil {
		// An earlier file is where a folder has to be.
		place = filepath.Join(".flow", name, fileName(path)+"-"+filepath.Base(path))
	}
	_ = os.RemoveAll(f.absolute(place))
	return place
}
