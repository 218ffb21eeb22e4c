package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"

	"example.com/flow/internal/store"
)

// saved is a copy of an input's bytes, which lasts until the run ends.
type saved struct {
	path string
	// name tells the format, where the input's own name may not.
	name string
}

// save reads an input into a file, the first time that it is asked for.
func (r *run) save(ctx context.Context, input Ref) (saved, error) {
	if kept, known := r.savedCopy(input); known {
		return kept, nil
	}
	from, err := r.w.Stores.For(input.Path)
	if err != nil {
		return saved{}, err
	}
	body, _, err := from.Open(ctx, input.Path)
	if err != nil {
		return saved{}, err
	}
	defer body.Close()
	file, err := r.tempFile("input-")
	if err != nil {
		return saved{}, err
	}
	kept := saved{path: file.Name(), name: store.BaseName(input.mainline())}
	if r.asksFormat(input) {
		kept.name = store.FormatName(input.Path, body)
	}
	_, err = io.Copy(file, body)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return saved{}, err
	}
	r.saved.Store(input.Path, kept)
	return kept, nil
}

func (r *run) savedCopy(input Ref) (saved, bool) {
	kept, known := r.saved.Load(input.Path)
	if !known {
		return saved{}, false
	}
	return kept.(saved), true
}

func (r *run) removeCopies() {
	for _, kept := range r.saved.Range {
		_ = os.Remove(kept.(saved).path) // else the next run does
	}
}

func (r *run) tempFile(prefix string) (*os.File, error) {
	if r.w.TempDir != "" {
		if err := os.MkdirAll(r.w.TempDir, 0o700); err != nil {
			return nil, err
		}
	}
	return os.CreateTemp(r.w.TempDir, prefix)
}

// rereadable gives the path of a local input or, for a pipe, that of a copy: an input may have to be read twice.
func (r *run) rereadable(ctx context.Context, input Ref) (string, error) {
	if !store.IsPipe(input.Path) {
		return input.Path, nil
	}
	kept, err := r.save(ctx, input)
	return kept.path, err
}

// localCopy is rereadable, but fetches a remote input too.
func (r *run) localCopy(ctx context.Context, input Ref) (string, error) {
	if !isRemote(input) {
		return r.rereadable(ctx, input)
	}
	kept, err := r.save(ctx, input)
	return kept.path, err
}
