package report

import (
	"strings"
	"unicode"
)

// markdownText makes one line of text that Markdown shows as it is, in a paragraph or in a table's cell.
func markdownText(text string) string {
	runes := []rune(strings.TrimSpace(strings.ReplaceAll(text, "\n", " ")))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	endsWord := func(i int) bool { return i+1 == len(runes) || runes[i+1] == ' ' }
	var out strings.Builder
	afterNumber := false
	for i, r := range runes {
		startsBlock := i == 0 && (r == '+' || r == '-') && !inWord(1) || afterNumber && (r == '.' || r == ')') && endsWord(i)
		if startsBlock || strings.ContainsRune("\\`*[]<>&|~#$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		afterNumber = '0' <= r && r <= '9' && (i == 0 || afterNumber)
	}
	return out.String()
}

// code makes a code span of one line.
func code(text string) string {
	fence := backticksAround(text, 1)
	if len(fence) > 1 || strings.HasPrefix(text, " ") && strings.TrimSpace(text) != "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// backticksAround is a run of backticks that is longer than any in text.
func backticksAround(text string, fewest int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		fewest = max(fewest, run+1)
	}
	return strings.Repeat("`", fewest)
}
