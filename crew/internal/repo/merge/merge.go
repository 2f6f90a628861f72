// Package merge settles the conflicts in shared files that need no judgement: those in which both
// sides added something at the same place. Whether the result works is for the gates to say.
package merge

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/repo/git"
)

// Sides names the commits of a merge: Ours and Theirs both changed Base.
type Sides struct {
	Base, Ours, Theirs string

	// Undo says that Theirs takes an earlier change back. Lines that Ours added beside that change then stay.
	Undo bool
	// Pick says that Ours may lack work that Base has. Lines that Theirs added beside that work then come without it.
	Pick bool
}

// KeepBoth settles what it can of the conflicts in the files that shared allows. It returns the merge
// with the conflicts that are left, and the files that it settled.
func KeepBoth(ctx context.Context, repo *git.Repo, m git.Merged, s Sides, shared func(path string) bool) (git.Merged, []string, error) {
	left := git.Merged{Tree: m.Tree}
	var settled []string
	for _, file := range m.Conflicts {
		var text string
		var ok bool
		var err error
		if shared(file) {
			text, ok, err = settle(ctx, repo, m.Tree, s, file)
		}
		if ok {
			settled = append(settled, file)
			left.Tree, err = repo.WithFile(ctx, left.Tree, file, []byte(text))
		} else {
			left.Conflicts = append(left.Conflicts, file)
		}
		if err != nil {
			return m, nil, err
		}
	}
	return left, settled, nil
}

func settle(ctx context.Context, repo *git.Repo, conflicted string, s Sides, file string) (text string, ok bool, err error) {
	var texts [4]string
	for i, commit := range []string{s.Base, s.Ours, s.Theirs, conflicted} {
		entries, err := repo.Entries(ctx, commit, file)
		if err == nil && len(entries) == 0 && commit == s.Base {
			continue // both sides made the file
		}
		if err != nil || len(entries) != 1 || entries[0].Path != file || !strings.HasPrefix(entries[0].Mode, "100") {
			return "", false, err // one side deleted it, or it is no plain file
		}
		data, err := repo.Show(ctx, commit, file)
		if err != nil {
			return "", false, err
		}
		texts[i] = string(data)
	}
	// git leaves no markers in a file that it holds to be binary, or that the attributes keep from merging.
	if !strings.Contains(texts[3], "<<<") || slices.ContainsFunc(texts[:], func(t string) bool { return strings.Contains(t, "\x00") }) {
		return "", false, nil
	}
	return versions{texts[0], texts[1], texts[2]}.merge(ctx, repo, file, s)
}

// versions are the three texts of one file.
type versions struct{ base, ours, theirs string }

// merge goes by entries in the two formats where adding an entry also changes the lines around it, and else by lines.
func (v versions) merge(ctx context.Context, repo *git.Repo, file string, s Sides) (text string, ok bool, err error) {
	if path.Ext(file) == ".json" && v.areJSON() {
		text, ok = v.json()
		return text, ok, nil
	}
	if path.Base(file) == "go.mod" {
		if text, ok = v.goMod(); ok {
			return text, true, nil
		}
	}
	return v.lines(ctx, repo, s)
}

func (v versions) lines(ctx context.Context, repo *git.Repo, s Sides) (text string, ok bool, err error) {
	end := "\n"
	if strings.Contains(v.ours, "\r\n") {
		end = "\r\n"
	}
	open := !strings.HasSuffix(v.ours, "\n") && !strings.HasSuffix(v.theirs, "\n")
	for _, version := range []*string{&v.base, &v.ours, &v.theirs} {
		if *version != "" && !strings.HasSuffix(*version, "\n") {
			*version += end
		}
	}
	if v.base == "" { // both sides made the file, so what opens both is there once
		for line := range strings.Lines(v.ours) {
			if !strings.HasPrefix(v.theirs[len(v.base):], line) {
				break
			}
			v.base = v.ours[:len(v.base)+len(line)]
		}
		if rivals(v.ours[len(v.base):], v.theirs[len(v.base):]) {
			return "", false, nil
		}
	}
	hunks, err := repo.MergeText(ctx, v.base, v.ours, v.theirs)
	if err != nil {
		return "", false, err
	}
	var b strings.Builder
	for _, h := range hunks {
		before, after, found := around(h.Ours, h.Base)
		above, below, beside := around(h.Theirs, h.Base)
		switch {
		case !h.Conflict:
			b.WriteString(h.Clean)
		case h.Base == "":
			b.WriteString(both(h.Ours, h.Theirs))
		case s.Undo && found:
			b.WriteString(before + h.Theirs + after)
		case s.Pick && beside:
			b.WriteString(both(both(above, h.Ours), below))
		default:
			return "", false, nil
		}
	}
	if open {
		return strings.TrimSuffix(b.String(), end), true, nil
	}
	return b.String(), true, nil
}

// around returns the lines before and after some whole lines of a text.
func around(text, lines string) (before, after string, found bool) {
	before, after, found = strings.Cut("\n"+text, "\n"+lines)
	return (before + "\n")[1:], after, found
}

// both joins two additions at one place. If one holds the other, as when work has come by two ways, that is there once.
func both(first, second string) string {
	if _, _, holds := around(first, second); holds {
		return first
	}
	if _, _, holds := around(second, first); holds {
		return second
	}
	return first + second
}

// rivals reports whether two new files are versions of one text, which must not follow
// each other: most lines of the shorter, not counting those without a word, are in the other.
func rivals(a, b string) bool {
	if len(b) < len(a) {
		a, b = b, a
	}
	if both(a, b) == b {
		return false
	}
	other, balance := map[string]bool{}, 0
	for line := range strings.Lines(b) {
		other[line] = true
	}
	for line := range strings.Lines(a) {
		if worded := strings.ContainsFunc(line, unicode.IsLetter); worded && other[line] {
			balance++
		} else if worded {
			balance--
		}
	}
	return balance > 0
}
