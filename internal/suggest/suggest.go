// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to word, or "" if none is close.
func Nearest(word string, candidates iter.Seq[string]) string {
	const longest = 512
	if len(word) > longest {
		return ""
	}
	word = strings.ToLower(word)
	best, bestDistance := "", max(2, len(word)/3)+1
	for candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := bestDistance + 1
		if gap := len(lower) - len(word); max(gap, -gap) <= bestDistance {
			distance = levenshtein.ComputeDistance(word, lower)
		}
		// A name given without its folder or its extension.
		if strings.HasSuffix(lower, "/"+word) || strings.HasSuffix(lower, ":"+word) || strings.HasPrefix(lower, word+".") {
			distance = min(distance, 1)
		}
		if distance < max(len(word), 2) && (distance < bestDistance || distance == bestDistance && best != "" && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Hint is "did you mean X?", or fallback if nothing is close.
func Hint(word string, candidates iter.Seq[string], fallback string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return fallback
}
