package archive

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const tarBlock = 512

func decompress(stream io.Reader, start []byte) (io.ReadCloser, error) {
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(stream)
	case bytes.HasPrefix(start, []byte("BZh")):
		return io.NopCloser(bzip2.NewReader(stream)), nil
	case bytes.HasPrefix(start, []byte("\xfd7zX")):
		plain, err := xz.NewReader(stream)
		return io.NopCloser(plain), err
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		plain, err := zstd.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return plain.IOReadCloser(), nil
	}
	return io.NopCloser(stream), nil
}

func (u *unpacker) tar(stream io.Reader, start []byte) error {
	plain, err := decompress(stream, start)
	if err != nil {
		return err
	}
	defer plain.Close()
	var offset int64
	members := tar.NewReader(meter{plain, func(n int64) error { offset += n; return nil }})
	for {
		before := offset
		header, err := members.Next()
		switch {
		case before == 0 && (errors.Is(err, tar.ErrHeader) || offset < tarBlock && (err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF))):
			return ErrNotArchive
		case err == io.EOF && offset-before < tarBlock:
			// The library does not miss the empty blocks that end an archive.
			return io.ErrUnexpectedEOF
		case err == io.EOF:
			// The compression's checksum comes last, and so does a download's failure.
			_, err = io.Copy(io.Discard, meter{plain, u.grow})
			return err
		case err != nil:
			return err
		}
		mode, target := header.FileInfo().Mode(), linkTarget(header.Name, header.Linkname)
		if header.Typeflag == tar.TypeLink {
			mode, target = fs.ModeSymlink, header.Linkname
		}
		if header.Typeflag != tar.TypeXGlobalHeader {
			if err := u.member(header.Name, mode, target, members); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, meter{members, u.grow}); err != nil {
			return err
		}
	}
}
