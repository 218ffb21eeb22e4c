package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/flow/internal/database"
	"example.com/flow/internal/diag"
	"example.com/flow/internal/format"
	"example.com/flow/internal/store"
	"example.com/flow/internal/table"
)

// feed gives the job's rows, as a query where a database can take that whole.
func (r *run) feed(ctx context.Context) (feed database.Feed, err error) {
	switch {
	case r.Kind == Diff:
		feed.Query, err = r.diff(ctx)
	case r.queries():
		feed.Query, _, err = r.query(ctx, r.data)
	default:
		return r.join(ctx, r.data)
	}
	return feed, err
}

// join puts the inputs' rows together. One table that nothing reshapes keeps its own names and types.
func (r *run) join(ctx context.Context, inputs []Ref) (feed database.Feed, err error) {
	if inputs = present(inputs); len(inputs) == 0 {
		return feed, noInput()
	}
	if len(inputs) == 1 && inputs[0].isTable() && !r.reshapes {
		feed.Query, err = r.tableQuery(ctx, inputs[0])
		return feed, err
	}
	sources, err := r.sources(ctx, inputs)
	if err == nil {
		feed.Rows, err = r.readSources(ctx, sources, database.ExistingTable{})
	}
	return feed, err
}

func noInput() error {
	return diag.New("make one of them, with just a header if need be", "none of the step's inputs exists, so there are no columns to make its output of")
}

func present(inputs []Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(inputs), func(input Ref) bool { return input.Absent })
}

// stream gives a feed as rows, which the run closes.
func (r *run) stream(ctx context.Context, feed database.Feed) (table.Rows, error) {
	if feed.Rows != nil {
		return feed.Rows, nil
	}
	rows, err := feed.Query.Rows(ctx)
	if err != nil {
		return nil, err
	}
	return r.keep(&countedRows{Rows: rows, report: r.Report}), nil
}

// countedRows count from 0 again when their stream starts over.
type countedRows struct {
	table.Rows
	count  int64
	report func(rows, bytes, total int64)
}

func (c *countedRows) Next() (*table.Batch, error) {
	batch, err := c.Rows.Next()
	if errors.Is(err, table.ErrRetyped) {
		c.count = 0
	} else if err == nil {
		if c.count += int64(batch.Len()); c.report != nil {
			c.report(c.count, 0, 0)
		}
	}
	return batch, err
}

func (r *run) tableQuery(ctx context.Context, input Ref) (*database.Query, error) {
	session, err := r.lease.Session(ctx, input.Database)
	if err != nil {
		return nil, err
	}
	return session.Table(ctx, input.stored())
}

// readSources types the sources by the job's options, or as the existing table's columns if it has any. The run closes the rows.
func (r *run) readSources(ctx context.Context, sources []format.Source, existing database.ExistingTable) (table.Rows, error) {
	return r.readWith(ctx, sources, existing, r.read)
}

func (r *run) readWith(ctx context.Context, sources []format.Source, existing database.ExistingTable, options format.ReadOptions) (table.Rows, error) {
	options.Existing, options.Known = existing.Columns, existing.Conventions
	silent := options
	if r.reread = nil; !r.queries() && !slices.ContainsFunc(sources, func(s format.Source) bool { return s.Open == nil }) {
		r.reread = func(ctx context.Context) (table.Rows, error) { return format.Read(ctx, sources, silent) }
	}
	options.Say, options.Warn, options.Progress, options.Reject = r.about(sources, r.Say), r.about(sources, r.Warn), r.Report, r.reject
	options.Settled = func(conventions table.Conventions) { r.conventions = conventions }
	options.Lacking = func(columns []string) { r.lacking = columns }
	rows, err := format.Read(ctx, sources, options)
	if err != nil {
		return nil, err
	}
	return r.keep(rows), nil
}

// about makes sure that a message names its file, if the step reads others apart from these sources.
func (r *run) about(sources []format.Source, hear func(string)) func(string) {
	if r.mode == database.Append || len(sources) >= len(r.data) {
		return hear
	}
	name := sources[0].Name
	if len(sources) > 1 {
		name += " and " + table.Count(int64(len(sources)-1), "other")
	}
	return func(message string) {
		if !slices.ContainsFunc(sources, func(s format.Source) bool { return strings.Contains(message, s.Name) }) {
			message = name + ": " + message
		}
		hear(message)
	}
}

