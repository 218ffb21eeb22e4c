package report

import (
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/flow/internal/testenv"
)

// Whatever the text, GitHub's own renderer must give it back as text, in each place where a report puts it.
func TestMarkdownTextStaysText(t *testing.T) {
	renderer := testenv.Program(t, "cmark-gfm")
	pieces := append(strings.Split("a 1 é _ * ` `` ``` \\ | < > & ; # ! [ ] ( ) ~ - + = . : $ <b> &lt; --- 1. ~~~ [x](y)", " "), " ", "    ")
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), func(parts []string) string { return strings.TrimSpace(strings.Join(parts, "")) })
	var m markdown
	var want strings.Builder
	for seed := range 3000 {
		text := texts.Example(seed)
		if text == "" {
			continue
		}
		m.block("## %s", code(text))
		m.block("%s", markdownText(text))
		m.fenced("text", text)
		m.table([]string{text}, []bool{false}, [][]string{{text}})
		want.WriteString(strings.ReplaceAll("<h2><code>@</code></h2>\n<p>@</p>\n<pre><code class=\"language-text\">@\n</code></pre>\n"+
			"<table>\n<thead>\n<tr>\n<th>@</th>\n</tr>\n</thead>\n<tbody>\n<tr>\n<td>@</td>\n</tr>\n</tbody>\n</table>\n", "@", html.EscapeString(text)))
	}
	render := exec.CommandContext(t.Context(), renderer, "--unsafe", "-e", "table", "-e", "strikethrough")
	render.Stdin = strings.NewReader(m.out.String())
	rendered, err := render.Output()
	if err != nil {
		t.Fatal(err)
	}
	cases := regexp.MustCompile(`(?m)^<h2>`)
	got := cases.Split(string(rendered), -1)
	for i, wanted := range cases.Split(want.String(), -1) {
		if got[i] != wanted {
			t.Fatalf("got\n%s\nwant\n%s", got[i], wanted)
		}
	}
}
