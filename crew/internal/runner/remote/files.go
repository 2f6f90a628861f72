package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// folder is a folder of a box, as an fs.FS. Open is for files; a folder is read with fs.ReadDir.
type folder struct {
	machine machine
	dir     string
}

func (w *workspace) Files(dir string) fs.FS { return folder{machine{w}, dir} }

// at gives f the whole path of a name, if that is a valid one.
func at[T any](in folder, name string, f func(string) (T, error)) (none T, err error) {
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return f(path.Join(in.dir, name))
}

func (f folder) Lstat(name string) (fs.FileInfo, error) { return at(f, name, f.machine.Lstat) }

func (f folder) Stat(name string) (fs.FileInfo, error) {
	return at(f, name, func(whole string) (fs.FileInfo, error) { return f.machine.describe(whole, "describe", "-L") })
}

func (f folder) ReadLink(name string) (string, error) {
	out, err := at(f, name, func(whole string) (string, error) { return f.machine.onFile(nil, "readlink", whole) })
	return strings.TrimSuffix(out, "\n"), err
}

func (f folder) Open(name string) (fs.File, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	copied, err := f.machine.w.download(context.Background(), "read_file", path.Join(f.dir, name))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file{copied, info}, nil
}

func (f folder) ReadDir(name string) (entries []fs.DirEntry, err error) {
	out, err := at(f, name, func(whole string) (string, error) { return f.machine.onFile(nil, "list_folder", whole) })
	for _, entry := range names(out) {
		info, lost := f.Lstat(path.Join(name, path.Base(entry)))
		if lost == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		} else if !errors.Is(lost, fs.ErrNotExist) {
			return nil, lost
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, err
}

// file is a copy of a box's file.
type file struct {
	*os.File
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

// info is an fs.FileInfo.
type info struct {
	name string
	size int64
	mode fs.FileMode
	time time.Time
}

// readInfo reads what the script's describe prints, such as "81a4 12 1700000000 2023-11-14 22:13:20.25 +0000".
func readInfo(name, line string) (info, error) {
	var mode uint32
	var unix int64
	var day, clock string
	i := info{name: name}
	if _, err := fmt.Sscanf(line, "%x %d %d %s %s", &mode, &i.size, &unix, &day, &clock); err != nil {
		return i, fmt.Errorf("stat in the workspace printed %.80q: %w", line, err)
	}
	_, fraction, _ := strings.Cut(clock, ".")
	nanoseconds, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64)
	kind, known := map[uint32]fs.FileMode{0o04: fs.ModeDir, 0o10: 0, 0o12: fs.ModeSymlink}[mode>>12]
	if !known {
		kind = fs.ModeIrregular
	}
	i.mode, i.time = kind|fs.FileMode(mode).Perm(), time.Unix(unix, nanoseconds)
	return i, nil
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return i.time }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (info) Sys() any             { return nil }
