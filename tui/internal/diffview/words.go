package diffview

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxCandidates = 16     // lines tried as one line's mate
	maxCompared   = 200    // bytes of them compared
	maxWordLine   = 1500   // bytes of a line that is compared word by word
	maxTable      = 20_000 // cells of a word comparison; past it, all between the common ends has changed
)

// pair matches each run of removed lines with the run of added lines after it.
func (d *Diff) pair() {
	run := func(i int, k kind) int {
		for i < len(d.lines) && d.lines[i].kind == k {
			i++
		}
		return i
	}
	for i := 0; i < len(d.lines); {
		middle := run(i, removed)
		end := run(middle, added)
		if middle-i <= end-middle {
			d.pairRuns(i, middle, middle, end)
		} else {
			d.pairRuns(middle, end, i, middle)
		}
		i = max(end, i+1)
	}
}

// pairRuns gives each line of the short run, in order, the most similar line of the
// long run that leaves enough for the rest.
func (d *Diff) pairRuns(short, shortEnd, long, longEnd int) {
	for ; short < shortEnd; short++ {
		spare := min((longEnd-long)-(shortEnd-short), maxCandidates)
		best, score := long, 0
		for i := long; spare > 0 && i <= long+spare; i++ {
			if n := likeness(d.source(short), d.source(i)); n > score {
				best, score = i, n
			}
		}
		d.lines[short].mate, d.lines[best].mate = int32(best), int32(short)
		long = best + 1
	}
}

// likeness counts the bytes that two lines share at their ends, indents apart.
func likeness(a, b string) int {
	a = strings.TrimSpace(a[:min(len(a), maxCompared)])
	b = strings.TrimSpace(b[:min(len(b), maxCompared)])
	head, tail, n := 0, 0, min(len(a), len(b))
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail < n && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}

// words splits s into runs of letters and digits, and single other characters.
// Scripts that use no spaces go character by character.
func words(s string) []string {
	out := make([]string, 0, len(s)/2+1)
	start, joins := 0, false
	for i, r := range s {
		letter := r == '_' || r < 0x2e80 && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if i > 0 && (!letter || !joins) {
			out, start = append(out, s[start:i]), i
		}
		joins = letter
	}
	return append(out, s[start:])
}

// changedWords reports for each byte of two lines whether it is part of what
// differs. Both are nil if the lines are too long, or share too little, for that to help.
func changedWords(before, after string) (inBefore, inAfter []bool) {
	if max(len(before), len(after)) > maxWordLine {
		return nil, nil
	}
	a, b := words(before), words(after)
	keptA, keptB := common(a, b)
	inBefore, shared := spread(a, keptA, len(before))
	inAfter, _ = spread(b, keptB, len(after))
	shorter := min(len(strings.TrimSpace(before)), len(strings.TrimSpace(after)))
	if shared*5 < shorter*2 || shorter == 0 && strings.TrimSpace(before+after) != "" {
		return nil, nil
	}
	return inBefore, inAfter
}

// common marks the words of a longest common subsequence.
func common(a, b []string) (keptA, keptB []bool) {
	keptA, keptB = make([]bool, len(a)), make([]bool, len(b))
	head, n, m := 0, len(a), len(b)
	for ; head < min(n, m) && a[head] == b[head]; head++ {
		keptA[head], keptB[head] = true, true
	}
	for ; head < min(n, m) && a[n-1] == b[m-1]; n, m = n-1, m-1 {
		keptA[n-1], keptB[m-1] = true, true
	}
	a, b = a[head:n], b[head:m]
	if len(a)*len(b) > maxTable {
		return keptA, keptB
	}
	stride := len(b) + 1
	table := make([]uint16, (len(a)+1)*stride)
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if at := i*stride + j; a[i] == b[j] {
				table[at] = table[at+stride+1] + 1
			} else {
				table[at] = max(table[at+stride], table[at+1])
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch at := i*stride + j; {
		case a[i] == b[j]:
			keptA[head+i], keptB[head+j] = true, true
			i, j = i+1, j+1
		case table[at+stride] >= table[at+1]:
			i++
		default:
			j++
		}
	}
	return keptA, keptB
}

// spread turns kept words into changed bytes, and counts the kept bytes that
// are not white space. One character between two changes joins them.
func spread(words []string, kept []bool, size int) (changed []bool, shared int) {
	changed = make([]bool, 0, size)
	for i, word := range words {
		bridge := i > 0 && i+1 < len(words) && !kept[i-1] && !kept[i+1] && utf8.RuneCountInString(word) == 1
		for range len(word) {
			changed = append(changed, !kept[i] || bridge)
		}
		if kept[i] {
			shared += len(strings.TrimSpace(word))
		}
	}
	return changed, shared
}
