package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func ending(err error) string {
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return syntax.Msg
	}
	return err.Error()
}

func scanned(r io.Reader) (tokens []string) {
	for s := New(r, 1<<30); ; {
		t, err := s.Next()
		if err != nil {
			return append(tokens, ending(err))
		}
		tokens = append(tokens, fmt.Sprintf("%d %q %q", t.Kind, t.Data, t.Attributes))
	}
}

func decoded(document string) (tokens []string) {
	d := xml.NewDecoder(strings.NewReader(document))
	d.Entity, d.CharsetReader = xml.HTMLEntity, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		var t Token
		token, err := d.RawToken()
		switch token := token.(type) {
		case nil:
			return append(tokens, ending(err))
		case xml.CharData:
			t.Data = token
		case xml.EndElement:
			t.Kind, t.Data = End, joined(token.Name)
		case xml.StartElement:
			t.Kind, t.Data = Start, joined(token.Name)
			for _, a := range token.Attr {
				t.Attributes = append(t.Attributes, Attribute{joined(a.Name), []byte(a.Value)})
			}
		default:
			continue
		}
		tokens = append(tokens, fmt.Sprintf("%d %q %q", t.Kind, t.Data, t.Attributes))
	}
}

func agrees(t *testing.T, document string) {
	want := strings.Join(decoded(document), "\n")
	for _, r := range []io.Reader{strings.NewReader(document), iotest.OneByteReader(strings.NewReader(document))} {
		if got := strings.Join(scanned(r), "\n"); got != want {
			t.Fatalf("%.200q\ngot\n%.500s\nwant\n%.500s", document, got, want)
		}
	}
}

func pieces() (good, bad []string) {
	return []string{"<a>", "</a>", "<x:b c='1' d:e=\"é/\"/>", "<é f = 'g'/>", "<a b='&lt;\r\n\"'>", "</a >", "text", "😀\uFFFD", "\r\n", "\r", "\n\t", "&amp;", "]",
			"<![CDATA[<]]>", "<!-- - -->", "<?xml version='1.0' encoding='latin1'?>", "<!DOCTYPE a [<!ENTITY b 'c'>]>"},
		[]string{"<", ">", "/", "=", "'", "\"", ":", " ", "<a", "</", "b=", "1", "&", "]]>", "\x01", "\xff", "\uFFFF"}
}

func TestTokensAreTheLibrarys(t *testing.T) {
	good, bad := pieces()
	r := rand.New(rand.NewPCG(1, 1))
	document := func(from []string, size int) string {
		var text strings.Builder
		for range size {
			text.WriteString(from[r.IntN(len(from))])
		}
		return text.String()
	}
	agrees(t, document(good, 20_000))
	for range 1500 {
		agrees(t, document(append(good, bad...), 6))
	}
}

func FuzzTokensAreTheLibrarys(f *testing.F) {
	good, _ := pieces()
	for _, piece := range good {
		f.Add("<r>" + piece + "</r> ")
	}
	f.Fuzz(agrees)
}

func TestLinesAndTheLimit(t *testing.T) {
	s := New(strings.NewReader(strings.Repeat("<a>&lt;\n</a>\r\n", 10_000)+strings.Repeat("x", 200_000)), 100_000)
	var err error
	for err == nil {
		_, err = s.Next()
	}
	if !errors.Is(err, ErrTooLong) || s.Line() != 20_001 {
		t.Errorf("got %v on line %d", err, s.Line())
	}
}
