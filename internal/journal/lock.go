package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Lock allows one run of a workflow at a time. The kernel lets go of it when the last process that has its file ends.
type Lock struct {
	File *os.File
}

type holder struct {
	Version int       `json:"version"`
	PID     int       `json:"pid"`
	Host    string    `json:"host"`
	Since   time.Time `json:"since"`
}

// Used reports whether the workflow has ever been locked.
func (f Folder) Used() bool {
	_, err := os.Stat(f.join("lock"))
	return err == nil
}

// Busy reports whether a run holds the lock now, and not just what a killed one left behind.
func (f Folder) Busy() bool {
	file, err := os.Open(f.join("lock"))
	if err != nil {
		return false
	}
	defer file.Close()
	h, _ := readHolder(file)
	return !h.isDead() && errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Lock takes the lock. If another run holds it, busy hears who, and may refuse to wait.
func (f Folder) Lock(ctx context.Context, busy func(holder string) error) (*Lock, error) {
	file, err := os.OpenFile(f.join("lock"), os.O_RDWR, 0)
	if isAbsent(err) {
		if err = f.Create(); err == nil {
			file, err = os.OpenFile(f.join("lock"), os.O_RDWR|os.O_CREATE, 0o666)
		}
	} else if err != nil {
		// In a read-only folder there may still be nothing to do.
		file, err = os.Open(f.join("lock"))
	}
	if err != nil {
		return nil, err
	}
	const poll, patience = 20 * time.Millisecond, 3
	for tries := 0; ; tries++ {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return &Lock{file}, nil
		} else if !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EINTR) {
			return nil, errors.Join(fmt.Errorf("cannot lock %s: %w", file.Name(), err), file.Close())
		}
		if err = context.Cause(ctx); err == nil && tries == patience {
			err = busy(describeHolder(file))
		}
		if err != nil {
			_ = file.Close()
			return nil, err
		}
		time.Sleep(poll)
	}
}

func readHolder(file *os.File) (h holder, err error) {
	err = json.NewDecoder(io.NewSectionReader(file, 0, 4096)).Decode(&h)
	return h, err
}

func (h holder) isDead() bool {
	host, _ := os.Hostname()
	return host == h.Host && errors.Is(unix.Kill(h.PID, 0), unix.ESRCH)
}

func describeHolder(file *os.File) string {
	h, err := readHolder(file)
	if err != nil {
		return "another run"
	} else if h.isDead() {
		return fmt.Sprintf("a step of a run that was killed (process %d)", h.PID)
	}
	return fmt.Sprintf("another run (process %d on %s, since %s)", h.PID, h.Host, h.Since.Local().Format(time.DateTime))
}

// Sign says in the lock's file who holds it.
func (l *Lock) Sign() error {
	host, _ := os.Hostname()
	text, err := json.Marshal(holder{lockVersion, os.Getpid(), host, time.Now()})
	if err == nil {
		_, err = l.File.WriteAt(fmt.Appendf(nil, "%-400s\n", text), 0)
	}
	return err
}

// Release unlocks at once, though a process that a step left running may still have the file.
func (l *Lock) Release() error {
	return errors.Join(unix.Flock(int(l.File.Fd()), unix.LOCK_UN), l.File.Close())
}
