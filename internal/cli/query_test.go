package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/creack/pty"

	"example.com/flow/internal/testenv"
)

func TestAnswersOnATerminalHoldNoControlCharacters(t *testing.T) {
	dir := t.TempDir()
	content := "n,\x1b[1mname\n1,\x1b]0;title\a\u009b2J\n" + strings.Repeat("22,x\n", 150)
	if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	const query = "SELECT n, \"1mname\" AS \"\x1b[2J\" FROM t"
	for want, args := range map[string][]string{
		"22  x\r\nthe first 100 of 151 rows": {"--query", query, "t.csv"},
		"\r\n22,x\r\n":                       {"--query", query, "t.csv", "to:csv"},
		`[22,"x"]]}`:                         {"--query", query, "t.csv", "--json"},
		"2 distinct: x (150)":                {"--show", "t.csv"},
		`"row_count":151`:                    {"--show", "t.csv", "--json"},
	} {
		command := exec.Command(testenv.Flow(t), args...)
		command.Dir, command.Env = dir, append(os.Environ(), "NO_COLOR=1")
		terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
		if err != nil {
			t.Fatal(err)
		}
		screen, _ := io.ReadAll(terminal) // Linux ends it with an error
		_ = terminal.Close()
		if err := command.Wait(); err != nil || !strings.Contains(string(screen), want) ||
			strings.ContainsFunc(string(screen), func(r rune) bool { return unicode.IsControl(r) && r != '\r' && r != '\n' }) {
			t.Errorf("%q: %v, and no %q in %q", args, err, want, screen)
		}
	}
}
