package format

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// IsCompressed goes by the name's extension.
func IsCompressed(name string) bool { return splitName(name).compression != "" }

// Unpack gives use the content of the local file at path, without the compression that name has.
// For a zip file it is called once for each member, in the order of their names.
func Unpack(name, path string, use func(content io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	switch compression := splitName(name).compression; compression {
	case "":
		return use(file)
	case ".zip":
		return unpackZip(file, name, use)
	default:
		content, err := decompress(file, compression, name)
		if err != nil {
			return err
		}
		defer content.Close()
		return use(content)
	}
}

func unpackZip(file *os.File, name string, use func(io.Reader) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := openZip(file, info.Size(), name)
	if err != nil {
		return err
	}
	// All members count towards one limit.
	content := &expanding{source: name, stored: &counted{bytes: info.Size()}}
	for _, member := range slices.SortedStableFunc(slices.Values(archive.File), func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) }) {
		if isClutter(member) {
			continue
		}
		if content.ReadCloser, err = member.Open(); err != nil {
			return content.damaged(err)
		}
		if err := errors.Join(use(content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
