package wildcard

import (
	"slices"
	"strings"
	"testing"
)

// fits is Match written plainly: each part tries every length, the longest first.
func fits(parts []part, name string, at int, values []string) bool {
	if len(parts) == 0 {
		return at == len(name)
	}
	first := parts[0]
	hiddenAt := func(i int) bool { return i < len(name) && name[i] == '.' && (i == 0 || name[i-1] == '/') }
	binds := first.kind == named && values != nil && values[first.slot] == ""
	for end := len(name); end >= at; end-- {
		text, isHidden := name[at:end], false
		for i := at; i < end; i++ {
			isHidden = isHidden || hiddenAt(i)
		}
		var ok bool
		switch first.kind {
		case literal:
			ok = text == first.text
		case named:
			ok = text != "" && !isHidden && !strings.Contains(text, "/") && (values == nil || binds || text == values[first.slot])
		case star:
			ok = !hiddenAt(at) && !strings.Contains(text, "/")
		case folders:
			ok = !isHidden && (text == "" || strings.HasSuffix(text, "/"))
		case anything:
			ok = !isHidden
		}
		if ok && binds {
			values[first.slot] = text
		}
		if ok && fits(parts[1:], name, end, values) {
			return true
		}
		if binds {
			values[first.slot] = ""
		}
	}
	return false
}

// spell picks one of pieces for each byte, so that most of the fuzzer's patterns and names have to do with each other.
func spell(choices []byte, most int, pieces ...string) string {
	var text strings.Builder
	for _, choice := range choices[:min(len(choices), most)] {
		text.WriteString(pieces[int(choice)%len(pieces)])
	}
	return text.String()
}

func patternOf(choices []byte) string {
	return spell(choices, 8, "a", "/", "*", "{x}", "{y}", "**/", ".", "b", "**", `\`, "{", "}")
}

func nameOf(choices []byte) string { return spell(choices, 14, "a", "/", ".", "b", "a", "*", `\`, "{") }

func FuzzMatch(f *testing.F) {
	f.Add([]byte{3, 1, 3, 6, 2}, []byte{5, 2}, []byte{0, 1, 0, 2, 3})
	f.Add([]byte{1, 0, 1, 3, 4}, []byte{1, 8}, []byte{1, 0, 1, 0, 3, 3})
	f.Add([]byte{0, 1, 5, 3, 2}, []byte{2, 1, 2}, []byte{0, 1, 3})
	f.Add([]byte{2, 3, 2, 4, 2, 3, 2, 7}, []byte{8}, []byte{0, 3, 0, 0, 3, 3, 0, 0, 0, 3, 0, 0, 0, 3})
	f.Add([]byte{0, 3, 1, 3}, []byte{}, []byte{0, 2, 3, 1, 2, 3})
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		var names []string
		text, name := patternOf(first), nameOf(third)
		p, q := Compile(text, '/', &names), Compile(patternOf(second), '/', nil)
		values, want := append(make([]string, len(names)), ""), append(make([]string, len(names)), "")
		if p.Match(name, values) != fits(p.parts, name, 0, want) || !slices.Equal(values, want) || p.Match(name, nil) != fits(p.parts, name, 0, nil) {
			t.Fatalf("%s and %q: the values are %q, not %q, or the answer is wrong", text, name, values, want)
		}
		if !Compile(Escape(text), '/', nil).Match(text, nil) {
			t.Fatalf("%s is not itself once it is escaped", text)
		}
		if !p.Match(name, values) {
			return
		}
		if again := string(p.Append(nil, values)); !p.HasStar && again != name {
			t.Fatalf("%s with %q gives %q, not %q", text, values, again, name)
		}
		for _, known := range [][]string{values, nil} {
			if glob := p.Glob(known); !Compile(glob, '/', nil).Match(name, nil) {
				t.Fatalf("%s matches %q, and its glob %s does not", text, name, glob)
			}
		}
		if q.Match(name, nil) && (!p.Overlaps(q) || !q.Overlaps(p)) {
			t.Fatalf("%s and %s both match %q", text, patternOf(second), name)
		}
		above := []string{"."}
		if strings.HasPrefix(name, "/") {
			above[0] = "/"
		}
		for at := 1; at < len(name); at++ {
			if name[at] == '/' {
				above = append(above, name[:at])
			}
		}
		for _, folder := range above {
			if !p.MayLieUnder(folder) {
				t.Fatalf("%s matches %q, under %s", text, name, folder)
			}
		}
	})
}

// To try every way of splitting these names would take years.
func TestManyWildcardsDoNotMultiply(t *testing.T) {
	name := strings.Repeat("a", 200) + "/" + strings.Repeat("a/", 100) + "c"
	for _, text := range []string{
		strings.Repeat("*a", 30) + "b*", strings.Repeat("**a", 30) + "b*", strings.Repeat("**/a/", 30) + "b*",
		"{a}{b}{c}{d}{e}{f}{g}{h}{i}{j}{k}{l}b**", "{x}" + strings.Repeat("*a", 20) + "{x}b**",
		"{a}{b}{c}{d}{e}{f}{g}{h}{a}{b}{c}{d}{e}{f}{g}{h}b**",
	} {
		var names []string
		p := Compile(text, '/', &names)
		if p.Match(name, nil) || p.Match(name, make([]string, len(names))) {
			t.Errorf("%s matches", text)
		}
	}
}

func TestAMatchAfterMuchBacktracking(t *testing.T) {
	var names []string
	p, values := Compile("{x}*a*a{y}-{x}", '/', &names), make([]string, 2)
	if !p.Match("ab"+strings.Repeat("a", 40)+"-ab", values) || !slices.Equal(values, []string{"ab", "a"}) {
		t.Errorf("got %q", values)
	}
}

func TestSameShape(t *testing.T) {
	for _, c := range []struct {
		p, q string
		want bool
	}{
		{"a/{x}.csv", "a/{name}.csv", true}, {"{x}/{y}/{x}*", "{y}/{x}/{y}*", true}, {`\a`, "a", true},
		{"{x}/{x}", "{x}/{y}", false}, {"{x}{y}{x}", "{x}{y}{y}", false}, {"{x}", "*", false}, {"a{x}", "b{x}", false}, {"{x}", "{x}a", false},
	} {
		var names []string
		if p, q := Compile(c.p, '/', &names), Compile(c.q, '/', &names); p.SameShape(q) != c.want || q.SameShape(p) != c.want {
			t.Errorf("%s and %s: want %v", c.p, c.q, c.want)
		}
	}
}
