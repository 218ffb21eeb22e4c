package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"example.com/flow/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

// sourceFiles parses all the code but the tests, by folder.
func sourceFiles(t *testing.T) map[string][]*ast.File {
	root, files := testenv.Root(t), map[string][]*ast.File{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		folder, _ := filepath.Rel(root, filepath.Dir(path))
		files[folder] = append(files[folder], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestImportsRunOneWay(t *testing.T) {
	// A package may import only those of a lower level. The other internal packages are at 0, and may import each other.
	levels := map[string]int{"parser": 1, "dag": 2, "steps": 2, "executor": 3, "internal/ui": 4, "internal/cli": 5, "cmd/flow": 6}
	homes := map[string]string{
		"github.com/fatih/color": "internal/ui", "github.com/fsnotify/": "internal/watch",
		"github.com/mattn/go-sqlite3": "internal/database", "github.com/jackc/": "internal/database", "github.com/go-sql-driver/": "internal/database",
	}
	for folder, files := range sourceFiles(t) {
		if strings.HasPrefix(folder, "examples/") {
			continue
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				path := strings.Trim(spec.Path.Value, `"`)
				if own, ok := strings.CutPrefix(path, "example.com/flow/"); ok && levels[own] > 0 && levels[own] >= levels[folder] {
					t.Errorf("%s imports %s", folder, own)
				}
				if folder == "dag" && (path == "os" || strings.HasPrefix(path, "net") || strings.HasSuffix(path, "/store")) {
					t.Errorf("dag does no I/O, and imports %s", path)
				}
				for library, home := range homes {
					if strings.HasPrefix(path, library) && !strings.HasPrefix(folder, home) {
						t.Errorf("%s imports %s, which belongs in %s", folder, path, home)
					}
				}
			}
		}
	}
}

// The exported names are a promise: a line of api.txt is never changed or taken away.
func TestExportedNames(t *testing.T) {
	var lines []string
	files := sourceFiles(t)
	for _, name := range []string{"parser", "dag", "executor", "steps"} {
		for _, file := range files[name] {
			for _, declaration := range file.Decls {
				for _, line := range exported(declaration) {
					lines = append(lines, name+": "+line+"\n")
				}
			}
		}
	}
	slices.Sort(lines)
	got := strings.Join(slices.Compact(lines), "")
	if *update {
		if err := os.WriteFile("testdata/api.txt", []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/api.txt"); got != string(want) {
		t.Errorf("the API has changed; if it has only grown, run this test with -update\n%s", udiff.Unified("api.txt", "now", string(want), got))
	}
}

func exported(declaration ast.Decl) (lines []string) {
	if f, ok := declaration.(*ast.FuncDecl); ok {
		owner := ""
		if f.Recv != nil {
			owner = strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "."
		}
		if f.Name.IsExported() && (owner == "" || token.IsExported(owner)) {
			lines = append(lines, owner+f.Name.Name+strings.TrimPrefix(types.ExprString(f.Type), "func"))
		}
		return lines
	}
	general := declaration.(*ast.GenDecl)
	for _, spec := range general.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if name.IsExported() {
					lines = append(lines, fmt.Sprint(name, " ", general.Tok))
				}
			}
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				lines = append(lines, exportedOfType(spec)...)
			}
		}
	}
	return lines
}

func exportedOfType(spec *ast.TypeSpec) []string {
	var members *ast.FieldList
	switch kind := spec.Type.(type) {
	case *ast.StructType:
		members = kind.Fields
	case *ast.InterfaceType:
		members = kind.Methods
	default:
		return []string{spec.Name.Name + " type " + types.ExprString(kind)}
	}
	lines := []string{spec.Name.Name + " type"}
	for _, member := range members.List {
		for _, name := range member.Names {
			if name.IsExported() {
				lines = append(lines, spec.Name.Name+"."+name.Name+" "+types.ExprString(member.Type))
			}
		}
	}
	return lines
}
