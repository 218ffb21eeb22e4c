package ui

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// The VT100 controls that every terminal has.
const (
	saveCursor    = "\x1b7"
	restoreCursor = "\x1b8"
	eraseBelow    = "\x1b[J"
	// nextRow scrolls if it must, and keeps the column.
	nextRow = "\x1bD"
)

// screen is a terminal with a footer. The cursor always rests where the text ends, above the footer. So a prompt,
// an echoed key, a program's own progress bar and a resized window never make it erase the wrong lines.
type screen struct {
	terminal *os.File
	footer   func(width, height int) []string

	mutex sync.Mutex
	// pending is gathered between frames, so that erasing, text and footer go in one write and nothing flickers.
	pending []byte
	// drawing puts the footer on the screen. It is "" while none is there.
	drawing string
	midLine bool
}

// isAlso reports whether stream leads to the same terminal.
func (s *screen) isAlso(stream io.Writer) bool {
	file, ok := fileOf(stream)
	if !ok {
		return false
	}
	own, ownErr := s.terminal.Stat()
	other, err := file.Stat()
	return ownErr == nil && err == nil && os.SameFile(own, other)
}

func (s *screen) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	const mostPending = 64 << 10
	if s.pending = append(s.pending, text...); len(s.pending) > mostPending {
		s.paint(s.drawing)
	}
	return len(text), nil
}

// flush shows the pending text now, over the footer as it was.
func (s *screen) flush() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.paint(s.drawing)
}

// refresh shows the pending text over a new footer.
func (s *screen) refresh() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var lines []string
	if width, height, err := term.GetSize(int(s.terminal.Fd())); err == nil && s.inForeground() {
		lines = s.footer(width, height)
	}
	s.paint(drawBelow(lines))
}

// close leaves the text alone on the screen.
func (s *screen) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.paint("")
}

// inForeground is false while a step has the terminal to ask something, or flow is a background job.
func (s *screen) inForeground() bool {
	group, err := unix.IoctlGetInt(int(s.terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

func drawBelow(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	// Room is made first, since a saved place does not move when the screen scrolls.
	room := strings.Repeat(nextRow, len(lines)) + fmt.Sprintf("\x1b[%dA", len(lines))
	return room + saveCursor + "\r\n" + strings.Join(lines, "\r\n") + restoreCursor
}

func (s *screen) paint(drawing string) {
	if len(s.pending) == 0 && drawing == s.drawing {
		return
	}
	var out bytes.Buffer
	switch {
	case s.drawing == "":
	case s.midLine:
		// The cursor may stand at the start of a progress bar, which is to stay.
		out.WriteString(nextRow + "\x1b[A" + saveCursor + "\r\n" + eraseBelow + restoreCursor)
	default:
		out.WriteString(eraseBelow)
	}
	if out.Write(s.pending); len(s.pending) > 0 {
		s.midLine = s.pending[len(s.pending)-1] != '\n'
	}
	out.WriteString(drawing)
	s.pending, s.drawing = s.pending[:0], drawing
	_, _ = s.terminal.Write(out.Bytes())
}
