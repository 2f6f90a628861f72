package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrSigning says that a commit could not be signed, which is the user's to mend.
var ErrSigning = errors.New("git could not sign a commit")

// signTimeout bounds a signer that waits for a passphrase or a touch.
const signTimeout = 30 * time.Second

// machine is the identity of foreman's own records, which so need none of the user's.
var machine = []string{
	"GIT_AUTHOR_NAME=foreman", "GIT_AUTHOR_EMAIL=foreman@localhost",
	"GIT_COMMITTER_NAME=foreman", "GIT_COMMITTER_EMAIL=foreman@localhost",
}

// CommitTree makes a commit in the user's name, without hooks. With sign it follows commit.gpgSign,
// and may fail with ErrSigning.
func (r *Repo) CommitTree(ctx context.Context, tree string, parents []string, message string, sign bool) (string, error) {
	c, err := commitTree(tree, parents, message)
	if err != nil {
		return "", err
	}
	if sign {
		if sign, err = r.signs(ctx); err != nil {
			return "", err
		}
	}
	if !sign {
		return r.commit(ctx, c, tree)
	}
	signed := c
	signed.Args = append(slices.Clone(c.Args), "-S")
	limited, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	id, signErr := r.commit(limited, signed, tree)
	if signErr == nil {
		return id, nil
	}
	// Signers word their failures freely. If the same commit works unsigned, signing was the cause.
	if _, err := r.Exec(ctx, c); err != nil {
		return "", err
	}
	if limited.Err() != nil {
		return "", fmt.Errorf("%w: the signer gave no answer in %s", ErrSigning, signTimeout)
	}
	return "", fmt.Errorf("%w: %w", ErrSigning, signErr)
}

func (r *Repo) signs(ctx context.Context) (bool, error) {
	value, err := r.setting(ctx, "bool", "commit.gpgSign")
	return value == "true", err
}

func commitTree(tree string, parents []string, message string) (Cmd, error) {
	c := Cmd{Args: []string{"commit-tree", "--no-gpg-sign", tree}, Stdin: strings.TrimSuffix(message, "\n") + "\n"}
	for _, p := range parents {
		c.Args = append(c.Args, "-p", p)
	}
	return c, errors.Join(operands(tree), operands(parents...))
}

// commit runs what commitTree returned for that tree.
func (r *Repo) commit(ctx context.Context, c Cmd, tree string) (string, error) {
	id, err := r.Exec(ctx, c)
	if err == nil && IsID(tree) && len(tree) == len(id) {
		r.learn(id, "commit", id)
		r.learn(id, "tree", tree)
	}
	return id, err
}

// Note makes an unsigned commit in foreman's name.
func (r *Repo) Note(ctx context.Context, tree, parent, message string) (string, error) {
	c, err := commitTree(tree, []string{parent}, message)
	if err != nil {
		return "", err
	}
	c.Env = machine
	return r.commit(ctx, c, tree)
}

// Merged is the result of a merge. The files named in Conflicts hold conflict markers in Tree.
type Merged struct {
	Tree      string
	Conflicts []string
}

// Merge merges two commits without touching any checkout.
func (r *Repo) Merge(ctx context.Context, ours, theirs string) (Merged, error) {
	if err := operands(ours, theirs); err != nil {
		return Merged{}, err
	}
	out, err := r.Exec(ctx, Cmd{
		Args: []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs},
		// Following a renamed directory would move a ticket's new files out of its write set.
		Config: []string{"merge.conflictStyle=merge", "merge.renames=true", "merge.directoryRenames=false"},
	})
	fields := records(out)
	switch {
	case err == nil && len(fields) > 0:
		return Merged{Tree: fields[0]}, nil
	case saidNo(err) && len(fields) > 1:
		return Merged{Tree: fields[0], Conflicts: fields[1:]}, nil
	case err == nil:
		err = errors.New("git merge-tree named no tree")
	}
	return Merged{}, err
}

// Revert returns tip without what commit changed from its first parent.
func (r *Repo) Revert(ctx context.Context, tip, commit string) (Merged, error) {
	return r.Apply(ctx, tip, commit, commit+"~1")
}

