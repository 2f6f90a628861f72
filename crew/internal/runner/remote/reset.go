package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/supply"
)

func (w *workspace) Reset(ctx context.Context, s runner.State) error {
	return w.alone(ctx, func(rec record) error {
		if rec.Files.Token == w.lease.Token && rec.Files.State.Same(s) {
			return nil
		}
		s.From = cmp.Or(s.From, w.pool.repo.Root)
		if rec.Box.Address != "" && rec.Gone == "" && time.Since(rec.Box.Made) < reuseLife {
			// Whatever made a warm box fail, a new one is free of it.
			err := w.restore(ctx, rec.Files, s)
			if _, failed := errors.AsType[*failure](err); !failed && !evicted(err) {
				return err
			}
		}
		if err := w.replace(ctx, rec); err != nil {
			return err
		}
		return w.restore(ctx, files{}, s)
	})
}

// restore brings the checkout from was to s.
func (w *workspace) restore(ctx context.Context, was files, s runner.State) error {
	repo := w.pool.repo
	head, err := repo.Resolve(ctx, s.Head)
	if err != nil {
		return err
	}
	// A kill from here on must not leave the last state, or its setup, looking as if it were in place.
	if err := w.update(func(r *record) { r.Files = files{Copied: was.Copied} }); err != nil {
		return err
	}
	if was.Token != w.lease.Token {
		if err := w.order(ctx, []string{"vacate"}, []string{"keep", seconds(leasedLife)}); err != nil {
			return err
		}
	}
	carrier := head
	if s.Tree != "" {
		if carrier, err = w.commitOf(ctx, s.Tree, head, "foreman: files for a workspace"); err != nil {
			return err
		}
	}
	if err := w.send(ctx, carrier); err != nil {
		return err
	}
	now := files{Token: w.lease.Token, State: s}
	kept, err := w.feed(ctx, bytesInput(nameList("./", was.Copied)), "sweep", strconv.FormatBool(was.Setup != ""))
	if err != nil {
		return err
	} else if kept != "" {
		now.Setup, now.Made = was.Setup, was.Made
	}
	exclude, _ := os.ReadFile(filepath.Join(repo.Common, "info", "exclude")) // there may be none
	if _, err := w.ask(ctx, "check_out", head, carrier, strconv.FormatBool(s.Staged), string(exclude)); err != nil {
		return err
	}
	if err := w.prepareCommits(ctx, s); err != nil {
		return err
	}
	if now.Copied, now.CopySum, err = w.supply(ctx, s); err != nil {
		return err
	}
	if _, err := w.ask(ctx, "settle"); err != nil {
		return err
	}
	return w.update(func(r *record) { r.Files, r.Files.Head, r.Files.Carrier = now, head, carrier })
}

// commitOf returns a commit on parent with the files of a tree or commit.
func (w *workspace) commitOf(ctx context.Context, files, parent, message string) (string, error) {
	tree, err := w.pool.repo.Tree(ctx, files)
	if err != nil {
		return "", err
	}
	return w.pool.repo.Note(ctx, tree, parent, message)
}

// send gives the box a commit with its history, less what it has received before.
func (w *workspace) send(ctx context.Context, commit string) error {
	out, err := w.ask(ctx, "received")
	has := strings.Fields(out)
	if err != nil || slices.Contains(has, commit) {
		return err
	}
	shallow, _ := os.ReadFile(filepath.Join(w.pool.repo.Common, "shallow")) // a whole clone has none
	return w.upload(ctx, func(to io.Writer) error { return w.pool.repo.Pack(ctx, to, commit, has) }, "receive", commit, string(shallow))
}

// prepareCommits gives the checkout the user's name and, if it is for a commit, their hooks. Their keys stay with them.
func (w *workspace) prepareCommits(ctx context.Context, s runner.State) error {
	from := w.pool.repo.In(s.From)
	name, email := from.Author(ctx)
	calls := [][]string{{"own", "config", "user.name", name}, {"own", "config", "user.email", email}}
	if len(s.Hooks) == 0 {
		return w.order(ctx, calls...)
	}
	hooks, err := from.Hooks(ctx)
	if err != nil {
		return err
	}
	if hooks.InTree && !strings.HasPrefix(filepath.Clean(hooks.Setting)+"/", ".git/") {
		calls = append(calls, []string{"own", "config", "core.hooksPath", hooks.Setting})
	} else if len(hooks.Names) > 0 {
		err = w.upload(ctx, func(to io.Writer) error { return archive(to, hooks.Dir, "hooks", true) }, "unpack", w.lease.Dir+"/.git")
	}
	return cmp.Or(err, w.order(ctx, calls...))
}

// supply copies in the untracked files that s names, by way of a folder on the user's machine.
func (w *workspace) supply(ctx context.Context, s runner.State) (copied []string, sum string, err error) {
	dir := w.pool.slotFile(w.lease.Slot, ".copy")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if copied, sum, err = supply.Copy(ctx, w.pool.repo, s, dir); err != nil || len(copied) == 0 {
		return nil, sum, err
	}
	// A copy never replaces a file of the state.
	var taken []git.Entry
	if s.Tree != "" {
		taken, err = w.pool.repo.Entries(ctx, s.Tree)
	}
	for _, e := range taken {
		if i := slices.Index(copied, e.Path); i >= 0 {
			copied, err = slices.Delete(copied, i, i+1), errors.Join(err, os.Remove(filepath.Join(dir, e.Path)))
		}
	}
	if err != nil {
		return nil, "", err
	}
	return copied, sum, w.upload(ctx, func(to io.Writer) error { return archive(to, dir, ".", false) }, "unpack", w.lease.Dir)
}

func (w *workspace) Undo(ctx context.Context) error {
	return w.alone(ctx, func(rec record) error { return w.order(ctx, []string{"undo", rec.Files.Carrier}) })
}

func (w *workspace) SetUp(ctx context.Context, commands, env []string, run func() error) error {
	needed := false
	err := w.alone(ctx, func(rec record) error {
		f := rec.Files
		sum, err := supply.SetupDigest(ctx, w.pool.repo, f.State.Files(), f.CopySum, commands, env)
		if needed = sum != "" && sum != f.Setup; err != nil || needed && sum == f.Pending || sum == f.Setup {
			return err
		}
		// What another commit's setup made must not help this one pass. A worker may build on it.
		if f.Setup != "" && (w.lease.Use == runner.Check || !needed) {
			if _, err := w.ask(ctx, "undo_setup", f.Carrier); err != nil {
				return err
			}
			f.Made = nil
		}
		return w.update(func(r *record) { r.Files.Setup, r.Files.Pending, r.Files.Made = "", sum, f.Made })
	})
	if err != nil || !needed {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	return w.alone(ctx, func(rec record) error {
		out, err := w.ask(ctx, "finish_setup", rec.Files.Carrier)
		if err != nil {
			return err
		}
		var made []string
		for _, name := range names(out) {
			if name = strings.TrimSuffix(name, "/"); !slices.Contains(rec.Files.Copied, name) {
				made = append(made, name)
			}
		}
		return w.update(func(r *record) { r.Files.Setup, r.Files.Pending, r.Files.Made = r.Files.Pending, "", made })
	})
}
