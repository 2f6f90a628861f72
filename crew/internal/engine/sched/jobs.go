package sched

import (
	"cmp"
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// minReaders is how many calls other than workers' may run at once, however small the crew: a panel must fit.
const minReaders = 8

func (c *core) queue(t *ledger.Ticket, stage ledger.Stage, spec *ledger.JobSpec) {
	spec.Name, spec.Ticket, spec.Attempt, spec.Stage = t.Last().JobName(stage), t.ID, t.Last().N, stage
	switch stage {
	case ledger.StageWork:
		spec.Purpose = ledger.ForWork
	case ledger.StageTriage, ledger.StageRevise, ledger.StageReread:
		spec.Purpose = ledger.ForAdvice
	default:
		spec.Purpose = ledger.ForCheck
	}
	c.Add(spec)
}

// await returns a stage's result, or nil while there is none; it queues the stage the first time.
func (c *core) await(t *ledger.Ticket, stage ledger.Stage, spec ledger.JobSpec) *ledger.Result {
	if j := t.Last().Job(stage); j != nil {
		return j.Result
	}
	c.queue(t, stage, &spec)
	return nil
}

// OpenJobs returns the ticket's jobs that are queued or running.
func OpenJobs(t *ledger.Ticket) (open []*ledger.Job) {
	for _, a := range t.Attempts {
		for _, j := range a.Jobs {
			if j.Result == nil {
				open = append(open, j)
			}
		}
	}
	return open
}

// HoldsGate reports whether a job is running the project's own commands.
func HoldsGate(j *ledger.Job) bool { return j.Running() && runsCommands(j) }

func runsCommands(j *ledger.Job) bool {
	return j.Kind != ledger.JobAgent && j.Kind != ledger.JobManual && j.Kind != ledger.JobAdvance
}

func movesTip(j *ledger.Job) bool {
	return j.Kind == ledger.JobIntegrate || j.Kind == ledger.JobAdvance
}

func advancing(j *ledger.Job) bool { return j.Result == nil && j.Kind == ledger.JobAdvance }

// load is what the run's open jobs take up.
type load struct {
	gates, readers int
	tip            bool // the tip may be about to move, or is being gated as the baseline
	reserved       bool // a red gate runs again, or waits to, so no other may start
	turns          bool // the gates run one at a time
}

func (c *core) load() load {
	l := load{gates: c.OtherGates, reserved: c.OtherRerun || ReservesGates(c.Run), turns: unsociable(c.Run) != ""}
	for _, j := range c.Run.Jobs {
		if j.Result == nil {
			l.add(j)
		}
	}
	return l
}

func (l *load) add(j *ledger.Job) {
	if HoldsGate(j) {
		l.gates++
		l.reserved = l.reserved || isRerun(j)
	}
	if j.Running() && j.Kind == ledger.JobAgent && j.Purpose != ledger.ForWork {
		l.readers++
	}
	l.tip = l.tip || onBaseline(j) || advancing(j) || j.Kind == ledger.JobIntegrate && j.Running()
}

func (c *core) gateFree(l load, terms *ledger.Terms) bool {
	if l.reserved || l.turns && l.gates > 0 {
		return false
	}
	room := c.Cores
	if terms.Config.Runner == config.RunnerKubernetes { // the gates use none of this machine's cores
		room = terms.Config.Crew
	}
	return l.gates < max(cmp.Or(terms.Config.GateJobs, room), 1)
}

// admit starts the queued jobs that can start, oldest first; proofs are only notes, and go last.
func (c *core) admit() {
	l := c.load()
	for _, proofs := range []bool{false, true} {
		for _, j := range c.Run.Jobs {
			if !j.Waiting() || (j.Kind == ledger.JobProof) != proofs {
				continue
			}
			switch seat, wait := c.place(j, l); {
			case wait.Code == "":
				c.Add(&ledger.JobStarted{Job: j.Name, Seat: seat})
				l.add(j)
			case wait.Code == ledger.NoSeat || c.Run.Hold == nil && wait.Code.Unavailable() && failsFast(j):
				c.Add(&ledger.JobEnded{Job: j.Name, Result: ledger.Result{Fault: wait.Code, Detail: wait.Text}})
			}
		}
	}
}

// failsFast reports whether a job is a Codex review, which ends when Codex is unavailable and does not wait for it.
func failsFast(j *ledger.Job) bool { return j.Call != nil && j.Call.Once && j.Call.Review != nil }

// place says on which seat a queued job can start, or why it cannot.
func (c *core) place(j *ledger.Job, l load) (tickets.Seat, ledger.Reason) {
	var none tickets.Seat
	// The user waits for a landing's gates, so a pause does not hold those.
	awaited := j.Purpose == ledger.ForLanding && j.Kind != ledger.JobAdvance
	if hold := c.Run.Hold; hold != nil && (!awaited || hold.Code != ledger.Paused) {
		return none, *hold
	}
	terms := c.Run.TermsOf(j)
	if j.Kind != ledger.JobAgent {
		if isRerun(j) && l.gates > 0 {
			return none, ledger.Reason{Code: ledger.Queued, Text: "a gate is red, and runs again once no other gate is running"}
		}
		if j.Kind != ledger.JobAdvance && !isRerun(j) && !c.gateFree(l, terms) || j.Kind == ledger.JobIntegrate && l.tip {
			return none, ledger.Reason{Code: ledger.Queued, Text: "it waits its turn at the gates"}
		}
		return none, ledger.Reason{}
	}
	seats := worthTrying(Allowed(j.Call.Seats, terms, c.Repo), j.Tries, terms)
	switch {
	case len(seats) == 0:
		return none, reason(ledger.NoSeat, "no installed and consented agent can be the %s", j.Call.Role)
	case c.Run.OverBudget(ledger.Usage{}):
		return none, overBudget(c.Run)
	case l.readers >= max(terms.Config.Crew, minReaders):
		return none, ledger.Reason{Code: ledger.Queued, Text: "it waits its turn with the " + string(j.Call.Role)}
	}
	session := SessionOf(j)
	return c.choose(seats, waitsOut(terms) && !failsFast(j), func(s tickets.Seat) int {
		if session != nil && session.Agent == s.Agent {
			return -1
		}
		return 0
	})
}

// SessionOf returns the conversation that a job's next or running try continues:
// the one that a pause cut short, or else the one that its call names.
func SessionOf(j *ledger.Job) *ledger.Session {
	for _, try := range slices.Backward(j.Tries) {
		if res := try.Result; res != nil && res.Session != nil {
			if interrupted(res.Fault) || j.Call.Session != nil {
				return res.Session
			}
			break
		}
	}
	return j.Call.Session
}

// interrupted reports whether a try was cut short by the run, through no fault of the work or the agent.
func interrupted(c ledger.Code) bool {
	return c == ledger.Stopped || c == ledger.DiskFull || c == ledger.TipMoved || c == ledger.OverBudget ||
		c == ledger.Evicted || c == ledger.NoWorkspace
}

// abandoned reports whether a job was given up, so that its result decides nothing.
func abandoned(j *ledger.Job) bool {
	stop := j.Last().Stop
	return stop != "" && stop != ledger.Paused
}

// Hold stops all that runs, to be taken up again, and lets nothing start.
func Hold(tx *ledger.Tx, why ledger.Reason) {
	if !tx.Run.Open() {
		return
	}
	if hold := tx.Run.Hold; hold == nil || *hold != why && why.Code != ledger.Paused {
		tx.Add(&ledger.RunHeld{Reason: why})
	}
	StopJobs(tx)
}

// StopJobs stops what is running, at no cost to any ticket. It starts again unless the run is held.
func StopJobs(tx *ledger.Tx) {
	for _, j := range tx.Run.Jobs {
		if j.Running() && j.Last().Stop == "" && j.Kind != ledger.JobAdvance && j.Kind != ledger.JobManual {
			tx.Add(&ledger.JobStopping{Job: j.Name, Why: ledger.Paused})
		}
	}
}

// Abandon gives up jobs for good. One that is running still reports, with its snapshot and cost.
func Abandon(tx *ledger.Tx, jobs []*ledger.Job, why ledger.Code) {
	for _, j := range jobs {
		switch {
		case j.Waiting():
			tx.Add(&ledger.JobEnded{Job: j.Name, Result: ledger.Result{Fault: ledger.Stopped}})
		case j.Running() && j.Kind != ledger.JobAdvance && !abandoned(j):
			tx.Add(&ledger.JobStopping{Job: j.Name, Why: why})
		}
	}
}