// Pick returns tip with what commit changed from its first parent.
func (r *Repo) Pick(ctx context.Context, tip, commit string) (Merged, error) {
	return r.Apply(ctx, tip, commit+"~1", commit)
}

// Apply returns tip with the change between two commits.
func (r *Repo) Apply(ctx context.Context, tip, from, to string) (Merged, error) {
	// merge-tree takes no merge base before git 2.40, so both sides become children of from.
	ours, err := r.Note(ctx, tip+"^{tree}", from, "tip")
	if err != nil {
		return Merged{}, err
	}
	theirs, err := r.Note(ctx, to+"^{tree}", from, "change")
	if err != nil {
		return Merged{}, err
	}
	return r.Merge(ctx, ours, theirs)
}

// Overlay returns the tree of base with paths, and all beneath them, as they are in from.
func (r *Repo) Overlay(ctx context.Context, base, from string, paths []string) (string, error) {
	deltas, err := r.deltas(ctx, base, from)
	if err != nil {
		return "", err
	}
	wanted := newPathSet(paths)
	var entries []Entry
	for _, d := range deltas {
		if wanted.covers(d.after.Path) {
			entries = append(entries, d.after)
		}
	}
	return r.edit(ctx, base, entries)
}

// WithFile returns the tree of base with data as the file at path.
func (r *Repo) WithFile(ctx context.Context, base, path string, data []byte) (string, error) {
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%q is not a path inside the repository", path)
	}
	entry := Entry{Mode: modeFile, Path: filepath.Clean(path)}
	old, err := r.Entries(ctx, base, entry.Path)
	if err != nil {
		return "", err
	}
	if len(old) > 0 && old[0].Path != entry.Path {
		return "", fmt.Errorf("%s is a directory: name a file", path)
	} else if len(old) > 0 && old[0].Mode == modeExecutable {
		entry.Mode = modeExecutable
	}
	entry.ID, err = r.Exec(ctx, Cmd{Args: []string{"hash-object", "-w", "--stdin", "--path=" + entry.Path}, Stdin: string(data)})
	if err != nil {
		return "", err
	}
	tree, err := r.edit(ctx, base, []Entry{entry})
	if err != nil {
		return "", err
	}
	// git skips a path such as .git/config with only a warning.
	if now, err := r.Entries(ctx, tree, entry.Path); err != nil || len(now) == 0 {
		return "", errors.Join(fmt.Errorf("git cannot store a file at %q", path), err)
	}
	return tree, nil
}

// edit returns the tree of base with entries put in or, where they have no mode, taken out.
func (r *Repo) edit(ctx context.Context, base string, entries []Entry) (string, error) {
	index, done, err := scratchIndex()
	if err != nil {
		return "", err
	}
	defer done()
	s := r.WithIndex(index)
	if _, err := s.Run(ctx, "read-tree", base); err != nil {
		return "", err
	}
	if err := s.enter(ctx, entries); err != nil {
		return "", err
	}
	return s.Run(ctx, "write-tree")
}

// enter writes entries to the index, with no flags and no cached file times.
func (r *Repo) enter(ctx context.Context, entries []Entry) error {
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = e.record()
	}
	return r.feed(ctx, lines, "update-index", "-z", "--index-info")
}

// scratchIndex names an index file that does not exist yet.
func scratchIndex() (file string, done func(), err error) {
	dir, err := os.MkdirTemp("", "foreman-index-")
	return filepath.Join(dir, "index"), func() { _ = os.RemoveAll(dir) }, err
}

// CopyIndex copies an index with its time, by which git tells which cached file times it can trust.
func CopyIndex(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = src.Close() }()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// pathSet holds paths, each of which stands for all beneath it too.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, p := range paths {
		set[filepath.Clean(p)] = true
	}
	return set
}

func (s pathSet) covers(path string) bool {
	_, ok := s.above(path)
	return ok
}

// above returns the member that path is, or lies beneath.
func (s pathSet) above(path string) (string, bool) {
	for !s[path] {
		i := strings.LastIndexByte(path, '/')
		if i < 0 {
			return "", false
		}
		path = path[:i]
	}
	return path, true
}
