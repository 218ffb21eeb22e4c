package proc

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// loan is the terminal while a command has it. A command gets it only on being stopped for
// touching it, so that for all others Ctrl-C reaches flow and the live display goes on.
type loan struct {
	tty   *os.File
	modes *term.State
	// The listener is an idle member of the command's group, whose death shows Ctrl-C even if the command hides it.
	listener *exec.Cmd
	lifeline *os.File
	ended    chan struct{}
}

// stopped answers the leader's being stopped, and returns what lendTerminal does.
func (p *process) stopped(signal syscall.Signal, listening <-chan struct{}) (askAgain <-chan time.Time, keyPressed <-chan struct{}) {
	switch {
	case signal == syscall.SIGTTIN || signal == syscall.SIGTTOU:
		return p.lendTerminal()
	case signal == syscall.SIGTSTP && p.loan != nil:
		// Ctrl-Z was meant for the whole job. The command gets the terminal again once the user's shell has continued flow.
		p.endLoan(false)
		_ = syscall.Kill(0, syscall.SIGTSTP)
		return time.After(500 * time.Millisecond), nil
	}
	return nil, listening
}

// lendTerminal makes the group the foreground one and continues it. While another command has
// the terminal, or flow itself is in the background, it gives a time to ask again.
func (p *process) lendTerminal() (askAgain <-chan time.Time, keyPressed <-chan struct{}) {
	p.endLoan(false)
	select {
	case p.launcher.terminal <- struct{}{}:
		if p.loan = borrow(p.group); p.loan != nil {
			p.group.signal(syscall.SIGCONT)
			return nil, p.loan.ended
		}
		<-p.launcher.terminal
	default:
	}
	if !p.toldOfWait {
		p.toldOfWait = true
		p.say("waiting for the terminal, which another step or another job has")
	}
	return time.After(50 * time.Millisecond), nil
}

func borrow(g group) *loan {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	l := &loan{tty: tty, ended: make(chan struct{})}
	l.modes, _ = term.GetState(int(tty.Fd()))
	if foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP); err != nil || foreground != syscall.Getpgrp() || l.listen(g) != nil {
		_ = tty.Close()
		return nil
	}
	return l
}

func (l *loan) listen(g group) error {
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	defer read.Close()
	l.listener, l.lifeline = l.inForeground(int(g), "read -r nothing"), write
	l.listener.Stdin = read
	if err := l.listener.Start(); err != nil {
		_ = write.Close()
		return err
	}
	go func() {
		_ = l.listener.Wait()
		close(l.ended)
	}()
	return nil
}

// inForeground joins a group and gives it the terminal. A child does this with its signals
// blocked; flow itself would be stopped for trying it from the background.
func (l *loan) inForeground(id int, script string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-c", script)
	command.Env = []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Pgid: id, Ctty: int(l.tty.Fd())}
	return command
}

// endLoan takes the terminal back, and notes whether Ctrl-C was pressed meanwhile.
func (p *process) endLoan(forGood bool) {
	l := p.loan
	if l == nil {
		return
	}
	p.loan = nil
	_ = l.inForeground(syscall.Getpgrp(), ":").Run()
	if forGood && l.modes != nil {
		// A password prompt that was cut short leaves echo off.
		_ = term.Restore(int(l.tty.Fd()), l.modes)
	}
	_ = l.lifeline.Close()
	for gone := false; !gone; {
		_ = l.listener.Process.Signal(syscall.SIGCONT)
		select {
		case <-l.ended:
			gone = true
		case <-time.After(10 * time.Millisecond):
		}
	}
	_ = l.tty.Close()
	<-p.launcher.terminal
	if status, ok := l.listener.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGINT {
		p.interrupted = true
	}
}

// reclaimTerminal ends any loan, and passes on to flow a Ctrl-C that only the command got.
func (p *process) reclaimTerminal(ctx context.Context) {
	if p.endLoan(true); p.interrupted && ctx.Err() == nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		// The caller must know of the signal before it sees this command fail.
		select {
		case <-ctx.Done():
		case <-time.After(p.launcher.patience):
		}
	}
}
