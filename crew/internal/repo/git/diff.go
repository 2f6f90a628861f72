package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/verify"
)

// diffTree compares two trees with no attributes in sight, so only content makes a file binary.
// A scratch folder stands in for the work tree, the index and the git directory's info/.
func (r *Repo) diffTree(ctx context.Context, w io.Writer, options []string, from, to string, paths ...string) (string, error) {
	if err := operands(from, to); err != nil {
		return "", err
	}
	index, done, err := scratchIndex()
	if err != nil {
		return "", err
	}
	defer done()
	scratch := filepath.Dir(index)
	for _, name := range []string{"objects", "refs", "config"} {
		if err := os.Symlink(filepath.Join(r.Common, name), filepath.Join(scratch, name)); err != nil {
			return "", err
		}
	}
	return r.Over(r.gitDir, scratch).WithIndex(index).Exec(ctx, Cmd{
		Args: slices.Concat([]string{"diff-tree", "-r", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"},
			options, []string{from, to, "--"}, paths),
		Config: []string{
			"core.attributesFile=" + os.DevNull, "core.bigFileThreshold=512m", "core.abbrev=12", "diff.default.binary=auto",
			"diff.suppressBlankEmpty=false", "diff.renameLimit=1000", "diff.indentHeuristic=true",
		},
		Env:    []string{"GIT_ATTR_NOSYSTEM=1", "GIT_COMMON_DIR=" + scratch},
		Stdout: w,
	})
}

// Diff streams the unified diff between two commits or trees, of all files or of paths.
func (r *Repo) Diff(ctx context.Context, w io.Writer, from, to string, paths ...string) error {
	_, err := r.diffTree(ctx, w, patchOptions(), from, to, paths...)
	return err
}

// DiffIgnoringSpace is Diff without the lines in which only whitespace changed.
func (r *Repo) DiffIgnoringSpace(ctx context.Context, w io.Writer, from, to string) error {
	_, err := r.diffTree(ctx, w, append(patchOptions(), "--ignore-all-space"), from, to)
	return err
}

func patchOptions() []string {
	return []string{"--patch", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/"}
}

// Changes lists the files that differ between two commits or trees.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]verify.Change, error) {
	out, err := r.diffTree(ctx, nil, []string{"-z", "--raw", "--numstat", "--find-renames"}, from, to)
	if err != nil {
		return nil, err
	}
	deltas, stats := parseRaw(records(out))
	var changes []verify.Change
	for _, d := range deltas {
		if len(stats) == 0 {
			return nil, errors.New("git diff-tree counted fewer files than it listed")
		}
		c := verify.Change{Kind: verify.Modified, Path: d.after.Path, Special: special(d.before) || special(d.after)}
		plus, rest, _ := strings.Cut(stats[0], "\t")
		minus, _, _ := strings.Cut(rest, "\t")
		stats = stats[1:]
		switch {
		case d.before.Path != d.after.Path:
			c.Kind, c.From = verify.Renamed, d.before.Path
			stats = stats[min(2, len(stats)):]
		case d.before.Mode == modeNone:
			c.Kind = verify.Added
		case d.after.Mode == modeNone:
			c.Kind = verify.Deleted
		}
		if c.Binary = plus == "-"; !c.Binary {
			c.Plus, _ = strconv.Atoi(plus)
			c.Minus, _ = strconv.Atoi(minus)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func special(e Entry) bool { return e.Mode != modeNone && e.Mode != modeFile }

// delta is one record of git's raw diff format.
type delta struct{ before, after Entry }

// deltas compares two trees path by path, so a rename is a deletion and an addition.
func (r *Repo) deltas(ctx context.Context, from, to string) ([]delta, error) {
	out, err := r.diffTree(ctx, nil, []string{"-z", "--raw", "--no-renames"}, from, to)
	deltas, _ := parseRaw(records(out))
	return deltas, err
}

// parseRaw reads the raw records that fields start with, and returns the fields after them.
func parseRaw(fields []string) (deltas []delta, rest []string) {
	for len(fields) > 1 && strings.HasPrefix(fields[0], ":") {
		meta := strings.Fields(fields[0][1:])
		if len(meta) != 5 {
			break
		}
		d := delta{Entry{meta[0], meta[2], fields[1]}, Entry{meta[1], meta[3], fields[1]}}
		fields = fields[2:]
		if meta[4][0] == 'R' && len(fields) > 0 {
			d.after.Path, fields = fields[0], fields[1:]
		}
		deltas = append(deltas, d)
	}
	return deltas, fields
}
