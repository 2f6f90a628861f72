package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

// follow narrates the run until stop says true or nothing can move. Ctrl-C pauses the run,
// or stops the command's own ticket if there is other work.
func (a *app) follow(ctx context.Context, stop func(*crew.View) bool) (*crew.View, error) {
	v, err := a.crew.Follow(ctx, func(v *crew.View) bool {
		a.narrator.tell(v)
		return !v.Active || stop(v)
	})
	if ctx.Err() == nil {
		return v, err
	}
	if now, err := a.crew.View(); err == nil && a.hasCompany(now) {
		a.sayf("\nStopping %s and saving its work. The rest of the run goes on.", a.job)
		if err := a.crew.Interrupt(context.WithoutCancel(ctx), a.job); err != nil {
			return nil, err
		}
		return nil, stoppedShort("%s is interrupted; the same command goes on, and foreman cancel %[1]s drops it", a.job)
	}
	a.sayf("\nPausing: the agents are stopped and their work is saved.")
	if err := a.crew.Pause(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	return nil, stoppedShort("the run is paused; foreman run or foreman resume goes on")
}

// followTickets follows until nothing can move, and offers to go on past a red baseline.
func (a *app) followTickets(ctx context.Context) (*crew.View, error) {
	v, err := a.follow(ctx, a.jobEnded)
	if err != nil || v.Blocker.Code != ledger.BaselineRed {
		return v, err
	}
	for _, g := range v.Run.BaselineJob().Result.Gates {
		if !g.Green() {
			sections(a.err, crew.Section{Title: "Red on the baseline", Lines: []crew.Line{{Tone: crew.Bad, Text: g.Command, Detail: g.Tail}}})
		}
	}
	if a.yes || !interactive() {
		return v, nil
	}
	if yes, err := a.askYes(ctx, "Go on, with those gates advisory?"); err != nil || !yes {
		return v, err
	}
	if err := a.crew.AsShown(v, "").Resume(ctx, crew.Resume{AllowRed: true}); err != nil {
		return nil, err
	}
	return a.follow(ctx, a.jobEnded)
}

// followWorkflow follows a workflow to its end, and puts its questions to the
// user. If it cannot get there, the error says what it waits for.
func (a *app) followWorkflow(ctx context.Context, id string) (*crew.View, *ledger.Flow, error) {
	for {
		v, err := a.follow(ctx, func(v *crew.View) bool { f := v.Run.Flow(id); return f.End != nil || f.Asking() != nil })
		if err != nil {
			return nil, nil, err
		}
		f := v.Run.Flow(id)
		q := f.Asking()
		switch {
		case f.End != nil:
			return v, f, nil
		case q == nil:
			return v, f, stoppedShort("%s waits: %s", id, waitsFor(v, f))
		}
		a.sayf("\n%s", q.Text)
		for i, choice := range q.Choices {
			a.sayf("  %d. %s", i+1, choice)
		}
		if q.Free && len(q.Choices) > 1 {
			a.sayf("  Or answer in your own words.")
		}
		answer := q.Yes
		if a.yes && answer != "" {
			a.sayf("> %s (--yes)", answer)
		} else if !interactive() {
			return v, f, stoppedShort("%s needs an answer: give it with foreman answer %s TEXT, or in the dashboard", id, id)
		} else if answer, err = a.ask(ctx, ">"); err != nil {
			return v, f, stoppedShort("%s still waits for its answer: foreman answer %s TEXT", id, id)
		}
		if err := a.crew.Answer(ctx, id, q.Key, answer); errors.Is(err, crew.ErrInput) {
			a.sayf("%v", err)
		} else if err != nil {
			return v, f, err
		}
	}
}

func waitsFor(v *crew.View, f *ledger.Flow) string {
	why := cmp.Or(v.Why(f.ID), v.Blocker)
	if i := slices.IndexFunc(v.Run.Tickets, func(t *ledger.Ticket) bool { return t.Flow == f.ID && t.State.Moving() }); i >= 0 {
		why = cmp.Or(why, v.Why(v.Run.Tickets[i].ID))
	}
	return cmp.Or(why.Text, "see foreman status")
}

// workflowExit is the exit of a command whose workflow has ended, and whose summary has been printed.
func workflowExit(ending ledger.Ending) error {
	switch ending {
	case ledger.Completed:
		return nil
	case ledger.StoppedShort:
		return &exitError{code: exitStopped}
	default:
		return &exitError{code: exitFailed}
	}
}
