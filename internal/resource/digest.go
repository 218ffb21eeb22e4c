package resource

import (
	"context"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"example.com/flow/internal/database"
	"example.com/flow/internal/ref"
)

// Digest hashes one file.
func (l *Local) Digest(ctx context.Context, r ref.Ref, depth Depth) uint64 {
	return l.DigestAll(ctx, r.Path, []ref.Ref{r}, depth)
}

// DigestAll hashes the names and contents of the files in a folder. It gives 0 if it cannot.
func (l *Local) DigestAll(ctx context.Context, folder string, files []ref.Ref, depth Depth) (sum uint64) {
	for _, file := range files {
		one, ok := l.hash(ctx, file, xxh3.HashString(below(folder, file.Path)), depth)
		if !ok {
			return 0
		}
		sum += one
	}
	if len(files) == 0 {
		return 0
	}
	return sum | 1
}

func (l *Local) hash(ctx context.Context, r ref.Ref, seed uint64, depth Depth) (sum uint64, ok bool) {
	path := l.Absolute(r.Stored())
	// Closing a SQLite file would drop the locks of any step that has it open.
	if logs := database.LogFiles(r.Path); l.IsDatabase(path) || len(logs) > 1 {
		return 0, false
	}
	// Reading a pipe or a device would take what the step is meant to get.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unpolled, 0)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	const piece = 64 << 10
	size := info.Size()
	content := io.LimitReader(file, size)
	if depth == Sample && size > SampleSize {
		content = io.MultiReader(io.NewSectionReader(file, 0, piece), io.NewSectionReader(file, size/2, piece), io.NewSectionReader(file, size-piece, piece))
	}
	hash, buffer := xxh3.NewSeed(seed), make([]byte, min(size+1, 4*piece))
	for ctx.Err() == nil {
		n, err := content.Read(buffer)
		if _, _ = hash.Write(buffer[:n]); err != nil {
			return hash.Sum64(), err == io.EOF
		}
	}
	return 0, false
}
