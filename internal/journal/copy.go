package journal

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// swapLimit is the size above which a file stays in place while it is kept.
const swapLimit = 1 << 20

// WayToCopy chooses between Swapped and Copied for a plain file.
func WayToCopy(file fs.FileInfo) Way {
	if stat, ok := file.Sys().(*syscall.Stat_t); ok && file.Size() <= swapLimit && linkCount(file) == 1 && int(stat.Uid) == os.Geteuid() {
		return Swapped
	}
	return Copied
}

func linkCount(file fs.FileInfo) int {
	if stat, ok := file.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}

// CanClone reports whether a file can be kept without copying its bytes.
func (f Folder) CanClone(path string) bool {
	trial := filepath.Join(f.Temp(), "clone-"+rand.Text())
	defer func() { _ = os.Remove(trial) }()
	return clone(f.absolute(path), trial) == nil
}

// move renames, or across file systems copies and removes.
func move(from, to string) error {
	err := os.Rename(from, to)
	if isAbsent(err) && os.MkdirAll(filepath.Dir(to), 0o777) == nil {
		err = os.Rename(from, to)
	}
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := copyWhole(from, to); err != nil {
		return err
	}
	return os.Remove(from)
}

// copyWhole makes to appear only once it is complete and on disk.
func copyWhole(from, to string) error {
	partial := filepath.Join(filepath.Dir(to), ".flow-partial-"+rand.Text())
	flag := os.O_EXCL
	if clone(from, partial) == nil {
		flag = 0
	}
	err := copyFile(from, partial, flag, true)
	if err == nil {
		err = os.Rename(partial, to)
	}
	if err != nil {
		_ = os.Remove(partial)
	}
	return err
}

// copyFile gives to the bytes, mode and time of from. With no flag to has the bytes already.
func copyFile(from, to string, flag int, durable bool) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	access := os.O_RDONLY
	if flag != 0 {
		access = os.O_WRONLY | os.O_CREATE | flag
	}
	target, err := os.OpenFile(to, access, 0o600)
	if err != nil {
		return err
	}
	if flag != 0 {
		_, err = io.Copy(target, source)
	}
	// Some file systems have no modes.
	_ = target.Chmod(info.Mode())
	if err == nil && durable {
		err = target.Sync()
	}
	if err = errors.Join(err, target.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// sameBytes is false if either cannot be read.
func sameBytes(a, b string) bool {
	var files [2]*os.File
	for i, path := range []string{a, b} {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		files[i] = file
	}
	left, right := make([]byte, 64<<10), make([]byte, 64<<10)
	for {
		n, errLeft := io.ReadFull(files[0], left)
		m, _ := io.ReadFull(files[1], right)
		if !bytes.Equal(left[:n], right[:m]) {
			return false
		} else if errLeft != nil {
			return errors.Is(errLeft, io.EOF) || errors.Is(errLeft, io.ErrUnexpectedEOF)
		}
	}
}
