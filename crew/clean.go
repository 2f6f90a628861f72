package crew

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/service/intake"
	"github.com/foreman/foreman/ledger"
)

// Cleaned is what Clean did, and what it would not do unasked.
type Cleaned struct {
	Bytes int64      // given back by worktrees, logs and attachments
	Kept  []Unlanded // each the only copy of some work
}

// Unlanded is work that exists nowhere else.
type Unlanded struct {
	What  string `json:"what"`
	Where string `json:"where"` // a ref or a folder
}

// Clean gives the disk back: idle worktrees, and the logs, attachments, snapshots and branches
// of closed runs. Journals stay, and so does all of an open run. The only copy of
// unlanded work goes only if it is among drop, as an earlier call reported it.
func (c *Crew) Clean(ctx context.Context, drop []Unlanded) (Cleaned, error) {
	if err := c.mayRequest(); err != nil {
		return Cleaned{}, err
	}
	runs, err := c.Runs()
	if err != nil {
		return Cleaned{}, err
	}
	k := &cleaner{Site: c.site, ctx: ctx, drop: drop}
	before := c.site.Runner.Size()
	if err := k.workspaces(); err != nil {
		return k.Cleaned, err
	}
	k.Bytes += before - c.site.Runner.Size()
	for _, run := range runs {
		if !run.Open() && !slices.ContainsFunc(run.Jobs, (*ledger.Job).Running) {
			err = errors.Join(err, k.run(run))
		}
	}
	freed, attachedErr := intake.DropUnused(c.site, runs)
	k.Bytes += freed
	return k.Cleaned, errors.Join(err, attachedErr)
}

type cleaner struct {
	*site.Site
	Cleaned
	ctx  context.Context
	drop []Unlanded
}

// mayDrop reports whether the only copy of some work may go, and notes it as kept if not.
func (k *cleaner) mayDrop(what, where string) bool {
	u := Unlanded{what, where}
	if slices.Contains(k.drop, u) {
		return true
	}
	k.Kept = append(k.Kept, u)
	return false
}

func (k *cleaner) workspaces() error {
	leases, err := k.Runner.Leases(k.ctx)
	for _, l := range leases {
		err = errors.Join(err, k.lease(l))
	}
	return errors.Join(err, k.Runner.Trim(k.ctx, 0))
}

// lease ends a lease whose owner has gone.
func (k *cleaner) lease(l runner.Lease) error {
	claim := runner.Claim{Owner: l.Owner}
	id, rest, _ := strings.Cut(l.Owner, "/")
	if name, ok := strings.CutSuffix(rest, "/visit"); ok {
		if lock.Taken(site.VisitLock(k.Store.Journal(id), name)) {
			return nil
		}
		w, err := k.Runner.Adopt(k.ctx, claim)
		if errors.Is(err, runner.ErrNoLease) { // the visit has just ended by itself
			return nil
		} else if err == nil {
			_, err = perform.EndVisit(k.ctx, k.Site, w)
		}
		return err
	}
	job, result := perform.FindTry(k.Site, l.Owner)
	if job != nil && result == nil {
		return nil // it is still running
	}
	saved := l.Use == runner.Check || job != nil && !perform.Unsaved(job, result)
	if saved || k.mayDrop("files of "+l.Owner+" that are in no snapshot", l.Dir) {
		return perform.GiveUp(k.ctx, k.Site, claim)
	}
	return nil
}

func (k *cleaner) run(run *ledger.Run) error {
	refs, err := k.Repo.Refs(k.ctx, site.RefPrefix(run.ID))
	if err != nil {
		return err
	}
	kept := len(k.Kept)
	onlyCopies := unlanded(run)
	for _, ref := range refs {
		what, only := onlyCopies[ref.Commit]
		if name := strings.TrimPrefix(ref.Name, site.RefPrefix(run.ID)); strings.HasPrefix(name, "run.") {
			what, only = "changes that were made outside any ticket", true
		}
		if !only || k.mayDrop(what+" (run "+run.ID+")", ref.Name) {
			err = errors.Join(err, k.Repo.DropRef(k.ctx, ref.Name))
		}
	}
	if err = errors.Join(err, k.branch(run)); err != nil || len(k.Kept) > kept {
		return err // the logs explain what is kept
	}
	steps := site.StepDir(k.Store.Journal(run.ID), "")
	_ = filepath.WalkDir(steps, func(_ string, d fs.DirEntry, err error) error { // a figure for the user, no more
		if err != nil {
			return nil
		}
		if info, err := d.Info(); err == nil && !d.IsDir() {
			k.Bytes += info.Size()
		}
		return nil
	})
	return os.RemoveAll(steps)
}

// unlanded describes the snapshots of a run that no landed commit supersedes, by commit.
func unlanded(run *ledger.Run) map[string]string {
	found := map[string]string{}
	for _, t := range run.Tickets {
		if t.State == ledger.Landed || t.State == ledger.Reported {
			continue
		}
		for _, a := range t.Attempts {
			if o := a.Outcome(); len(o.Changes) > 0 && (o.Wrote || a == t.Saved()) {
				found[o.Snapshot] = fmt.Sprintf("attempt %d at %s, %s", a.N, t.ID, t.Title)
			}
		}
	}
	for _, f := range run.Flows {
		for _, j := range slices.Backward(f.Jobs) {
			if j.Result != nil && len(j.Result.Changes) > 0 {
				if f.End.Ending != ledger.Completed {
					found[j.Result.Snapshot] = "the last draft of " + f.ID
				}
				break
			}
		}
	}
	return found
}

// branch deletes the run branch if its commits live on elsewhere, or were landed as a squash.
func (k *cleaner) branch(run *ledger.Run) error {
	ref := site.BranchRef(run.Branch)
	tip, err := k.Repo.Resolve(k.ctx, ref)
	if errors.Is(err, git.ErrNoCommit) {
		return nil
	} else if err != nil {
		return err
	}
	safe := run.Landed != nil && run.Landed.Tip == tip && !run.Landed.Partial || tip == run.Baseline
	if !safe {
		holders, err := k.Repo.Run(k.ctx, "for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads", "refs/remotes", "refs/tags")
		if err != nil {
			return err
		}
		safe = slices.ContainsFunc(strings.Fields(holders), func(name string) bool { return name != ref })
	}
	if !safe && !k.mayDrop("commits that were integrated and never landed (run "+run.ID+")", ref) {
		return nil
	}
	err = k.Repo.DropRef(k.ctx, ref)
	if _, inUse := errors.AsType[*git.CheckedOutError](err); inUse {
		return nil
	}
	return err
}
