package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/flow/internal/diag"
)

// Permission is what a script may do besides reading its inputs.
type Permission uint8

const (
	// InputsOnly allows temporary tables.
	InputsOnly Permission = iota
	// ReadAny allows reading every table too.
	ReadAny
	// WriteBranch allows, besides, changes to those inputs that are a branch's own. The last statement need give no rows.
	WriteBranch
	// WriteAny allows everything.
	WriteAny
)

// Reach is what a statement touches outside its session.
type Reach struct {
	// reads and changes are tables and views of the database itself.
	reads, changes []Name
	// writes says that it changes something there that has no name in changes.
	writes bool
	// writesElsewhere says that it changes a file that was attached.
	writesElsewhere bool
	// files are as the statement spells them.
	files []string
	// unknown says what it reads that cannot be followed.
	unknown error
}

// UndeclaredError is a read of a table that is not among a step's inputs.
type UndeclaredError struct {
	Table string
	// inCheck says that a requirement reads it.
	inCheck bool
}

func (e *UndeclaredError) Error() string {
	reader := "query"
	if e.inCheck {
		reader = "check"
	}
	return fmt.Sprintf("the %s reads %s, which is not among the step's inputs, so a change to it would go unnoticed", reader, e.Table)
}

// confine refuses a statement that would make the workflow's graph a lie. Besides the inputs it may read checked, the rows under a check.
func (q *Query) confine(ctx context.Context, permission Permission, checked ...Name) error {
	if permission == ReadAny || permission == WriteAny {
		return nil
	}
	s := q.session
	found, err := s.conn.Trace(ctx, q.statement, s.isSessions)
	if err != nil {
		return q.explain(err)
	}
	if permission == InputsOnly {
		if err := q.followFiles(found); err != nil {
			return err
		}
	}
	if found.writesElsewhere {
		return q.script.placed(q.marks[0].source, true, changeRefusal(permission))
	}
	if s.db == "" {
		return nil
	}
	q.statement.audit = func(found Reach) error {
		if err := q.refuseChanges(found, permission); err != nil || permission != InputsOnly {
			return err
		}
		return q.refuseReads(ctx, found.reads, checked)
	}
	return q.statement.audit(found)
}

func (q *Query) followFiles(found Reach) error {
	if found.unknown != nil {
		return q.atName("", found.unknown)
	}
	for _, file := range found.files {
		if q.session.hear.File == nil {
			break
		}
		if err := q.session.hear.File(file); err != nil {
			return q.atName(file, err)
		}
	}
	return nil
}

func (q *Query) refuseChanges(found Reach, permission Permission) error {
	s := q.session
	// Where the engine tells only that a statement writes, its words have told which table.
	forbidden := found.writes && (permission != WriteBranch || !s.traits.TracesWrites)
	for _, name := range found.changes {
		forbidden = forbidden || permission != WriteBranch || !slices.ContainsFunc(s.aliases, func(a alias) bool { return a.onBranch && a.real.Table == name.Table })
	}
	if forbidden {
		return q.script.placed(q.marks[0].source, true, changeRefusal(permission))
	}
	return nil
}

func changeRefusal(permission Permission) error {
	if permission == WriteBranch {
		return diag.New("list the one table that the statement changes among the step's inputs, and build it on the branch; or leave the step out until after the merge",
			"this statement may change a table of the main line, and a run on a branch must leave those as they are")
	}
	return diag.New("work in a CREATE TEMP TABLE, or give the table a step of its own", "this statement changes the database, and a step may change only its output")
}

func (q *Query) refuseReads(ctx context.Context, reads, checked []Name) error {
	s := q.session
	for _, read := range reads {
		read = read.within(s.conn.DefaultSchema())
		if isPassing(read) || slices.Contains(checked, read) || slices.Contains(s.declared, read) {
			continue
		}
		if err := s.lookBehindInputs(ctx); err != nil {
			return err
		}
		// With several schemas in the search path, the engine names one that the workflow does not.
		if !s.behind[read] && !slices.Contains(checked, Name{Table: read.Table}) {
			return q.atName(read.Table, &UndeclaredError{Table: s.label(read), inCheck: len(checked) > 0})
		}
	}
	return nil
}

