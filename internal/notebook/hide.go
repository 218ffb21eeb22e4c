package notebook

import (
	"html"
	"strings"
)

// Hide passes all code, prose and output through hide. It leaves alone the
// notebook's structure and its encoded pictures, which a chance match would break.
func (n *Notebook) Hide(hide func(string) string) {
	hideIn(asObject(n.fields["metadata"]), hide, "widgets")
	for _, cell := range n.cells {
		hideIn(cell, hide, "source")
		outputs := joinStreams(asList(cell["outputs"]))
		for _, output := range outputs {
			hideIn(asObject(output), hide, "text", "evalue", "traceback")
			hideInData(asObject(asObject(output)["data"]), hide)
		}
		if len(outputs) > 0 {
			cell["outputs"] = outputs
		}
	}
}

// joinStreams puts together what a cell printed in pieces, as a secret may span two.
func joinStreams(outputs []any) (joined []any) {
	for len(outputs) > 0 {
		first, count := asObject(outputs[0]), 0
		if first["output_type"] == "stream" {
			var text strings.Builder
			for ; count < len(outputs) && asObject(outputs[count])["name"] == first["name"]; count++ {
				text.WriteString(asText(asObject(outputs[count])["text"]))
			}
			lines := []any{}
			for line := range strings.Lines(text.String()) {
				lines = append(lines, line)
			}
			first["text"] = lines
		}
		joined, outputs = append(joined, outputs[0]), outputs[max(count, 1):]
	}
	return joined
}

func hideInData(data object, hide func(string) string) {
	for mediaType := range data {
		if strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml" || mediaType == "application/pdf" {
			continue
		}
		hideIn(data, hide, mediaType)
	}
	// Markup may spell a secret with entities. Such an output falls back on its plain text.
	for _, mediaType := range []string{"text/html", "image/svg+xml"} {
		if text := html.UnescapeString(asText(data[mediaType])); hide(text) != text {
			delete(data, mediaType)
		}
	}
}

func hideIn(fields object, hide func(string) string, keys ...string) {
	for _, key := range keys {
		if value, ok := fields[key]; ok {
			fields[key] = hidden(value, hide)
		}
	}
}

func hidden(value any, hide func(string) string) any {
	switch value := value.(type) {
	case string:
		return hide(value)
	case []any:
		for i, item := range value {
			value[i] = hidden(item, hide)
		}
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			fields[hide(key)] = hidden(item, hide)
		}
		return fields
	}
	return value
}
