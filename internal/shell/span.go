package shell

import (
	"mvdan.cc/sh/v3/syntax"
)

func (b *body) source(node syntax.Node) string {
	s := b.spanOf(node)
	return b.text[s.from:s.to]
}

func (b *body) spanOf(node syntax.Node) span {
	return b.between(node, node.Pos(), node.End())
}

// between is the span from one place to another, both in node.
func (b *body) between(node syntax.Node, from, to syntax.Pos) span {
	s := span{to: min(int(to.Offset()), len(b.text))}
	s.from = min(int(from.Offset()), s.to)
	if b.backquotesAround(node) > 0 {
		// There a backslash belongs to the $ or ` that follows it.
		for s.from > 0 && b.text[s.from-1] == '\\' {
			s.from--
		}
		for s.to > s.from && s.to < len(b.text) && b.text[s.to-1] == '\\' && b.text[s.to] == '`' {
			s.to--
		}
	}
	return s
}

func (b *body) backquotesAround(node syntax.Node) (count int) {
	for parent := range b.ancestors(node) {
		if substitution, ok := parent.(*syntax.CmdSubst); ok && substitution.Backquotes {
			count++
		}
	}
	return count
}

// spanOfStatements goes from the first to the last. ending is what a command that is put after them must start with.
func (b *body) spanOfStatements(statements ...*syntax.Stmt) (s span, ending string) {
	first, last := statements[0], statements[len(statements)-1]
	if last.Background {
		return b.between(first, first.Pos(), last.End()), " "
	}
	return b.between(first, first.Pos(), endOf(last)), "; "
}

// spanOfStage leaves out a "!", which belongs to the whole pipeline.
func (b *body) spanOfStage(stage *syntax.Stmt) span {
	if stage.Cmd == nil || len(stage.Redirs) > 0 && stage.Cmd.Pos().After(stage.Redirs[0].Pos()) {
		return b.between(stage, stage.Redirs[0].Pos(), endOf(stage))
	}
	return b.between(stage, stage.Cmd.Pos(), endOf(stage))
}

// endOf is where a statement's words end: before its semicolon, and before the text of its here-documents.
func endOf(statement *syntax.Stmt) (end syntax.Pos) {
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = endOf(command.Y)
	case *syntax.FuncDecl:
		end = endOf(command.Body)
	case *syntax.CoprocClause:
		end = endOf(command.Stmt)
	case *syntax.TimeClause:
		if end = command.End(); command.Stmt != nil {
			end = endOf(command.Stmt)
		}
	default:
		end = command.End()
	}
	for _, redirect := range statement.Redirs {
		if redirect.Word.End().Offset() > end.Offset() {
			end = redirect.Word.End()
		}
	}
	return end
}
