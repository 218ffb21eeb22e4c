//go:build !linux

package proc

// onlyZombies has nothing to find here: a signal to a group of zombies fails.
func (g group) onlyZombies() bool { return false }

// busy cannot tell here, so every member gets the full time to leave.
func (g group) busy() bool { return true }
