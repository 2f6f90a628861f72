package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snap is the saved state of a folder of working files.
type Snap struct {
	Commit  string
	Tree    string
	Unsaved []string // files edited inside submodules, which Commit cannot hold
	Patch   string   // a file that holds those edits, for git apply at the top of a checkout

	// Unreadable lists the folders that could not be opened, and are neither ignored nor excluded.
	// Commit holds them as the base does, so whatever was written there is missing.
	Unreadable []string
}

// maxNesting bounds how deep repositories may lie inside each other.
const maxNesting = 16

// Snapshot saves the working files of dir as one unsigned commit on base. It depends on nothing in
// dir but the files: not HEAD, the index or even .git. New files that are ignored, or that lie at or
// beneath a path in exclude, are left out. The caller keeps the commit alive, with Keep.
// If dir is gone the error is fs.ErrNotExist.
func (r *Repo) Snapshot(ctx context.Context, dir, base string, exclude []string, message string) (Snap, error) {
	base, err := r.Resolve(ctx, base)
	if err != nil {
		return Snap{}, err
	}
	c := capture{exclude: newPathSet(exclude)}
	tree, err := c.tree(ctx, r, dir, base, "")
	if err != nil {
		return Snap{}, fmt.Errorf("snapshot %s: %w", dir, err)
	}
	snap := Snap{Tree: tree, Unsaved: c.unsaved, Unreadable: c.unreadable}
	if snap.Patch, err = c.savePatch(r.Common); err != nil {
		return Snap{}, err
	}
	snap.Commit, err = r.Note(ctx, tree, base, message)
	return snap, err
}

// Differs reports whether a snapshot of dir would hold anything other than tree.
func (r *Repo) Differs(ctx context.Context, dir, tree string, exclude []string) (bool, error) {
	want, err := r.Tree(ctx, tree)
	if err != nil {
		return false, err
	}
	c := capture{exclude: newPathSet(exclude)}
	got, err := c.tree(ctx, r, dir, want, "")
	return got != want || len(c.unsaved) > 0, err
}

// Untouched reports whether the files of dir are plainly those of an index that nobody else writes. It takes one process
// where Differs takes five, but is blind to submodules, and its no may be only a matter of line endings.
func (r *Repo) Untouched(ctx context.Context, dir, index string, exclude []string) bool {
	out, err := r.Over(r.Common, dir).WithIndex(index).Exec(ctx, Cmd{
		Args:   []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard"},
		Config: []string{"core.ignoreCase=false"}, // so that a file renamed in letter case is listed as new
	})
	excluded := newPathSet(exclude)
	return err == nil && !slices.ContainsFunc(records(out), func(path string) bool { return !excluded[path] })
}

// capture is one snapshot in the making, across a checkout and its submodules.
type capture struct {
	exclude    pathSet
	unsaved    []string
	unreadable []string
	patch      []byte
}

// tree writes the files of dir to store. prefix is dir's place in the outermost checkout.
func (c *capture) tree(ctx context.Context, store *Repo, dir, base, prefix string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err != nil {
		return "", err
	}
	index, done, err := scratchIndex()
	if err != nil {
		return "", err
	}
	defer done()
	s := store.Over(store.Common, dir).WithIndex(index)
	submodules, err := s.seed(ctx, index, base)
	if err != nil {
		return "", err
	}
	if err := s.stageTracked(ctx); err != nil {
		return "", err
	}
	excluded := func(path string) bool { return c.exclude.covers(prefix + path) }
	unreadable, err := s.stageNew(ctx, excluded)
	if err != nil {
		return "", err
	}
	for _, folder := range slices.DeleteFunc(unreadable, excluded) {
		c.unreadable = append(c.unreadable, prefix+folder)
	}
	for _, sub := range submodules {
		if err := c.submodule(ctx, s, sub, prefix); err != nil {
			return "", err
		}
	}
	return s.Run(ctx, "write-tree")
}