// isPassing is true for a table that lasts only while flow works on it.
func isPassing(name Name) bool {
	return strings.HasPrefix(name.Table, stagedPrefix) || strings.HasPrefix(name.Table, mysqlScratchPrefix)
}

// lookBehindInputs finds the tables that the views among the inputs read.
func (s *Session) lookBehindInputs(ctx context.Context) error {
	if s.behind != nil {
		return nil
	}
	behind := map[Name]bool{}
	for _, name := range s.declared {
		from, err := s.conn.Qualify(ctx, name)
		if err != nil {
			return err
		}
		found, err := s.conn.Trace(ctx, Statement{SQL: "SELECT * FROM " + from}, func(string) bool { return false })
		if err != nil {
			return err
		}
		for _, read := range found.reads {
			behind[read.within(s.conn.DefaultSchema())] = true
		}
	}
	// Not every engine's trace sees through a view, but flow knows its own.
	known, err := s.entriesBehind(ctx, s.declared)
	if err != nil && !isRefusal(err) {
		return err
	}
	for name := range known {
		behind[name] = true
	}
	s.behind = behind
	return nil
}

// vet refuses a statement by its words, unless it changes only what the permission allows. It follows the script's temporary tables.
func (s *Session) vet(script Script, tokens []token, c change, permission Permission) error {
	target := c.target.lower()
	a := s.aliasOf(target)
	temporary := s.traits.Syntax.isTemp(target) || target.Schema == "" && s.temporary[target.Table]
	switch {
	case c.kind == makesTemporary, c.verb == "create" && s.traits.Syntax.isTemp(target):
		s.temporary[target.Table] = true
	case c.kind == changesOneTable && temporary && c.removes:
		delete(s.temporary, target.Table)
		if c.verb == "alter" {
			s.temporary[tokens[len(tokens)-1].name()] = true
		}
	case permission == ReadAny, permission == WriteAny, s.db == "", permission == InputsOnly && s.traits.TracesWrites:
	case c.kind == changesNothing, c.kind == changesSession:
	case c.kind == changesOneTable && (temporary && c.verb != "create" || a != nil && !c.removes && (a.held || a.onBranch && permission == WriteBranch)):
	default:
		return script.placed(tokens[0].start, true, changeRefusal(permission))
	}
	return nil
}

// CheckBranch finds, without a database, a statement that could not be kept to a branch, whichever of these inputs it has.
func (s Script) CheckBranch(syntax Syntax, inputs []string) error {
	statements, err := s.split(syntax)
	session := &Session{db: DefaultName, traits: Traits{Syntax: syntax}, scope: scope{temporary: map[string]bool{}}}
	for _, name := range inputs {
		called := ParseName(name)
		session.aliases = append(session.aliases, alias{as: called.Table, called: called, onBranch: true})
	}
	for _, tokens := range statements {
		c := changeOf(tokens)
		if !syntax.isTemp(c.target.lower()) {
			c.target.Schema = ""
		}
		err = cmp.Or(err, session.vet(s, tokens, c, WriteBranch))
	}
	return err
}

// attachedFile is the file that an ATTACH names.
func attachedFile(tokens []token, args []any) (found Reach) {
	if !at(tokens, 0).is("attach") {
		return found
	}
	i := skipping(tokens, 1, "or replace database if not exists")
	file := at(tokens, i).unquoted()
	if at(tokens, i).is("?") && len(args) > 0 {
		file = fmt.Sprint(args[0])
	} else if at(tokens, i).kind != stringToken {
		found.unknown = unknownFile()
	}
	if i+1 < len(tokens) && !tokens[i+1].isAny("as (") {
		found.unknown = unknownFile()
	}
	if file != "" && file != ":memory:" {
		found.files = []string{file}
	}
	return found
}

func unknownFile() error {
	return diag.New("add the file to the step's line, and read it by its name as a table", "flow cannot tell which file this statement reads, so a change to it would go unnoticed")
}
