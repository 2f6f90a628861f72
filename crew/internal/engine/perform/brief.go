package perform

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// prompt gathers from the journal what this call's agent is to be told.
func (t *try) prompt(begun start) (string, error) {
	switch t.Purpose {
	case ledger.ForWorkflow:
		return t.workflowPrompt()
	case ledger.ForWork:
		return t.workPrompt(begun)
	case ledger.ForAdvice:
		return t.leadPrompt()
	default:
		return t.readerPrompt()
	}
}

func (t *try) workflowPrompt() (string, error) {
	paths, err := t.attach(t.Call.Attach)
	if len(paths) == 0 {
		return t.Call.Prompt, err
	}
	files, err := prompt.Attached(paths)
	return t.Call.Prompt + "\n" + files, err
}

func (t *try) workPrompt(begun start) (_ string, err error) {
	ticket := t.ticket()
	w := prompt.Work{
		Ticket: ticket.Ticket, Goal: ticket.Goal, Others: t.others(), Loop: ticket.Loop, Dir: t.dir(), Messages: ticket.Messages,
		Gates:    slices.Concat(t.config.Gates, ticket.Gates),
		Carried:  t.Call.Write && (t.res.Rebuilt || (t.Commit != "" || begun.Rescued.Snapshot != "") && !begun.Fresh),
		FollowUp: len(ticket.Commits) > 0, Conflicts: listed(begun.Conflicts), Setup: begun.Setup,
	}
	w.Stale, w.Generators, w.MayWiden = listed(begun.Stale), t.config.Regenerate, t.terms.WidensItself(ticket)
	if w.Material, err = t.material("", "material.txt", ticket.Material); err != nil {
		return "", err
	}
	if w.Attached, err = t.attach(ticket.Attach); err != nil {
		return "", err
	}
	for _, id := range ticket.After {
		if dep := t.run.Ticket(id); dep.Kind == tickets.Scout && dep.Last() != nil {
			report, err := t.material(dep.ID, "report-"+dep.ID+".md", dep.Last().Outcome().Reply)
			if err != nil {
				return "", err
			}
			w.Reports = append(w.Reports, report)
		}
	}
	// Evidence holds until a worker has reported on it, however many attempts were cut short meanwhile.
	for _, a := range slices.Backward(ticket.Attempts[:t.Attempt-1]) {
		if w.Setback, err = t.setback(a); err != nil || w.Setback != nil || a.Outcome().Word != "" {
			break
		}
		if w.EndedEarly == nil && a.Status() == verify.Lost {
			w.EndedEarly = a.End
		}
	}
	if err != nil {
		return "", err
	}
	return w.Render()
}

// setback returns the evidence that the checks found against an attempt, or nil.
func (t *try) setback(a *ledger.Attempt) (*prompt.Setback, error) {
	s := &prompt.Setback{}
	for _, j := range a.Checks() {
		if j.Result == nil || j.Result.Fault == ledger.Revised || j.Kind == ledger.JobProof || j.Stage == ledger.StageBase || len(j.Picks) > 1 {
			continue
		}
		switch j.Result.Fault {
		case ledger.OutOfScope:
			s.Paths = j.Result.Paths
		case ledger.HookRejected, ledger.SetupFailed, ledger.EmptyDiff, ledger.Conflict:
			s.Output = j.Result.Detail
		default:
		}
		gates, err := t.showGates(j.Result.Gates)
		if err != nil {
			return nil, err
		}
		s.Gates = append(s.Gates, slices.DeleteFunc(gates, func(g prompt.Gate) bool { return g.Green() || g.Advisory })...)
	}
	if a.Verdict() == verify.Fail && !a.Accepted {
		s.Review = a.Review
	}
	for i, f := range a.Facts() {
		if _, excused := a.Review.Excuse(i + 1); !excused && s.Review != nil {
			s.Facts = append(s.Facts, f)
		}
	}
	if a.End == nil || len(s.Paths) == 0 && s.Output == "" && len(s.Gates) == 0 && s.Review == nil {
		return nil, nil
	}
	s.Reason = *a.End
	return s, nil
}