// seed fills the index with base, and returns its submodules. From the checkout's own index it takes
// only cached file times, which spare it hashing every file, and which files a sparse checkout omits.
func (r *Repo) seed(ctx context.Context, index, base string) ([]Entry, error) {
	gitDir, err := Dir(r.Root)
	if err == nil {
		err = CopyIndex(filepath.Join(gitDir, "index"), index)
	}
	if err == nil {
		_, err = r.Run(ctx, "read-tree", "--reset", base)
	}
	if err != nil {
		_ = os.Remove(index)
		if _, err := r.Run(ctx, "read-tree", base); err != nil {
			return nil, err
		}
	}
	lines, err := r.list(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	var submodules, files, hidden []Entry
	for _, line := range lines {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta)
		e := Entry{Mode: f[1], ID: f[2], Path: path}
		if e.Submodule() {
			submodules = append(submodules, e)
		}
		if omitted := strings.EqualFold(f[0], "S") && !exists(filepath.Join(r.Root, path)); omitted {
			continue
		}
		if f[0] != "H" {
			hidden = append(hidden, e) // skip-worktree or assume-unchanged
		}
		if !e.Submodule() {
			files = append(files, e)
		}
	}
	if err := r.enter(ctx, hidden); err != nil {
		return nil, err
	}
	return submodules, r.stageCaseRenames(ctx, files)
}

// stageTracked brings the entries of the index up to date with the files.
func (r *Repo) stageTracked(ctx context.Context) error {
	fields, err := r.list(ctx, "diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return err
	}
	deltas, _ := parseRaw(fields)
	var gone, edited []string
	for _, d := range deltas {
		path := d.before.Path
		info, err := os.Lstat(filepath.Join(r.Root, path))
		switch {
		case d.after.Mode == modeNone || err != nil:
			gone = append(gone, path)
		case d.before.Submodule() && info.IsDir():
		case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
			gone = append(gone, path)
		case d.before.Mode != d.after.Mode || !verbatim(filepath.Join(r.Root, path), info, d.before.ID):
			edited = append(edited, path)
		}
	}
	if err := r.feed(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	return r.feed(ctx, edited, "update-index", "--remove", "-z", "--stdin")
}

// verbatim reports whether a file is the blob id byte for byte. Staging it could still change it,
// where it was committed against its attributes (with CRLF, or outside LFS), and that is nobody's edit.
func verbatim(file string, info fs.FileInfo, id string) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	h := sha1.New()
	if len(id) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", info.Size())
	_, err = io.Copy(h, f)
	return err == nil && hex.EncodeToString(h.Sum(nil)) == id
}

// stageNew adds the untracked files, and returns the folders that it could not look into.
// git lists a nested repository as one folder, and looks inside
// only once the index has an entry beneath it, so each gets a placeholder for the time being.
func (r *Repo) stageNew(ctx context.Context, excluded func(string) bool) (unreadable []string, err error) {
	var placeholders []string
	for range maxNesting {
		var warnings strings.Builder
		others, err := r.Exec(ctx, Cmd{Args: []string{"ls-files", "-z", "--others", "--exclude-standard"}, Stderr: &warnings})
		if err != nil {
			return nil, err
		}
		var files, nested []string
		for _, path := range records(others) {
			switch {
			case excluded(path):
			case strings.HasSuffix(path, "/"):
				nested = append(nested, path+".foreman-placeholder")
			default:
				files = append(files, path)
			}
		}
		if len(nested) == 0 {
			return Unopened(warnings.String()), r.feed(ctx, append(placeholders, files...), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
		}
		empty, err := r.Run(ctx, "hash-object", "--stdin")
		if err != nil {
			return nil, err
		}
		var entries []Entry
		for _, path := range nested {
			entries = append(entries, Entry{Mode: modeFile, ID: empty, Path: path})
		}
		if err := r.enter(ctx, entries); err != nil {
			return nil, err
		}
		placeholders = append(placeholders, nested...)
	}
	return nil, fmt.Errorf("repositories are nested more than %d deep", maxNesting)
}

// Unopened returns the folders that git's warnings say it passed over. It exits with 0 all the same.
func Unopened(warnings string) (folders []string) {
	for _, warning := range strings.Split(warnings, "warning: could not open directory '")[1:] {
		if folder, _, ok := strings.Cut(warning, "/': "); ok {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}
