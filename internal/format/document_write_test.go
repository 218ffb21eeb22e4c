package format_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"

	"slices"
	"strings"
	"testing"
	"time"

	"example.com/flow/internal/table"
	"example.com/flow/internal/testenv"
)

// docRandom makes a table whose first row shows each column's type, and in which no row is all NULL.
func docRandom(r *rand.Rand, target string) docTable {
	types := []table.Type{table.Integer, table.Real, table.Boolean, table.Date, table.Timestamp, table.Text, table.Text}
	if target == "parquet" || target == "yaml" {
		types = append(types, table.Blob)
	}
	names := []string{"id", "no", "null", "größe", "名前", "a_b", "row", "value", "key", "x2024"}
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	var d docTable
	for _, name := range names[:1+r.IntN(len(names))] {
		d.columns = append(d.columns, table.Column{Name: name, Type: types[r.IntN(len(types))]})
	}
	for n := range 1 + r.IntN(1+r.IntN(150)) {
		row := make([]table.Value, len(d.columns))
		for i, column := range d.columns {
			if n == 0 && column.Type == table.Text {
				row[i] = table.TextValue([]byte("words"))
			} else if n == 0 || i == 0 || r.IntN(5) > 0 {
				row[i] = docRandomValue(r, column.Type, target)
			}
		}
		if row[0].Blank() {
			row[0] = table.TextValue([]byte("x"))
		}
		d.rows = append(d.rows, row)
	}
	return d
}

func docRandomValue(r *rand.Rand, t table.Type, target string) table.Value {
	moment := time.Unix(r.Int64N(8e9)-3e9, 0).UTC()
	switch t {
	case table.Integer:
		return table.IntValue(int64(r.Uint64()) >> r.IntN(64))
	case table.Real:
		return table.RealValue([]float64{float64(r.IntN(100)), float64(r.IntN(1e6)) / 100, r.NormFloat64() * math.Pow10(r.IntN(80)-40), math.MaxFloat64, 5e-324}[r.IntN(5)])
	case table.Boolean:
		return table.BoolValue(r.IntN(2) == 0)
	case table.Date:
		return table.DateValue(moment.AppendFormat(nil, time.DateOnly))
	case table.Timestamp:
		step := []time.Duration{0, time.Millisecond, time.Microsecond}[r.IntN(3)]
		return table.TimestampValue(moment.Add(step*time.Duration(r.IntN(1000))).AppendFormat(nil, time.DateTime+".999999"))
	case table.Blob:
		return table.BlobValue([]byte{0xff, 0, byte(r.IntN(256))})
	}
	pieces := []string{"a", "é", "😀", " ", "\n", "\r\n", "\t", `"`, "'", `\`, "=1+1", "<b>", "&amp;", "]]>", "007", "1.50", "true", "null", "NA", "no", "~", ": ", " #", "- ",
		"|", "*", "_", "`", "[a](b)", "_x0041_", "_x0041", "2024-01-31", "\u2028", "\u0085", "\u00a0", "\ufeff", `{"a":1}`}
	if target != "xml" && target != "md" && target != "html" {
		pieces = append(pieces, "\x00", "\x1b")
	}
	var text []byte
	for range r.IntN(4) {
		text = append(text, pieces[r.IntN(len(pieces))]...)
	}
	return table.TextValue(text)
}

func TestRandomTablesComeBackFromEachDocument(t *testing.T) {
	for _, target := range []string{"json", "jsonl", "xml", "yaml", "xlsx", "parquet"} {
		t.Run(target, func(t *testing.T) {
			for seed := range uint64(100) {
				want := docRandom(rand.New(rand.NewPCG(seed, 1)), target)
				content, err := docSave("t."+target, want)
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				got, err := docLoad("t."+target, content, "", "")
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				gotLines, wantLines := strings.Split(got.String()+"\nend", "\n"), strings.Split(want.String()+"\nend", "\n")
				for i := range min(len(gotLines), len(wantLines)) {
					if gotLines[i] != wantLines[i] {
						t.Fatalf("seed %d:\n got %q\nwant %q\n%q", seed, gotLines[i], wantLines[i], got.notes)
					}
				}
			}
		})
	}
}

// docPython finds a Python that has the readers which testdata/read_back.py uses.
func docPython(t *testing.T) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		python := filepath.Join(dir, "python3")
		if exec.Command(python, "-c", "import openpyxl, yaml, markdown_it").Run() == nil {
			return python
		}
	}
	testenv.Missing(t, "Python with openpyxl, PyYAML and markdown-it-py")
	return ""
}

