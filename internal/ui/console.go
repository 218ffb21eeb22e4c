// Package ui owns all that flow shows a person: messages, prompts, tables and
// live progress. It is the only package that uses colour. It may import executor, never cli.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/fatih/color"
	"golang.org/x/term"

	"example.com/flow/internal/secret"
)

// Console is standard output and error, with a copy of flow's own messages for the log file. It is for one goroutine at a time.
type Console struct {
	Out, Err io.Writer
	// Log, if set, gets every message, without colour.
	Log io.Writer
	// Quiet keeps all but warnings and errors off the screen.
	Quiet   bool
	Secrets *secret.Mask
	// Terminal says that Out is one, and Fancy that colour and live progress are welcome on it.
	Terminal, Fancy bool

	// Warnings counts those that were given.
	Warnings int

	out      *watchedWriter
	fancyErr bool
	// midLine says that a step's output has stopped short of a line's end.
	midLine bool
}

// NewConsole looks at the streams and the environment.
func NewConsole(out, err *os.File) *Console {
	plain := os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb"
	watched := &watchedWriter{file: out}
	c := &Console{Out: watched, out: watched, Err: err, Terminal: IsTerminal(out), fancyErr: !plain && IsTerminal(err)}
	c.Fancy = c.Terminal && !plain
	return c
}

// watchedWriter remembers the first write that failed.
type watchedWriter struct {
	file *os.File
	lost atomic.Pointer[error]
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	if err != nil {
		w.lost.CompareAndSwap(nil, &err)
	}
	return n, err
}

// Lost tells why something could not be written to standard output, or gives nil.
func (c *Console) Lost() error {
	if err := c.out.lost.Load(); err != nil {
		return *err
	}
	return nil
}

// IsTerminal reports whether a person may be at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Tone is what a piece of text is, which decides its colour.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Caution
	Bad
)

func paint(on bool, tone Tone, text string) string {
	if !on || tone == Plain || text == "" {
		return text
	}
	c := color.New([...]color.Attribute{Strong: color.Bold, Faint: color.Faint, Good: color.FgGreen, Caution: color.FgYellow, Bad: color.FgRed}[tone])
	c.EnableColor()
	return c.Sprint(text)
}

// Safe hides secrets, and keeps control characters in a name or a cell from reaching the terminal.
func (c *Console) Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, c.Secrets.Hide(text))
}

// Say prints a message, which --quiet leaves out.
func (c *Console) Say(tone Tone, format string, args ...any) {
	text := c.Safe(fmt.Sprintf(format, args...))
	if c.log("INFO", text); !c.Quiet {
		fmt.Fprint(c.Out, c.endLine()+paint(c.Fancy, tone, text)+"\n")
	}
}

// Answer prints what a command was asked for.
func (c *Console) Answer(tone Tone, format string, args ...any) {
	quiet := c.Quiet
	c.Quiet = false
	c.Say(tone, format, args...)
	c.Quiet = quiet
}

// Note goes to standard error, unless --quiet.
func (c *Console) Note(text string) {
	if c.Quiet {
		c.log("INFO", c.Safe(text))
	} else {
		c.complain("INFO", Caution, "note: ", text)
	}
}

// Warn goes to standard error.
func (c *Console) Warn(text string) {
	c.Warnings++
	c.complain("WARN", Caution, "warning: ", text)
}

// Error goes to standard error.
func (c *Console) Error(text string) { c.complain("ERROR", Bad, "flow: ", text) }

func (c *Console) complain(level string, tone Tone, prefix, text string) {
	text = c.Safe(text)
	c.log(level, text)
	fmt.Fprint(c.Err, c.endLine()+paint(c.fancyErr, tone, prefix)+text+"\n")
}

// Pass prints what a step printed, as it is.
func (c *Console) Pass(text string, stderr bool) {
	to := c.Out
	if stderr {
		to = c.Err
	}
	fmt.Fprint(to, text)
	if !stderr || c.Terminal {
		c.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (c *Console) endLine() string {
	if c.midLine {
		c.midLine = false
		return "\n"
	}
	return ""
}

func (c *Console) log(level, text string) {
	if text = strings.Trim(text, "\n"); c.Log != nil && text != "" {
		fmt.Fprintf(c.Log, "%s %s %s\n", time.Now().Format(time.DateTime), level, text)
	}
}

// fileOf gives the file that a console's stream writes to.
func fileOf(stream io.Writer) (*os.File, bool) {
	if watched, ok := stream.(*watchedWriter); ok {
		return watched.file, true
	}
	file, ok := stream.(*os.File)
	return file, ok
}
