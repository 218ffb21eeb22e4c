package cli

import (
	"bufio"
	"context"
	"fmt"

	"example.com/flow/executor"
)

// runnablePlan is a plan with no input missing.
func (a *app) runnablePlan(ctx context.Context) (*executor.Plan, error) {
	plan, err := a.plan(ctx)
	if err != nil {
		return nil, err
	}
	return plan, plan.Err()
}

func (a *app) preview(ctx context.Context) error {
	plan, err := a.runnablePlan(ctx)
	if err != nil {
		return err
	} else if a.json {
		return a.writeSteps(plan.Stale())
	}
	a.console.Preview(plan, 0)
	return nil
}

// print is Drake's format for other programs.
func (a *app) print(ctx context.Context) error {
	plan, err := a.runnablePlan(ctx)
	if err != nil {
		return err
	} else if a.json {
		return a.writeSteps(plan.Stale())
	}
	out := bufio.NewWriter(a.console.Out)
	for step := range plan.Stale() {
		s := a.describe(step)
		fmt.Fprintln(out, "S")
		for i, names := range [][]string{s.Inputs, s.InputTags, s.Outputs, s.OutputTags} {
			for _, name := range names {
				fmt.Fprintf(out, "%s\t%s\n", [...]string{"I", "%I", "O", "%O"}[i], name)
			}
		}
	}
	return out.Flush()
}
