package perform

import (
	"context"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// BeginVisit prepares a workspace at the run branch's tip for the user, just as a
// worker's would be. Its setup steps are named beneath name.
func BeginVisit(ctx context.Context, s *site.Site, j *ledger.Journal, run *ledger.Run, c runner.Claim, name string) (runner.Workspace, error) {
	e := &executor{Site: s, config: run.Terms.Config, pod: run.Terms.Pod, checkout: run.Checkout, claim: c, steps: site.StepDir(j, name), ctx: ctx, stop: ctx}
	e.include = writeSets(run)
	if err := e.acquire(runner.Work, ""); err != nil {
		return nil, err
	}
	return e.workspace, e.ready(runner.State{Head: run.Tip}, true)
}

// EndVisit releases a visit's workspace. Edits made there belong to no ticket,
// but are the user's work, so they are kept under a ref that the note names.
func EndVisit(ctx context.Context, s *site.Site, w runner.Workspace) (note string, err error) {
	c := runner.Claim{Owner: w.Lease().Owner}
	if h := w.Health(ctx); h.Damaged || h.Evicted != "" {
		return endLease(ctx, s, c, "")
	}
	changed, err := w.Changed(ctx, "")
	if err != nil {
		return "", err
	}
	if changed {
		head, err := w.Head(ctx)
		if err != nil {
			return "", err
		}
		snap, err := w.Snapshot(ctx, runner.Snapshot{Base: head, Exclude: w.Supplied(), Message: "foreman: edits made while trying the run"})
		if err != nil {
			return "", err
		}
		ref := "refs/foreman/" + c.Owner
		if err := s.Repo.Keep(ctx, ref, snap.Commit); err != nil {
			return "", err
		}
		note = "what changed there is not part of the run; it is kept as " + ref
	}
	return endLease(ctx, s, c, note)
}

// endLease gives a visit's workspace up. A teardown that fails only adds to the note.
func endLease(ctx context.Context, s *site.Site, c runner.Claim, note string) (string, error) {
	if err := tearDown(context.WithoutCancel(ctx), s, c); err != nil {
		note = strings.TrimSpace(note + "\n" + err.Error())
	}
	return note, s.Runner.Release(ctx, c)
}
