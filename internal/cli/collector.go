package cli

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// holdCollector puts off garbage collection until the heap has 128 MB, or until release is called.
// Nearly all that planning allocates stays in use, so collecting meanwhile only costs time.
func holdCollector() (release func()) {
	const firstAt128MB = 3200
	pace := debug.SetGCPercent(firstAt128MB)
	release = sync.OnceFunc(func() { debug.SetGCPercent(pace) })
	runtime.AddCleanup(new([32]byte), func(release func()) { release() }, release)
	return release
}
