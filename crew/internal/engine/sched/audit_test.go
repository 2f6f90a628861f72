package sched_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// audit holds the promises against every recorded event. It judges by what the
// rig's user and steps really did, not by what the core made of that.
type audit struct {
	run        *ledger.Run // a second fold, one event at a time
	scheduling bool        // the line is the scheduler's, not a request

	approved      map[string]string // ticket -> the text that the user approved
	commands      map[string]bool   // approved gates
	accepted      map[string]string // snapshot -> the text against which the user accepted it
	passed        map[string]string // commit -> the text against which a reader passed it
	green         map[[2]string]bool
	redAtBaseline map[string]bool
	source        map[string]string // commit on the run branch -> the checked one
	landed        map[string]bool   // snapshots
}

func newAudit() audit {
	return audit{
		run: &ledger.Run{}, approved: map[string]string{}, commands: map[string]bool{}, accepted: map[string]string{},
		passed: map[string]string{}, green: map[[2]string]bool{}, redAtBaseline: map[string]bool{},
		source: map[string]string{}, landed: map[string]bool{},
	}
}

func require(ok bool, format string, args ...any) {
	if !ok {
		panic("broken promise: " + fmt.Sprintf(format, args...))
	}
}

func (r *rig) auditLine(events []ledger.Event) {
	run := r.audit.run
	tx := ledger.Begin(run, r.now)
	for _, e := range events {
		r.auditEvent(run, e)
		tx.Add(e)
	}
	for i, t := range run.Tickets {
		busy := t.State.Moving() && t.State != ledger.Pending
		require(t.Holds || !busy, "a ticket is under way without its paths")
		require(!t.Level.Below(t.Class), "a ticket is below its class")
		for _, u := range run.Tickets[:i] {
			if _, overlap := t.Held(run.Terms.Shared()).Overlap(u.Held(run.Terms.Shared())); overlap && t.Holds && u.Holds {
				require(false, "%s and %s hold the same path", t.ID, u.ID)
			}
		}
	}
}

// auditEvent sees the run as it was just before the event.
func (r *rig) auditEvent(run *ledger.Run, event ledger.Event) {
	switch e := event.(type) {
	case *ledger.JobStarted:
		r.auditStart(run, run.Job(e.Job), e.Seat)
	case *ledger.JobSpec:
		if e.Kind == ledger.JobAdvance && !e.Baseline {
			r.auditTip(run, e)
		}
	case *ledger.TicketMoved:
		t := run.Ticket(e.Ticket)
		require(t.State != ledger.Cancelled || !r.audit.scheduling, "the scheduler moved the cancelled %s", t.ID)
		require(e.To != ledger.NeedsUser && e.To != ledger.Failed || e.Reason.Code != "" && e.Reason.Text != "", "%s stopped with no reason", t.ID)
		require(e.To != ledger.Cancelled || len(t.Commits) == 0 || e.Reason.Text == "the run was closed", "%s is cancelled, but not reverted", t.ID)
	case *ledger.TicketRaised:
		require(run.Ticket(e.Ticket).Level.Below(e.Class), "the class of %s went down", e.Ticket)
	case *ledger.AttemptBegun:
		t := run.Ticket(e.Ticket)
		for _, id := range t.After {
			require(run.Ticket(id).State.Delivered(), "%s began before %s was delivered", t.ID, id)
		}
		if a := t.Last(); a != nil {
			require(a.End != nil && len(sched.OpenJobs(t)) == 0, "%s began an attempt while the last went on", t.ID)
			require(!t.Level.Below(a.Class), "the class of %s went down", t.ID)
		}
	case *ledger.AttemptJudged:
		a := run.Ticket(e.Ticket).Last()
		writers := r.commits[a.Outcome().Snapshot].writers
		outsider := slices.ContainsFunc(a.Checks(), func(j *ledger.Job) bool {
			return j.Result != nil && j.Result.Review != nil && !slices.Contains(writers, j.Last().Seat.Agent)
		})
		require(e.Assurance != verify.CrossFamily || outsider, "%s is called cross-family, but its readers wrote it", e.Ticket)
	case *ledger.RunClosed:
		require(run.Open(), "the run closed twice")
	}
}

