package format

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"example.com/flow/internal/format/nested"
	"example.com/flow/internal/table"
)

func readXML(in *Input, out *table.Records) error {
	content := bufio.NewReader(in.Bytes())
	encoding := in.Options.Encoding
	if encoding == "" {
		start, err := content.Peek(256)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		encoding = declaredEncoding(start)
	}
	if _, err := encodingNamed(encoding); err != nil {
		return &table.Error{Source: in.Name, Line: 1, Cause: "the declared encoding " + encoding + " is not known", Fix: "name the real one with encoding:"}
	}
	return readDocument(in, out, newXMLStream(newTextReader(content, in.Name, encoding)), nested.Options{Markup: true})
}

func declaredEncoding(start []byte) string {
	match := regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`).FindSubmatch(start)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if match == nil || strings.HasPrefix(strings.ToLower(string(match[1])), "utf") {
		return ""
	}
	return string(match[1])
}

// xmlStream gives a document's elements as objects, in the way that package nested describes.
type xmlStream struct {
	decoder *xml.Decoder
	input   *io.LimitedReader
	open    []xmlElement
	closed  bool
	// spaced says that the last text ended in white space.
	spaced bool
	// queue holds the tokens of the last tag, whose bytes are in names and text.
	queue       []nested.Token
	next        int
	names, text []byte
}

type xmlElement struct {
	name xml.Name
	line int64
	// preserve is xml:space="preserve", and inline that the element itself says so.
	preserve, inline bool
	parent           bool
}

func newXMLStream(text io.Reader) *xmlStream {
	s := &xmlStream{input: &io.LimitedReader{R: text}}
	s.decoder = xml.NewDecoder(s.input)
	s.decoder.Entity = xml.HTMLEntity
	s.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return s
}

func (s *xmlStream) Next() (*nested.Token, error) {
	if s.next == len(s.queue) {
		s.queue, s.next, s.names, s.text = s.queue[:0], 0, s.names[:0], s.text[:0]
		if err := s.readTag(); err != nil {
			return nil, err
		}
	}
	s.next++
	return &s.queue[s.next-1], nil
}

// readTag queues the next tag and the text before it.
func (s *xmlStream) readTag() error {
	s.input.N = table.MaxRowBytes
	for {
		at, _ := s.decoder.InputPos()
		line := int64(at)
		token, err := s.decoder.RawToken()
		if err != nil {
			return s.fault(err, line)
		}
		switch token := token.(type) {
		case xml.CharData:
			if len(s.open) > 0 {
				s.text = append(s.text, token...)
			} else if text := bytes.TrimSpace(token); len(text) > 0 {
				return notXML(line, "the text "+table.Excerpt(string(text))+" is outside the root element")
			}
		case xml.StartElement:
			return s.start(token, line)
		case xml.EndElement:
			return s.end(token.Name, line)
		}
	}
}

func (s *xmlStream) start(tag xml.StartElement, line int64) error {
	element, prefix := xmlElement{name: tag.Name, line: line}, tag.Name.Space
	switch {
	case s.closed:
		return notXML(line, "<"+qualified(tag.Name)+"> is a second root element")
	case len(s.open) == nested.MaxDepth:
		return nested.TooDeep(line)
	case len(s.open) > 0:
		parent := &s.open[len(s.open)-1]
		parent.parent, element.preserve, prefix = true, parent.preserve, parent.name.Space
		s.queueText(parent)
	}
	s.queue = append(s.queue, nested.Token{Shape: nested.Object, Spaced: s.spaced, Key: s.key("", tag.Name, prefix), Line: line})
	for _, attribute := range tag.Attr {
		switch name := attribute.Name; {
		case name == xml.Name{Space: "xml", Local: "space"}:
			element.preserve = attribute.Value == "preserve"
			element.inline = element.preserve
		case name.Space == "xmlns" || name.Space == "xsi" && name.Local != "type" || name == xml.Name{Local: "xmlns"}:
			// These are for parsers and validators, and hold no data.
		default:
			key := s.key(string(nested.AttributeMark), name, tag.Name.Space)
			s.queue = append(s.queue, nested.Token{Key: key, Value: table.RawValue([]byte(attribute.Value))})
		}
	}
	s.open = append(s.open, element)
	return nil
}

func (s *xmlStream) end(name xml.Name, line int64) error {
	if len(s.open) == 0 {
		return notXML(line, "</"+qualified(name)+"> closes nothing")
	}
	element := &s.open[len(s.open)-1]
	if element.name != name {
		return notXML(line, fmt.Sprintf("<%s> of line %d is closed by </%s>", qualified(element.name), element.line, qualified(name)))
	}
	s.queueText(element)
	s.queue = append(s.queue, nested.Token{Shape: nested.End, Spaced: s.spaced})
	s.open = s.open[:len(s.open)-1]
	s.closed = len(s.open) == 0
	return nil
}

func (s *xmlStream) queueText(of *xmlElement) {
	value := table.RawValue(bytes.Trim(s.text, xmlSpace))
	switch {
	case of.parent:
	case of.inline:
		value = table.TextValue(s.text)
	case of.preserve:
		value = table.RawValue(s.text)
	}
	isSpace := func(i int) bool { return len(s.text) > 0 && strings.IndexByte(xmlSpace, s.text[i]) >= 0 }
	if value.Kind != table.KindNull {
		s.queue = append(s.queue, nested.Token{Key: s.key(nested.TextKey, xml.Name{}, ""), Value: value, Spaced: isSpace(0)})
	}
	s.spaced = isSpace(len(s.text) - 1)
}

const xmlSpace = " \t\r\n"

// key spells a name. Its prefix is kept only where it differs from that of the element around it.
func (s *xmlStream) key(mark string, name xml.Name, around string) []byte {
	start := len(s.names)
	s.names = append(s.names, mark...)
	if name.Space != "" && name.Space != around {
		s.names = append(append(s.names, name.Space...), ':')
	}
	s.names = append(s.names, name.Local...)
	return s.names[start:]
}

func qualified(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

func notXML(line int64, cause string) *table.Error {
	return &table.Error{Line: line, Cause: "this is not XML: " + cause}
}

func (s *xmlStream) fault(err error, line int64) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	ended := errors.Is(err, io.EOF) || isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF")
	switch {
	case ended && s.input.N == 0:
		return tokenTooLong(line)
	case ended && len(s.open) > 0:
		element := s.open[len(s.open)-1]
		return &table.Error{Line: line, Fix: "it was probably cut short; get it again",
			Cause: fmt.Sprintf("the file ends before <%s> of line %d is closed", qualified(element.name), element.line)}
	case !isSyntax:
		return err
	}
	fault := notXML(int64(syntax.Line), syntax.Msg)
	if strings.Contains(syntax.Msg, "entity") {
		fault.Fix = "write a plain & as &amp;. Entities that a DTD declares are not expanded; xmllint --noent does that"
	}
	return fault
}
