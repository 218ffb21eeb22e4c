package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// Flow returns the path of the flow program, built from this checkout. Its folder holds nothing else to run.
func Flow(t testing.TB) string {
	t.Helper()
	root := Root(t)
	folder := filepath.Join(os.TempDir(), fmt.Sprintf("flow-test-%d-%x", os.Getuid(), xxh3.HashString(root+strings.Join(buildFlags(), " "))))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	// The tests of several packages share one build.
	lock, err := os.Create(filepath.Join(folder, "lock"))
	if err == nil {
		defer lock.Close()
		err = unix.Flock(int(lock.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		t.Fatal(err)
	}
	program, stamp := filepath.Join(folder, "flow"), filepath.Join(folder, "sources")
	sources := describeSources(root)
	if built, _ := os.ReadFile(stamp); string(built) == sources && unix.Access(program, unix.X_OK) == nil {
		return program
	}
	build := exec.Command("go", slices.Concat([]string{"build", "-o", program}, buildFlags(), []string{"./cmd/flow"})...)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	if err := os.WriteFile(stamp, []byte(sources), 0o644); err != nil {
		t.Fatal(err)
	}
	return program
}

// buildFlags has the program built with the race detector if the test was.
func buildFlags() []string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
}

// describeSources changes when a source does. Looking at them also tells go test's cache that the test depends on them.
func describeSources(root string) string {
	var text strings.Builder
	for _, top := range []string{"go.mod", "cmd", "dag", "executor", "internal", "parser", "steps"} {
		_ = filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() && !strings.HasSuffix(path, "_test.go") {
				fmt.Fprintln(&text, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return text.String()
}
