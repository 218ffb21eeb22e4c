package mention

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"example.com/flow/internal/wildcard"
)

// mostValues bounds a range such as {1..9}, and the values that a variable is known to take.
const mostValues = 1024

func isMarked(word string) bool {
	for i := range len(word) {
		if word[i] <= closeList[0] {
			return true
		}
	}
	return false
}

// anyOf is the value of a variable that takes each of values.
func anyOf(values []string) string {
	switch {
	case len(values) == 0 || len(values) > mostValues:
		return unknown
	case len(values) == 1:
		return values[0]
	}
	return openList + strings.Join(values, nextItem) + closeList
}

// use calls act for each text that word becomes once its lists, blanks and globs are expanded.
func (f *finder) use(word string, act func(string)) {
	if !isMarked(word) {
		act(word)
		return
	}
	if word == unknown {
		return
	}
	for _, item := range f.items(word) {
		for _, field := range f.fields(item) {
			matches := f.matches(field)
			if len(matches) == 0 {
				act(plain(field))
			}
			for _, match := range matches {
				act(match)
			}
		}
	}
}

func (f *finder) readWord(word string, language Language) {
	f.use(word, func(name string) { f.readName(name, language) })
}

func (f *finder) writeWord(word string) {
	f.use(word, func(name string) {
		// A glob with no match names nothing.
		if !strings.Contains(word, star) || !strings.Contains(name, "*") {
			f.writeName(name)
		}
	})
}

// appendValues reads a word of a loop or an array, and appends what it becomes.
func (f *finder) appendValues(values []string, word string) []string {
	if word == unknown {
		return append(values, word)
	}
	f.use(word, func(value string) {
		f.argument(value)
		if strings.Contains(word, star) && !path.IsAbs(word) {
			value = strings.TrimPrefix(value, f.dir+"/")
		}
		values = append(values, value)
	})
	return values
}

// items expands the lists in word.
func (f *finder) items(word string) (done []string) {
	for waiting := []string{word}; len(waiting) > 0; {
		word, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		start := strings.Index(word, openList)
		if start < 0 {
			done = append(done, word)
			continue
		}
		end := closing(word, start, openList[0], closeList[0])
		items, rest := []string{"{" + word[start+1:]}, ""
		if end < len(word) {
			items, rest = splitList(word[start+1:end]), word[end+1:]
		}
		for i := len(items) - 1; i >= 0; i-- {
			if !f.spend(start + len(items[i]) + len(rest) + 1) {
				return done
			}
			waiting = append(waiting, word[:start]+items[i]+rest)
		}
	}
	return done
}

// splitList gives the items of what stood between braces.
func splitList(list string) (items []string) {
	start := 0
	for at := 0; at < len(list); at++ {
		switch list[at] {
		case openList[0]:
			at = closing(list, at, openList[0], closeList[0])
		case nextItem[0]:
			items, start = append(items, list[start:at]), at+1
		}
	}
	if items != nil {
		return append(items, list[start:])
	}
	from, to, _ := strings.Cut(list, "..")
	first, firstErr := strconv.ParseUint(from, 10, 32)
	last, lastErr := strconv.ParseUint(to, 10, 32)
	if firstErr != nil || lastErr != nil || last < first || last-first >= mostValues {
		return []string{"{" + list + "}"}
	}
	for number := first; number <= last; number++ {
		items = append(items, fmt.Sprintf("%0*d", min(len(from), 20), number))
	}
	return items
}

// fields splits a word at the blanks that a variable brought. flow keeps a name in one piece,
// so a word that is a file is not split, and nor is BASE.
func (f *finder) fields(word string) []string {
	if !strings.Contains(word, blank) {
		return []string{word}
	}
	if _, isFile := f.locate(plain(word)); isFile {
		return []string{plain(word)}
	}
	base, _ := f.stepVariable("BASE")
	for _, whole := range [...]string{base, f.source.Dir} {
		word = strings.ReplaceAll(word, unquote(whole), whole)
	}
	return strings.FieldsFunc(word, func(r rune) bool { return r == rune(blank[0]) })
}

// matches gives the files that a word matches as a glob. Files knows only stars, so path.Match narrows its answer.
func (f *finder) matches(word string) (files []string) {
	if !strings.ContainsAny(word, star+question+bracket) || !isName(plain(word)) || word[0] == '-' || word[len(word)-1] == '/' {
		return nil
	}
	var wide, exact []byte
	endsInStar, isGlob := false, false
	word = absolute(f.dir, word)
	for at := 0; at < len(word); at++ {
		pattern := plain(word[at : at+1])
		if word[at] == bracket[0] {
			if end := strings.IndexAny(word[at:], "]/"); end > 1 && word[at+end] == ']' {
				pattern = plain(word[at : at+end+1])
				at += end
			}
		}
		if len(pattern) == 1 && word[at] != star[0] && word[at] != question[0] {
			wide, endsInStar = append(wide, wildcard.Escape(pattern)...), false
			if strings.Contains(`*?[\`, pattern) {
				exact = append(exact, '\\')
			}
		} else if isGlob = true; !endsInStar {
			wide, endsInStar = append(wide, '*'), true
		}
		exact = append(exact, strings.Replace(pattern, "[!", "[^", 1)...)
	}
	if !isGlob {
		return nil
	}
	pattern := string(exact)
	for _, file := range f.glob(string(wide)) {
		if fits, err := path.Match(pattern, file); fits || err != nil {
			files = append(files, file)
		}
	}
	return files
}
