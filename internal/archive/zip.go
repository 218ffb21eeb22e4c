package archive

import (
	"archive/zip"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
)

const (
	zipBzip2     = 12
	zipEncrypted = 1
)

// zip has to seek, so an archive that is not a local file is first copied to one that has no name.
func (u *unpacker) zip(archive, stream io.Reader) error {
	if file, ok := archive.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			u.packed = info.Size()
			return u.zipMembers(file, u.progress)
		}
	}
	file, err := os.CreateTemp(u.folder, "")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if _, err := io.Copy(file, stream); err != nil {
		return err
	}
	return u.zipMembers(file, func(int64) {})
}

func (u *unpacker) zipMembers(file *os.File, progress func(bytes int64)) error {
	members, err := zip.NewReader(file, u.packed)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("the archive is cut short or damaged")
	} else if err != nil {
		return err
	}
	members.RegisterDecompressor(zip.Deflate, flate.NewReader)
	members.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	members.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	var declared float64
	for _, entry := range members.File {
		declared += float64(entry.UncompressedSize64)
	}
	if declared > float64(u.free+maxRatio*u.packed) {
		return errTooLarge()
	}
	var done float64
	for _, entry := range members.File {
		err := u.zipMember(entry, func(n int64) error {
			done += float64(n)
			progress(int64(done / max(declared, 1) * float64(u.packed)))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) zipMember(entry *zip.File, count func(n int64) error) error {
	name, mode := entry.Name, entry.Mode()
	if !utf8.ValidString(name) {
		// This is the format's own encoding, and it has a letter for every byte.
		name, _ = charmap.CodePage437.NewDecoder().String(name)
	}
	// Windows PowerShell writes its own separator.
	if name = strings.ReplaceAll(name, `\`, "/"); strings.HasSuffix(name, "/") {
		return nil
	}
	if entry.Flags&zipEncrypted != 0 {
		return fmt.Errorf("its member %q has a password: unpack it in a shell step", name)
	}
	content, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return fmt.Errorf("its member %q is packed by method %d, which flow lacks: unpack it in a shell step", name, entry.Method)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	var target []byte
	if mode&fs.ModeSymlink == 0 {
		// zip gives what it read from a pipe the pipe's mode.
		mode &^= fs.ModeNamedPipe
	} else if target, err = io.ReadAll(io.LimitReader(content, 4096)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return u.member(name, mode, linkTarget(name, string(target)), meter{content, count})
}
