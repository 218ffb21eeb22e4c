package cli

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages asks for huge pages for the heap's next bytes. Faults on small ones take a tenth of a run with nothing to do.
// Go offers no way to advise memory but to allocate it, so it is allocated untouched and freed again.
func useHugePages(bytes int64) {
	// A kernel without huge pages refuses, and nothing else changes.
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE)
	runtime.GC()
}
