package format

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/flow/internal/table"
	"example.com/flow/internal/testenv"
)

func TestSharedLoadCases(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases/load"), "*"))
	if len(folders) == 0 {
		t.Fatal("no cases")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var want struct {
				Columns, Error []string
				Rows           [][]any
			}
			decodeFile(t, filepath.Join(folder, "want.json"), &want)
			got := loadSources(ReadOptions{}, File("input.csv", filepath.Join(folder, "input.csv")))
			for _, word := range want.Error {
				loadCase{fails: word}.check(t, got)
			}
			if want.Error != nil {
				return
			}
			if !slices.Equal(columnNames(got.columns), want.Columns) || len(got.rows) != len(want.Rows) {
				t.Fatalf("got %.300s", got)
			}
			for i, row := range got.rows {
				for j, v := range row {
					var cell any = v.String()
					switch v.Kind {
					case table.KindNull:
						cell = nil
					case table.KindBoolean:
						cell = json.Number(fmt.Sprint(v.Bits))
					case table.KindInteger, table.KindReal:
						cell = json.Number(strings.TrimSuffix(v.String(), ".0"))
					}
					if cell != want.Rows[i][j] {
						t.Fatalf("row %d, %s: got %#v, want %#v", i+1, want.Columns[j], cell, want.Rows[i][j])
					}
				}
			}
		})
	}
}

func decodeFile(t *testing.T, path string, into any) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}
