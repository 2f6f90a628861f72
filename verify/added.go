package verify

import "io"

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
