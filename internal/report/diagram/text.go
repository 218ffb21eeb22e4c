package diagram

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/flow/internal/table"
)

// Dot is the diagram in Graphviz's language. Nodes go by their names, so that the file can be read and searched.
func (d *Diagram) Dot() string {
	// Graphviz reads entities and backslashes even in a quoted label.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace
	var out strings.Builder
	out.WriteString("digraph flow {\n  rankdir=LR;\n")
	fmt.Fprintf(&out, "  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", fontsize=11, fontcolor=\"%s\"];\n", textInk)
	fmt.Fprintf(&out, "  edge [color=\"%s\", arrowsize=0.7];\n", edgeInk)
	ids, taken := make([]string, len(d.Nodes)), map[string]bool{}
	for n := range d.Nodes {
		node := &d.Nodes[n]
		ids[n] = escape(table.OneLine(node.Name, 200))
		for taken[ids[n]] {
			ids[n] += fmt.Sprintf(" (%d)", n)
		}
		taken[ids[n]] = true
		look := node.look()
		fmt.Fprintf(&out, "  \"%s\" [label=\"%s\", fillcolor=\"%s\", color=\"%s\", penwidth=%g];\n",
			ids[n], escape(strings.Join(node.Label, "\n")+"\n"+node.Caption()), look.fill, look.border, look.borderWidth)
	}
	for _, edge := range d.Edges {
		fmt.Fprintf(&out, "  \"%s\" -> \"%s\";\n", ids[edge.From], ids[edge.To])
	}
	out.WriteString("}\n")
	return out.String()
}

// Mermaid is the diagram as a Mermaid flowchart. Without states it changes only when the workflow does.
func (d *Diagram) Mermaid(states bool) string {
	var out strings.Builder
	var looks []look
	out.WriteString("flowchart LR\n")
	for n := range d.Nodes {
		node := &d.Nodes[n]
		lines, class := append(slices.Clone(node.Label), node.What), ""
		if states {
			look := node.look()
			lines[len(lines)-1], class = node.Caption(), ":::"+look.class
			if !slices.Contains(looks, look) {
				looks = append(looks, look)
			}
		}
		for i := range lines {
			lines[i] = mermaidText(lines[i])
		}
		shape := `  n%d("%s")%s`
		if len(node.Sources) > 0 {
			shape = `  n%d(["%s"])%s`
		}
		fmt.Fprintf(&out, shape+"\n", n, strings.Join(lines, "<br>"), class)
	}
	for _, edge := range d.Edges {
		fmt.Fprintf(&out, "  n%d --> n%d\n", edge.From, edge.To)
	}
	for _, look := range looks {
		fmt.Fprintf(&out, "  classDef %s fill:%s,stroke:%s,stroke-width:%gpx,color:%s\n",
			look.class, look.fill, look.border, look.borderWidth, textInk)
	}
	return out.String()
}

// mermaidText writes as a number each character that HTML, Markdown or Mermaid itself could act on.
func mermaidText(text string) string {
	var out strings.Builder
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if inWord(i) || strings.ContainsRune(" /,×·…", r) || strings.ContainsRune("._-", r) && inWord(i-1) && inWord(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
