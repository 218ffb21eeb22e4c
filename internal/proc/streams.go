package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// streams are a command's standard input, output and error. A file is handed over as it is; anything else gets a pipe.
type streams struct {
	child [3]*os.File
	// lent are the files to close once the child has them.
	lent    []*os.File
	feed    *os.File
	outputs []*output
	// drained is closed when every output has ended.
	drained chan struct{}
}

type output struct {
	pipe *os.File
	to   io.Writer
	err  error
}

func openStreams(command Command) (*streams, error) {
	s := &streams{drained: make(chan struct{})}
	err := errors.Join(s.openInput(command.Stdin), s.openOutput(1, command.Stdout))
	if reflect.ValueOf(command.Stdout).Comparable() && command.Stdout == command.Stderr {
		s.child[2] = s.child[1]
	} else {
		err = errors.Join(err, s.openOutput(2, command.Stderr))
	}
	if err != nil {
		s.started()
		return nil, errors.Join(err, s.finish())
	}
	return s, nil
}

func (s *streams) lend(descriptor int, file *os.File, err error) error {
	if err == nil {
		s.child[descriptor], s.lent = file, append(s.lent, file)
	}
	return err
}

func (s *streams) openInput(from io.Reader) error {
	switch from := from.(type) {
	case nil:
		null, err := os.Open(os.DevNull)
		return s.lend(0, null, err)
	case *os.File:
		s.child[0] = from
		return nil
	}
	read, write, err := os.Pipe()
	if err == nil {
		s.feed = write
		go func() {
			// A command need not read its input.
			_, _ = io.Copy(write, from)
			_ = write.Close()
		}()
	}
	return s.lend(0, read, err)
}

func (s *streams) openOutput(descriptor int, to io.Writer) error {
	switch to := to.(type) {
	case nil:
		null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		return s.lend(descriptor, null, err)
	case *os.File:
		s.child[descriptor] = to
		return nil
	}
	read, write, err := os.Pipe()
	if err == nil {
		s.outputs = append(s.outputs, &output{pipe: read, to: to})
	}
	return s.lend(descriptor, write, err)
}

// started closes the child's ends of the pipes and begins to copy from the others.
func (s *streams) started() {
	for _, file := range s.lent {
		_ = file.Close()
	}
	if len(s.outputs) == 0 {
		close(s.drained)
	}
	var open atomic.Int32
	open.Store(int32(len(s.outputs)))
	// One writer may stand behind both outputs.
	var writing sync.Mutex
	for _, o := range s.outputs {
		go func() {
			if o.copy(&writing); open.Add(-1) == 0 {
				close(s.drained)
			}
		}()
	}
}

// copy reads on after a failed write, so that the command never blocks.
func (o *output) copy(writing *sync.Mutex) {
	defer o.pipe.Close()
	// Most commands print little or nothing.
	buffer := make([]byte, 512)
	const pipeCapacity = 64 << 10
	for last := false; ; {
		n, err := o.pipe.Read(buffer)
		if n > 0 && o.err == nil {
			writing.Lock()
			_, o.err = o.to.Write(buffer[:n])
			writing.Unlock()
		}
		switch {
		case !last && errors.Is(err, os.ErrDeadlineExceeded):
			// One more read takes all that the pipe held at the deadline, however slow the writer has been.
			last, buffer = true, make([]byte, 16*pipeCapacity)
			_ = o.pipe.SetReadDeadline(time.Now().Add(lastWords))
		case last || err != nil:
			return
		case n == len(buffer) && n < pipeCapacity:
			buffer = make([]byte, pipeCapacity)
		}
	}
}

// lastWords bounds the wait for a pipe that a process outside the group holds open.
const lastWords = 100 * time.Millisecond

// finish returns when nothing more will be written to the command's writers.
func (s *streams) finish() error {
	if s.feed != nil {
		_ = s.feed.Close()
	}
	select {
	case <-s.drained:
	default:
		for _, o := range s.outputs {
			_ = o.pipe.SetReadDeadline(time.Now().Add(lastWords))
		}
		<-s.drained
	}
	for _, o := range s.outputs {
		if o.err != nil {
			return fmt.Errorf("cannot pass on the command's output: %w", o.err)
		}
	}
	return nil
}
