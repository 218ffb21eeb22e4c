package diagram

import (
	"fmt"
	"image/color"

	"example.com/flow/internal/report/outline"
)

// ink is a colour as 0xRRGGBB.
type ink uint32

const (
	textInk    ink = 0x1b2333
	captionInk ink = 0x566076
	edgeInk    ink = 0x98a2b5
)

func (i ink) String() string { return fmt.Sprintf("#%06x", uint32(i)) }

func (i ink) color() color.NRGBA {
	return color.NRGBA{R: uint8(i >> 16), G: uint8(i >> 8), B: uint8(i), A: 0xff}
}

// look is how a node is drawn in every format.
type look struct {
	// class is a name for Mermaid, and meaning one for the legend.
	class, meaning string
	fill, border   ink
	borderWidth    float64
}

// look follows Drake: a step that will run is green, and a forced one is outlined. A failure, and a step that is running, show above the green.
func (n *Node) look() look {
	var l look
	switch {
	case n.State == outline.Failed:
		l = look{"failed", "failed", 0xfde0de, 0xd5372f, 1}
	case n.State == outline.Missing:
		l = look{"missing", "missing", 0xffffff, 0xd5372f, 1}
	case n.State == outline.Running:
		l = look{"running", "running", 0xd6e4ff, 0x3560d6, 2}
	case n.WillRun:
		l = look{"run", "will run", 0xc9f5cd, 0x3a9d4c, 1}
	case n.State == outline.Stale:
		l = look{"stale", "stale", 0xfff1cc, 0xd19a17, 1}
	case n.State == outline.Fresh:
		l = look{"fresh", "fresh", 0xffffff, 0x7d9bd8, 1}
	default:
		l = look{"source", "source", 0xf0f2f6, 0xc5cbd8, 1}
	}
	if n.Forced {
		l.class, l.meaning, l.border, l.borderWidth = l.class+"_forced", "forced", textInk, 3
	}
	return l
}