func (r *rig) auditStart(run *ledger.Run, j *ledger.Job, seat tickets.Seat) {
	require(run.Open(), "%s started in a closed run", j.Name)
	// What the user does by hand goes on in a pause, and a tip that has passed its gates is always set.
	byUser := j.Kind == ledger.JobManual || j.Kind == ledger.JobIntegrate && len(j.Picks) == 0
	require(run.Hold == nil || j.Kind == ledger.JobAdvance || byUser && run.Hold.Code == ledger.Paused, "%s started while the run was held", j.Name)
	for _, try := range j.Tries {
		require(try.Result.Fault != "" || slices.ContainsFunc(try.Result.Gates, func(g ledger.Gate) bool { return !g.Green() }), "%s is paid for twice", j.Name)
	}
	for _, command := range j.Gates {
		require(r.audit.commands[command], "%s runs the unapproved %q", j.Name, command)
	}
	if t := run.Ticket(j.Ticket); t != nil {
		text, ok := r.audit.approved[t.ID]
		require(ok && text == t.Body && t.State.Moving(), "%s started for a ticket that is unapproved or stopped", j.Name)
	}
	var workers, gates int
	for _, o := range run.Jobs {
		if o.Running() && o.Kind == ledger.JobAgent && o.Stage == ledger.StageWork {
			workers++
		}
		if sched.HoldsGate(o) {
			gates++
			require(!sched.HoldsGate(&ledger.Job{JobSpec: j.JobSpec, Tries: []ledger.Try{{}}}) || !ranGates(j) && !ranGates(o), "%s runs beside %s, though one is a rerun", j.Name, o.Name)
		}
	}
	terms := run.TermsOf(j)
	switch j.Kind {
	case ledger.JobAgent:
		agent, ok := terms.Agent(seat.Agent)
		require(ok && r.world.Repo.May(agent), "%s calls %s without approval or consent", j.Name, seat)
		require(!run.OverBudget(ledger.Usage{}), "%s started at the budget", j.Name)
		for _, down := range r.world.Repo.DowntimeOf(seat) {
			impatient := j.Call.Review != nil || terms.Config.Outages == "stop"
			require(!down.Until.After(r.now) || down.Misses > 0 && impatient, "%s calls %s before its reset", j.Name, seat)
		}
		if j.Stage == ledger.StageWork {
			require(workers < terms.Config.Crew, "%s overfills the crew", j.Name)
			r.auditGates(run, run.BaselineJob(), terms.Config.Gates)
		}
	case ledger.JobManual, ledger.JobAdvance:
	default:
		require(gates+r.world.OtherGates < cmp.Or(terms.Config.GateJobs, r.world.Cores), "%s is one gate too many", j.Name)
	}
}

func ranGates(j *ledger.Job) bool {
	return slices.ContainsFunc(j.Tries, func(t ledger.Try) bool { return t.Result != nil && t.Result.Fault == "" })
}

func (r *rig) auditGates(run *ledger.Run, baseline *ledger.Job, gates []string) {
	if len(gates) > 0 {
		require(baseline != nil, "a worker started before the baseline was gated")
		r.requireGreen(run, baseline.Commit, gates, nil)
	}
}

func (r *rig) requireGreen(run *ledger.Run, commit string, advisable, binding []string) {
	tree := r.commits[commit].tree()
	for _, command := range slices.Concat(advisable, binding) {
		excused := run.AllowRed && r.audit.redAtBaseline[command] && !slices.Contains(binding, command)
		require(excused || r.audit.green[[2]string{tree, command}], "%s has not passed %q", commit, command)
	}
}

func (r *rig) auditTip(run *ledger.Run, advance *ledger.JobSpec) {
	cfg := run.Terms.Config
	r.requireGreen(run, advance.Commit, slices.Concat(cfg.Gates, cfg.FinalGates), nil)
	for _, p := range advance.Picks {
		t := run.Ticket(p.Ticket)
		if len(p.Revert) > 0 {
			require(t.Reverting, "%s is reverted unasked", t.ID)
			continue
		}
		id := r.audit.source[p.Commit]
		checked, text := r.commits[id], r.audit.approved[t.ID]
		require(t.State == ledger.Verified, "%s is integrated while %s", t.ID, t.State)
		require(len(checked.changes) > 0 && len(verify.Outside(t.WriteSet, checked.changes)) == 0, "%s is integrated out of scope", t.ID)
		r.requireGreen(run, id, nil, t.Gates)
		require(r.audit.passed[id] == text || r.audit.accepted[checked.snapshot] == text || verify.IsExempt(checked.changes),
			"%s is integrated with no verdict on its approved text", t.ID)
	}
}

// auditRest holds a run in which nothing runs or waits for a reset against git and the bill.
func (r *rig) auditRest() {
	run := r.run
	require(run.Usage.Calls == r.paid, "%d calls were made, and %d recorded", r.paid, run.Usage.Calls)
	waits := sched.Waits(run, r.world, r.now)
	recorded := map[string]bool{}
	for _, t := range run.Tickets {
		why := waits[t.ID]
		require(t.State.Delivered() && !t.Reverting || why.Code != "" && why.Text != "", "%s is %s, and nothing says why", t.ID, t.State)
		require(!slices.Contains([]ledger.Code{ledger.Queued, ledger.CrewFull, ledger.BaselineRunning}, why.Code),
			"%s waits for what will never come: %s", t.ID, why.Text)
		for _, c := range t.Commits {
			recorded[r.commits[c].snapshot] = true
		}
	}
	if r.ref != run.Tip {
		unrecorded := slices.ContainsFunc(run.Jobs, func(j *ledger.Job) bool { return j.Kind == ledger.JobAdvance && j.Waiting() })
		require(r.foreign() || unrecorded && run.Hold != nil || !run.Open(), "the run branch moved, and the journal forgot")
		return
	}
	for _, part := range r.commits[r.ref].parts {
		if c := r.commits[part]; c != nil && len(c.changes) > 0 && !slices.Contains(r.commits[run.Baseline].parts, part) {
			require(recorded[part] || r.audit.landed[part], "%s is on the run branch, and no ticket says so", part)
		}
		delete(recorded, part)
	}
	require(len(recorded) == 0, "a ticket's commit is not on the run branch")
}
