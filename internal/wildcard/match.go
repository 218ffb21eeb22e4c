package wildcard

import "strings"

// Match reports whether name fits, and fills in the empty slots of values; a
// slot that is set must agree. With nil values each wildcard matches freely. No
// star or wildcard matches the dot that starts a hidden file's name.
func (p *Pattern) Match(name string, values []string) bool {
	return strings.HasPrefix(name, p.Head) && strings.HasSuffix(name, p.Tail) && p.matchFrom(p.parts, name, 0, values)
}

func (p *Pattern) matchFrom(parts []part, name string, at int, values []string) bool {
	if len(parts) == 0 {
		return at == len(name)
	}
	first, rest := parts[0], parts[1:]
	binds := first.kind == named && values != nil
	if binds {
		first.text = values[first.slot]
	}
	if first.text != "" {
		return strings.HasPrefix(name[at:], first.text) && p.matchFrom(rest, name, at+len(first.text), values)
	}
	end := at
	for end < len(name) && (first.kind > star || name[end] != p.separator) && (name[end] != '.' || end > 0 && name[end-1] != '/') {
		end++
	}
	if end == at && first.kind == star && strings.HasPrefix(name[at:], ".") && (at == 0 || name[at-1] == '/') {
		return false
	}
	if len(rest) == 1 && rest[0].kind == literal {
		end = min(end, len(name)-len(rest[0].text))
	}
	for ; end > at || end == at && first.kind != named; end-- {
		if first.kind == folders && end > at && name[end-1] != '/' {
			continue
		}
		if binds {
			values[first.slot] = name[at:end]
		}
		if p.matchFrom(rest, name, end, values) {
			return true
		}
	}
	if binds {
		values[first.slot] = ""
	}
	return false
}

// Overlaps reports whether some name may fit both. It errs towards true.
func (p *Pattern) Overlaps(q *Pattern) bool {
	return (strings.HasPrefix(p.Head, q.Head) || strings.HasPrefix(q.Head, p.Head)) &&
		(strings.HasSuffix(p.Tail, q.Tail) || strings.HasSuffix(q.Tail, p.Tail)) &&
		(p.deep || p.separators >= q.separators) && (q.deep || q.separators >= p.separators)
}

// MayLieUnder reports whether a match may lie inside folder. It errs towards true.
func (p *Pattern) MayLieUnder(folder string) bool {
	if !strings.HasPrefix(folder, p.Head) {
		return len(p.Head) > len(folder) && p.Head[len(folder)] == '/' && strings.HasPrefix(p.Head, folder)
	}
	return p.deep || p.separators > strings.Count(folder, "/")
}
