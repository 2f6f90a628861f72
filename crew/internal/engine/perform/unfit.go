package perform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/base/shortage"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// writeSets returns all that a run's approved tickets may change. Every workspace of the run holds it, so
// a gate sees each change, and its result for a tree means the same wherever it ran.
func writeSets(run *ledger.Run) (all tickets.WriteSet) {
	for _, t := range run.Tickets {
		if t.State != ledger.Proposed && t.Kind == tickets.Build {
			all = append(all, t.WriteSet...)
		}
	}
	return all
}

// explainBaseline makes a fault of a baseline that failed because a worktree lacks something.
// Such a gate is red whatever a ticket does, so to allow it would only switch it off.
func (t *try) explainBaseline(err error) error {
	if t.Purpose != ledger.ForBaseline || t.run.AllowRed {
		return err
	}
	failures := slices.DeleteFunc(slices.Clone(t.res.Gates), ledger.Gate.Green)
	if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.SetupFailed {
		failures = append(failures, ledger.Gate{Tail: f.Text})
	} else if err != nil {
		return err
	}
	for _, g := range failures {
		if p, found := Unfit(t.ctx, t.Repo.In(t.checkout), t.config, g); found {
			return faultf(ledger.SetupFailed, "%s", p)
		}
	}
	return err
}

// Unfit finds the cause of a failed command in how a worktree differs from the user's checkout, or in the machine.
// It names a cause only if the command or its output points to it.
func Unfit(ctx context.Context, checkout *git.Repo, c config.Config, failed ledger.Gate) (git.Problem, bool) {
	said := failed.Command + "\n" + failed.Tail
	entries, _ := checkout.Entries(ctx, "HEAD") // without them there is less to go by
	for _, find := range []func() git.Problem{
		func() git.Problem {
			return unreachedSibling(checkout.Root, site.Siblings(ctx, checkout, c), entries, c, said)
		},
		func() git.Problem { return lostGoWork(checkout.Root, entries, c, said) },
		func() git.Problem { return lockedFile(checkout.Root, entries, said) },
		func() git.Problem { return outsideCone(ctx, checkout, failed.Tail) },
		func() git.Problem { return untrusted(failed.Tail) },
		func() git.Problem {
			s := shortage.In(failed.Tail)
			return git.Problem{Cause: s.Cause(), Cure: s.Cure()}
		},
	} {
		if p := find(); p.Cause != "" {
			return p, true
		}
	}
	return git.Problem{}, false
}

// mentions reports whether text has name as a whole path, or as the start or end of one.
func mentions(text, name string) bool {
	return strings.Contains(text, name) && regexp.MustCompile(`(^|[^\w.-])`+regexp.QuoteMeta(strings.ToValidUTF8(name, "?"))+`($|[^\w-])`).MatchString(text)
}

func unreachedSibling(root string, siblings []project.Sibling, entries []git.Entry, c config.Config, said string) git.Problem {
	for _, s := range siblings {
		name := path.Base(s.Path)
		// A script may change folder first, and then means something of the project's own.
		if _, err := os.Lstat(filepath.Join(root, name)); err == nil && !mentions(said, s.Path) || !mentions(said, name) || !strings.Contains(said, "/"+name) {
			continue
		}
		cause := fmt.Sprintf("%s names %s, which ", s.NamedIn, s.Path)
		switch reach := s.Reach(root); {
		case reach == project.Absent && !slices.ContainsFunc(entries, func(e git.Entry) bool { return mentions(e.Path, name) }):
			return git.Problem{Cause: cause + "is missing", Cure: "put it at " + filepath.Join(root, s.Path)}
		case reach == project.Output:
			return git.Problem{Cause: cause + "is your checkout or was built from it, so a gate would not test the ticket's files", Cure: "name a path inside the repository"}
		case reach != project.Absent && c.Runner.Remote():
			return git.Problem{Cause: cause + "only the local runner can reach", Cure: "remove `runner` from the config, or have `setup` fetch that folder"}
		case reach == project.TooFar:
			return git.Problem{
				Cause: cause + "is more than one folder up, where a worktree cannot reach",
				Cure:  fmt.Sprintf("link it beside your checkout (ln -s %s %s), name it as ../%s, commit that and run foreman sync", filepath.Join(root, s.Path), filepath.Dir(root), name),
			}
		}
	}
	return git.Problem{}
}

