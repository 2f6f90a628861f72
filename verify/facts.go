package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/foreman/foreman/tickets/text"
)

// FactKind says what a change did to a test.
type FactKind string

// The kinds of fact. The first three compare the gates' runs before and after the change.
// The others come from running the base's tests and gate definitions over the new code.
const (
	TestMissing FactKind = "missing"     // it passed before, and no longer runs
	TestSkipped FactKind = "skipped"     // it passed before, and is now skipped
	TestIgnored FactKind = "ignored"     // it passed before and now fails, but its gate is green
	OldFails    FactKind = "old_fails"   // its old version fails
	OldUnbuilt  FactKind = "old_unbuilt" // the old version of a package or file does not compile or load
	OldGateRed  FactKind = "old_gate"    // a gate is red, and names no test
)

// Fact is something that foreman measured of a change's effect on the tests. The change passes only with an Excuse for it.
type Fact struct {
	Kind   FactKind `json:"kind"`
	Gate   string   `json:"gate"`
	Suite  string   `json:"suite,omitempty"`  // the package, file or class; empty if the fact spans several
	Tests  []string `json:"tests,omitempty"`  // the first few names
	More   int      `json:"more,omitempty"`   // how many are not named
	Output string   `json:"output,omitempty"` // of the failure; a test that is lost has it if its old version fails too
}

// String words the fact for people.
func (f Fact) String() string {
	who := strings.Join(f.Tests, ", ")
	if f.More > 0 {
		who += fmt.Sprintf(" and %d more", f.More)
	}
	if who == "" {
		who = "the tests"
	}
	if f.Suite != "" {
		who += " in " + f.Suite
	}
	switch f.Kind {
	case TestMissing:
		return "passed before, and no longer run: " + who
	case TestSkipped:
		return "passed before, and now skipped: " + who
	case TestIgnored:
		return "passed before, and now failing under a green gate: " + who
	case OldFails:
		return "the old version fails on the new code: " + who
	case OldUnbuilt:
		return "the old version does not compile or load with the new code: " + who
	default:
		return "red on the new code with the old tests and gate definitions: `" + text.Line(f.Gate) + "`"
	}
}

// Excuse is a reader's answer to a fact. Foreman has found its quotation in what was asked for.
type Excuse struct {
	Fact   int    `json:"fact"` // counting from 1
	Quote  string `json:"quote"`
	Reason string `json:"reason,omitempty"`
}

// Excuse returns the review's answer to the fact with that number. The review may be nil.
func (r *Review) Excuse(fact int) (Excuse, bool) {
	if r != nil {
		if i := slices.IndexFunc(r.Excused, func(e Excuse) bool { return e.Fact == fact }); i >= 0 {
			return r.Excused[i], true
		}
	}
	return Excuse{}, false
}

// Excuses returns the first answer that any reader gave to each fact.
func Excuses(rounds [][]Reading) []Excuse {
	var all Review
	for _, r := range slices.Concat(rounds...) {
		for _, e := range r.Review.Excused {
			if _, have := all.Excuse(e.Fact); !have {
				all.Excused = append(all.Excused, e)
			}
		}
	}
	return all.Excused
}

// Unanswered returns an error, worded for the reader, if the review passes a change without an excuse for each fact.
func (r *Review) Unanswered(facts []Fact) error {
	for i, f := range facts {
		if _, ok := r.Excuse(i + 1); !ok && r.Verdict != Fail {
			return fmt.Errorf("fact %d is not answered (%s); under `excused`, quote the words that call for it, or answer FAIL", i+1, text.Clip(f.String(), 300))
		}
	}
	return nil
}

// excuse is an Excuse as a reader wrote it.
type excuse struct{ Fact, Facts, Quote, Reason Lines }

const (
	minQuoteWords = 3
	maxExcuseText = 1000
)

// ParseExcuses returns a reply's answers to a number of facts. It leaves out each one whose quotation
// is in none of the quotable texts, and the error, which is worded for the reader, is about the first of those.
func ParseExcuses(reply string, facts int, quotable []string) (excuses []Excuse, err error) {
	block, _ := Block[reviewBlock](reply) // ParseReview reports a bad block, and with none there is no excuse
	for _, e := range block.Excused {
		quote := strings.Join(e.Quote, " ")
		if !slices.ContainsFunc(quotable, func(source string) bool { return quotes(source, quote) }) {
			if err == nil {
				err = fmt.Errorf("the quotation %.200q is not in the ticket or the user's words; copy a whole line or at least %d words in a row, or answer FAIL", quote, minQuoteWords)
			}
			continue
		}
		for _, n := range numbersIn(slices.Concat(e.Fact, e.Facts).String(), facts) {
			if !slices.ContainsFunc(excuses, func(have Excuse) bool { return have.Fact == n }) {
				excuses = append(excuses, Excuse{n, text.Clip(text.Line(quote), maxExcuseText), text.Clip(text.Line(e.Reason.String()), maxExcuseText)})
			}
		}
	}
	return excuses, err
}

// numbersIn reads a list such as "1, 3-5", and returns the numbers in it from 1 to most.
func numbersIn(list string, most int) (numbers []int) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r != '-' && !unicode.IsDigit(r) }) {
		from, to, _ := strings.Cut(strings.Trim(item, "-"), "-")
		first, _ := strconv.Atoi(from) // what is no number is zero, and names no fact
		last, _ := strconv.Atoi(to)
		for n := first; n > 0 && n <= min(max(first, last), most); n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// quotes reports whether the source has the quotation's words in a row, whatever their case, wrapping and
// punctuation. A word or two could be found anywhere, so those count only if they are all of a line.
func quotes(source, quote string) bool {
	wanted := wordsOf(quote)
	if len(wanted) >= minQuoteWords {
		return strings.Contains(" "+strings.Join(wordsOf(source), " ")+" ", " "+strings.Join(wanted, " ")+" ")
	}
	for line := range strings.Lines(source) {
		_, afterLabel, _ := strings.Cut(line, ":")
		if len(wanted) > 0 && (slices.Equal(wordsOf(line), wanted) || len(wanted) > 1 && slices.Equal(wordsOf(afterLabel), wanted)) {
			return true
		}
	}
	return false
}

// wordsOf splits a text into lower-case words. In a script that has no spaces, each character is one.
func wordsOf(s string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(s) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}
