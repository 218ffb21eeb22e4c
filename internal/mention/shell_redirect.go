package mention

import "strings"

func (s *shell) redirect(c *command) {
	start := s.at
	for s.at++; s.at < start+3 && strings.IndexByte("<>&|", s.peek(0)) >= 0; {
		s.at++
	}
	operator := s.text[start:s.at]
	if operator == "<<" {
		s.startDocument()
		return
	}
	switch word, ok := s.nextWord(); {
	case !ok || word == unknown || strings.HasSuffix(operator, "&") && isNumber(word):
	case operator == "<<<":
		c.text = plain(word)
	case operator[0] == '<':
		s.readWord(c.input, None)
		c.input = word
	default:
		s.writeWord(strings.ReplaceAll(word, blank, " "))
		// A here-document that is written to a script is in the script's language.
		if s.reader.language == None {
			s.reader.language = OfName(word)
		}
	}
}

func (s *shell) startDocument() {
	indents := s.peek(0) == '-'
	if indents {
		s.at++
	}
	s.skipBlanks()
	start := s.at
	if end, ok := s.nextWord(); ok {
		s.documents = append(s.documents, document{plain(end), strings.ContainsAny(s.text[start:s.at], `'"\`), indents})
	}
}

// readDocuments reads the here-documents of the line that has just ended.
func (s *shell) readDocuments() {
	documents, reader := s.documents, s.reader
	s.documents, s.reader.language, s.reader.search = nil, None, ""
	for _, d := range documents {
		start, end := s.at, s.at
		for line := range strings.Lines(s.text[start:]) {
			s.at += len(line)
			if line = strings.TrimSuffix(line, "\n"); line == d.end || d.indents && strings.TrimLeft(line, "\t") == d.end {
				break
			}
			end = s.at
		}
		if text := s.text[start:end]; d.literal {
			s.embedded(reader.language, s.pasted(text), reader.search)
		} else {
			s.embedded(reader.language, plain(s.expandText(text)), reader.search)
		}
	}
}
