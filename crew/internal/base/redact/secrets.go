package redact

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Secret is the place of a secret in a diff. It never holds the secret itself.
type Secret struct {
	Path string
	Line int // in the new file; 0 when the whole file is the secret
	Rule string
}

// Secrets lists the secrets on the added lines of a git diff, or of several in a
// row, as `git log -p` prints them. A line that holds "gitleaks:allow" is passed
// over, and so are the files that gitleaks exempts, such as lockfiles. Input that
// is not a diff is an error. A line that holds one of the known credentials is
// listed wherever it is.
func Secrets(diff io.Reader, known ...string) ([]Secret, error) {
	files, preamble, err := gitdiff.Parse(diff)
	if err != nil {
		reason, _ := Text(err.Error(), Options{Private: true}) // it may quote a line
		return nil, fmt.Errorf("cannot check the diff for secrets: %s", reason)
	}
	if len(files) == 0 && strings.TrimSpace(preamble) != "" {
		return nil, errors.New("cannot check the diff for secrets: it is not a plain unified diff")
	}
	set := ruleSet()
	var found []Secret
	for _, f := range files {
		found = append(found, knownSecrets(f, known)...)
		if f.IsDelete || matchAny(set.Allowlist.Paths, f.NewName) {
			continue
		}
		for _, r := range set.Rules {
			if r.Regex == nil && r.Path.get().MatchString(f.NewName) {
				found = append(found, Secret{Path: f.NewName, Rule: r.ID})
			}
		}
		for _, hunk := range f.TextFragments {
			found = append(found, set.scanHunk(f.NewName, hunk)...)
		}
	}
	return found, nil
}

func knownSecrets(f *gitdiff.File, known []string) (found []Secret) {
	for _, hunk := range f.TextFragments {
		n := int(hunk.NewPosition)
		for _, line := range hunk.Lines {
			if line.Op == gitdiff.OpAdd && slices.ContainsFunc(known, func(k string) bool { return k != "" && strings.Contains(line.Line, k) }) {
				found = append(found, Secret{Path: f.NewName, Line: n, Rule: "your-token"})
			}
			if line.New() {
				n++
			}
		}
	}
	return found
}

// scanHunk reads the hunk's new side as one text, since a secret may span lines,
// and returns at most one secret a line.
func (set rules) scanHunk(path string, hunk *gitdiff.TextFragment) (found []Secret) {
	var side strings.Builder
	var starts []int
	var added []bool
	for _, line := range hunk.Lines {
		if line.New() {
			starts, added = append(starts, side.Len()), append(added, line.Op == gitdiff.OpAdd)
			side.WriteString(line.Line)
		}
	}
	lineAt := func(offset int) int {
		next, _ := slices.BinarySearch(starts, offset+1)
		return next - 1
	}
	ruleAt := make([]string, len(starts))
	for _, h := range set.scan(path, side.String()) {
		first := lineAt(h.from)
		n := slices.Index(added[first:lineAt(h.to-1)+1], true)
		if n < 0 || strings.Contains(h.line, "gitleaks:allow") {
			continue
		}
		if at := &ruleAt[first+n]; *at == "" || *at == genericRule {
			*at = h.rule
		}
	}
	for i, id := range ruleAt {
		if id != "" {
			found = append(found, Secret{Path: path, Line: int(hunk.NewPosition) + i, Rule: id})
		}
	}
	return found
}
