package vars

import "strings"

// IsStepVariable is true for INPUT, OUTPUT and their families, which flow sets for each step.
func IsStepVariable(name string) bool {
	rest, ok := strings.CutPrefix(name, "INPUT")
	if !ok {
		rest, ok = strings.CutPrefix(name, "OUTPUT")
	}
	switch strings.TrimLeft(rest, "0123456789") {
	case "", "S", "N", "_DB", "S_FILE":
		return ok
	}
	return false
}

// IsWordByte is true for what a variable's name is made of in a body.
func IsWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