func TestOtherReadersAgree(t *testing.T) {
	python, dir := docPython(t), t.TempDir()
	testenv.Program(t, "duckdb")
	for _, target := range []string{"json", "jsonl", "xml", "yaml", "xlsx", "parquet", "md", "html"} {
		for seed := range uint64(6) {
			d := docRandom(rand.New(rand.NewPCG(seed, 2)), target)
			content, err := docSave("t."+target, d)
			if err != nil {
				t.Fatal(err)
			}
			want := struct {
				Names, Types []string
				Rows         [][]*string
			}{}
			for _, column := range d.columns {
				want.Names, want.Types = append(want.Names, column.Name), append(want.Types, column.Type.String())
			}
			for _, row := range d.rows {
				cells := make([]*string, len(row))
				for i, value := range row {
					if value.Kind == table.KindBlob {
						cells[i] = new(fmt.Sprintf("%x", value.Data))
					} else if value.Kind != table.KindNull {
						cells[i] = new(value.String())
					}
				}
				want.Rows = append(want.Rows, cells)
			}
			wanted, _ := json.Marshal(want)
			path := filepath.Join(dir, fmt.Sprintf("%d.%s", seed, target))
			if err := errors.Join(os.WriteFile(path, content, 0o600), os.WriteFile(path+".want", wanted, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if out, err := exec.Command(python, "testdata/read_back.py", dir).CombinedOutput(); err != nil || string(out) != "48 files agree\n" {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWhatATargetCannotHoldIsAnError(t *testing.T) {
	text := func(s string) docTable {
		return docColumn(table.Text, table.TextValue([]byte("ok")), table.TextValue([]byte(s)))
	}
	tall := docColumn(table.Integer)
	tall.rows = slices.Repeat([][]table.Value{{{}}}, 1<<20)
	for _, c := range []struct {
		name  string
		table docTable
		want  string
	}{
		{"a.xml", text("\x01"), "row 2, column a: XML cannot hold the character U+0001"},
		{"a.xlsx", text(strings.Repeat("😀", 16384)), "row 2, column a: a sheet's cell holds at most 32767 characters"},
		{"a.xlsx", tall, "a sheet holds at most 1048575 rows"},
		{"a.xlsx", docTable{columns: make([]table.Column, 16385)}, "at most 16384 columns"},
		{"a.json", text("\xff"), "row 2, column a: the text is not UTF-8"},
		{"a.yaml", text("\xff"), "not UTF-8"},
		{"a.xml", text("\xff"), "not UTF-8"},
		{"a.xlsx", text("\xff"), "not UTF-8"},
		{"a.parquet", text("\xff"), "row 2, column a: the text is not UTF-8"},
		{"a.xls", text("x"), "xlsx"},
	} {
		if _, err := docSave(c.name, c.table); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestTablesWithNoRows(t *testing.T) {
	for target, want := range map[string]string{"parquet": "a:date", "xlsx": "a:text"} {
		content, err := docSave("a."+target, docColumn(table.Date))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := docLoad("a."+target, content, "", ""); err != nil || got.String() != want {
			t.Errorf("%s: got %q, %v", target, got, err)
		}
	}
	for _, target := range []string{"json", "jsonl", "yaml", "xml"} {
		content, err := docSave("a."+target, docColumn(table.Date))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := docLoad("a."+target, content, "", "a date"); err != nil || got.String() != "a:date" {
			t.Errorf("%s: got %q, %v", target, got, err)
		}
	}
}

func TestNamesThatASyntaxForbids(t *testing.T) {
	d := docTable{columns: []table.Column{{Name: "count(*)", Type: table.Integer}, {Name: "2024", Type: table.Integer}, {Name: "2024", Type: table.Integer}},
		rows: [][]table.Value{{table.IntValue(1), table.IntValue(2), table.IntValue(3)}}}
	for _, target := range []string{"json", "jsonl", "xml", "yaml", "xlsx", "parquet"} {
		content, err := docSave("'a:[b]?."+target, d)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := docLoad("a."+target, content, "", ""); err != nil || got.String() != "count:integer 2024:integer 2024_2:integer\n1|2|3" {
			t.Errorf("%s: got %q, %v", target, got, err)
		}
	}
}
