package canvas

import (
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// standIn takes the place of a character that the font lacks.
const standIn = '□'

// Liberation Sans has the widths of Arial and Helvetica, so the layout of an SVG holds with any of the three.
var (
	regularFont = sync.OnceValue(func() *sfnt.Font { return must(sfnt.Parse(liberationsansregular.TTF)) })
	boldFont    = sync.OnceValue(func() *sfnt.Font { return must(sfnt.Parse(liberationsansbold.TTF)) })
)

// must is for calls on the built-in fonts and on memory, which cannot fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s Style) font() *sfnt.Font {
	if s.Bold {
		return boldFont()
	}
	return regularFont()
}

// Width measures one line of text. A character that the font lacks counts as a square, as most do in other fonts.
func (s Style) Width(text string) float64 {
	const em = 2048
	var buffer sfnt.Buffer
	var total fixed.Int26_6
	for _, r := range Plain(text) {
		advance := fixed.Int26_6(em)
		if glyph := must(s.font().GlyphIndex(&buffer, r)); glyph != 0 {
			advance = must(s.font().GlyphAdvance(&buffer, glyph, em, font.HintingNone))
		}
		total += advance
	}
	return float64(total) / em * s.Size
}

// Plain turns line breaks and other characters that no format may hold into spaces.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.IsSpace(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, text)
}

// Drawable is text as a PNG or PDF shows it. Their font has Latin, Greek and Cyrillic letters.
func Drawable(text string) string {
	var buffer sfnt.Buffer
	return strings.Map(func(r rune) rune {
		if must(regularFont().GlyphIndex(&buffer, r)) == 0 {
			return standIn
		}
		return r
	}, Plain(text))
}
