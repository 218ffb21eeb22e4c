package executor_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/flow/executor"
	"example.com/flow/steps"
)

// shout is a kind that copies its input in capitals, and adds the option "end".
type shout struct{}

func (shout) Spec() steps.Spec { return steps.Spec{Name: "shout", Options: []string{"end"}} }

func (shout) Run(_ context.Context, job *steps.Job) error {
	text, err := os.ReadFile(job.Inputs[0].Path)
	if err != nil {
		return err
	}
	return os.WriteFile(job.Outputs[0].Path, append(bytes.ToUpper(text), job.Options.Text("end")...), 0o666)
}

// A program runs a workflow that uses a kind of its own.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	check(os.WriteFile(filepath.Join(dir, "quiet.txt"), []byte("hello"), 0o666))
	check(os.WriteFile(filepath.Join(dir, "Gofile"), []byte(`loud.txt <- quiet.txt [shout end:"!"]`), 0o666))

	ctx := context.Background()
	project, err := executor.Open(ctx, filepath.Join(dir, "Gofile"), executor.Config{
		Kinds: []steps.Kind{shout{}},
		Events: func(e executor.Event) {
			if e.Kind == executor.Started {
				fmt.Printf("%s (%s)\n", e.Step, e.Text)
			}
		},
	})
	check(err)
	defer project.Close()
	check(project.Run(ctx, nil))

	text, err := os.ReadFile(filepath.Join(dir, "loud.txt"))
	check(err)
	fmt.Println(string(text))

	plan, err := project.Plan(ctx)
	check(err)
	for step := range plan.Steps() {
		fmt.Println(step.Name(), "stale:", step.Stale())
	}
	// Output:
	// loud.txt <- quiet.txt (missing output)
	// HELLO!
	// loud.txt stale: false
}
