package protect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/flow/internal/ref"
	"example.com/flow/internal/resource"
)

// shelf clears a place for path under a folder of .flow, and returns it, counted from the workflow's folder.
func (k *Keeper) shelf(name, path string) string {
	place := k.place(name, path)
	_ = os.RemoveAll(k.Local.Absolute(place))
	return place
}

func (k *Keeper) place(name, path string) string {
	place := filepath.Join(".flow", name, strings.TrimPrefix(path, "/"))
	if os.MkdirAll(filepath.Dir(k.Local.Absolute(place)), 0o777) != nil {
		// An earlier file is where a folder has to be.
		place = filepath.Join(".flow", name, fmt.Sprintf("%016x-%s", xxh3.HashString(path), filepath.Base(path)))
	}
	return place
}

// Retire moves a part that its step no longer makes to .flow/retired, over any earlier one of its name.
func (k *Keeper) Retire(path string) (to string, err error) {
	return k.retire(path, k.Local.Absolute(path))
}

func (k *Keeper) retire(name, from string) (to string, err error) {
	to = k.shelf("retired", name)
	return to, resource.Move(from, k.Local.Absolute(to))
}

// SetAside moves a file that could not be made again, with its logs, to the Attic, where nothing replaces it. A missing one is no error.
func (k *Keeper) SetAside(file ref.Ref) (places []string, err error) {
	for _, path := range k.Local.Files(file) {
		if k.exists(path) {
			to, err := k.setAside(path, k.Local.Absolute(path))
			if err != nil {
				return places, err
			}
			places = append(places, to)
		}
	}
	return places, nil
}

func (k *Keeper) setAside(name, from string) (to string, err error) {
	to = k.place(filepath.Join("retired", k.Attic), name)
	for n := 2; k.exists(to); n++ {
		to = k.place(filepath.Join("retired", fmt.Sprint(k.Attic, "-", n)), name)
	}
	return to, resource.Move(from, k.Local.Absolute(to))
}

// Sweep moves to .flow/failed the old outputs that no mark lists any more. Call it once every unfinished step has been undone.
func (k *Keeper) Sweep() (moved []string, err error) {
	entries, err := os.ReadDir(k.Folder.Kept())
	if isAbsent(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if _, name, ok := strings.Cut(entry.Name(), "-"); ok && !strings.HasPrefix(entry.Name(), ".") {
			to := k.shelf("failed", "old-"+name)
			moved, err = append(moved, to), errors.Join(err, resource.Move(filepath.Join(k.Folder.Kept(), entry.Name()), k.Local.Absolute(to)))
		} else {
			// It is a copy that was cut short.
			_ = os.Remove(filepath.Join(k.Folder.Kept(), entry.Name()))
		}
	}
	return moved, err
}
