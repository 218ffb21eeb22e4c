package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// argumentBytes keeps one command line well inside what Linux and macOS allow.
const argumentBytes = 100 << 10

// shellCall is one run of Hadoop's file system shell.
type shellCall struct {
	*exec.Cmd
	ctx        context.Context
	verb       string
	complaints bytes.Buffer
}

// call prepares "hdfs dfs -verb args", or the same through "hadoop fs".
func (h hdfs) call(ctx context.Context, verb string, args ...string) (*shellCall, error) {
	folders := filepath.SplitList(h.getenv("PATH"))
	if home := h.getenv("HADOOP_HOME"); home != "" {
		folders = append(folders, filepath.Join(home, "bin"))
	}
	for _, program := range [][2]string{{"hdfs", "dfs"}, {"hadoop", "fs"}} {
		for _, folder := range folders {
			found, err := exec.LookPath(filepath.Join(folder, program[0]))
			if err != nil {
				continue
			}
			c := &shellCall{Cmd: exec.CommandContext(ctx, found, append([]string{program[1], "-" + verb}, args...)...), ctx: ctx, verb: verb}
			c.Env = os.Environ()
			for _, name := range []string{"PATH", "JAVA_HOME", "HADOOP_HOME", "HADOOP_CONF_DIR", "HADOOP_USER_NAME", "KRB5CCNAME"} {
				if value := h.getenv(name); value != "" {
					c.Env = append(c.Env, name+"="+value)
				}
			}
			c.Stderr = &c.complaints
			// The program is a script that may keep Java as its child.
			c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			c.Cancel = func() error { return syscall.Kill(-c.Process.Pid, syscall.SIGTERM) }
			c.WaitDelay = 5 * time.Second
			return c, nil
		}
	}
	return nil, errors.New("flow reaches HDFS through Hadoop's own client, and neither hdfs nor hadoop is on the PATH or in $HADOOP_HOME/bin")
}

// outcome explains how the call ended. It is fs.ErrNotExist only if the shell had no other complaint.
func (c *shellCall) outcome(err error) error {
	if err == nil || c.ctx.Err() != nil {
		return cmp.Or(c.ctx.Err(), err)
	}
	missing, last := false, ""
	for line := range strings.Lines(c.complaints.String()) {
		line = strings.TrimSpace(line)
		complaint, ours := strings.CutPrefix(strings.TrimPrefix(line, "-"), c.verb+": ")
		switch {
		case ours && strings.HasPrefix(complaint, "`") && strings.Contains(complaint, "': No such file or directory"):
			missing = true
		case ours:
			return errors.New(complaint)
		case line != "" && !strings.HasPrefix(line, "at "):
			last = line
		}
	}
	if missing && c.ProcessState.ExitCode() == 1 {
		return fs.ErrNotExist
	}
	if last == "" {
		return fmt.Errorf("%s: %w", filepath.Base(c.Path), err)
	}
	return fmt.Errorf("%s: %w: %s", filepath.Base(c.Path), err, last)
}

func (h hdfs) run(ctx context.Context, stdin io.Reader, verb string, args ...string) (string, error) {
	c, err := h.call(ctx, verb, args...)
	if err != nil {
		return "", err
	}
	c.Stdin = stdin
	out, err := c.Output()
	return string(out), c.outcome(err)
}

// runOver gives the shell many paths in few calls, as each one starts Java. Missing paths are passed over.
func (h hdfs) runOver(ctx context.Context, paths []string, verb string, flags ...string) (string, error) {
	var all strings.Builder
	for len(paths) > 0 {
		args, first := flags[:len(flags):len(flags)], paths[0]
		for size := 0; len(paths) > 0 && size < argumentBytes; paths = paths[1:] {
			args = append(args, literal(paths[0]))
			size += len(paths[0]) + 16
		}
		out, err := h.run(ctx, nil, verb, args...)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s: %w", first, err)
		}
		all.WriteString(out)
	}
	return all.String(), nil
}

// literal spells a path for an argument that the shell would take for a glob.
func literal(path string) string {
	var escaped strings.Builder
	for _, char := range path {
		if strings.ContainsRune(`\*?[]{}`, char) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(char)
	}
	return escaped.String()
}
