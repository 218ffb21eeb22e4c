package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// onlyZombies matters in a container whose first process reaps nothing: there the dead stay in their group for ever.
func (g group) onlyZombies() bool {
	states := g.states()
	return states != "" && strings.Trim(states, "Z") == ""
}

// busy reports whether a member is running, or waiting for a processor or a disk.
func (g group) busy() bool { return strings.ContainsAny(g.states(), "RD") }

// states has a letter for each member, as ps shows it.
func (g group) states() (states string) {
	entries, _ := os.ReadDir("/proc")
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
		if len(fields) <= threads || string(fields[state]) == "Z" && string(fields[threads]) != "1" {
			states += "S"
		} else {
			states += string(fields[state])
		}
	}
	return states
}
