package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// Resolve returns the id of the commit that rev names, or ErrNoCommit.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	return r.peel(ctx, rev, "commit")
}

// Tree returns the id of the tree that rev names, or ErrNoCommit.
func (r *Repo) Tree(ctx context.Context, rev string) (string, error) {
	return r.peel(ctx, rev, "tree")
}

func (r *Repo) peel(ctx context.Context, rev, kind string) (string, error) {
	if err := operands(rev); err != nil {
		return "", err
	}
	if id, ok := r.recall(rev, kind); ok {
		return id, nil
	}
	id, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", rev+"^{"+kind+"}")
	if saidNo(err) {
		return "", fmt.Errorf("%w: %s", ErrNoCommit, rev)
	}
	if err == nil {
		r.learn(rev, kind, id)
	}
	return id, err
}

// IsAncestor reports whether descendant's history holds ancestor. A commit is its own ancestor.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	if err := operands(ancestor, descendant); err != nil {
		return false, err
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", ancestor, descendant)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeBase returns the best common ancestor of two commits, or ErrNoCommit.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := operands(a, b); err != nil {
		return "", err
	}
	id, err := r.Run(ctx, "merge-base", a, b)
	if saidNo(err) {
		return "", fmt.Errorf("%w: %s and %s share no history", ErrNoCommit, a, b)
	}
	return id, err
}

// Commit is a commit as a log shows it.
type Commit struct {
	ID      string
	Subject string
	Merge   bool
}

// Message returns a commit's whole message, without the final newline.
func (r *Repo) Message(ctx context.Context, commit string) (string, error) {
	if err := operands(commit); err != nil {
		return "", err
	}
	out, err := r.Run(ctx, "rev-list", "--no-commit-header", "--format=%B", "--max-count=1", commit, "--")
	return strings.TrimRight(out, "\n"), err
}

// Log returns the commits that to has and from lacks, oldest first.
func (r *Repo) Log(ctx context.Context, from, to string) ([]Commit, error) {
	if err := operands(from, to); err != nil {
		return nil, err
	}
	return r.log(ctx, "--reverse", "--topo-order", to, "^"+from)
}

// Subjects returns the subjects of the n commits up to commit, newest first, merges left out.
func (r *Repo) Subjects(ctx context.Context, commit string, n int) ([]string, error) {
	if err := operands(commit); err != nil {
		return nil, err
	}
	commits, err := r.log(ctx, "--no-merges", "--max-count="+strconv.Itoa(max(n, 0)), commit)
	var subjects []string
	for _, c := range commits {
		subjects = append(subjects, c.Subject)
	}
	return subjects, err
}

func (r *Repo) log(ctx context.Context, args ...string) ([]Commit, error) {
	args = append([]string{"rev-list", "--no-commit-header", "--format=%H %P%x00%s"}, args...)
	out, err := r.Run(ctx, append(args, "--")...)
	var commits []Commit
	for line := range strings.Lines(out) {
		ids, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		id, parents, _ := strings.Cut(ids, " ")
		commits = append(commits, Commit{ID: id, Subject: subject, Merge: strings.Contains(parents, " ")})
	}
	return commits, err
}

// Entry is a file, symlink or submodule in a tree.
type Entry struct {
	Mode string
	ID   string
	Path string
}

// The modes of entries.
const (
	modeNone       = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSubmodule  = "160000"
)

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == modeFile || e.Mode == modeExecutable }

// Submodule reports whether the entry names a commit of another repository.
func (e Entry) Submodule() bool { return e.Mode == modeSubmodule }

// record is the entry as update-index --index-info reads it.
func (e Entry) record() string { return e.Mode + " " + e.ID + "\t" + e.Path }

// Symlink reports whether the entry is a symbolic link.
func (e Entry) Symlink() bool { return e.Mode == "120000" }

// Entries lists a commit or tree: all of it, or what lies at or beneath paths.
func (r *Repo) Entries(ctx context.Context, tree string, paths ...string) ([]Entry, error) {
	if err := operands(tree); err != nil {
		return nil, err
	}
	lines, err := r.list(ctx, append([]string{"ls-tree", "-r", "-z", "--full-tree", "--", tree}, paths...)...)
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		meta, path, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(meta, " ")
		entries[i] = Entry{Mode: mode, ID: meta[strings.LastIndexByte(meta, ' ')+1:], Path: path}
	}
	return entries, err
}

// Files returns every path in a commit.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	if err := operands(commit); err != nil {
		return nil, err
	}
	return r.list(ctx, "ls-tree", "-r", "-z", "--full-tree", "--name-only", commit)
}

// Show returns a file as a commit stores it. If there is no such file the error is fs.ErrNotExist.
func (r *Repo) Show(ctx context.Context, commit, path string) ([]byte, error) {
	missing := &fs.PathError{Op: "show", Path: path, Err: fs.ErrNotExist}
	if !fs.ValidPath(strings.ToValidUTF8(path, "_")) {
		return nil, missing
	}
	entries, err := r.Entries(ctx, commit, path)
	if err != nil {
		return nil, err
	}
	if len(entries) != 1 || entries[0].Path != path || entries[0].Submodule() {
		return nil, missing
	}
	var data bytes.Buffer
	_, err = r.Exec(ctx, Cmd{Args: []string{"cat-file", "blob", entries[0].ID}, Stdout: &data})
	return data.Bytes(), err
}
