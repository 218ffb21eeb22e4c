package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// onlyZombies matters in a container whose first process reaps nothing: there the dead stay in their group for ever.
func (g group) onlyZombies() bool {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return false
	}
	zombies := 0
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if id, err := syscall.Getpgid(pid); err != nil || id != int(g) {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// A process shows as a zombie once its first thread has ended, though others may run on.
		const state, threads = 0, 17
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= threads || string(fields[state]) != "Z" || string(fields[threads]) != "1" {
			return false
		}
		zombies++
	}
	return zombies > 0
}