// gatesToJudge returns an attempt's own gates, with those that were flaky when it was integrated in their place.
func gatesToJudge(a *ledger.Attempt) []ledger.Gate {
	gates := slices.Clone(a.ResultOf(ledger.StageGates).Gates)
	for _, g := range a.FlakyGates() {
		if i := slices.IndexFunc(gates, func(own ledger.Gate) bool { return own.Command == g.Command }); i < 0 {
			gates = append(gates, g)
		} else if gates[i].Green() {
			gates[i] = g
		}
	}
	return gates
}

func (t *try) showGates(gates []ledger.Gate) (shown []prompt.Gate, err error) {
	for _, g := range gates {
		show := prompt.Gate{Gate: g, Advisory: sched.Excused(t.run, g, t.ticket().Gates)}
		if before, red := t.run.RedAtBaseline(g.Command); red {
			show.Before = before.Tail
		}
		name := fmt.Sprintf("gate-%d", len(shown)+1)
		if !g.Green() || g.Red != nil {
			show.Log, err = t.handLog(name+".log", g)
		}
		if g.Red != nil && err == nil {
			show.RedLog, err = t.handLog(name+"-red.log", *g.Red)
		}
		if err != nil {
			return nil, err
		}
		shown = append(shown, show)
	}
	return shown, nil
}

// handLog puts a gate's whole output where the agent can read it, and returns the path.
func (t *try) handLog(file string, g ledger.Gate) (string, error) {
	log := runner.Step(site.StepDir(t.journal, g.Step)).Tail(4 << 20) // clean may have removed it
	path := filepath.Join(t.materialDir(), file)
	return path, t.workspace.Machine().WriteFile(path, []byte(cmp.Or(text.Plain(log), g.Tail)))
}

func (t *try) readerPrompt() (_ string, err error) {
	ticket, a := t.ticket(), t.attempt()
	r := prompt.Reading{
		Ticket: ticket.Ticket, Goal: ticket.Goal, Others: t.others(), Base: t.Base, FollowUp: len(ticket.Commits) > 0,
		Flags: a.ResultOf(ledger.StageCommit).Flags, Panel: t.Call.Reader != "", Loop: ticket.Loop,
		Said: userMessages(ticket), Facts: a.Facts(), Uncovered: verify.LineRanges(a.Uncovered()),
		Taken: ticket.TakenIn(a), Rebuttals: listed(sched.Rebuttals(ticket, a)), Revision: sched.Revision(ticket), Untrusted: ticket.Untrusted,
	}
	if ticket.Loop != nil {
		r.Handoff, r.Ran = a.Outcome().Reply, t.verified
	}
	if rounds := a.Readings(); t.Call.Round > 0 && len(rounds) >= t.Call.Round {
		r.Contested = verify.Deliberate(rounds[:t.Call.Round]).Contested
	}
	if r.Material, err = t.material("", "material.txt", ticket.Material); err != nil {
		return "", err
	}
	if r.Attached, err = t.attach(ticket.Attach); err != nil {
		return "", err
	}
	if r.Gates, err = t.showGates(gatesToJudge(a)); err != nil {
		return "", err
	}
	changes := a.ResultOf(ledger.StageCommit).Changes
	if r.Instructions, err = t.instructions(changes); err != nil {
		return "", err
	}
	if r.Change, err = t.change(changes); err != nil {
		return "", err
	}
	return r.Render()
}

func (t *try) leadPrompt() (_ string, err error) {
	ticket := t.ticket()
	c := prompt.Advice{Ticket: ticket.Ticket, Goal: ticket.Goal, Class: ticket.Level, Messages: ticket.Messages, Revision: sched.Revision(ticket)}
	if t.Stage == ledger.StageTriage {
		c.Report = text.Clip(t.attempt().Outcome().Reply, inlineBytes)
	} else if c.Change, err = t.change(t.attempt().Outcome().Changes); err != nil {
		return "", err
	}
	return c.Render(t.Stage)
}
