package resource

import "golang.org/x/sys/unix"

// clone makes to share the blocks of from, where the file system can. If it fails, to does not exist.
func clone(from, to string) error { return unix.Clonefile(from, to, 0) }
