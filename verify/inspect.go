package verify

import (
	"hash/maphash"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

// FlagKind says what is suspect about a change.
type FlagKind string

// The kinds of flag. All but ConflictMarker are only shown.
const (
	deletedTest      FlagKind = "deleted_test"
	addedSkip        FlagKind = "added_skip"
	earlyReturn      FlagKind = "early_return"
	removedAssertion FlagKind = "removed_assertion"
	changedGate      FlagKind = "changed_gate"
	ConflictMarker   FlagKind = "conflict_marker"
)

// Flag is a part of a diff that a reader should look at.
type Flag struct {
	Kind FlagKind `json:"kind"`
	Path string   `json:"path"`
	Line int      `json:"line,omitempty"` // in the old file for what was removed; zero for the whole file
	Text string   `json:"text,omitempty"`
}

// Removed reports whether the flag is on a line that the change removes.
func (f Flag) Removed() bool {
	return f.Line > 0 && (f.Kind == deletedTest || f.Kind == removedAssertion || f.Kind == changedGate && strings.HasPrefix(f.Text, "-"))
}

// Flags are bounded by kind, so that a flood of one cannot hide another, and by
// file within a kind for the same reason.
const (
	maxFlagsOfKind = 50
	maxFlagsInFile = 10
	maxRemembered  = 20000
	maxFlagText    = 200
)

// Inspect reads a git diff with a/ and b/ prefixes, and flags what can make a
// gate pass without the work being done, and conflict markers. A test or an
// assertion that only moved is not flagged; one that was rewritten is. A script
// that one of the gates' commands runs defines that gate. It returns at most
// 50 flags of a kind, and 10 of a kind for one file. In production code it flags
// detection of the test run, an early successful exit, equality that is always true, stubs and
// new suppressions, once for each kind and file. Inline lists the first
// source files that gain a test among their code, as Rust's do, which IsTest cannot see.
func Inspect(diff io.Reader, gates ...string) (flags []Flag, inline []string, err error) {
	in := &inspector{gates: gates, seed: maphash.MakeSeed(), added: map[uint64]int{}, held: map[FlagKind]int{}}
	in.before.found, in.after.found = in.had, in.has
	if err := walkDiff(diff, in.file, in.line); err != nil {
		return nil, nil, err
	}
	in.endHunk()
	// Of equal statements, those in context lines are the ones that are still there.
	in.suspects = slices.DeleteFunc(in.suspects, func(s suspect) bool { return s.context && in.remains(s) })
	counts := map[Flag]int{}
	for _, s := range in.suspects {
		if in.remains(s) {
			continue
		}
		kind, file := Flag{Kind: s.Kind}, Flag{Kind: s.Kind, Path: s.Path}
		if counts[kind] < maxFlagsOfKind && counts[file] < maxFlagsInFile {
			counts[kind]++
			counts[file]++
			flags = append(flags, s.Flag)
		}
	}
	return append(flags, in.hints.flags()...), in.inline, nil
}

// suspect is a flag that is dropped if the new files have a statement with the hash unless.
type suspect struct {
	Flag
	unless  uint64
	context bool // none of its lines was removed
}

type inspector struct {
	gates         []string
	seed          maphash.Seed
	suspects      []suspect
	held          map[FlagKind]int // how many suspects there are of each kind
	added         map[uint64]int   // the new side's statements, by hash
	inline        []string
	current       inspected
	before, after side
	hints         hinter
}

// inspected is the state for one file.
type inspected struct {
	fileDiff
	tests    *dialect
	body     body
	manifest *manifest
	table    string
	conflict diffLine // an added opening marker that awaits its closing one
}

func (in *inspector) flag(kind FlagKind, file string, line int, about string) {
	in.hold(suspect{Flag: Flag{kind, file, line, about}})
}

func (in *inspector) hold(s suspect) {
	if in.held[s.Kind] < maxRemembered {
		in.held[s.Kind]++
		s.Text = strings.Clone(text.Clip(text.Line(s.Text), maxFlagText))
		in.suspects = append(in.suspects, s)
	}
}

func (in *inspector) hash(s statement) uint64 { return 1 | maphash.String(in.seed, s.identity()) }

func (in *inspector) had(s statement) {
	in.hold(suspect{Flag{s.kind, in.current.from, s.line, s.text}, in.hash(s), !s.changed})
}

func (in *inspector) has(s statement) {
	if hash := in.hash(s); len(in.added) < maxRemembered || in.added[hash] > 0 {
		in.added[hash]++
	}
}

// remains uses up the new statement, if there is one, that clears a suspect.
func (in *inspector) remains(s suspect) bool {
	if in.added[s.unless] == 0 {
		return false
	}
	in.added[s.unless]--
	return true
}

func (in *inspector) endHunk() {
	in.before.flush()
	in.after.flush()
}

func (in *inspector) file(f fileDiff) {
	in.endHunk()
	in.hints.enter(f)
	in.current = inspected{fileDiff: f, tests: dialectOf(f.to), manifest: manifestOf(f.to)}
	switch {
	case definesGate(f.to, in.gates):
		in.flag(changedGate, f.to, 0, "this file defines a gate")
	case definesGate(f.from, in.gates):
		in.flag(changedGate, f.from, 0, "renamed to "+f.to)
	}
	switch {
	case !IsTest(f.from):
	case f.deleted:
		in.flag(deletedTest, f.from, 0, "the file is deleted")
		in.current.tests = nil
	case !IsTest(f.to) || dialectOf(f.from) != dialectOf(f.to) || holdsTests(f.from) && !holdsTests(f.to):
		in.flag(deletedTest, f.from, 0, "renamed to "+f.to+", which is not named as a test")
	case f.binary && in.current.tests != nil:
		in.flag(deletedTest, f.to, 0, "the diff shows it as binary, so its tests cannot be compared")
	}
}

// holdsTests reports whether a runner would pick the file up by its name alone.
func holdsTests(file string) bool {
	return IsTest(path.Base(file)) && !strings.Contains("/"+file, "/testdata/")
}

func (in *inspector) line(l diffLine) {
	in.hints.line(l)
	f := &in.current
	if l.op == '+' && strings.HasPrefix(l.text, "<<<<<<< ") {
		f.conflict = l
	} else if l.op == '+' && strings.HasPrefix(l.text, ">>>>>>> ") && f.conflict.op != 0 {
		in.flag(ConflictMarker, f.to, f.conflict.number, f.conflict.text)
		f.conflict = diffLine{}
	}
	code := strings.TrimSpace(l.text)
	if l.opens {
		f.table = ""
		f.body.enter(f.to, l.under)
		in.endHunk()
	}
	if f.manifest != nil {
		var defines bool
		if f.table, defines = f.manifest.read(code, f.table); defines && l.op != ' ' {
			in.flag(changedGate, f.to, l.number, string(l.op)+code)
		}
	}
	if f.tests != nil {
		in.testLine(l, code)
	}
}

func (in *inspector) testLine(l diffLine, code string) {
	f := &in.current
	comment := code == "" || strings.HasPrefix(code, "# ") || strings.HasPrefix(code, "//") &&
		!strings.HasPrefix(code, "//go:build") && !strings.HasPrefix(code, "// +build") && !strings.HasPrefix(code, "// Output:")
	if comment {
		return
	}
	if l.op == '+' && f.tests.skip.MatchString(code) {
		in.flag(addedSkip, f.to, l.number, code)
	}
	if l.op != '-' {
		declares := in.after.read(f.tests, l, code)
		if f.body.early(f.to, l, code, declares) {
			in.flag(earlyReturn, f.to, l.number, code)
		}
		if declares && l.op == '+' && !IsTest(f.to) && len(in.inline) < maxFlagsInFile && !slices.Contains(in.inline, f.to) {
			in.inline = append(in.inline, f.to)
		}
	}
	if l.op != '+' {
		l.number = l.was
		in.before.read(f.tests, l, code)
	}
}
