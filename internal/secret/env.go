package secret

import (
	"strings"
	"unicode/utf8"
)

// IsNamed reports whether a variable's name says that its value is a secret.
func IsNamed(name string) bool {
	name = strings.ToUpper(name)
	return strings.Contains(name, "TOKEN") || strings.Contains(name, "SECRET") || strings.Contains(name, "PASSWORD") || strings.Contains(name, "KEY")
}

// FromEnv gives the secret values among NAME=value pairs. A short one is more likely a setting, such as SORT_KEY=name.
func FromEnv(env []string) []string {
	const shortest = 8
	var values []string
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); IsNamed(name) && utf8.RuneCountInString(value) >= shortest {
			values = append(values, value)
		}
	}
	return values
}
