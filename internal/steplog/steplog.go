// Package steplog takes what a step prints to the user and to its log, without secrets.
package steplog

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"example.com/flow/internal/secret"
)

const (
	// maxLine is where a line with no end is passed on all the same.
	maxLine = 1 << 20
	// maxLog is the size at which a log starts again, since its end matters most.
	maxLog    = 16 << 20
	linesKept = 10
)

// Log is the output of one step.
type Log struct {
	path    string
	secrets *secret.Mask
	// alone says that no other step prints meanwhile, so that a line can be shown before it has ended.
	alone bool
	show  func(text string, stderr bool)

	mutex   sync.Mutex
	streams [2]stream
	file    *os.File
	logged  int
	tail    string
}

type stream struct {
	owner  *Log
	stderr bool
	// line is the start of a line, of which the user has seen shown bytes.
	line  []byte
	shown int
}

// New removes the step's last log. show gets what the user should see.
func New(path string, secrets *secret.Mask, alone bool, show func(text string, stderr bool)) *Log {
	o := &Log{path: path, secrets: secrets, alone: alone, show: show}
	o.streams = [2]stream{{owner: o}, {owner: o, stderr: true}}
	_ = syscall.Unlink(path)
	return o
}

// Streams are the step's standard output and error.
func (o *Log) Streams() (stdout, stderr io.Writer) { return &o.streams[0], &o.streams[1] }

// Add logs a message of flow's own, and has tell show it between the step's lines.
func (o *Log) Add(message string, tell func(string)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.writeLog(message + "\n")
	tell(message)
}

func (s *stream) Write(data []byte) (int, error) {
	s.owner.mutex.Lock()
	defer s.owner.mutex.Unlock()
	s.line = append(s.line, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		s.pass(len(s.line) - len(data) + end + 1)
	} else if len(s.line) > maxLine {
		s.pass(len(s.line) - s.owner.secrets.Pending(s.line))
	}
	// A lone step may be asking a question. What may be the start of a secret waits for the rest.
	if s.owner.alone && len(s.line) > s.shown {
		s.show(len(s.line) - s.owner.secrets.Pending(s.line[s.shown:]))
	}
	return len(data), nil
}

func (s *stream) show(end int) {
	if end > s.shown {
		s.owner.show(s.owner.secrets.HideValues(string(s.line[s.shown:end])), s.stderr)
		s.shown = end
	}
}

// pass hands on the first bytes of s.line for good.
func (s *stream) pass(end int) {
	s.show(end)
	text := s.owner.writeLog(string(s.line[:end]))
	const reach = 4096
	s.owner.tail += text[max(0, len(text)-reach):]
	s.owner.tail = s.owner.tail[max(0, len(s.owner.tail)-reach):]
	s.line, s.shown = append(s.line[:0], s.line[end:]...), s.shown-end
}

// writeLog does what it can, as a full disk is no reason to lose a step's work. It returns the text as logged.
func (o *Log) writeLog(text string) string {
	text = o.secrets.Hide(text)
	if o.file == nil {
		o.file, _ = os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	}
	if o.logged += len(text); o.logged > maxLog {
		_ = o.file.Truncate(0)
		o.logged, _ = o.file.WriteString("(earlier output is left out)\n")
	}
	_, _ = o.file.WriteString(text)
	return text
}

// Flush passes on a last line that has no end.
func (o *Log) Flush() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for i := range o.streams {
		if s := &o.streams[i]; len(s.line) > 0 {
			if !o.alone {
				s.line = append(s.line, '\n')
			}
			s.pass(len(s.line))
		}
	}
}

// Close ends the log with the step's failure, if any.
func (o *Log) Close(failure error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if failure != nil {
		o.writeLog("flow: " + failure.Error() + "\n")
	}
	_ = o.file.Close()
}

// LastLines may be called on nil, for a step that never started.
func (o *Log) LastLines() string {
	if o == nil {
		return ""
	}
	lines := strings.Split(strings.TrimRight(o.tail, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-linesKept):], "\n")
}
