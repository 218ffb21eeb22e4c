package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/flow/internal/wildcard"
)

type fixture struct {
	*Watcher
	t    *testing.T
	dir  string
	said []string
}

// newFixture watches names, in a folder that setUp has filled. It never polls, so each change must come by an event.
func newFixture(t *testing.T, setUp string, names ...string) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.Watcher = New(func(message string) { f.said = append(f.said, message) })
	t.Cleanup(f.Close)
	f.quiet, f.poll = 5*time.Millisecond, time.Hour
	f.shell(setUp)
	f.track(names...)
	return f
}

// track ignores the names that start with "!".
func (f *fixture) track(names ...string) {
	sources := Sources{Dir: f.dir}
	ignored := map[string]bool{}
	for _, name := range names {
		if name[0] == '!' {
			ignored[name[1:]] = true
		} else if strings.ContainsAny(name, "*{") {
			sources.Patterns = append(sources.Patterns, wildcard.Compile(name, '/', nil))
		} else {
			sources.Paths = append(sources.Paths, name)
		}
	}
	sources.Ignore = func(path string, _ fs.FileInfo) bool { return ignored[path] }
	f.Track(sources)
}

func (f *fixture) shell(script string) {
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Stderr = f.dir, os.Stderr
	if err := command.Run(); err != nil {
		f.t.Errorf("%s: %v", script, err)
	}
}

// expect runs script once the watcher is likely to be waiting, and wants these changes.
func (f *fixture) expect(script, want string) {
	f.t.Helper()
	done := make(chan struct{})
	time.AfterFunc(20*time.Millisecond, func() { f.shell(script); close(done) })
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	defer cancel()
	changed, err := f.Wait(ctx)
	<-done
	if got := strings.Join(changed, " "); err != nil || got != want {
		f.t.Errorf("%s: got %q, %v, want %q", script, got, err, want)
	}
}

func TestSeesEachKindOfChange(t *testing.T) {
	for _, test := range []struct{ name, setUp, watched, change, want string }{
		{"edit", "touch a", "a", "echo 1 >> a", "a"},
		{"removal", "touch a", "a", "rm a", "a"},
		{"same time and size", "echo 1 > a; echo 2 > b; touch -r a b", "a", "mv b a", "a"},
		{"file in folders yet to be made", "", "x/y/a", "mkdir -p x/y; touch x/y/a", "x/y/a"},
		{"new folder in a folder", "mkdir d", "d", "mkdir -p d/e/f; touch d/e/f/a", "d/e/f/a"},
		{"folder replaced", "mkdir d e; touch d/a e/a", "d/a", "mv d old; mv e d", "d/a"},
		{"behind a link", "mkdir d; touch d/b; ln -s d/b a", "a", "echo 1 >> d/b", "a"},
		{"loop of links", "mkdir d; ln -s . d/self", "d", "touch d/a", "d/a"},
		{"glob", "mkdir raw", "raw/*.csv", "touch raw/.a.csv raw/a.txt raw/a.csv", "raw/a.csv"},
		{"deep glob", "", "**/*.csv", "mkdir -p .flow x/y; touch .flow/a.csv x/y/a.csv", "x/y/a.csv"},
		{"pattern", "", "raw/{year}/{name}.csv", "mkdir -p raw/1; touch raw/a.csv raw/1/a.csv", "raw/1/a.csv"},
		{"folder that a pattern matches", "mkdir -p raw/a", "raw/{name}", "touch raw/a/part", "raw/a/part"},
		{"not its own outputs", "mkdir -p d/built", "d !d/out !d/built", "touch d/out d/built/a other d/a", "d/a"},
	} {
		t.Run(test.name, func(t *testing.T) {
			newFixture(t, test.setUp, strings.Fields(test.watched)...).expect(test.change, test.want)
		})
	}
}

func TestFollowsAnEditorThatSavesByRename(t *testing.T) {
	f := newFixture(t, "touch a", "a")
	for range 2 {
		f.expect("echo 1 > a.new; mv a.new a", "a")
	}
}

func TestKeepsABurstOfChangesDuringARun(t *testing.T) {
	f := newFixture(t, "touch Gofile a", "Gofile", "*.csv")
	f.shell("echo 1 >> Gofile; touch 1.csv 2.csv out.csv")
	f.track("Gofile", "*.csv", "a", "!out.csv")
	f.shell("rm a")
	f.expect("", "1.csv 2.csv Gofile a")
}

func TestAFormerOutputIsNoChange(t *testing.T) {
	f := newFixture(t, "touch out", "*", "!out")
	f.track("*")
	f.expect("touch a", "a")
}

func TestWaitsForABurstToEnd(t *testing.T) {
	f := newFixture(t, "", "*")
	// Each look finds one more file, until there are five.
	count := 0
	f.sources.Ignore = func(path string, _ fs.FileInfo) bool {
		if path == "0" && count < 4 {
			count++
			f.shell(fmt.Sprint("touch ", count))
		}
		return false
	}
	f.shell("touch 0")
	f.expect("", "0 1 2 3 4")
}

func TestStopsFollowingAStepThatWritesASource(t *testing.T) {
	for step, limit := range map[string]int{"echo %d >> d/log": maxEchoesOfFile, "touch d/log%d": maxEchoes} {
		f := newFixture(t, "mkdir d", "d")
		runs := 0
		ctx, cancel := context.WithCancel(t.Context())
		f.say = func(string) { cancel() }
		for err := error(nil); err == nil && runs < 2*limit; _, err = f.Wait(ctx) {
			runs++
			f.shell(fmt.Sprintf(step, runs))
		}
		if cancel(); runs != limit {
			t.Errorf("%s ran %d times, want %d", step, runs, limit)
		}
		f.expect("echo mine >> d/log", "d/log")
	}
}

func TestPollsPastTheKernelsLimit(t *testing.T) {
	f := newFixture(t, "touch a", "a")
	f.poll, f.notifier.add = 5*time.Millisecond, func(string) error { return syscall.ENOSPC }
	f.watchAndLook()
	f.expect("echo 1 >> a", "a")
	if len(f.said) != 1 || !strings.Contains(f.said[0], "max_user_watches") {
		t.Errorf("said %q", f.said)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newFixture(t, "", "a").Wait(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
