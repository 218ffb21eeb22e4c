package format

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"example.com/flow/internal/table"
)

func writeXML(_ context.Context, w io.Writer, rows table.Rows, options WriteOptions) error {
	head := "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n"
	if options.Encoding != "" {
		head = strings.Replace(head, "UTF-8", options.Encoding, 1)
	}
	names := distinctNames(rows.Columns(), xmlName)
	return writeRows(w, rows, head, "</rows>\n", func(dst []byte, row outRow) ([]byte, error) {
		dst = append(dst, "  <row>"...)
		for i, name := range names {
			dst = append(append(dst, '<'), name...)
			switch value := row.value(i); value.Kind {
			case table.KindNull:
				dst = append(dst, "/>"...)
				continue
			case table.KindText:
				if !utf8.Valid(value.Data) {
					return nil, row.notUTF8(i)
				}
				if at := bytes.IndexFunc(value.Data, outsideXML); at >= 0 {
					r, _ := utf8.DecodeRune(value.Data[at:])
					return nil, row.refuse(i, fmt.Sprintf("XML cannot hold the character %U", r), "remove it with replace() in SQL, or write JSON")
				}
				if len(value.Data) == 0 || len(trimXML(value.Data)) < len(value.Data) {
					dst = append(dst, ` xml:space="preserve"`...)
				}
				dst = appendMarkupText(append(dst, '>'), value.Data)
			default:
				dst = appendShown(append(dst, '>'), value)
			}
			dst = append(append(append(dst, "</"...), name...), '>')
		}
		return append(dst, "</row>\n"...), nil
	})
}

// outsideXML reports whether XML 1.0 has no way to write a character.
func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// appendMarkupText escapes text for an XML or HTML element or attribute.
func appendMarkupText(dst, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '&':
			dst = append(dst, "&amp;"...)
		case '<':
			dst = append(dst, "&lt;"...)
		case '>':
			dst = append(dst, "&gt;"...)
		case '"':
			dst = append(dst, "&quot;"...)
		case '\r':
			dst = append(dst, "&#13;"...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// xmlName puts "_" for what an element's name may not hold, and before what it may not start with.
func xmlName(name string) string {
	allowed := func(name string) bool {
		token, _ := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
		tag, ok := token.(xml.StartElement)
		return ok && tag.Name.Local == name
	}
	name = strings.Map(func(r rune) rune {
		if r == ':' || !allowed("_"+string(r)) {
			return '_'
		}
		return r
	}, name)
	if !allowed(name) {
		return "_" + name
	}
	return name
}
