package cli

import (
	"cmp"
	"context"

	"example.com/flow/executor"
	"example.com/flow/internal/ui"
)

// tell reports what a command changed: as JSON under key, or a line for each name.
func (a *app) tell(key string, names []string, format, nothing string, err error) error {
	if a.json && (err == nil || len(names) > 0) {
		return cmp.Or(err, a.writeJSON(map[string]any{key: append([]string{}, names...)}))
	}
	for _, name := range names {
		a.console.Say(ui.Plain, format, name)
	}
	if len(names) == 0 && err == nil {
		a.console.Say(ui.Plain, "%s", nothing)
	}
	return err
}

func (a *app) accept(ctx context.Context) error {
	project, err := a.open(ctx)
	if err != nil {
		return err
	}
	accepted, err := project.Accept(ctx, a.targets...)
	return a.tell("accepted", accepted, "Accepted %s", "Nothing was stale.", err)
}

func (a *app) adopt(ctx context.Context) error {
	project, err := a.open(ctx)
	if err != nil {
		return err
	}
	tables := append([]string{a.argument}, a.targets...)
	if err := project.Adopt(ctx, tables...); err != nil {
		return err
	}
	return a.tell("adopted", tables, "Adopted %s: its step may now replace it.", "", nil)
}

func (a *app) clean(ctx context.Context) error {
	return a.remove(ctx, func(project *executor.Project, confirm func([]string) bool) ([]string, error) {
		return project.Clean(ctx, confirm, a.targets...)
	})
}

func (a *app) prune(ctx context.Context) error {
	if len(a.targets) > 0 {
		return usageError("--prune takes no targets, since an orphan has no step", "to keep one, use --forget NAME first")
	}
	return a.remove(ctx, func(project *executor.Project, confirm func([]string) bool) ([]string, error) {
		return project.Prune(ctx, confirm)
	})
}

// remove lists what a command would remove, and asks.
func (a *app) remove(ctx context.Context, command func(*executor.Project, func(names []string) bool) ([]string, error)) error {
	project, err := a.open(ctx)
	if err != nil {
		return err
	}
	var promptErr error
	removed, err := command(project, func(names []string) (yes bool) {
		yes, promptErr = a.confirm(ctx, func() {
			a.console.Answer(ui.Plain, "The following will be removed:")
			for _, name := range names {
				a.console.Answer(ui.Plain, "  %s", name)
			}
		})
		return yes
	})
	return a.tell("removed", removed, "Removed %s", "Nothing to remove.", cmp.Or(promptErr, err))
}

func (a *app) forget(ctx context.Context) error {
	project, err := a.open(ctx)
	if err != nil {
		return err
	}
	forgotten, err := project.Forget(ctx, append([]string{a.argument}, a.targets...)...)
	return a.tell("forgotten", forgotten, "%s is now a source.", "It no longer exists.", err)
}

func (a *app) merge(ctx context.Context) error {
	project, err := a.open(ctx)
	if err != nil {
		return err
	}
	var promptErr error
	moved, err := project.Merge(ctx, func(moves []executor.Move) (yes bool) {
		yes, promptErr = a.confirm(ctx, func() {
			a.console.Answer(ui.Plain, "The following directories will be moved:")
			for _, move := range moves {
				a.console.Answer(ui.Plain, "  %s -> %s", move.From, move.To)
			}
		})
		return yes
	}, a.targets...)
	if err = cmp.Or(promptErr, err); a.json {
		list := []map[string]string{}
		for _, move := range moved {
			list = append(list, map[string]string{"from": move.From, "to": move.To})
		}
		return cmp.Or(err, a.writeJSON(map[string]any{"moved": list}))
	}
	for _, move := range moved {
		a.console.Say(ui.Plain, "Moving %s to %s...", move.From, move.To)
	}
	if err == nil && len(moved) == 0 {
		a.console.Say(ui.Plain, "Nothing to do.")
	} else if err == nil {
		a.console.Say(ui.Good, "Done.")
	}
	return err
}