var unknownGoPackage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`no required module provides|is not in std|is not in GOROOT|missing go\.sum entry|cannot find module|go\.work|go: .*(unrecognized import|unknown revision|module lookup disabled)`)
})

// lostGoWork finds a go.work that the user's go command reads and a worktree's does not.
func lostGoWork(root string, entries []git.Entry, c config.Config, said string) git.Problem {
	if !unknownGoPackage().MatchString(said) || tickets.WriteSet(c.Copy).Covers("go.work") || slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Path == "go.work" }) {
		return git.Problem{}
	}
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		switch _, err := os.Stat(filepath.Join(dir, "go.work")); {
		case err == nil && dir == root:
			return git.Problem{Cause: "your go.work is not committed, so a worktree lacks it", Cure: "add go.work to `copy` in the config, and run foreman approve"}
		case err == nil:
			return git.Problem{
				Cause: filepath.Join(dir, "go.work") + " lies outside the repository, so it does not apply in a worktree",
				Cure:  "make one in your checkout with GOWORK=off go work init . ../OTHER, and run foreman approve",
			}
		}
	}
	return git.Problem{}
}

// lockedFile finds a file that git-crypt has left encrypted.
func lockedFile(root string, entries []git.Entry, said string) git.Problem {
	const magic = "\x00GITCRYPT\x00"
	for _, e := range entries {
		if !strings.Contains(said, path.Base(e.Path)) && !strings.Contains(said, "GITCRYPT") || e.Symlink() {
			continue
		}
		if f, err := os.Open(filepath.Join(root, e.Path)); err == nil {
			head := make([]byte, len(magic))
			_, _ = f.Read(head)
			if _ = f.Close(); string(head) == magic {
				return git.Problem{Cause: e.Path + " is encrypted, since git-crypt is locked", Cure: "run git-crypt unlock in your checkout"}
			}
		}
	}
	return git.Problem{}
}

// outsideCone finds a folder that the user's sparse checkout leaves out.
func outsideCone(ctx context.Context, checkout *git.Repo, output string) git.Problem {
	if sparse, _ := checkout.Run(ctx, "config", "--type=bool", "core.sparseCheckout"); sparse != "true" {
		return git.Problem{}
	}
	folders, _ := checkout.Run(ctx, "ls-tree", "-r", "-d", "-z", "--name-only", "HEAD")
	for _, dir := range slices.Backward(strings.Split(folders, "\x00")) { // inner ones first
		asPath := strings.Contains(output, dir+"/") || strings.Contains(output, "/"+dir)
		if _, err := os.Lstat(filepath.Join(checkout.Root, dir)); err != nil && dir != "" && asPath && mentions(output, dir) {
			return git.Problem{Cause: "your sparse checkout leaves out " + dir + ", and so do the worktrees", Cure: "run git sparse-checkout add " + dir}
		}
	}
	return git.Problem{}
}

// untrusted finds a refusal by mise or direnv, which a command meets if it drops foreman's variables.
func untrusted(output string) git.Problem {
	switch {
	case strings.Contains(output, "mise trust"):
		return git.Problem{Cause: "mise does not trust the worktree", Cure: "let the command keep MISE_TRUSTED_CONFIG_PATHS, or add mise trust to `setup` and run foreman approve"}
	case strings.Contains(output, "is blocked. Run `direnv allow`"):
		return git.Problem{Cause: "direnv does not trust the worktree", Cure: "let the command keep DIRENV_CONFIG, or add direnv allow to `setup` and run foreman approve"}
	}
	return git.Problem{}
}
