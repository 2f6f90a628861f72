package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Pack writes a commit and its history as a thin pack, for a repository that has those commits already.
// They may be another machine's word: what names no commit here is passed over.
func (r *Repo) Pack(ctx context.Context, to io.Writer, commit string, has []string) error {
	var asked strings.Builder
	for _, id := range has {
		if IsID(id) {
			asked.WriteString(id + "\n")
		}
	}
	known, err := r.Exec(ctx, Cmd{Args: []string{"cat-file", "--batch-check=%(objectname) %(objecttype)"}, Stdin: asked.String()})
	if err != nil {
		return err
	}
	revisions := commit + "\n"
	for line := range strings.SplitSeq(known, "\n") {
		if id, ok := strings.CutSuffix(line, " commit"); ok {
			revisions += "^" + id + "\n"
		}
	}
	_, err = r.Exec(ctx, Cmd{Args: []string{"pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"}, Stdin: revisions, Stdout: to})
	return err
}

// Unpack adds the objects of a pack that is not trusted. It refuses one that is malformed, or that names what is missing.
func (r *Repo) Unpack(ctx context.Context, pack io.Reader) error {
	_, err := r.Exec(ctx, Cmd{Args: []string{"unpack-objects", "-q", "--strict"}, Input: pack})
	return err
}

// Author returns the name and address that the user's commits get, or nothing if git has none.
func (r *Repo) Author(ctx context.Context) (name, email string) {
	ident, _ := r.Run(ctx, "var", "GIT_AUTHOR_IDENT")
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email
}

// Filters returns the filters that a commit's attributes name, such as lfs.
func (r *Repo) Filters(ctx context.Context, commit string) (filters []string) {
	out, _ := r.Exec(ctx, Cmd{ // it fails if there are none
		Args: []string{"grep", "-h", "--no-line-number", "--no-column", "-F", "filter=", commit, "--", ":(glob)**/.gitattributes"},
		Env:  []string{"GIT_LITERAL_PATHSPECS=0"},
	})
	for line := range strings.Lines(out) {
		for word := range strings.FieldsSeq(line) {
			if name, ok := strings.CutPrefix(word, "filter="); ok && !strings.HasPrefix(strings.TrimSpace(line), "#") && !slices.Contains(filters, name) {
				filters = append(filters, name)
			}
		}
	}
	return filters
}

// Submodules returns the paths of a commit's submodules that are checked out.
func (r *Repo) Submodules(ctx context.Context, commit string) (paths []string) {
	if modules, _ := r.Show(ctx, commit, ".gitmodules"); len(modules) == 0 {
		return nil
	}
	entries, _ := r.Entries(ctx, commit) // it has just been read
	for _, e := range entries {
		if !e.Submodule() {
			continue
		}
		if _, err := os.Lstat(filepath.Join(r.Root, e.Path, ".git")); err == nil {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// Covered returns a function that reports whether a path is one of these, or lies beneath one.
func Covered(paths []string) func(path string) bool { return newPathSet(paths).covers }
