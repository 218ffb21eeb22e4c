package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// rosterHeader opens the file. Each running group follows on a line, "id script", and an empty line ends the list.
const rosterHeader = "flow-running 1\n"

// pageSize divides every size of page. A kill can cut a write short where one ends.
const pageSize = 4096

// watchdogScript sleeps until flow's end of its standard input closes, then kills the groups
// in the roster (descriptor 3). It holds the workflow's lock (descriptor 4) until they are gone.
const watchdogScript = `trap '' HUP INT TERM
read -r nothing
read -r header <&3
groups=
while read -r group script <&3 && [ -n "$group" ]; do
	kill -s KILL -- "-$group"
	groups="$groups $group"
	[ -z "$script" ] || rm -rf -- "$script" "$script".*
done
tries=0
for group in $groups; do
	while [ $((tries += 1)) -lt 50 ] && kill -s 0 -- "-$group"; do sleep 0.02; done
done`

// roster lists the running groups in a file, for the day that flow is killed.
// Rewriting a file costs less than waking the watchdog twice for each command.
type roster struct {
	path string

	mutex   sync.Mutex
	scripts map[group]string
	lock    *os.File
	// file, watchdog and lifeline are set from the first command until close.
	file     *os.File
	watchdog *exec.Cmd
	lifeline *os.File
	// listed is the length of the list that was last written.
	listed int
}

func newRoster(stateDir string) *roster {
	r := &roster{scripts: map[group]string{}}
	if stateDir != "" {
		r.path = filepath.Join(stateDir, "running")
	}
	return r
}

func (r *roster) hold(lock *os.File) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lock = lock
}

// claim is a shared flock on the roster that all of one command's processes inherit. It covers what the watchdog
// cannot: a process that left its group, one not yet listed, and the watchdog's own death.
type claim struct{ file *os.File }

func (r *roster) claim() (claim, error) {
	if r.path == "" {
		return claim{}, nil
	}
	if err := r.open(); err != nil {
		return claim{}, fmt.Errorf("cannot keep track of processes: %w", err)
	}
	file, err := os.Open(r.path)
	if err != nil {
		// An earlier step has removed the state folder. The watchdog still has the roster.
		return claim{}, nil
	}
	// A file system without locks leaves the watchdog alone in charge.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return claim{file}, nil
}

// release unlocks for every holder, so that a server started by a finished step delays no later run.
func (c claim) release() {
	if c.file != nil {
		_ = syscall.Flock(int(c.file.Fd()), syscall.LOCK_UN)
		_ = c.file.Close()
	}
}

func (r *roster) open() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.file != nil {
		return nil
	}
	// A new file, since an earlier run's watchdog may not have read its own yet.
	_ = os.Remove(r.path)
	file, err := os.OpenFile(r.path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	defer read.Close()
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "flow-watchdog")
	watchdog.Stdin, watchdog.ExtraFiles, watchdog.Dir = read, []*os.File{file, r.lock}, "/"
	watchdog.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := watchdog.Start(); err != nil {
		return errors.Join(err, file.Close(), write.Close())
	}
	r.file, r.watchdog, r.lifeline = file, watchdog, write
	return nil
}

func (r *roster) add(g group, script string) {
	if strings.Contains(script, "\n") || len(script) > pageSize/2 {
		script = ""
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.scripts[g] = script
	r.write()
}

func (r *roster) remove(g group) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.scripts, g)
	r.write()
}

func (r *roster) write() {
	if r.file == nil {
		return
	}
	// After a write that was cut short, the watchdog reads on into the old list. It must find no half lines there,
	// and no groups that ended long ago. So no line crosses a page, and what is left of the old list is blanked.
	text := []byte(rosterHeader)
	for g, script := range r.scripts {
		line := strconv.Itoa(int(g)) + " " + script + "\n"
		if room := pageSize - len(text)%pageSize; len(line) > room {
			text = append(text, strings.Repeat(" ", room)...)
		}
		text = append(text, line...)
	}
	blank := strings.Repeat("\n", max(1, r.listed-len(text)))
	r.listed = len(text)
	// On a full disk the claims still keep the next run from starting early.
	_, _ = r.file.WriteAt(append(text, blank...), 0)
}

func (r *roster) signalAll(signal syscall.Signal) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for g := range r.scripts {
		g.signal(signal)
	}
}

func (r *roster) close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.file == nil {
		return
	}
	_ = r.lifeline.Close()
	_ = r.watchdog.Wait()
	_ = r.file.Close()
	if len(r.scripts) == 0 {
		_ = os.Remove(r.path)
	}
	r.file, r.watchdog, r.lifeline = nil, nil, nil
}

// settle waits until no claim is held. It kills nothing: after a restart the ids in the roster are other processes'.
func (r *roster) settle(ctx context.Context, patience time.Duration, say func(message string)) error {
	file, err := os.OpenFile(r.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	overdue := time.After(patience)
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-overdue:
			say("waiting for a process of a killed run, which may still be writing; `fuser -v " + r.path + "` names it")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
