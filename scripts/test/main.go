// Command test runs go test, on ./... or with its own arguments, and ends by naming what was skipped and why.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// event is a line of go test -json.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

type report struct {
	output  map[string][]string
	skipped map[string][]string
	passed  int
}

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"./..."}
	}
	command := exec.Command("go", append([]string{"test", "-json", "-timeout=30m"}, args...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	r := report{output: map[string][]string{}, skipped: map[string][]string{}}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Println(lines.Text())
		}
		r.add(e)
	}
	for _, why := range slices.Sorted(maps.Keys(r.skipped)) {
		fmt.Printf("skipped, %s:\n  %s\n", why, strings.Join(r.skipped[why], "\n  "))
	}
	if err := command.Wait(); err != nil {
		fmt.Println("FAILED")
		os.Exit(1)
	}
	fmt.Printf("%d tests passed.\n", r.passed)
}

func (r *report) add(e event) {
	name := strings.TrimSpace(strings.TrimPrefix(e.Package, "example.com/flow/") + " " + e.Test)
	switch {
	case e.Action == "build-output":
		fmt.Print(e.Output)
	case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
		r.output[name] = append(r.output[name], e.Output)
	case e.Action == "pass" && e.Test == "":
		fmt.Printf("ok   %s (%.0f s)\n", name, e.Elapsed)
	case e.Action == "pass":
		r.passed++
		delete(r.output, name)
	case e.Action == "skip" && e.Test != "":
		why := reason(r.output[name])
		r.skipped[why] = append(r.skipped[why], name)
		delete(r.output, name)
	case e.Action == "fail":
		// A test that was cut short by a panic or the time limit has no event of its own.
		for _, other := range slices.Sorted(maps.Keys(r.output)) {
			if other == name || e.Test == "" && strings.HasPrefix(other, name+" ") {
				fmt.Printf("FAIL %s\n%s", other, strings.Join(r.output[other], ""))
				delete(r.output, other)
			}
		}
	}
}

// reason finds the message of t.Skip, or of a script's skip.
func reason(output []string) string {
	why := "with no reason given"
	message := regexp.MustCompile(`^\s+\w+\.go:\d+: (.+)`)
	for _, line := range output {
		if found := message.FindStringSubmatch(line); found != nil && !strings.HasPrefix(found[1], "#") && !strings.HasPrefix(found[1], "WORK=") {
			why = found[1]
		}
	}
	return why
}
