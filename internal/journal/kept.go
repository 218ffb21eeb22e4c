package journal

import (
	"encoding/json"
	"unicode/utf8"
)

// Way is how an old output is kept.
type Way string

// The ways.
const (
	// Absent had no file to keep; what a failed step leaves there is cleared away.
	Absent Way = "absent"
	// Moved is renamed aside.
	Moved Way = "moved"
	// Swapped is renamed aside, and a copy takes its place. The old bytes never move, so a power cut cannot take them.
	Swapped Way = "swapped"
	// Copied stays in place, for a file that others may hold open or reach by another name.
	Copied Way = "copied"
	// Linked is a symbolic link, of which the text is kept.
	Linked Way = "linked"
)

// Kept is one old output file.
type Kept struct {
	// Path counts from the workflow's folder, or is absolute.
	Path Name  `json:"path"`
	Way  Way   `json:"way"`
	Time int64 `json:"time,omitempty"`
	Size int64 `json:"size,omitempty"`
	Link Name  `json:"link,omitempty"`
}

// Name is a path or a key. One that is not UTF-8 is stored as {"bytes": BASE64}, since a JSON string would change it.
type Name string

type rawName struct {
	Bytes []byte `json:"bytes"`
}

// Names converts a list.
func Names(paths []string) []Name {
	names := make([]Name, len(paths))
	for i, path := range paths {
		names[i] = Name(path)
	}
	return names
}

// MarshalJSON gives a string where it can.
func (n Name) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(n)) {
		return json.Marshal(string(n))
	}
	return json.Marshal(rawName{[]byte(n)})
}

// UnmarshalJSON reads either form.
func (n *Name) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, (*string)(n))
	}
	var raw rawName
	err := json.Unmarshal(text, &raw)
	*n = Name(raw.Bytes)
	return err
}
