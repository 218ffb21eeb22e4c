//go:build !linux

package proc

// onlyZombies has nothing to find here: a signal to a group of zombies fails.
func (g group) onlyZombies() bool { return false }
