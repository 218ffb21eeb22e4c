package chart

import (
	"slices"
	"strings"
	"unicode"

	"example.com/flow/internal/table"
)

// spoken is a column's name as a label: as an option spells it, or else "body mass (kg)" for body_mass_kg.
func (c *Chart) spoken(name string) string {
	o := c.options
	for _, written := range slices.Concat([]string{o.X, o.By}, o.Y, strings.Split(strings.Join(o.Y, ","), ",")) {
		if written = strings.TrimSpace(written); written != name && name != "" && table.CleanName(written) == name {
			name = written
			break
		}
	}
	words := strings.Fields(strings.ReplaceAll(name, "_", " "))
	if last := len(words) - 1; last > 0 && unit(words[last]) != "" {
		words[last] = "(" + unit(words[last]) + ")"
	}
	return strings.Join(words, " ")
}

// unit leaves out those that are also words, or a common abbreviation of one: in, min, m.
func unit(word string) string {
	switch word {
	case "mm", "cm", "km", "mg", "g", "kg", "ml", "ms", "mph":
		return word
	case "usd", "eur", "gbp":
		return strings.ToUpper(word)
	case "pct":
		return "%"
	}
	return ""
}

// capitalised leaves a name alone if its writer chose its case ("pH") or it is a symbol ("n").
func capitalised(text string) string {
	first, _, _ := strings.Cut(text, " ")
	letters := []rune(text)
	if len([]rune(first)) > 1 && first == strings.ToLower(first) {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return string(letters)
}

// subject is what the y axis measures.
func (c *Chart) subject() string {
	switch {
	case len(c.yNames) == 0:
		return "count"
	case len(c.yNames) > 3:
		return "values"
	}
	names := make([]string, len(c.yNames))
	for i, name := range c.yNames {
		names[i] = c.spoken(name)
	}
	return list(names)
}

// along ends the title.
func (c *Chart) along() string {
	switch {
	case c.xName == "":
		return ""
	case c.xKind >= days && (c.options.Type == Line || c.options.Type == Scatter):
		return " over time"
	case c.xKind == numbers && c.options.Type == Scatter:
		return " against " + c.spoken(c.xName)
	}
	return " by " + c.spoken(c.xName)
}
