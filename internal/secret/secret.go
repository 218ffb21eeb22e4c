// Package secret keeps passwords and the values of .env out of anything that
// flow prints or stores. It imports nothing of flow.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	hidden = "***"
	// shortest is the length below which a value ("1", "on") would blank out
	// ordinary text wherever it went, and hides nothing worth hiding.
	shortest = 4
)

var credentialsInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+(@)|` +
		`(?i)([?&;](?:[\w-]*(?:password|passwd|secret|token|signature|credential|api_?key|access_?key)|pwd|key|sig)=)[^\s&;"'#]+`)
})

// Mask hides a set of values, and the credentials in any URL. A nil Mask hides only the latter.
type Mask struct {
	values *strings.Replacer
}

// New returns a Mask for values. Each line of a value is hidden on its own too, since output is masked by the line.
func New(values []string) *Mask {
	var parts []string
	for _, value := range values {
		for part := range strings.SplitSeq(value, "\n") {
			if part = strings.TrimSpace(part); len(part) >= shortest {
				parts = append(parts, part)
			}
		}
	}
	if len(parts) == 0 {
		return nil
	}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(parts))
	for _, part := range parts {
		pairs = append(pairs, part, hidden)
	}
	return &Mask{values: strings.NewReplacer(pairs...)}
}

// HideValues leaves URLs alone. It is for what a step prints, which may be data.
func (m *Mask) HideValues(text string) string {
	if m == nil {
		return text
	}
	return m.values.Replace(text)
}

// Hide returns text with every secret replaced by "***".
func (m *Mask) Hide(text string) string {
	hadURL := strings.Contains(text, "://")
	if text = m.HideValues(text); hadURL {
		text = credentialsInURL().ReplaceAllString(text, "${1}${3}"+hidden+"${2}")
	}
	return text
}
