package landing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// build makes a plan's commits, oldest first, and returns them once the last has passed the gates. There are none
// if the work is there already. If it conflicts, build proposes the ticket that resolves that, and refuses.
func (s *session) build(ctx context.Context, p *Plan) (_ []string, err error) {
	what := "the work on top of " + p.Run.Target
	if p.line, err = s.remake(ctx, p.line, p.gates(), what); err != nil {
		return nil, err
	}
	if len(p.line.Aside) > 0 {
		return nil, s.conflict(ctx, p)
	}
	made, err := p.line.Commit(ctx)
	if err != nil || len(made) == 0 {
		return nil, err
	}
	return made, s.gate(ctx, p.Run, made[len(made)-1], p.gates(), what)
}

// remake returns the line with its stale files made by their commands. If one fails, they are merged, which may conflict.
func (s *session) remake(ctx context.Context, l *line.Line, more []string, what string) (*line.Line, error) {
	if len(l.Stale) == 0 {
		return l, nil
	}
	draft, err := s.repo.CommitTree(ctx, l.Tree, []string{l.Onto}, "foreman: the work before its generated files are remade", false)
	if err != nil {
		return nil, err
	}
	s.progress("remaking " + text.List(l.Stale, 6) + " for " + what + ", and running the gates")
	run, job, err := s.await(ctx, func(tx *ledger.Tx) string { return sched.RemakeLine(tx, l.Onto, draft, l.Remake, more) })
	switch {
	case err != nil:
		return nil, err
	case job.Result.Fault == ledger.Conflict:
		return l.Merged(ctx)
	case sched.Obstacle(run, job).Code != "":
		return nil, obstacle(run, job, what)
	}
	tree, err := s.repo.Tree(ctx, job.Result.Commit)
	if err != nil {
		return nil, err
	}
	return l, l.Remade(ctx, tree)
}

// Gate refuses unless a commit passes the run's gates, and more. what names the commit for the user.
func Gate(ctx context.Context, c *client.Client, run *ledger.Run, commit string, more []string, what string, progress func(string)) error {
	s := &session{client: c, journal: c.Site.Store.Journal(run.ID), repo: c.Site.Repo, progress: progress}
	return s.gate(ctx, run, commit, more, what)
}

// conflict explains why the work does not fit: it lacks another ticket's, or it conflicts with the target.
func (s *session) conflict(ctx context.Context, p *Plan) error {
	run, whole := p.Run, p.line
	if p.partial() {
		var err error
		if whole, err = line.Lay(ctx, s.repo, run, p.all, p.line.Onto); err != nil {
			return err
		}
		if first := p.line.Aside[0]; !slices.Contains(whole.Aside.Commits(), first.ID) {
			earlier := p.all[:slices.IndexFunc(p.all, func(c line.Change) bool { return c.ID == first.ID })]
			var with []string // with none, it builds on a commit that the user adopted
			if needed := earlier.Without(p.Work.Commits()).Touching(p.line.Conflicts).Tickets(); len(needed) > 0 {
				with = slices.Concat(needed, p.Work.Tickets())
			}
			return refuse.Guard("%s builds on other work of the run in %s; take that along with %s", first.Ticket.ID,
				text.List(p.line.Conflicts, 6), strings.Join(append([]string{"foreman land"}, with...), " "))
		}
	}
	if err := s.gate(ctx, run, whole.Onto, nil, run.Target+" alone, which conflicts with the run"); err != nil {
		return err
	}
	resolution, err := s.client.Site.Resolution(ctx, run, whole)
	if err != nil {
		return err
	}
	var why ledger.Reason
	err = s.client.Request(ctx, s.journal, func(tx *ledger.Tx) error {
		if !tx.Run.Open() {
			return refuse.Guard("run %s is closed", run.ID)
		}
		why = sched.Resolving(tx.Run, sched.ProposeResolver(tx, resolution))
		return nil
	})
	if err != nil {
		return err
	}
	return refuse.WithNext(refuse.ErrGuard, why.Cause(), why.Next()...)
}

// gate refuses unless a commit's tree passes the run's gates, and more. It runs those that have not passed there yet.
func (s *session) gate(ctx context.Context, run *ledger.Run, commit string, more []string, what string) error {
	tree, err := s.repo.Tree(ctx, commit)
	if err != nil {
		return err
	}
	// A landing that was killed may have left this tree at the gates, under another commit.
	for _, j := range run.Jobs {
		if j.Kind == ledger.JobGates && j.Purpose == ledger.ForLanding && j.Result == nil {
			if run, _, err = s.await(ctx, func(*ledger.Tx) string { return j.Name }); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(slices.Concat(run.Terms.Config.Gates, run.Terms.Config.FinalGates, more), func(command string) bool {
		g, known := run.Gated(tree, command)
		return !known || !g.Green() && !sched.Excused(run, g, nil)
	}) {
		return nil
	}
	s.progress("running the gates on " + what)
	run, job, err := s.await(ctx, func(tx *ledger.Tx) string { return sched.GateLine(tx, commit, more) })
	if err != nil {
		return err
	}
	return obstacle(run, job, what)
}

// obstacle refuses if a job that gated something has failed.
func obstacle(run *ledger.Run, job *ledger.Job, what string) error {
	if why := sched.Obstacle(run, job); why.Code != "" {
		cause := why.Text
		if why.Code == ledger.GateRed {
			cause = sched.RedGates(run, job) + " on " + what
		}
		return refuse.WithNext(refuse.ErrGuard, cause, ledger.Action{Kind: ledger.ActionLogs, Target: job.Name})
	}
	return nil
}

// await queues a job for the scheduler, and returns it once it has ended and the run branch is still.
func (s *session) await(ctx context.Context, queue func(*ledger.Tx) string) (*ledger.Run, *ledger.Job, error) {
	var name string
	if err := s.client.Request(ctx, s.journal, func(tx *ledger.Tx) error { name = queue(tx); return nil }); err != nil {
		return nil, nil, err
	}
	run, err := s.client.Site.Follow(ctx, s.journal, func(r *ledger.Run) (bool, error) {
		if r.Hold != nil && r.Hold.Code != ledger.Paused {
			return false, refuse.Guard("%s", r.Hold.Text)
		}
		return r.Job(name).Result != nil &&
			!slices.ContainsFunc(r.Jobs, func(j *ledger.Job) bool { return j.Kind == ledger.JobAdvance && j.Running() }), nil
	})
	if err != nil {
		return nil, nil, err
	}
	return run, run.Job(name), nil
}

// nothingWas puts in front of a refusal that nothing was done.
func nothingWas(done string, err error) error {
	if !errors.Is(err, refuse.ErrGuard) {
		return err
	}
	why := refuse.Reason(err)
	return refuse.WithNext(refuse.ErrGuard, "nothing was "+done+": "+why.Cause(), why.Next()...)
}
