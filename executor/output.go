package executor

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/flow/steps"
)

const (
	// maxLine is where a line with no end is passed on all the same.
	maxLine = 1 << 20
	// maxLog is the size at which a log starts again, since its end matters most.
	maxLog      = 16 << 20
	linesKept   = 10
	promptPause = 100 * time.Millisecond
	reportEvery = 100 * time.Millisecond
)

// stepOutput takes what a step prints to the user and to its log, without secrets.
type stepOutput struct {
	project *Project
	step    *Step
	logPath string

	mutex   sync.Mutex
	streams [2]stream
	log     *os.File
	logged  int
	tail    string

	lastReport atomic.Int64
}

type stream struct {
	owner  *stepOutput
	stderr bool
	// line is the start of a line, of which the user has seen shown bytes.
	line  []byte
	shown int
	timer *time.Timer
}

func newStepOutput(p *Project, step *Step, key string) *stepOutput {
	o := &stepOutput{project: p, step: step, logPath: p.folder.Log(key)}
	o.streams = [2]stream{{owner: o}, {owner: o, stderr: true}}
	_ = syscall.Unlink(o.logPath)
	return o
}

func (o *stepOutput) attach(job *steps.Job) {
	p := o.project
	if p.config.Jobs == 1 {
		job.Stdin = p.config.Stdin
	}
	job.Stdout, job.Stderr = &o.streams[0], &o.streams[1]
	say := func(kind EventKind) func(string) {
		return func(message string) {
			o.mutex.Lock()
			defer o.mutex.Unlock()
			o.writeLog(message + "\n")
			p.tell(kind, o.step, "%s", message)
		}
	}
	job.Say, job.Warn = say(Note), say(Warning)
	job.Report = func(progress steps.Progress) {
		now, last := time.Now().UnixNano(), o.lastReport.Load()
		if now-last >= int64(reportEvery) && o.lastReport.CompareAndSwap(last, now) {
			p.emit(Event{Kind: Progressed, Step: o.step, Progress: progress})
		}
	}
}

func (s *stream) Write(data []byte) (int, error) {
	s.owner.mutex.Lock()
	defer s.owner.mutex.Unlock()
	s.line = append(s.line, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		s.pass(len(s.line) - len(data) + end + 1)
	} else if len(s.line) > maxLine {
		s.pass(len(s.line))
	}
	// A lone step may be asking a question. A pause keeps a secret that comes in two pieces whole.
	switch p := s.owner.project; {
	case len(s.line) == 0 || p.config.Jobs > 1:
	case p.workspace.Secrets == nil:
		s.show(len(s.line))
	case s.timer != nil:
		s.timer.Reset(promptPause)
	default:
		s.timer = time.AfterFunc(promptPause, func() {
			s.owner.mutex.Lock()
			defer s.owner.mutex.Unlock()
			s.show(len(s.line))
		})
	}
	return len(data), nil
}

func (s *stream) show(end int) {
	if p := s.owner.project; end > s.shown {
		p.emit(Event{Kind: Output, Step: s.owner.step, Stderr: s.stderr, Text: p.workspace.Secrets.HideValues(string(s.line[s.shown:end]))})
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
func (o *stepOutput) writeLog(text string) string {
	text = o.project.hide(text)
	if o.log == nil {
		o.log, _ = os.OpenFile(o.logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	}
	if o.logged += len(text); o.logged > maxLog {
		_ = o.log.Truncate(0)
		o.logged, _ = o.log.WriteString("(earlier output is left out)\n")
	}
	_, _ = o.log.WriteString(text)
	return text
}

// flush passes on a last line that has no end.
func (o *stepOutput) flush() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for i := range o.streams {
		if s := &o.streams[i]; len(s.line) > 0 {
			if o.project.config.Jobs > 1 {
				s.line = append(s.line, '\n')
			}
			s.pass(len(s.line))
		}
	}
}

// close ends the log with the step's failure, if any.
func (o *stepOutput) close(failure error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if failure != nil {
		o.writeLog("flow: " + failure.Error() + "\n")
	}
	_ = o.log.Close()
}

// lastLines may be called on nil, for a step that never started.
func (o *stepOutput) lastLines() string {
	if o == nil {
		return ""
	}
	return lastLines(o.tail, linesKept)
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
