package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/database"
	"example.com/flow/internal/format"
	"example.com/flow/internal/table"
	"example.com/flow/internal/workspace"
)

// SourceOptions are the options that say which rows a job has.
func SourceOptions() []string { return append(format.ReadKeys(), "in") }

// TargetOptions are the options that say how any output is written. A table has "mode" too.
func TargetOptions() []string { return append(format.WriteKeys(), "key", "require", "index") }

// plan is a job with its options read and vetted. Making one does no I/O.
type plan struct {
	Job
	w *workspace.Workspace
	// data are the inputs but for scriptFile, the .sql file among them.
	data       []Ref
	scriptFile *Ref
	read       format.ReadOptions
	// reshapes says that an option or the body has a say in how the inputs are read, and recipe is a hash of those.
	reshapes bool
	recipe   string
	write    format.WriteOptions
	// toSQLite is to:sqlite.
	toSQLite bool
	mode     database.Mode
	rules    database.Rules
	stamp    string
	// home is the database where a script runs, or "" for a temporary one.
	home string
}

// Check finds what is wrong with a job before its inputs exist.
func Check(w *workspace.Workspace, job Job) error {
	p, err := newPlan(w, job)
	if err != nil {
		return err
	}
	return p.checkOutputs()
}

// CheckRows is Check for a job whose rows go elsewhere than to its outputs.
func CheckRows(w *workspace.Workspace, job Job) error {
	_, err := newPlan(w, sourceOnly(job))
	return err
}

func sourceOnly(job Job) Job {
	job.Options = slices.DeleteFunc(slices.Clone(job.Options), func(o Option) bool { return !slices.Contains(SourceOptions(), o.Key) })
	return job
}

func newPlan(w *workspace.Workspace, job Job) (*plan, error) {
	p := &plan{Job: job, w: w, mode: database.Replace, rules: database.Rules{Lookup: job.Lookup}}
	if strings.TrimSpace(p.Body.Text) == "" {
		p.Body.Text = ""
	}
	for _, step := range []func() error{p.sortInputs, p.readOptions, p.chooseHome, p.checkSource} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func fault(fix, format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + "\n  fix: " + fix)
}

// queries reports whether the rows come from a script.
func (p *plan) queries() bool { return p.Kind == SQL && (p.Body.Text != "" || p.scriptFile != nil) }

func (p *plan) sortInputs() error {
	seen := map[Ref]bool{}
	for _, input := range p.Inputs {
		same := Ref{Path: input.Path, Database: input.Database, Table: input.Table, Alias: input.Alias}
		if p.Kind != Load {
			same.Glob = input.Glob
		}
		switch {
		case seen[same]:
		case p.Kind != SQL || !isScript(input):
			p.data = append(p.data, input)
		case input.Absent:
		case p.Body.Text != "":
			return fault("leave out one of them", "the step has SQL both in its body and in %s", input.Name)
		case p.scriptFile != nil:
			return fault("give each a step of its own", "the step has two .sql files, %s and %s", p.scriptFile.Name, input.Name)
		default:
			p.scriptFile = &input
		}
		seen[same] = true
	}
	return nil
}

func (p *plan) readOptions() (err error) {
	var forFormat []format.Option
	recipe := []string{p.Body.Text}
	for _, o := range p.Options {
		// What %defaults says of tables, it does not say of files.
		if o.Default && (o.Key == "mode" || o.Key == "index") && (len(p.Outputs) == 0 || !p.Outputs[0].isTable() || p.Kind == Diff) {
			continue
		}
		word := strings.ToLower(o.Value)
		switch o.Key {
		case "mode":
			if p.mode = database.Mode(word); !slices.Contains([]database.Mode{database.Replace, database.Append, database.Upsert, database.AsView}, p.mode) {
				return fmt.Errorf("mode: takes replace, append, upsert or view, not %q", o.Value)
			}
		case "key":
			if p.rules.Key != nil {
				return fault("for one key of several columns, write key:a,b", "key: is given twice")
			}
			p.rules.Key, err = columnList(o)
		case "index":
			var columns []string
			columns, err = columnList(o)
			p.rules.Indexes = append(p.rules.Indexes, columns)
		case "require":
			if strings.TrimSpace(o.Value) == "" {
				return errors.New(`require: takes a SQL condition, such as require:"amount >= 0"`)
			}
			p.rules.Require = append(p.rules.Require, database.Script{Text: o.Value, File: o.File, Line: o.Line})
		case "in":
			p.home, err = o.Value, p.w.Databases.Check(o.Value)
		case "stamp":
			p.stamp = o.Value
		case "to":
			if p.toSQLite = word == "sqlite" || word == "db"; !p.toSQLite {
				forFormat = append(forFormat, format.Option{Key: o.Key, Value: o.Value})
			}
		default:
			if slices.Contains(format.ReadKeys(), o.Key) {
				forFormat = append(forFormat, format.Option{Key: o.Key, Value: o.Value})
				recipe, p.reshapes = append(recipe, o.Key, o.Value), p.reshapes || !o.Default
			}
		}
		if err != nil {
			return err
		}
	}
	p.recipe = table.DigestText(recipe...)
	columns := ""
	if p.Kind != SQL {
		columns, p.reshapes = p.Body.Text, p.reshapes || p.Body.Text != ""
	}
	if p.read, err = format.ParseReadOptions(forFormat, columns, p.Body.File, p.Body.Line); err != nil {
		return err
	}
	if p.write, err = format.ParseWriteOptions(forFormat); err != nil {
		return err
	}
	// format:blob speaks of whichever side has the files.
	if strings.EqualFold(p.read.Format, "blob") && len(p.Outputs) > 0 && !p.Outputs[0].isTable() && !slices.ContainsFunc(p.data, isFile) {
		p.read.Format, p.write.To = "", "blob"
	}
	return nil
}

