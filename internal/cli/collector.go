package cli

import (
	"runtime"
	"runtime/debug"
	"sync"

	"example.com/flow/internal/journal"
)

// holdCollector puts off garbage collection until the heap has 128 MB, or until release is called.
// Nearly all that planning allocates stays in use, so collecting meanwhile only costs time.
func (a *app) holdCollector() (release func()) {
	const (
		firstAt128MB = 3200
		// Planning allocates about this many bytes for each one in the journal.
		heapPerJournalByte = 14
		worthWhile, most   = 4 << 20, 96 << 20
	)
	pace := debug.SetGCPercent(firstAt128MB)
	if path, err := findWorkflow(a.workflow); err == nil {
		if heap := heapPerJournalByte * journal.FolderOf(path).JournalSize(); heap >= worthWhile {
			useHugePages(min(heap, most))
		}
	}
	release = sync.OnceFunc(func() { debug.SetGCPercent(pace) })
	runtime.AddCleanup(new([32]byte), func(release func()) { release() }, release)
	return release
}
