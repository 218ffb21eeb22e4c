// Package protect keeps a step's old outputs while it runs, puts them back if it fails or flow is killed,
// and sets aside what could not be made again. What it has kept is always listed in a mark first.
package protect

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"example.com/flow/internal/journal"
	"example.com/flow/internal/resource"
)

// Keeper moves files between a workflow's folder and .flow. It is safe for use by several steps at once.
type Keeper struct {
	Folder journal.Folder
	Local  *resource.Local
	// Attic is the folder under .flow/retired for what this command sets aside.
	Attic string
}

// NewKeeper does no I/O.
func NewKeeper(folder journal.Folder, local *resource.Local) *Keeper {
	return &Keeper{folder, local, time.Now().Format("20060102-150405")}
}

// Entry describes a file for a mark. way is how it is to be kept, if it exists.
func (k *Keeper) Entry(path string, way journal.Way) journal.Kept {
	info, err := os.Lstat(k.Local.Absolute(path))
	if err != nil {
		return journal.Kept{Path: journal.Name(path), Way: journal.Absent}
	}
	return entry(path, way, info)
}

func entry(path string, way journal.Way, info fs.FileInfo) journal.Kept {
	return journal.Kept{Path: journal.Name(path), Way: way, Time: info.ModTime().UnixNano(), Size: info.Size()}
}

// Keep writes a mark, and then keeps the files that it lists.
func (k *Keeper) Keep(mark *journal.Mark) error {
	err := mark.Begin()
	for i := 0; i < len(mark.Kept) && err == nil; i++ {
		path, kept := k.Local.Absolute(string(mark.Kept[i].Path)), mark.KeptPath(i)
		switch way := mark.Kept[i].Way; {
		case way == journal.Moved:
			err = resource.Move(path, kept)
		case way == journal.Swapped && os.Rename(path, kept) == nil:
			err = resource.CopyFile(kept, path, os.O_EXCL, false)
		case way == journal.Swapped || way == journal.Copied:
			err = resource.CopyWhole(path, kept)
		}
	}
	return err
}

// restored tells what restore did.
type restored struct {
	// partial is where the failed step's files are now, and back the old outputs that are in place again.
	partial, back []string
}

// restore moves what is in the place of one kept file to .flow/failed, and puts the file back
// with its old time. It can be cut short and called again.
func (k *Keeper) restore(mark *journal.Mark, i int, done *restored) error {
	old, name, kept := mark.Kept[i], string(mark.Kept[i].Path), mark.KeptPath(i)
	path := k.Local.Absolute(name)
	if _, err := os.Lstat(kept); isAbsent(err) && old.Way != journal.Absent && old.Way != journal.Linked {
		// It was never taken, or is back already.
		return nil
	}
	now, err := os.Lstat(path)
	if err != nil && !isAbsent(err) {
		return err
	}
	exists := err == nil
	if link, _ := os.Readlink(path); old.Way == journal.Linked && link == string(old.Link) || old.Way == journal.Absent && (!exists || now.IsDir()) {
		return nil
	}
	changed := !exists || now.Size() != old.Size || now.ModTime().UnixNano() != old.Time
	inPlace := exists && old.Way == journal.Copied && now.Mode().IsRegular() && linkCount(now) > 1
	if exists && (changed || old.Way == journal.Absent) {
		partial, shelve := k.shelf("failed", name), resource.Move
		if inPlace {
			shelve = resource.CopyWhole
		}
		// On a full disk the partial output gives way to the old one.
		if shelve(path, k.Local.Absolute(partial)) == nil {
			done.partial = append(done.partial, partial)
		} else if !inPlace {
			_ = os.Remove(path)
		}
	}
	if changed && old.Way != journal.Absent {
		done.back = append(done.back, name)
	}
	switch {
	case old.Way == journal.Absent:
		return nil
	case old.Way == journal.Linked:
		return os.Symlink(string(old.Link), path)
	case old.Way == journal.Copied && !changed && resource.SameBytes(path, kept):
		return os.Remove(kept)
	case inPlace:
		return resource.CopyFile(kept, path, os.O_TRUNC, true)
	}
	return resource.Move(kept, path)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (k *Keeper) exists(path string) bool {
	_, err := os.Lstat(k.Local.Absolute(path))
	return !isAbsent(err)
}

func linkCount(file fs.FileInfo) int {
	if stat, ok := file.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}