func isFile(r Ref) bool { return !r.isTable() }

func columnList(o Option) ([]string, error) {
	columns := strings.Split(o.Value, ",")
	for i, column := range columns {
		if columns[i] = strings.TrimSpace(column); columns[i] == "" {
			return nil, fmt.Errorf("%s: takes the names of columns, such as %[1]s:id or %[1]s:shop,day", o.Key)
		}
	}
	return columns, nil
}

func (p *plan) chooseHome() error {
	if p.mode == database.AsView && len(p.Outputs) > 0 && p.Outputs[0].isTable() && p.home == "" {
		p.home = p.Outputs[0].Database
	}
	if !p.queries() || p.home != "" {
		return nil
	}
	for _, input := range p.data {
		if !input.isTable() {
			continue
		}
		if p.home != "" && !p.w.Databases.Same(p.home, input.Database) {
			return fault(fmt.Sprintf("say where the query runs, with in:%s or in:%s; the other tables are brought there", p.home, input.Database),
				"the inputs are in two databases, %s and %s", p.home, input.Database)
		}
		p.home = input.Database
	}
	switch {
	case len(p.data) > 0:
	case len(p.Outputs) == 0:
		p.home = database.DefaultName
	default:
		p.home = p.Outputs[0].Database
	}
	return nil
}

func (p *plan) checkSource() error {
	switch {
	case p.queries():
		if _, err := p.sqlTables(p.data); err != nil || p.Body.Text == "" || len(p.Outputs) == 0 {
			return err
		}
		if p.mode == database.AsView {
			return p.Body.CheckView(p.w.Databases.Syntax(p.home))
		}
		return p.Body.Check(p.w.Databases.Syntax(p.home))
	case p.Kind == Diff && len(p.rules.Key) == 0:
		return fault("name the columns that tell one row from another: [diff key:id]", "a diff needs a key")
	case p.Kind == Diff && len(groups(p.data)) != 2:
		return fault("name both, as in changes.csv <- old.csv, new.csv [diff key:id]", "a diff takes two different inputs, the old and the new, and this step has %d", len(groups(p.data)))
	case len(p.data) == 0 && p.Kind == SQL:
		return fault("write a query under the step, or give it a .sql file or a table to copy", "the step has no SQL and no input")
	case len(p.data) == 0:
		return fault("name the files after the arrow", "the step has nothing to load")
	}
	return nil
}

func (p *plan) checkOutputs() error {
	switch count := len(p.Outputs); {
	case count == 0 && p.Kind == Load:
		return fault("name a table or a file before the arrow", "the step has no output to load into")
	case count == 0 && (p.mode != database.Replace || p.Kind == SQL && p.rules.Checks()):
		return fault("name a table or a file before the arrow", "the step has options for an output, but no output")
	case count > 2, count == 2 && p.mode != database.Upsert:
		return fault("give each a step of its own; only mode:upsert takes a second, for its changes", "[%s] writes one output, and this step has %d", p.Kind, count)
	}
	for i, output := range p.Outputs {
		switch {
		case output.Glob != "":
			return fault("name one table or file", "[%s] cannot write to a pattern, %s", p.Kind, output.Name)
		case output.isTable():
		case i == 0 && p.mode != database.Replace:
			return fault("write to a table, such as db:"+table.CleanName(format.Stem(output.Name))+", and copy that to the file in a second step", "mode:%s is for tables, and %s is a file", p.mode, output.Name)
		case !p.writesSQLite(output) && p.write.To != "blob":
			if err := format.CheckWrite(output.Name, p.write); err != nil {
				return err
			}
		}
	}
	switch {
	case p.mode == database.Upsert && len(p.rules.Key) == 0:
		return fault("name the columns that tell one row from another: key:id", "mode:upsert needs a key")
	case p.mode == database.AsView:
		return p.checkView()
	}
	return nil
}

func (p *plan) checkView() error {
	db := p.Outputs[0].Database
	switch {
	case p.Kind != SQL || !p.queries() && len(p.data) != 1:
		return fault("use [sql], with the query under the step", "mode:view needs a query")
	case len(p.rules.Indexes) > 0:
		return fault("put index: on the step that makes its table", "a view cannot have an index")
	case !p.w.Databases.Same(p.home, db):
		return fault("leave out in:", "a view in %s cannot run in %s", db, p.home)
	}
	for _, input := range p.data {
		if !input.isTable() || !p.w.Databases.Same(input.Database, db) {
			return fault("load it into "+db+" first, or leave out mode:view", "a view reads only tables of its own database, and %s is not one", input.Name)
		}
	}
	return nil
}
