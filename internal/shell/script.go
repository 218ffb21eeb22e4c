package shell

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/flow/internal/diag"
)

// The files beside a script, by what follows its path. The helpers know them too.
const (
	lineSuffix    = ".line"
	folderSuffix  = ".d"
	librarySuffix = folderSuffix + "/library"
	failedSuffix  = folderSuffix + "/failed"
	cutSuffix     = folderSuffix + "/cut"
)

// noteLine is for the commands that fail in silence. It writes to a file, since the body may have redirected its errors.
const noteLine = `trap '{ [[ ! -o errexit || $BASH_SUBSHELL != 0 ]] || echo $LINENO >|"$0` + lineSuffix + `" || :; } 2>/dev/null' ERR; `

// Script is a body, ready for bash -eo pipefail.
type Script struct {
	Text string
	// Unchecked is the first line whose substitutions run as written because it does not parse, or 0.
	Unchecked uint

	library string
	lines   []uint
	outputs []Output
}

func (r *rewriter) script() *Script {
	s := &Script{Text: r.edits.apply(r.text), lines: r.lines, outputs: r.step.Written}
	start := ""
	if strings.Contains(r.text, "\n") && !r.listsTraps {
		start = noteLine
	}
	if len(r.library) > 0 || start != "" && r.readsStatus {
		s.library = "_flow_on=\n" + strings.Join(append(r.library, start), "\n") + "\n"
		// The argument keeps $_ as it was.
		start = `. "$0` + librarySuffix + `" "$_"; `
	}
	s.Text = start + s.Text
	return s
}

// Run calls launch, which runs bash on the file at path that holds s.Text. It adds the failures that bash does not count.
// If the body stopped at a command that failed, line is that command's.
func (s *Script) Run(path string, launch func() error) (line int, err error) {
	if s.library != "" {
		defer func() { _ = os.RemoveAll(path + folderSuffix) }()
		if err = os.Mkdir(path+folderSuffix, 0o700); err == nil {
			err = os.WriteFile(path+librarySuffix, []byte(s.library), 0o600)
		}
		if err != nil {
			return 0, fmt.Errorf("cannot write the body to a file: %w", err)
		}
	}
	before := s.outputTimes()
	err = launch()
	if numbers := readNumbers(path + lineSuffix); len(numbers) > 0 {
		if _ = os.Remove(path + lineSuffix); err != nil {
			line = numbers[0]
		}
	}
	if len(s.lines) == 0 {
		return line, err
	}
	// NFS remembers that a name was missing until its folder is read.
	_, _ = os.ReadDir(path + folderSuffix)
	if failed := readNumbers(path + failedSuffix); len(failed) > 1 {
		fault := diag.New(`if that is no fault, end the command with "|| true"`,
			"a command in <(…) on line %d of the body failed with exit status %d", s.lineOf(failed[0]), failed[1])
		if err != nil {
			fault.Err = err
		}
		return line, fault
	}
	if cut := readNumbers(path + cutSuffix); len(cut) > 0 && err == nil {
		for i, now := range s.outputTimes() {
			if now != (fileTimes{}) && now == before[i] {
				return 0, diag.New(CutFix, "a program on line %d of the body was cut short, and %s was not written", s.lineOf(cut[0]), s.outputs[i].Name)
			}
		}
	}
	return line, err
}

// CutFix is what to do about a program that may be writing an output when its reader leaves.
const CutFix = "let the reader take all that it is sent: sed -n 1,10p does, where head does not"

func (s *Script) lineOf(site int) uint { return s.lines[min(max(site, 1), len(s.lines))-1] }

// fileTimes are when a file's content and its inode last changed.
type fileTimes [2]unix.Timespec

// outputTimes finds a program that was cut short before it came to write, which leaves the old output in place.
func (s *Script) outputTimes() []fileTimes {
	if len(s.lines) == 0 {
		return nil
	}
	times := make([]fileTimes, len(s.outputs))
	for i, output := range s.outputs {
		var info unix.Stat_t
		if unix.Lstat(output.Path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFREG {
			times[i] = fileTimes{info.Mtim, info.Ctim}
		}
	}
	return times
}

func readNumbers(path string) (numbers []int) {
	text, _ := os.ReadFile(path)
	for field := range strings.FieldsSeq(string(text)) {
		number, _ := strconv.Atoi(field)
		numbers = append(numbers, number)
	}
	return numbers
}
