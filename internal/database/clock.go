package database

import (
	"slices"

	"example.com/flow/internal/diag"
)

// Untracked says, in a sentence each, where the script first reads the clock and where a random number. It knows the words of all engines.
func (s Script) Untracked(syntax Syntax) []string {
	var sentences []string
	tokens := syntax.tokens(s.Text)
	for _, source := range []struct {
		what  string
		reads func(tokens []token, i int) bool
	}{{"the clock", readsClock}, {"a random number", readsRandom}} {
		for i, t := range tokens {
			if source.reads(tokens, i) {
				place := diag.Place(s.File, s.lineAt(t.start))
				sentences = append(sentences, "the SQL reads "+source.what+" ("+t.text+" at "+place+"), so its result can change while the step stays fresh")
				break
			}
		}
	}
	return sentences
}

func readsClock(tokens []token, i int) bool {
	t, before := tokens[i], at(tokens, i-1)
	switch {
	case t.kind == stringToken:
		return slices.Contains([]string{"now", "today", "tomorrow", "yesterday"}, t.word()) && standsForTime(tokens, i)
	case t.isAny("current_date current_time current_timestamp localtime localtimestamp utc_date utc_time utc_timestamp"):
		return !before.isAny(". as")
	case !at(tokens, i+1).is("("):
		return false
	case t.isAny("date time datetime julianday unixepoch unix_timestamp"):
		return at(tokens, i+2).is(")")
	case t.isAny("strftime age"):
		return len(argumentsOf(tokens, i)) == 1
	}
	return t.isAny("now today curdate curtime sysdate timeofday clock_timestamp statement_timestamp transaction_timestamp " +
		"get_current_time get_current_timestamp current_localtime current_localtimestamp ago")
}

// standsForTime tells date('now') and 'today'::date from status = 'now'.
func standsForTime(tokens []token, i int) bool {
	const types = "date time timetz timestamp timestamptz zone"
	before, after := at(tokens, i-1), at(tokens, i+1)
	switch {
	case before.isAny(types), after.is("as") && at(tokens, i+2).isAny(types), after.is(":") && at(tokens, i+3).isAny(types):
		return true
	case before.isAny("< >") && !at(tokens, i-2).isAny("< - >"), before.is("=") && at(tokens, i-2).isAny("< >"):
		return true
	}
	for depth := 0; i > 0 && !tokens[i].is("select"); i-- {
		if tokens[i].is(")") {
			depth++
		} else if tokens[i].is("(") {
			if depth--; depth < 0 && !tokens[i-1].isAny("coalesce ifnull") {
				return tokens[i-1].isAny("date time datetime julianday unixepoch strftime timediff age")
			}
			depth = max(depth, 0)
		}
	}
	return false
}

func readsRandom(tokens []token, i int) bool {
	t, after := tokens[i], at(tokens, i+1)
	switch {
	case t.is("tablesample"), t.is("sample") && at(tokens, i-1).is("using"):
		return !slices.ContainsFunc(tokens[i:], func(t token) bool { return t.is("repeatable") })
	case !after.is("("):
		return false
	case t.is("rand"):
		return at(tokens, i+2).is(")")
	}
	return t.isAny("random randomblob random_normal random_bytes gen_random_uuid gen_random_bytes uuid uuidv4 uuidv7 uuid_short " +
		"uuid_generate_v1 uuid_generate_v4 sys_guid")
}
