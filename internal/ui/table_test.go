package ui

import (
	"strings"
	"testing"

	"example.com/flow/internal/secret"
	"example.com/flow/internal/table"
)

func TestTableFitsTheScreen(t *testing.T) {
	columns := []table.Column{{Name: "city", Type: table.Text}, {Name: "n", Type: table.Integer}, {Name: "note", Type: table.Text}}
	rows := &table.Batch{Width: 3}
	rows.AddData(table.Text, []byte("東京"))
	rows.AddInt(table.Integer, 1234567)
	rows.AddData(table.Text, []byte("one two three four five six hunter2222"))
	rows.AddData(table.Text, []byte("a\nb"))
	rows.AddNull()
	rows.AddData(table.Text, []byte("\x1b[2J"))
	console := &Console{Secrets: secret.New([]string{"hunter2222"})}
	for width, want := range map[int][]string{
		0: {
			"city        n  note",
			"────  ───────  ───────────────────────────────",
			"東京  1234567  one two three four five six ***",
			"a↵b      NULL  ␛[2J",
		},
		41: {
			"city        n  note",
			"────  ───────  ──────────────────────────",
			"東京  1234567  one two three four five s…",
			"a↵b      NULL  ␛[2J",
		},
		30: {
			"city        n", "────  ───────", "東京  1234567", "a↵b      NULL", "",
			"note", "────────────────────────", "one two three four five…", "␛[2J",
		},
	} {
		if got := console.Table(columns, rows, width); got != strings.Join(want, "\n")+"\n" {
			t.Errorf("at a width of %d:\n%s", width, got)
		}
	}
}
