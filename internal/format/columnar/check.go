package columnar

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/flow/internal/diag"
)

// The library allocates whatever a footer or a page's header asks for, and a
// request for more than the machine has ends the program. So both are checked first.

// Limits on one page, which is unpacked in memory.
const (
	maxPageBytes  = 512 << 20
	maxPageValues = 32 << 20
)

func checkFooter(content *io.SectionReader) error {
	var tail [8]byte
	if _, err := content.ReadAt(tail[:], content.Size()-8); err != nil || string(tail[4:]) != "PAR1" {
		return damaged(errors.New("it does not end in a footer"))
	}
	size := min(int64(binary.LittleEndian.Uint32(tail[:])), content.Size()-8)
	if _, err := structSize(bufio.NewReader(io.NewSectionReader(content, content.Size()-8-size, size))); err != nil {
		return damaged(fmt.Errorf("its footer: %w", err))
	}
	return nil
}

func checkPages(content *io.SectionReader, chunk *format.ColumnMetaData) error {
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		at = chunk.DictionaryPageOffset
	}
	buffered := bufio.NewReaderSize(nil, 512)
	for end := min(at+chunk.TotalCompressedSize, content.Size()); at < end; {
		buffered.Reset(io.NewSectionReader(content, at, end-at))
		size, err := structSize(buffered)
		var header format.PageHeader
		if err == nil {
			buffered.Reset(io.NewSectionReader(content, at, size))
			err = thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered)).Decode(&header)
		}
		if err != nil {
			return damaged(fmt.Errorf("a page's header: %w", err))
		}
		if chunk.Codec == format.Snappy && !snappyAgrees(content, at+size, &header) {
			return damaged(errors.New("a page is not as long as its header says"))
		}
		if at += size + int64(header.CompressedPageSize); header.CompressedPageSize < 0 || at > content.Size() {
			return damaged(fmt.Errorf("a page of %d bytes does not fit", header.CompressedPageSize))
		}
		values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if header.UncompressedPageSize > maxPageBytes || values > maxPageValues {
			return &diag.Error{Cause: fmt.Sprintf("a page unpacks to more than %d MiB, or %d million values", maxPageBytes>>20, maxPageValues>>20),
				Fix: "if the file is not damaged, write it with smaller pages or row groups"}
		}
	}
	return nil
}

// snappyAgrees checks the length that a Snappy block starts with, which the decoder allocates.
func snappyAgrees(content io.ReaderAt, at int64, header *format.PageHeader) bool {
	v2 := &header.DataPageHeaderV2.V
	levels := int64(v2.DefinitionLevelsByteLength) + int64(v2.RepetitionLevelsByteLength)
	if v2.IsCompressed.Valid && !v2.IsCompressed.V || levels >= int64(header.CompressedPageSize) {
		return true
	}
	var start [binary.MaxVarintLen32]byte
	n, _ := content.ReadAt(start[:], at+levels)
	length, _ := binary.Uvarint(start[:n])
	return length <= uint64(max(header.UncompressedPageSize, 0))
}

// structSize passes over a struct in Thrift's compact form, and fails unless its lists and strings are as long as they say.
func structSize(from *bufio.Reader) (int64, error) {
	p := thriftPass{from: from}
	p.value(thrift.STRUCT, 0)
	if errors.Is(p.err, io.EOF) {
		p.err = io.ErrUnexpectedEOF
	}
	return p.size, p.err
}

// thriftPass reads zeros after its first error.
type thriftPass struct {
	from *bufio.Reader
	size int64
	err  error
}

func (p *thriftPass) byte() (b byte) {
	if p.size++; p.err == nil {
		b, p.err = p.from.ReadByte()
	}
	return b
}

func (p *thriftPass) varint() (n uint64) {
	for shift, b := 0, byte(0x80); b >= 0x80; shift += 7 {
		b = p.byte()
		n |= uint64(b&0x7f) << shift
	}
	return n
}

func (p *thriftPass) skip(bytes uint64) {
	for ; bytes > 0 && p.err == nil; bytes-- {
		p.byte()
	}
}

func (p *thriftPass) value(kind thrift.Type, depth int) {
	const maxDepth = 32
	switch {
	case depth > maxDepth:
		p.err = errors.New("it is nested too deep")
	case kind == thrift.TRUE || kind == thrift.FALSE || kind == thrift.I8:
		p.byte()
	case kind == thrift.I16 || kind == thrift.I32 || kind == thrift.I64:
		p.varint()
	case kind == thrift.DOUBLE:
		p.skip(8)
	case kind == thrift.BINARY:
		p.skip(p.varint())
	case kind == thrift.LIST:
		head := p.byte()
		count := uint64(head >> 4)
		if count == 15 {
			count = p.varint()
		}
		for ; count > 0 && p.err == nil; count-- {
			p.value(thrift.Type(head&15), depth+1)
		}
	case kind == thrift.STRUCT:
		for head := p.byte(); head != 0; head = p.byte() {
			if head>>4 == 0 {
				p.varint() // the field's number
			}
			// A boolean field's value is its type.
			if field := thrift.Type(head & 15); field != thrift.TRUE && field != thrift.FALSE {
				p.value(field, depth+1)
			}
		}
	case p.err == nil:
		p.err = fmt.Errorf("it holds the unknown type %d", kind)
	}
}
