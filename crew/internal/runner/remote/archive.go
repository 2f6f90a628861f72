package remote

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// archive writes a file or folder of the user's machine as a tar archive, under another name and with no owner.
// With follow, a link to a file is written as that file.
func archive(to io.Writer, from, name string, follow bool) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	out := tar.NewWriter(to)
	err = filepath.Walk(from, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if target, err := os.Stat(file); follow && err == nil && target.Mode().IsRegular() {
			info = target
		}
		header := &tar.Header{Name: path.Join(name, file[len(from):]), Mode: int64(info.Mode().Perm())}
		switch {
		case header.Name == ".":
			return nil
		case info.IsDir():
			header.Typeflag, header.Mode = tar.TypeDir, 0o755
		case info.Mode().Type() == fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = os.Readlink(file); err != nil {
				return err
			}
		case info.Mode().IsRegular():
			header.Size = info.Size()
			return addFile(out, header, file)
		default:
			return errors.New("it is neither a file nor a folder")
		}
		return out.WriteHeader(header)
	})
	return errors.Join(err, out.Close())
}

func addFile(out *tar.Writer, header *tar.Header, file string) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(out, in, header.Size)
	return err
}