// sources gives one for each input, no two with the same name.
func (r *run) sources(ctx context.Context, inputs []Ref) ([]format.Source, error) {
	sources := make([]format.Source, len(inputs))
	names := sourceNames{}
	for i, input := range inputs {
		var err error
		switch {
		case input.isTable():
			sources[i] = format.Source{Name: input.Name, Rows: func(ctx context.Context) (table.Rows, error) {
				query, err := r.tableQuery(ctx, input)
				if err != nil {
					return nil, err
				}
				return query.Rows(ctx)
			}}
		case isRemote(input):
			if sources[i], err = r.remoteSource(ctx, input); err != nil {
				return nil, err
			}
			names.distinguish(&sources[i])
		case r.readsSQLite(input):
			sources[i] = format.Source{Name: input.Name, Rows: func(ctx context.Context) (table.Rows, error) { return r.onlyTable(ctx, input) }}
		default:
			sources[i] = r.localSource(input)
		}
	}
	return sources, nil
}

func (r *run) localSource(input Ref) format.Source {
	source := format.File(input.Name, input.Path)
	source.Open = func(ctx context.Context) (io.ReadCloser, error) {
		path, err := r.rereadable(ctx, input)
		if err != nil {
			return nil, err
		}
		return os.Open(path)
	}
	return source
}

// asksFormat reports whether only the server can tell an input's format.
func (r *run) asksFormat(input Ref) bool {
	return r.read.Format == "" && store.IsWeb(input.Path) && format.CheckWrite(store.BaseName(input.Path), format.WriteOptions{}) != nil
}

// sourceNames counts the uses of each name. URLs may differ only in the query, which is not shown.
type sourceNames map[string]int

func (n sourceNames) distinguish(source *format.Source) {
	if n[source.Name]++; n[source.Name] > 1 {
		source.Name += fmt.Sprint("#", n[source.Name])
	}
}

func (r *run) remoteSource(ctx context.Context, input Ref) (format.Source, error) {
	if kept, known := r.savedCopy(input); known {
		source := format.File(shown(input), kept.path)
		source.Format = strings.TrimPrefix(path.Ext(kept.name), ".")
		return source, nil
	}
	from, err := r.w.Stores.For(input.Path)
	if err != nil {
		return format.Source{}, err
	}
	name := store.BaseName(input.mainline())
	// The answer that tells the format is kept for the first reading.
	opened := make(chan io.ReadCloser, 1)
	if r.asksFormat(input) {
		body, _, err := from.Open(ctx, input.Path)
		if err != nil {
			return format.Source{}, err
		}
		name = store.FormatName(input.Path, body)
		opened <- body
	}
	close(opened)
	r.atEnd(func() {
		for body := range opened {
			_ = body.Close()
		}
	})
	return format.Source{Name: shown(input), Format: strings.TrimPrefix(path.Ext(name), "."), Open: func(ctx context.Context) (io.ReadCloser, error) {
		if body, kept := <-opened; kept {
			return body, nil
		}
		body, _, err := from.Open(ctx, input.Path)
		return body, err
	}}, nil
}

// numberedRows add the column database.OriginColumn, with the number of each row's source.
type numberedRows struct {
	table.Rows
	numbers map[string]int64
	batch   table.Batch
}

func numbered(rows table.Rows, sources []format.Source, number func(source int) int64) table.Rows {
	n := &numberedRows{Rows: rows, numbers: map[string]int64{}}
	for i, source := range sources {
		n.numbers[source.Name] = number(i)
	}
	return n
}

func fromOne(source int) int64 { return int64(source) + 1 }

func (n *numberedRows) Columns() []table.Column {
	return append(slices.Clone(n.Rows.Columns()), table.Column{Name: database.OriginColumn, Type: table.Integer})
}

func (n *numberedRows) Next() (*table.Batch, error) {
	batch, err := n.Rows.Next()
	if err != nil {
		return nil, err
	}
	// A member of an archive has a name that starts with the archive's.
	number, known := int64(0), false
	for end := len(batch.Source); end > 0 && !known; end-- {
		number, known = n.numbers[batch.Source[:end]]
	}
	if !known && batch.Len() > 0 {
		return nil, fmt.Errorf("cannot tell which input the rows of %q came from", batch.Source)
	}
	n.batch = table.Batch{Width: batch.Width + 1, Cells: n.batch.Cells[:0], Bytes: batch.Bytes, Source: batch.Source, Lines: batch.Lines}
	for row := range batch.Len() {
		n.batch.Cells = append(n.batch.Cells, batch.Row(row)...)
		n.batch.AddInt(table.Integer, number)
	}
	return &n.batch, nil
}
