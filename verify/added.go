package verify

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

const maxAddedLines = 1 << 20

// AddedLines reads a git diff with a/ and b/ prefixes, and returns the numbers of the lines that it
// adds to each file that is not a test, in order. It stops after about a million lines.
func AddedLines(diff io.Reader) (map[string][]int, error) {
	added, count := map[string][]int{}, 0
	var file string
	var test bool
	err := walkDiff(diff, func(f fileDiff) { file, test = f.to, IsTest(f.to) }, func(l diffLine) {
		if l.op == '+' && !test && count < maxAddedLines {
			added[file] = append(added[file], l.number)
			count++
		}
	})
	return added, err
}

// LineRanges words each file's lines, which are in order, as in "cart.go: 4-6, 9". It names at most 50 files.
func LineRanges(files map[string][]int) (said []string) {
	const mostFiles, mostBytes = 50, 300
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if len(said) == mostFiles {
			return append(said, "and "+text.Count(len(files)-mostFiles, "more file"))
		}
		var ranges []string
		for lines := files[file]; len(lines) > 0; {
			n := 1
			for n < len(lines) && lines[n] == lines[n-1]+1 {
				n++
			}
			span := strconv.Itoa(lines[0])
			if n > 1 {
				span += "-" + strconv.Itoa(lines[n-1])
			}
			ranges, lines = append(ranges, span), lines[n:]
		}
		said = append(said, text.Line(file)+": "+text.Clip(strings.Join(ranges, ", "), mostBytes))
	}
	return said
}
