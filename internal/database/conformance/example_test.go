package conformance

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// runExample gives the files that Gofile.example makes, with only its %database line changed.
func (e engine) runExample(t *testing.T) map[string]string {
	e.need(t)
	root, dir := testenv.Root(t), t.TempDir()
	address, _, drop, err := e.fresh(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	}()
	workflow := must(os.ReadFile(filepath.Join(root, "Gofile.example")))
	workflow = regexp.MustCompile(`(?m)^%database db .*`).ReplaceAllLiteral(workflow, []byte(`%database db "`+address+`"`))
	if err := os.WriteFile(filepath.Join(dir, "Gofile"), workflow, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(root, "examples"), filepath.Join(dir, "examples")); err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{"--auto", "--status"} {
		command := exec.Command(testenv.Flow(t), flag)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("flow %s: %v\n%s", flag, err, output)
		}
	}
	if _, err := e.sql(address, "SELECT count(*) FROM by_year"); err != nil {
		t.Fatalf("the tables are not in this engine: %v", err)
	}
	files := map[string]string{}
	for _, name := range []string{"by_year.csv", "summary.txt"} {
		files[name] = string(must(os.ReadFile(filepath.Join(dir, "out", name))))
	}
	return files
}

// revenueByYear sums the example's orders without SQL.
func revenueByYear(t *testing.T) []string {
	rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(filepath.Join(testenv.Root(t), "examples", "orders.csv")))))).ReadAll())
	column := func(name string) int {
		return slices.IndexFunc(rows[0], func(header string) bool { return strings.EqualFold(header, name) })
	}
	orders, cents := map[string]int{}, map[string]float64{}
	for _, row := range rows[1:] {
		year := regexp.MustCompile(`\d{4}`).FindString(row[column("placed")])
		orders[year]++
		cents[year] += math.Round(100 * must(strconv.ParseFloat(row[column("amount")], 64)))
	}
	var lines []string
	for _, year := range slices.Sorted(maps.Keys(orders)) {
		lines = append(lines, fmt.Sprintf("\n%s,%d,%v", year, orders[year], cents[year]/100))
	}
	return lines
}

func TestTheExampleGivesTheSameOnEveryEngine(t *testing.T) {
	want := engines()[0].runExample(t)
	for _, line := range revenueByYear(t) {
		if !strings.Contains(want["by_year.csv"], line) {
			t.Errorf("no line %q in\n%s", line, want["by_year.csv"])
		}
	}
	for _, e := range engines()[1:] {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			if got := e.runExample(t); !maps.Equal(got, want) {
				t.Errorf("got %v\nwant %v", got, want)
			}
		})
	}
}
