package verify

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// fileDiff is what the header of one file in a diff says.
type fileDiff struct {
	from, to string
	created  bool
	deleted  bool
	binary   bool
}

// diffLine is a line of a hunk.
type diffLine struct {
	op     byte // '+', '-' or ' '
	number int  // in the old file for '-', else in the new
	was    int  // in the old file
	text   string
	opens  bool   // it is the first of its hunk
	under  string // the heading that git gave its hunk
}

// walkDiff streams a git diff, calling onFile once for each file, before its
// lines. It keeps only the start of a long line, so its memory is constant.
func walkDiff(diff io.Reader, onFile func(fileDiff), onLine func(diffLine)) error {
	var (
		header           *fileDiff // until it is reported
		oldLine, newLine int
		oldLeft, newLeft int
		opens            bool
		heading          string
	)
	report := func() {
		if header != nil {
			onFile(*header)
			header = nil
		}
	}
	in := bufio.NewReaderSize(diff, 16<<10)
	for {
		line, err := readLine(in)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("reading the diff: %w", err)
		}
		switch {
		case strings.HasPrefix(line, `\`): // no newline at the end of the file
		case oldLeft > 0 || newLeft > 0:
			l := diffLine{op: ' ', number: newLine, was: oldLine, opens: opens, under: heading}
			if line != "" { // git can drop the space of a blank context line
				l.op, l.text = line[0], line[1:]
			}
			if !strings.ContainsRune("+- ", rune(l.op)) {
				return fmt.Errorf("the diff has a hunk that ends early, at %.60q", line)
			}
			if l.op == '-' {
				l.number = oldLine
			} else {
				newLine, newLeft = newLine+1, newLeft-1
			}
			if l.op != '+' {
				oldLine, oldLeft = oldLine+1, oldLeft-1
			}
			onLine(l)
			opens = false
		case strings.HasPrefix(line, "diff --git "):
			report()
			// The two names are the same unless rename or copy lines follow.
			names := line[len("diff --git "):]
			name := strings.TrimPrefix(unquote(names[min(len(names), len(names)/2+1):]), "b/")
			header = &fileDiff{from: name, to: name}
		case strings.HasPrefix(line, "@@ -"):
			report()
			old, rest, _ := strings.Cut(line[len("@@ -"):], " +")
			added, under, _ := strings.Cut(rest, " ")
			oldLine, oldLeft = hunkRange(old)
			newLine, newLeft = hunkRange(added)
			opens, heading = true, under
		case header != nil:
			header.read(line)
		}
	}
	if oldLeft > 0 || newLeft > 0 {
		return errors.New("the diff is cut short inside a hunk")
	}
	report()
	return nil
}

func (f *fileDiff) read(line string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		f.from = unquote(name)
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		f.to = unquote(name)
	} else if name, ok := strings.CutPrefix(line, "copy to "); ok {
		f.from, f.to = unquote(name), unquote(name)
	} else if strings.HasPrefix(line, "new file mode ") {
		f.created = true
	} else if strings.HasPrefix(line, "deleted file mode ") {
		f.deleted = true
	} else if strings.HasPrefix(line, "Binary files ") {
		f.binary = true
	}
}

func readLine(in *bufio.Reader) (string, error) {
	start, more, err := in.ReadLine()
	line := string(start)
	for more && err == nil {
		if _, more, err = in.ReadLine(); errors.Is(err, io.EOF) {
			return line, nil
		}
	}
	return line, err
}

func unquote(name string) string {
	if s, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return s
	}
	return name
}

// hunkRange reads "start,count", where the count defaults to one.
func hunkRange(s string) (start, count int) {
	count = 1
	_, _ = fmt.Sscanf(s, "%d,%d", &start, &count) // a missing count stops the scan, as meant
	return start, count
}
