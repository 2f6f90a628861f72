package suite

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// HasCoverage reports whether the run left any file that Uncovered would read.
func (r Run) HasCoverage() bool { return len(r.profiles()) > 0 || len(r.reports()) > 0 }

func (r Run) profiles() []string {
	names, _ := fs.Glob(r.Scratch, "out/*.cover") // the pattern is good
	return names
}

// Uncovered takes the changed lines of each file, in order, and returns those that hold code which
// no test ran. A file that no coverage report measured is left out; one that ran in full has no lines.
// A report that cannot be read to its end measures nothing.
func (r Run) Uncovered(changed map[string][]int) map[string][]int {
	ran := map[string]map[int]bool{}
	read := func(fsys fs.FS, name, dir string) {
		c := &coverage{tree: r.Tree, dir: dir, changed: changed, ran: map[string]map[int]bool{}}
		if readFile(fsys, name, c.read) != nil {
			return
		}
		for file, lines := range c.ran {
			for line, hit := range ran[file] {
				lines[line] = lines[line] || hit
			}
			ran[file] = lines
		}
	}
	for _, name := range r.profiles() {
		read(r.Scratch, name, ".")
	}
	for _, name := range r.reports() {
		read(r.Tree, name, path.Dir(name))
	}
	missed := map[string][]int{}
	for file, lines := range ran {
		maps.DeleteFunc(lines, func(_ int, hit bool) bool { return hit })
		missed[file] = slices.Sorted(maps.Keys(lines))
	}
	return missed
}

// coverage is one report, of which it keeps only the changed lines.
type coverage struct {
	tree       fs.FS
	dir        string // the report's
	changed    map[string][]int
	ran        map[string]map[int]bool
	name, file string // the current file, as the report and as the repository name it
}

func (c *coverage) read(in *bufio.Reader) error {
	switch formatOf(in) {
	case profileFormat:
		return eachLine(in, c.profileLine)
	case lcovFormat:
		return eachLine(in, c.lcovLine)
	case coberturaFormat:
		return c.cobertura(in)
	default:
		return nil
	}
}

func (c *coverage) enter(name string) {
	if name != c.name {
		c.name, c.file = name, locate(c.tree, c.dir, name)
	}
}

func (c *coverage) note(first, last int, hit bool) {
	lines, ok := c.changed[c.file]
	if !ok {
		return
	}
	if c.ran[c.file] == nil {
		c.ran[c.file] = map[int]bool{}
	}
	for i, _ := slices.BinarySearch(lines, first); i < len(lines) && lines[i] <= last; i++ {
		c.ran[c.file][lines[i]] = c.ran[c.file][lines[i]] || hit
	}
}

func (c *coverage) profileLine(line string) {
	var first, last, column, statements, hits int
	colon := strings.LastIndex(line, ":")
	if _, err := fmt.Sscanf(line[colon+1:], "%d.%d,%d.%d %d %d", &first, &column, &last, &column, &statements, &hits); err == nil && colon > 0 && statements > 0 {
		c.enter(line[:colon])
		c.note(first, last, hits > 0)
	}
}

func (c *coverage) lcovLine(line string) {
	var number int
	var hits float64
	if name, ok := strings.CutPrefix(line, "SF:"); ok {
		c.enter(name)
	} else if _, err := fmt.Sscanf(line, "DA:%d,%g", &number, &hits); err == nil {
		c.note(number, number, hits > 0)
	}
}

func (c *coverage) cobertura(in *bufio.Reader) error {
	const maxSources = 100
	var sources []string
	return eachElement(in, func(d *xml.Decoder, e xml.StartElement) error {
		switch e.Name.Local {
		case "source":
			var source string
			if err := d.DecodeElement(&source, &e); err != nil {
				return err
			}
			if len(sources) < maxSources {
				sources = append(sources, strings.TrimSpace(source))
			}
		case "class":
			c.file = ""
			for _, source := range append(sources, "") {
				if file := locate(c.tree, c.dir, path.Join(source, attribute(e, "filename"))); len(file) > len(c.file) {
					c.file = file
				}
			}
		case "line":
			var number int
			if _, err := fmt.Sscan(attribute(e, "number"), &number); err == nil {
				c.note(number, number, attribute(e, "hits") != "0")
			}
		}
		return nil
	})
}

// locate finds the file that a report in dir means, or returns "". The name may be absolute, an import
// path, or relative to a folder above the report, so the longest end of it that exists is the file.
func locate(tree fs.FS, dir, name string) string {
	for name = strings.TrimPrefix(path.Clean(name), "/"); name != "" && name != "."; _, name, _ = strings.Cut(name, "/") {
		for above := dir; ; above = path.Dir(above) {
			if info, err := fs.Stat(tree, path.Join(above, name)); err == nil && !info.IsDir() {
				return path.Join(above, name)
			}
			if above == "." {
				break
			}
		}
	}
	return ""
}
