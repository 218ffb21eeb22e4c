package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"example.com/flow/internal/chart"
	"example.com/flow/internal/table"
	"example.com/flow/internal/workspace"
	"example.com/flow/parser"
)

type plotKind struct{ w *workspace.Workspace }

func (k plotKind) Spec() Spec {
	return Spec{
		Name: "plot", Options: slices.Concat(chart.OptionKeys(), []string{"to"}, queryOptions()),
		Atomic: true, Check: k.check, Variables: queryVariables,
	}
}

func (k plotKind) check(job *Job) error {
	if len(job.Outputs) == 0 {
		return errors.New("[plot] needs an output: a .png, .svg or .pdf file")
	}
	for _, output := range job.Outputs {
		if output.IsTable() || output.Glob != "" || !slices.Contains([]string{"png", "svg", "pdf"}, pictureFormat(job, output)) {
			return fmt.Errorf("[plot] cannot write %s: name a .png, .svg or .pdf file, or add to:png, to:svg or to:pdf", output.Name)
		}
	}
	if _, err := chartOptions(job); err != nil {
		return err
	}
	return checkQuery(k.w, job)
}

func pictureFormat(job *Job, output Artifact) string {
	return strings.ToLower(cmp.Or(job.Options.Text("to"), strings.TrimPrefix(path.Ext(output.Name), ".")))
}

func chartOptions(job *Job) (o chart.Options, err error) {
	for _, option := range job.Options {
		if err := o.Set(option.Key, option.Value); err != nil {
			return o, &parser.Error{Pos: option.Pos, Cause: err.Error()}
		}
	}
	return o, o.Check()
}

func (k plotKind) Run(ctx context.Context, job *Job) error {
	options, err := chartOptions(job)
	if err != nil {
		return err
	}
	rows, err := jobRows(ctx, k.w, job)
	if err != nil {
		return err
	}
	var c *chart.Chart
	err = table.Consume(rows, func(rows table.Rows) (err error) {
		c, err = chart.Read(ctx, rows, options)
		return err
	})
	if err = cmp.Or(err, rows.Close()); err != nil {
		return err
	}
	for _, note := range slices.Concat(c.Assumed, c.LeftOut) {
		job.Say(note)
	}
	for _, output := range job.Outputs {
		err := k.w.Stores.Write(ctx, output.Path, func(w io.Writer) error {
			warnings, err := c.Draw(ctx, w, pictureFormat(job, output))
			for _, warning := range warnings {
				job.Warn(output.Name + ": " + warning)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
