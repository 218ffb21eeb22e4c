package mention

import "strings"

// shell reads shell text as commands. It takes any text, and reports no error.
type shell struct {
	*finder
	text string
	at   int
	// isBody says that the text is a step's own, in which flow pastes $[name].
	isBody bool
	// nesting counts the conditions, loops and functions around this point.
	nesting int
	// optional says that the command follows && or ||.
	optional bool
	// documents are the here-documents that start on the next line, and reader is what will read them.
	documents []document
	reader    reader
	// printed is what the last command prints, where that can be told.
	printed string
	pushed  []place
}

type document struct {
	end              string
	literal, indents bool
}

// reader is a program that takes its code on standard input.
type reader struct {
	language Language
	search   string
}

// command is a simple command as far as it has been read.
type command struct {
	words []string
	// input and text are what follows < and <<<.
	input, text string
	// undo restores the variables that were set for this command alone.
	undo []setting
}

func (s *shell) peek(ahead int) byte {
	if s.at+ahead < len(s.text) {
		return s.text[s.at+ahead]
	}
	return 0
}

func (s *shell) skip(count int) { s.at = min(s.at+count, len(s.text)) }

// skipBlanks also passes a comment, and a backslash that ends a line.
func (s *shell) skipBlanks() {
	for {
		switch c := s.peek(0); {
		case c == ' ' || c == '\t' || c == '\r':
			s.at++
		case c == '\\' && s.peek(1) == '\n':
			s.at += 2
		case c == '#':
			s.at += lineLength(s.text[s.at:])
		default:
			return
		}
	}
}

func lineLength(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

// list reads commands to the end of the text, or past the ")" that closes them.
func (s *shell) list(closes bool) {
	c := command{words: make([]string, 0, 8)}
	for s.skipBlanks(); s.at < len(s.text); s.skipBlanks() {
		switch first, second := s.peek(0), s.peek(1); {
		case (first == '<' || first == '>') && second != '(', first == '&' && second == '>':
			s.redirect(&c)
		case first == '(':
			s.parenthesis(&c)
		case first == '\n' || first == ';' || first == '&' || first == '|' || first == ')':
			s.finish(&c)
			if s.at++; first == ')' && closes {
				return
			}
			s.separator(first, second)
		default:
			s.addWord(&c)
		}
	}
	s.finish(&c)
}

func (s *shell) separator(first, second byte) {
	s.optional = first == second && (first == '&' || first == '|')
	switch {
	case s.optional:
		s.skip(1)
	case first == '\n':
		s.readDocuments()
	case first == ';' && (second == ';' || second == '&'):
		s.casePattern()
	}
}

func (s *shell) addWord(c *command) {
	start := s.at
	if len(c.words) == 0 || declares(c.words[0]) {
		if s.assignment(c) {
			return
		}
	}
	word := s.word()
	switch raw := s.text[start:s.at]; {
	case isNumber(raw) && (s.peek(0) == '<' || s.peek(0) == '>'):
	case len(c.words) == 0 && s.keyword(raw):
	case strings.Contains(word, blank) && !strings.Contains(word, openList):
		c.words = append(c.words, s.fields(word)...)
	case word != "" || raw[0] != '$':
		c.words = append(c.words, word)
	}
}

// keyword reads what belongs to a reserved word, and reports whether word is one.
func (s *shell) keyword(word string) bool {
	switch word {
	case "then", "else", "elif", "do", "!":
	case "if", "while", "until", "{":
		s.nesting++
	case "fi", "done", "esac", "}":
		s.nesting = max(0, s.nesting-1)
	case "for", "select":
		s.loop()
		s.nesting++
	case "case":
		s.nesting++
		s.nextWord()
		s.nextWord()
		s.casePattern()
	case "function":
		s.nextWord()
	case "[[":
		s.condition()
	default:
		return false
	}
	return true
}

// nextWord gives the next word of this command, if there is one.
func (s *shell) nextWord() (string, bool) {
	if s.skipBlanks(); s.at == len(s.text) || endsWord(s.peek(0)) && !s.atProcess() {
		return "", false
	}
	return s.word(), true
}

func (s *shell) loop() {
	name, _ := s.nextWord()
	var values []string
	if word, _ := s.nextWord(); word == "in" {
		for word, ok := s.nextWord(); ok; word, ok = s.nextWord() {
			values = s.appendValues(values, word)
		}
	}
	s.set(name, anyOf(values))
}

// casePattern passes the patterns of one branch of a case, which are not globs.
func (s *shell) casePattern() {
	for s.skipBlanks(); s.at < len(s.text) && identifier(s.text[s.at:]) != "esac"; s.skipBlanks() {
		if _, ok := s.nextWord(); !ok {
			if s.skip(1); s.text[s.at-1] == ')' {
				return
			}
		}
	}
}

// condition reads up to "]]". In there nothing is a glob or a redirection.
func (s *shell) condition() {
	for s.at < len(s.text) {
		if word, ok := s.nextWord(); !ok {
			s.skip(1)
		} else if word == "]]" {
			return
		} else if !isOperator(word) {
			s.use(quote(word), s.argument)
		}
	}
}

func (s *shell) parenthesis(c *command) {
	switch {
	case s.peek(1) == '(' && s.arithmetic():
	case len(c.words) > 0:
		// A function is being defined.
		c.words = c.words[:0]
		s.at++
		if s.skipBlanks(); s.peek(0) == ')' {
			s.at++
		}
	default:
		s.at++
		s.subshell()
	}
}

// subshell reads past the closing ")", and gives what the commands print.
func (s *shell) subshell() string {
	if s.depth >= deepest {
		s.at = len(s.text)
		return unknown
	}
	outer, nesting, optional := s.place, s.nesting, s.optional
	s.depth++
	s.printed, s.nesting, s.optional = unknown, 0, false
	s.list(true)
	s.depth--
	s.place, s.nesting, s.optional = outer, nesting, optional
	return s.printed
}

// arithmetic passes the ((…)) that starts here. It is false for two subshells, as in ((a); b).
func (s *shell) arithmetic() bool {
	end := closing(s.text, s.at+1, '(', ')')
	if !s.spend(end-s.at) || end+1 < len(s.text) && s.text[end+1] == ')' {
		s.expandText(s.text[s.at:end])
		s.at = end
		s.skip(2)
		return true
	}
	return false
}

// closing is the place of the bracket that closes the one at start, or the end of the text.
func closing(text string, start int, open, shut byte) int {
	depth := 0
	for at := start; at < len(text); at++ {
		switch text[at] {
		case open:
			depth++
		case shut:
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return len(text)
}
