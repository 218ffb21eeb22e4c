package format_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/flow/internal/table"
)

// docLoadsOrExplains holds any input to two things: an error names the file, and what loads is text that JSON can hold.
func docLoadsOrExplains(t *testing.T, name, content, rows, body string) bool {
	got, err := docLoad(name, []byte(content), "rows:"+rows, body)
	if err != nil {
		if !strings.Contains(err.Error(), name) && !strings.Contains(err.Error(), "Gofile") {
			t.Fatalf("the error names no file: %v", err)
		}
		// These are the words for a panic that was caught.
		if strings.Contains(err.Error(), "runtime error") || strings.Contains(err.Error(), "it cannot be read as") {
			t.Fatal(err)
		}
		return false
	}
	for _, row := range got.rows {
		for _, value := range row {
			if value.Kind != table.KindBlob && !utf8.Valid(value.Data) {
				t.Fatalf("%q is not UTF-8", value.Data)
			}
		}
	}
	return true
}

// The fuzzer gets little done on files of this size, so these are damaged by a seeded hand.
func TestDamagedBinaryFilesLoadOrAreRefusedCheaply(t *testing.T) {
	rounds, err := strconv.Atoi(os.Getenv("FLOW_DAMAGE_ROUNDS"))
	if err != nil {
		rounds = 50
	}
	for _, name := range []string{"nested.parquet", "logical.parquet", "cells.xls", "uncalculated.xlsx"} {
		whole, r := docFixture(t, name), rand.New(rand.NewPCG(1, 3))
		for round := range rounds {
			content := []byte(whole)
			for range 1 + r.IntN(3) {
				// Both ends hold the structure.
				at := r.IntN(min(len(content), 2500))
				if r.IntN(2) == 0 {
					at = len(content) - 1 - at
				}
				copy(content[at:], [][]byte{{byte(r.IntN(256))}, {0}, {0xff, 0xff, 0xff, 0x7f}, {0xfe, 0xff, 0xff, 0xff, 0x07}}[r.IntN(4)])
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			docLoadsOrExplains(t, "a"+path.Ext(name), string(content), "", "")
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<30 {
				t.Errorf("%s, round %d: %d MiB were allocated", name, round, (after.TotalAlloc-before.TotalAlloc)>>20)
			}
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[{"b":{"c":[1,{"id":2,"n":"x"}]}},null,[1]],"z":1}`, "", "b/c/id=2/n")
	f.Add(`{"x":{"a":[{"b":1}]}}`, "*/a/0", "*/-1")
	f.Add("[\"a\"]\n[1]", "", "")
	f.Fuzz(func(t *testing.T, content, rows, path string) {
		body := ""
		if path != "" && !strings.Contains(path, "\n") {
			body = "*\np = " + path
		}
		docLoadsOrExplains(t, "a.jsonl", content, rows, body)
		if docLoadsOrExplains(t, "a.json", content, rows, body) && utf8.ValidString(content) {
			for decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(content, "\ufeff"))); decoder.More(); {
				if err := decoder.Decode(new(json.RawMessage)); err != nil {
					t.Fatalf("loaded what is not JSON: %v", err)
				}
			}
		}
	})
}

func FuzzXML(f *testing.F) {
	f.Add(`<r><ps><p a="1">x <b>y</b><b c="2"/></p><p/></ps></r>`, "", "b/c=2/@c")
	f.Add(`<x:r><ps><p><q>1</q></p></ps></x:r>`, "ps", "*/0")
	f.Fuzz(func(t *testing.T, content, rows, path string) {
		docLoadsOrExplains(t, "a.xml", content, rows, "")
		if !strings.Contains(path, "\n") {
			docLoadsOrExplains(t, "a.xml", content, rows, "*\np = "+path)
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add("- &a {x: [1, !!binary aGk=]}\n- {<<: [*a], y: .nan}\n---\nz: 1")
	f.Fuzz(func(t *testing.T, content string) { docLoadsOrExplains(t, "a.yaml", content, "", "") })
}

func FuzzParquet(f *testing.F) {
	for _, name := range []string{"nested.parquet", "logical.parquet", "int96.parquet"} {
		f.Add(docFixture(f, name))
	}
	for i, codec := range parquetCodecs() {
		content, _ := encodedParquet(f, 5, 1+i%2, codec)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) { docLoadsOrExplains(t, "a.parquet", content, "", "") })
}
