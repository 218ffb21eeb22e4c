package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/flow/internal/testenv"
)

func quickLocal(t *testing.T) *Local {
	l := NewLocal(t.TempDir())
	t.Cleanup(l.Close)
	return l
}

func shellCommand(t *testing.T, script string) (Command, *bytes.Buffer) {
	var out bytes.Buffer
	return Command{Args: []string{"sh", "-c", script}, Env: os.Environ(), Dir: t.TempDir(), Stdout: &out, Stderr: &out}, &out
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// numberIn waits for a script to write a process id.
func numberIn(t *testing.T, dir, name string) (number int) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		number, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return number != 0
	})
	return number
}

func runInBackground(ctx context.Context, l *Local, c Command) <-chan error {
	done := make(chan error, 1)
	go func() { done <- l.Run(ctx, c) }()
	return done
}

func TestLocalPassesStreamsAndEnvironment(t *testing.T) {
	c, out := shellCommand(t, `cat; printenv A; echo problem >&2; head -c 300000 /dev/zero`)
	var problems bytes.Buffer
	c.Stdin, c.Stderr, c.Env = strings.NewReader("in\n"), &problems, append(c.Env, "A=1", "A=2")
	if err := quickLocal(t).Run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	if want := "in\n2\n" + strings.Repeat("\x00", 300000); out.String() != want || problems.String() != "problem\n" {
		t.Errorf("got %d bytes that start %.10q, and %q", out.Len(), out, &problems)
	}
}

func TestLocalReportsHowACommandEnded(t *testing.T) {
	for script, want := range map[string]ExitError{"exit 3": {Status: 3}, "kill -KILL $$": {Signal: syscall.SIGKILL}} {
		c, _ := shellCommand(t, script)
		if got, ok := errors.AsType[*ExitError](quickLocal(t).Run(t.Context(), c)); !ok || *got != want {
			t.Errorf("%s: got %v, want %v", script, got, &want)
		}
	}
}

func TestLocalExplainsWhyACommandCannotStart(t *testing.T) {
	for want, change := range map[string]func(*Command){
		"$HUGE takes 4096":      func(c *Command) { c.Env = append(c.Env, "HUGE="+strings.Repeat("x", 4<<20)) },
		"in its working folder": func(c *Command) { c.Dir += "/gone" },
		"cannot start /no/such": func(c *Command) { c.Args[0] = "/no/such" },
	} {
		c, _ := shellCommand(t, "true")
		change(&c)
		if err := quickLocal(t).Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLocalSendsTheSignalOfTheCause(t *testing.T) {
	testenv.AllowHangup()
	for want, cause := range map[string]error{"TERM\n": context.Canceled, "HUP\n": Interrupt{syscall.SIGHUP}} {
		c, out := shellCommand(t, `for s in TERM HUP; do trap "echo $s; exit 0" $s; done; echo $$ > pid; while :; do sleep 0.05; done`)
		c.Stderr = nil
		ctx, cancel := context.WithCancelCause(t.Context())
		done := runInBackground(ctx, quickLocal(t), c)
		numberIn(t, c.Dir, "pid")
		cancel(cause)
		if err := <-done; !errors.Is(err, cause) || out.String() != want {
			t.Errorf("got %v and %q, want %v and %q", err, out, cause, want)
		}
	}
}

func TestLocalKillsWhatIgnoresTheSignal(t *testing.T) {
	for _, secondCtrlC := range []bool{false, true} {
		l := quickLocal(t)
		if l.grace = 20 * time.Millisecond; secondCtrlC {
			l.grace = time.Hour
		}
		c, _ := shellCommand(t, `trap '' TERM; sleep 600 & echo $$ > pid; wait`)
		ctx, cancel := context.WithCancel(t.Context())
		done := runInBackground(ctx, l, c)
		g := group(numberIn(t, c.Dir, "pid"))
		if cancel(); secondCtrlC {
			eventually(t, "the group dies", func() bool { l.Kill(); return !g.alive() })
		}
		if err := <-done; err == nil || g.alive() {
			t.Errorf("got %v, and the group is alive: %v", err, g.alive())
		}
	}
}

func TestLocalTimesOut(t *testing.T) {
	for _, script := range []string{"sleep 600", "sleep 600 &", "kill -STOP $$"} {
		c, _ := shellCommand(t, script)
		c.Timeout = 50 * time.Millisecond
		if _, ok := errors.AsType[*TimeoutError](quickLocal(t).Run(t.Context(), c)); !ok {
			t.Errorf("%s did not time out", script)
		}
	}
}

func TestLocalWaitsForOutputAndSaysSo(t *testing.T) {
	l := quickLocal(t)
	l.patience = time.Millisecond
	c, out := shellCommand(t, `(until [ -e told ]; do sleep 0.01; done; echo late) &`)
	c.Say = func(string) { _ = os.WriteFile(filepath.Join(c.Dir, "told"), nil, 0o600) }
	if err := l.Run(t.Context(), c); err != nil || out.String() != "late\n" {
		t.Errorf("got %v and %q", err, out)
	}
}

func TestLocalEndsLeftovers(t *testing.T) {
	for _, test := range []struct {
		status      string
		keep, alive bool
	}{{"0", false, false}, {"0", true, true}, {"1", true, false}} {
		c, _ := shellCommand(t, `sleep 600 >/dev/null 2>&1 & echo $$ > pid; exit `+test.status)
		c.KeepBackground = test.keep
		l := quickLocal(t)
		err := l.Run(t.Context(), c)
		g := group(numberIn(t, c.Dir, "pid"))
		if (err == nil) != (test.status == "0") || g.alive() != test.alive {
			t.Errorf("%+v: got %v, alive %v", test, err, g.alive())
		}
		if err := l.Settle(t.Context(), func(message string) { t.Fatal(message) }); err != nil {
			t.Error(err)
		}
		if test.alive {
			g.signal(syscall.SIGKILL)
		}
	}
}

func TestLocalLetsAServerLeaveItsGroup(t *testing.T) {
	testenv.Program(t, "setsid")
	for _, start := range []string{
		`setsid sh -c "$SERVER"`,
		`setsid -f sh -c "$SERVER"`,
		// This one is still on its way long after the command has ended.
		`(i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; exec setsid sh -c "$SERVER")`,
	} {
		c, _ := shellCommand(t, start+" >/dev/null 2>&1 &")
		c.Env = append(c.Env, `SERVER=until [ -e go ] || [ ! -e "$PWD" ]; do sleep 0.01; done; echo 1 > served`)
		c.Say = func(message string) { t.Errorf("%s: %s", start, message) }
		l := quickLocal(t)
		l.patience = time.Minute
		if err := errors.Join(l.Run(t.Context(), c), os.WriteFile(filepath.Join(c.Dir, "go"), nil, 0o600)); err != nil || t.Failed() {
			t.Fatal(err)
		}
		numberIn(t, c.Dir, "served")
	}
}

func TestLocalEndsALeftoverThatNeverRests(t *testing.T) {
	c, _ := shellCommand(t, `while :; do :; done >/dev/null 2>&1 & echo $$ > pid`)
	l := quickLocal(t)
	l.patience = 20 * time.Millisecond
	if err := l.Run(t.Context(), c); err != nil || group(numberIn(t, c.Dir, "pid")).alive() {
		t.Errorf("got %v, or the group is alive", err)
	}
}
