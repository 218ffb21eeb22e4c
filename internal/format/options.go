package format

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/flow/internal/table"
)

// Option is one of a step's options. "-header" is {"header", "false"}.
type Option struct{ Key, Value string }

// ReadOptions are the options of [load]. The zero value reads by the default rules.
// Callers set the embedded Existing, Known, SettleFirst and callbacks themselves.
type ReadOptions struct {
	table.Rules
	// Format overrides the extension.
	Format string
	// Delimiter and Quote are recognised when empty, and may be None.
	Delimiter, Quote string
	// Backslash says that \" stands for a quote inside quotes.
	Backslash bool
	Encoding  string
	// Skip is the number of lines above the header. Unless HasSkip is set, a title is recognised.
	Skip    int
	HasSkip bool
	// NoHeader is -header, and HasHeader is +header.
	NoHeader, HasHeader bool
	Sheet               string
	// Rows is the path to the records in a nested format.
	Rows string
	// Progress, if set, is called now and then from the reading goroutine. The
	// bytes are those of the sources as stored; total is 0 if a size is not known.
	Progress func(rows, bytes, total int64)
}

// None, as a delimiter or a quote, says that the file has none.
const None = "none"

// ReadKeys lists the options that ParseReadOptions reads.
func ReadKeys() []string { return append(FileKeys(), "null", "decimal", "dates", "bad", "source") }

// FileKeys lists those of ReadKeys that say how a file is laid out. The others apply to a table's rows too.
func FileKeys() []string {
	return []string{"format", "delimiter", "quote", "escape", "encoding", "skip", "header", "sheet", "rows"}
}

// ParseReadOptions builds and vets the options of a step, and passes over keys
// that are not in ReadKeys. body lists the columns; it may be empty, and its
// first line is line firstLine of file.
func ParseReadOptions(options []Option, body, file string, firstLine int) (ReadOptions, error) {
	var o ReadOptions
	for _, option := range options {
		if err := o.set(option.Key, option.Value); err != nil {
			return o, err
		}
	}
	if o.Quote != "" && o.Quote != None && strings.Contains(o.Delimiter, o.Quote) {
		return o, fmt.Errorf("delimiter: and quote: both hold %s", o.Quote)
	}
	var err error
	o.Body, err = table.ParseBody(body, file, firstLine)
	return o, err
}

func (o *ReadOptions) set(key, value string) (err error) {
	wrong := func(want string) error { return fmt.Errorf("%s: takes %s, not %q", key, want, value) }
	word := strings.ToLower(value)
	switch key {
	case "format":
		o.Format = value
		_, err = chosen(key, value, readable)
	case "delimiter":
		o.Delimiter, err = parseDelimiter(value)
	case "quote":
		if o.Quote = value; value == "" || word == None || word == "false" {
			o.Quote = None
		} else if len(value) != 1 || value[0] <= ' ' {
			return wrong("one ASCII character, or none")
		}
	case "escape":
		if o.Backslash = true; word != "backslash" && value != `\` {
			return wrong("backslash")
		}
	case "encoding":
		o.Encoding = value
		_, err = encodingNamed(value)
	case "skip":
		o.HasSkip = true
		if o.Skip, err = strconv.Atoi(value); err != nil || o.Skip < 0 {
			return wrong("a number of lines")
		}
	case "header":
		if o.HasHeader, o.NoHeader = word == "true", word == "false"; o.HasHeader == o.NoHeader {
			return fmt.Errorf("write +header or -header, not header:%s; skip: passes over lines above the header", value)
		}
	case "sheet":
		o.Sheet = value
	case "rows":
		o.Rows = value
	case "null":
		o.Nulls = append(o.Nulls, strings.Split(value, ",")...)
	case "decimal":
		switch word {
		case ",", "comma":
			o.Decimal = ','
		case ".", "point", "dot":
			o.Decimal = '.'
		default:
			return wrong("comma or point")
		}
	case "dates":
		if o.Dates = table.DateOrder(word); !o.Dates.Valid() {
			return wrong("dmy, mdy or epoch")
		}
	case "bad":
		bad, ok := map[string]table.Bad{"fail": table.BadFail, "null": table.BadNull, "skip": table.BadSkip}[word]
		if o.Bad = bad; !ok {
			return wrong("fail, null or skip")
		}
	case "source":
		if o.SourceColumn = table.CleanName(value); o.SourceColumn == "" {
			return wrong("a column's name")
		}
	}
	return err
}

func parseDelimiter(value string) (string, error) {
	names := map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", None: None}
	if delimiter, ok := names[strings.ToLower(value)]; ok {
		return delimiter, nil
	}
	if value == "" || strings.ContainsAny(value, "\r\n\"") {
		return "", fmt.Errorf(`delimiter: takes the text between cells, such as ";" or tab, not %q`, value)
	}
	return value, nil
}

// WriteOptions say how rows are written. The zero value goes by the name's extension.
type WriteOptions struct {
	// To overrides the extension.
	To string
	// Delimiter, NoHeader and Encoding are for callers that want another dialect
	// of a text format. A step's options of those names describe its inputs.
	Delimiter string
	NoHeader  bool
	Encoding  string
	// Title names the rows where a format has a place for it, as a sheet or a page does. Write fills it from the name.
	Title string
}

// ParseWriteOptions builds and vets the options of a step, and passes over any key but "to".
func ParseWriteOptions(options []Option) (WriteOptions, error) {
	var o WriteOptions
	for _, option := range options {
		if option.Key != "to" {
			continue
		}
		// Blobs go to a folder, through WriteBlobs.
		if o.To = strings.ToLower(option.Value); o.To != "blob" {
			if _, err := chosen("to", o.To, writable); err != nil {
				return o, err
			}
		}
	}
	return o, nil
}
