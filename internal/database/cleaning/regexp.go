package cleaning

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A query's patterns are few, unless they come from a column.
const cachedPatterns = 1024

// patternCache saves compiling a pattern for every row.
type patternCache map[string]*regexp.Regexp

// prepare gives no pattern if either argument is NULL.
func (c patternCache) prepare(value, pattern any) (string, *regexp.Regexp, error) {
	source, ok := asText(pattern)
	if !ok {
		return "", nil, nil
	}
	compiled := c[source]
	if compiled == nil {
		var err error
		if compiled, err = regexp.Compile(source); err != nil {
			return "", nil, fmt.Errorf("%w (patterns follow RE2: no look-around, no back-references)", err)
		}
		if len(c) >= cachedPatterns {
			clear(c)
		}
		c[source] = compiled
	}
	text, ok := asText(value)
	if !ok {
		return "", nil, nil
	}
	return text, compiled, nil
}

// operator is what SQLite calls for "value REGEXP pattern".
func (c patternCache) operator(pattern, value any) (any, error) { return c.like(value, pattern) }

func (c patternCache) like(value, pattern any) (any, error) {
	text, compiled, err := c.prepare(value, pattern)
	if compiled == nil {
		return nil, err
	}
	return compiled.MatchString(text), nil
}

func (c patternCache) extract(value, pattern any, rest ...any) (any, error) {
	name, err := optional("regexp_extract", rest, "0")
	if err != nil {
		return nil, err
	}
	text, compiled, err := c.prepare(value, pattern)
	if compiled == nil {
		return nil, err
	}
	group, err := strconv.Atoi(name)
	if err != nil {
		group = compiled.SubexpIndex(name)
	}
	if group < 0 || group > compiled.NumSubexp() {
		return nil, fmt.Errorf("regexp_extract: the pattern %s has no group %s", compiled, name)
	}
	match := compiled.FindStringSubmatchIndex(text)
	if match == nil || match[2*group] < 0 {
		return nil, nil
	}
	return text[match[2*group]:match[2*group+1]], nil
}

func (c patternCache) replace(value, pattern, replacement any) (any, error) {
	text, compiled, err := c.prepare(value, pattern)
	with, ok := asText(replacement)
	if compiled == nil || !ok {
		return nil, err
	}
	template, err := goTemplate(with, compiled)
	if err != nil {
		return nil, err
	}
	return compiled.ReplaceAllString(text, template), nil
}

// goTemplate takes both usual spellings of a group, \1 and $1. Go's own would read $1st as a group named "1st".
func goTemplate(replacement string, pattern *regexp.Regexp) (string, error) {
	var template strings.Builder
	for i := 0; i < len(replacement); i++ {
		char, next := replacement[i], byte(0)
		if i+1 < len(replacement) {
			next = replacement[i+1]
		}
		if (char == '\\' || char == '$') && '0' <= next && next <= '9' {
			if int(next-'0') > pattern.NumSubexp() {
				return "", fmt.Errorf(`regexp_replace: the pattern %s has no group %c; write \$ or \\ for the sign itself`, pattern, next)
			}
			template.WriteString("${" + string(next) + "}")
			i++
			continue
		}
		if char == '\\' && (next == '\\' || next == '$') {
			char = next
			i++
		}
		if char == '$' {
			template.WriteByte('$')
		}
		template.WriteByte(char)
	}
	return template.String(), nil
}
