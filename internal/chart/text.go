package chart

import (
	"strings"

	"example.com/flow/internal/canvas"
)

// longestText bounds the work of measuring a label. No picture has room for more.
const longestText = 1000

// shortened cuts text to width, with an ellipsis in the middle, since names that begin alike often differ at the end.
func shortened(text string, style canvas.Style, width float64) string {
	letters := []rune(text)
	if len(letters) <= longestText && style.Width(text) <= width {
		return text
	}
	for keep := min(len(letters)-1, int(width/style.Size*4)); keep > 0; keep-- {
		text = strings.TrimSpace(string(letters[:keep-keep/3])) + "…" + strings.TrimSpace(string(letters[len(letters)-keep/3:]))
		if style.Width(text) <= width {
			return text
		}
	}
	return "…"
}

// wrapped breaks text at spaces into at most most lines, and reports whether it fits uncut.
func wrapped(text string, style canvas.Style, width float64, most int) (lines []string, fits bool) {
	rest := strings.Fields(text)
	fits = true
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && (len(lines) == most-1 || style.Width(strings.Join(rest[:n+1], " ")) <= width) {
			n++
		}
		line := strings.Join(rest[:n], " ")
		lines, rest = append(lines, shortened(line, style, width)), rest[n:]
		fits = fits && lines[len(lines)-1] == line
	}
	return lines, fits
}

func widest(ticks []tick, style canvas.Style) (width float64) {
	for _, t := range ticks {
		for _, line := range t.lines {
			width = max(width, style.Width(line))
		}
	}
	return width
}
