package pagesync

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const limit = 16 << 20

var errLimit = fmt.Errorf("a ledger may not be over the limit of %d MiB; move some of its text to another file", limit>>20)

// content is a file at one instant.
type content struct {
	path    string // with its links followed
	data    []byte
	info    fs.FileInfo // nil if there is no such file
	writing bool        // some process has it open for writing
}

func (c content) same(o content) bool {
	return c.path == o.path && (c.info == nil) == (o.info == nil) && bytes.Equal(c.data, o.data)
}

// spare is where the next page is prepared, and where the last one is after the exchange.
func (c content) spare() string {
	return filepath.Join(filepath.Dir(c.path), "."+filepath.Base(c.path)+".foreman")
}

// interrupted reports whether a rewrite is under way, or was killed.
func (c content) interrupted() bool {
	_, err := os.Lstat(c.spare())
	return err == nil
}

// readPage follows links, even to a file that is not there, but only to Markdown:
// a clone can bring a link, and must not aim foreman at a shell's profile.
func readPage(path string) (content, error) {
	for range 16 {
		target, err := os.Readlink(path)
		if err != nil {
			if !strings.EqualFold(filepath.Ext(path), ".md") {
				return content{}, fmt.Errorf("it links to %s; foreman follows a link only to a .md file", path)
			}
			return read(path)
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return content{}, err
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return content{}, errors.New("its links go round in a loop; replace it with a file")
}

func read(path string) (content, error) {
	c := content{path: path}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return c, err
	case !info.Mode().IsRegular():
		return c, errors.New("it is not a plain file; move it away")
	case info.Size() > limit:
		return c, errLimit
	}
	// Asked first: a writer that has closed by now has left all its bytes for the read.
	c.writing = openForWriting(f)
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return c, err
	}
	if buf.Len() > limit {
		return c, errLimit
	}
	c.data = buf.Bytes()
	c.info, err = f.Stat() // again, so that its time is no older than those bytes
	return c, err
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
