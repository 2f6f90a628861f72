package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// state is one line of git status. A folder's path has no final slash.
type state struct {
	code string // for the index, then the working file, with "." for no change; "??" is untracked and "!!" ignored
	path string
	dir  bool
}

func (s state) foremans() bool { return strings.HasPrefix(s.path+"/", ".foreman/") }

// standing is all that git status says.
type standing struct {
	head, branch string // the branch is empty if HEAD is detached
	states       []state
}

func (r *Repo) standing(ctx context.Context, options ...string) (s standing, err error) {
	args := []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none",
	}
	lines, err := r.list(ctx, append(args, options...)...)
	if err != nil {
		return s, err
	}
	for _, line := range lines {
		kind, rest, _ := strings.Cut(line, " ")
		code := kind + kind
		switch kind {
		case "#":
			if key, value, _ := strings.Cut(rest, " "); key == "branch.oid" {
				s.head = value
			} else if key == "branch.head" && value != "(detached)" {
				s.branch = value
			}
			continue
		case "1":
			code, rest = rest[:2], strings.SplitN(rest, " ", 8)[7]
		case "u":
			code, rest = rest[:2], strings.SplitN(rest, " ", 10)[9]
		}
		path, dir := strings.CutSuffix(rest, "/")
		s.states = append(s.states, state{code: code, path: path, dir: dir})
	}
	return s, nil
}

func (r *Repo) status(ctx context.Context, options ...string) ([]state, error) {
	s, err := r.standing(ctx, options...)
	return s.states, err
}

// Dirty returns the staged, unstaged and untracked paths of the checkout, .foreman/ left out.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	states, err := r.status(ctx)
	var paths []string
	for _, s := range slices.DeleteFunc(states, state.foremans) {
		paths = append(paths, s.path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Untracked returns every path that the index lacks. A folder that is ignored as a whole is one path.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	states, err := r.status(ctx, "--ignored=matching")
	var paths []string
	for _, s := range states {
		if s.code == "??" || s.code == "!!" {
			paths = append(paths, s.path)
		}
	}
	return paths, err
}

// Ignored returns the ignored files that match a pattern, which without a slash is matched against
// the name at any depth. It looks neither in folders that are ignored as a whole nor in node_modules.
func (r *Repo) Ignored(ctx context.Context, patterns ...string) ([]string, error) {
	states, err := r.status(ctx, "--ignored=matching")
	var paths []string
	for _, s := range states {
		if s.code != "!!" || s.dir || s.foremans() || strings.Contains("/"+s.path, "/node_modules/") {
			continue
		}
		if slices.ContainsFunc(patterns, func(p string) bool {
			return doublestar.MatchUnvalidated(p, s.path) || doublestar.MatchUnvalidated(p, path.Base(s.path))
		}) {
			paths = append(paths, s.path)
		}
	}
	return paths, err
}

// Fingerprint is a cheap picture of a checkout, to tell later whether anything changed in it.
type Fingerprint struct {
	Head   string      `json:"head"`
	Branch string      `json:"branch,omitempty"`
	Files  []DirtyFile `json:"files,omitempty"`
}

// DirtyFile is an uncommitted path as it stood.
type DirtyFile struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Size    int64  `json:"size,omitempty"`
	ModTime int64  `json:"mtime,omitempty"` // Unix nanoseconds
}

// Fingerprint pictures HEAD and the uncommitted paths. Ignored files are left out, and of .foreman/ all but the config.
func (r *Repo) Fingerprint(ctx context.Context) (Fingerprint, error) {
	now, err := r.standing(ctx)
	f := Fingerprint{Head: now.head, Branch: now.branch}
	for _, s := range now.states {
		if s.foremans() && s.path != ".foreman/config.yaml" {
			continue
		}
		// JSON would change bytes that are not UTF-8, and the path would then differ from itself.
		file := DirtyFile{Path: strings.ToValidUTF8(s.path, "?"), Status: s.code}
		if info, err := os.Lstat(filepath.Join(r.Root, s.path)); err == nil {
			file.Size, file.ModTime = info.Size(), info.ModTime().UnixNano()
		}
		f.Files = append(f.Files, file)
	}
	return f, err
}

// Since returns the paths that changed after earlier, led by "HEAD" if that moved or switched branch.
func (f Fingerprint) Since(earlier Fingerprint) []string {
	balance := map[DirtyFile]int{}
	for _, s := range f.Files {
		balance[s]++
	}
	for _, s := range earlier.Files {
		balance[s]--
	}
	var paths []string
	for s, n := range balance {
		if n != 0 {
			paths = append(paths, s.Path)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if f.Head != earlier.Head || f.Branch != earlier.Branch {
		return append([]string{"HEAD"}, paths...)
	}
	return paths
}

// Ignores reports whether a new file at that path would be ignored.
func (r *Repo) Ignores(ctx context.Context, name string) (bool, error) {
	// check-ignore takes paths, and refuses to run with literal pathspecs switched on.
	_, err := r.Exec(ctx, Cmd{Args: []string{"check-ignore", "--quiet", "--", "./" + name}, Env: []string{"GIT_LITERAL_PATHSPECS=0"}})
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}
