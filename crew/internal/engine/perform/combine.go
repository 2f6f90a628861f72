package perform

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/merge"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

// combined is a merge after foreman has settled what it can. Its JSON form is stored.
type combined struct {
	git.Merged
	Settled []string // shared files in which both changes were kept, and generated files that were remade
	Failure string   // why a generated file could not be remade; Tree then has it as Ours does
	Stale   []string // those files
}

// combine takes git's merge further. In shared files it keeps what both sides added. A generated file that both
// changed is never merged: once no conflict is left, its command remakes it from our version. The name
// tells this merge from the try's others, and use says which kind of workspace the try works in.
func (t *try) combine(name string, use runner.Use, m git.Merged, s merge.Sides) (combined, error) {
	stale, err := t.generatedByBoth(s)
	if err != nil || len(stale)+len(m.Conflicts) == 0 {
		return combined{Merged: m}, err
	}
	// Remembered, since the workspace goes on to other uses.
	return remember(t.steps, "combined-"+name, func() (c combined, err error) {
		if len(stale) > 0 {
			m.Conflicts = slices.DeleteFunc(m.Conflicts, func(file string) bool { return slices.Contains(stale, file) })
			if m.Tree, err = t.Repo.Overlay(t.ctx, m.Tree, s.Ours, stale); err != nil {
				return c, err
			}
		}
		c.Merged, c.Settled, err = merge.KeepBoth(t.ctx, t.Repo, m, s, t.terms.Shared().Covers)
		if c.Stale = stale; err != nil || len(stale) == 0 || len(c.Conflicts) > 0 {
			return c, err
		}
		tree, err := t.regenerate(name, use, s.Ours, c)
		if f, ok := errors.AsType[*fault](err); ok && f.Code == ledger.Conflict {
			c.Failure = f.Text
			return c, nil
		}
		c.Tree, c.Settled, c.Stale = tree, append(c.Settled, stale...), nil
		return c, err
	})
}

// generatedByBoth returns the files under `regenerate` that both sides changed.
func (t *try) generatedByBoth(s merge.Sides) ([]string, error) {
	if len(t.config.Regenerate) == 0 {
		return nil, nil
	}
	theirs, err := t.Repo.Changes(t.ctx, s.Base, s.Theirs)
	if err != nil {
		return nil, err
	}
	ours, err := t.Repo.Changes(t.ctx, s.Base, s.Ours)
	ourPaths := verify.Outside(nil, ours)
	return slices.DeleteFunc(verify.Outside(nil, theirs), func(file string) bool {
		return !slices.Contains(ourPaths, file) || !slices.ContainsFunc(t.config.Regenerate, func(g config.Generator) bool { return g.Files.Covers(file) })
	}), err
}

// remake returns a line's tree, which stands on the commit onto, with its stale files remade.
func (t *try) remake(onto, tree string, r ledger.Remake) (string, error) {
	return remember(t.steps, "remade", func() (string, error) {
		return t.regenerate("line", runner.Check, onto, combined{Merged: git.Merged{Tree: tree}, Settled: r.Settled, Stale: r.Stale})
	})
}

// gateRemade is the job that remakes a line's files for a landing, and gates the result.
func (t *try) gateRemade() error {
	commit, err := remember(t.steps, "candidate", func() (string, error) {
		tree, err := t.Repo.Tree(t.ctx, t.Commit)
		if err == nil {
			tree, err = t.remake(t.Base, tree, *t.Remake)
		}
		if err != nil {
			return "", err
		}
		return t.Repo.CommitTree(t.ctx, tree, []string{t.Base}, "foreman: the work with its generated files remade", false)
	})
	if err != nil {
		return err
	}
	t.res.Commit = commit
	return t.gate(commit)
}

// regenerate runs the generators of the stale files on a merged tree, and returns it with what they made of their files. They may also
// tidy the files that foreman put together, as go mod tidy does go.mod. Anything else that they change is dropped.
func (t *try) regenerate(name string, use runner.Use, ours string, c combined) (_ string, err error) {
	e := t.executor
	e.steps = filepath.Join(t.steps, "regenerate-"+name)
	defer func() { err = cmp.Or(err, e.stopSteps()) }()
	generators := slices.DeleteFunc(slices.Clone(e.config.Regenerate), func(g config.Generator) bool { return !slices.ContainsFunc(c.Stale, g.Files.Covers) })
	if err := e.acquire(use, ""); err != nil {
		return "", err
	}
	e.token, err = remember(e.steps, "ready", func() (string, error) {
		// Setup runs before the merge is laid out: a frozen install would refuse the lockfile that is yet to be remade.
		if err := e.ready(runner.State{Head: ours}, true); err != nil {
			return "", err
		}
		merged := runner.State{Head: ours, Tree: c.Tree, Staged: true, Copy: e.config.Copy, From: e.checkout}
		return e.workspace.Lease().Token, e.ready(merged, false)
	})
	if err != nil {
		return "", err
	}
	var made tickets.WriteSet
	for i, g := range generators {
		made = append(made, g.Files...)
		if slices.ContainsFunc(generators[:i], func(earlier config.Generator) bool { return earlier.Command == g.Command }) {
			continue
		}
		name := fmt.Sprintf("command-%d", i+1)
		exit, err := e.runProgram(name, runner.Setup, shell(g.Command))
		if err != nil {
			return "", err
		}
		if !exit.OK() {
			return "", faultf(ledger.Conflict, "%s could not be remade on the run branch: `%s` %s\n%s", g.Files, g.Command, ending(exit), e.tail(name))
		}
	}
	snap, err := e.workspace.Snapshot(e.ctx, runner.Snapshot{Base: ours, Exclude: e.workspace.Supplied(), Message: "foreman: regenerated files"})
	if err != nil {
		return "", err
	}
	changes, err := e.Repo.Changes(e.ctx, c.Tree, snap.Tree)
	if err != nil {
		return "", err
	}
	wanted := slices.DeleteFunc(verify.Outside(nil, changes), func(file string) bool { return !made.Covers(file) && !slices.Contains(c.Settled, file) })
	return e.Repo.Overlay(e.ctx, c.Tree, snap.Tree, wanted)
}

// carry lays a writer's earlier snapshot over the commit that it now starts from.
func (t *try) carry(snapshot string) (combined, error) {
	m, err := t.Repo.Merge(t.ctx, t.Base, snapshot)
	if err != nil || t.Purpose == ledger.ForWorkflow { // whose terms approve none of the project's commands
		return combined{Merged: m}, err
	}
	return t.combine("carried", runner.Work, m, merge.Sides{Base: snapshot + "~1", Ours: t.Base, Theirs: snapshot})
}
