package verify

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// subject is where a finding points, and what it speaks of.
type subject struct {
	reader, file string
	from, to     int      // lines; zero for the whole file
	key, words   []string // stems
}

var lineRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)(?::|#L)(\d+)(?:[-–]L?(\d+))?`) })

func subjectOf(f Finding) subject {
	s := subject{reader: f.By, file: strings.Trim(f.Target, "` "), key: stems(f.Key), words: stems(f.Key + " " + f.Reason)}
	if m := lineRange().FindStringSubmatch(s.file); m != nil {
		s.file = m[1]
		s.from, _ = strconv.Atoi(m[2])
		s.to, _ = strconv.Atoi(cmp.Or(m[3], m[2]))
	}
	if s.file != "" {
		s.file = path.Clean(s.file)
	}
	return s
}

// filler is words that say nothing of what a finding is about.
var filler = strings.Fields(`add all and any are bad been bug but can change check code does fine fix for from has have here into
	issue its line may missing must need needed not only problem should still than that the then there this was when which
	will with without would wrong`)

// stems returns the distinct beginnings of a text's words, so that "leaks" and "leaked" are one.
func stems(s string) (all []string) {
	const shortest, stem, most = 3, 4, 200
	for word := range strings.FieldsFuncSeq(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if letters := []rune(word); len(letters) >= shortest && !slices.Contains(filler, word) && len(all) < most {
			all = append(all, string(letters[:min(len(letters), stem)]))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// likeness is zero unless two readers point at the same lines and speak of the same thing.
// It is higher the more of their words they share.
func (s subject) likeness(o subject) float64 {
	if s.file == "" || s.file != o.file || s.reader == o.reader || s.from > o.to || o.from > s.to {
		return 0
	}
	words := shared(s.words, o.words)
	if s.from > 0 && (words >= 1.0/3 || shared(s.key, o.key) > 0) || words >= 2.0/3 {
		return words
	}
	return 0
}

// shared returns the part of the shorter of two sorted lists that the other has too.
func shared(a, b []string) float64 {
	n := 0
	for _, word := range a {
		if _, ok := slices.BinarySearch(b, word); ok {
			n++
		}
	}
	return float64(n) / float64(max(min(len(a), len(b)), 1))
}

// alike pairs the findings that are each other's best match among their two readers'.
// So two points that one reader kept apart are not made one through a third that touches both.
func alike(subjects []subject) (pairs [][2]int) {
	type side struct {
		finding int
		reader  string
	}
	type match struct {
		finding  int
		likeness float64
	}
	best, inFile := map[side]match{}, map[string][]int{}
	for i, s := range subjects {
		for _, j := range inFile[s.file] {
			likeness := s.likeness(subjects[j])
			for _, ends := range [][2]int{{i, j}, {j, i}} {
				if from := (side{ends[0], subjects[ends[1]].reader}); likeness > best[from].likeness {
					best[from] = match{ends[1], likeness}
				}
			}
		}
		if s.file != "" {
			inFile[s.file] = append(inFile[s.file], i)
		}
	}
	for from, to := range best {
		if from.finding < to.finding && best[side{to.finding, subjects[from.finding].reader}].finding == from.finding {
			pairs = append(pairs, [2]int{from.finding, to.finding})
		}
	}
	return pairs
}
