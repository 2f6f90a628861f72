package sched_test

import (
	"fmt"
	"testing"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// crowded returns a run of 2,000 tickets and over 15,000 jobs in its worst shape: a
// thousand tickets hold paths while they wait for a verifier, and a thousand wait for those paths or a place.
func crowded(b *testing.B, state string) *rig {
	r := newRig()
	r.config.Gates, r.config.Crew = []string{"test"}, 64
	all, ids := make([]tickets.Ticket, 2000), make([]string, 2000)
	for i := range all {
		ids[i] = fmt.Sprint("T", i)
		all[i], _ = ticketOf(ids[i], options{"paths": fmt.Sprintf("src/p%d/**,docs/p%[1]d.md,test/p%[1]d/*.go", i%1500), "gates": ids[i]})
		if i >= 1000 && i%4 == 0 {
			all[i].After = []string{ids[i-1]}
		}
	}
	tx := ledger.Begin(r.run, r.now)
	end := func(j *ledger.JobSpec, res ledger.Result) {
		tx.Add(j, &ledger.JobStarted{Job: j.Name}, &ledger.JobEnded{Job: j.Name, Result: res})
	}
	tx.Add(&ledger.RunAgreed{Terms: r.terms()})
	if err := sched.Propose(tx, all, ledger.Origin{}); err != nil || sched.Approve(tx, ids) != nil {
		b.Fatal("the tickets were refused: ", err)
	}
	end(&ledger.JobSpec{Name: "run.baseline/base", Kind: ledger.JobGates, Baseline: true, Commit: "base"}, ledger.Result{})
	for _, t := range r.run.Tickets[:1000] {
		for n := range 5 {
			tx.Add(&ledger.AttemptBegun{Ticket: t.ID, Seat: r.config.Seats.Workhorse[0], Base: "base"})
			for _, stage := range []ledger.Stage{ledger.StageWork, ledger.StageCommit, ledger.StageGates} {
				spec := &ledger.JobSpec{Name: t.Last().JobName(stage), Ticket: t.ID, Stage: stage, Kind: ledger.JobKind(stage), Gates: []string{"test", t.ID}}
				if stage == ledger.StageWork {
					spec.Kind, spec.Call = ledger.JobAgent, &ledger.Call{Write: true}
				}
				end(spec, ledger.Result{Word: "DONE", Snapshot: "snap", Wrote: true, Commit: "work"})
			}
			if n < 4 {
				tx.Add(&ledger.AttemptEnded{Ticket: t.ID, Reason: ledger.Reason{Code: ledger.Told}})
			}
		}
		tx.Add(&ledger.TicketMoved{Ticket: t.ID, To: ledger.Verifying})
	}
	switch state {
	case "paused":
		sched.Pause(tx)
	case "spent":
		r.run.Budget.USD, r.run.Usage.USD = 1, 1
	}
	sched.Next(tx, r.world)
	must(tx.Events())
	return r
}

func BenchmarkCore(b *testing.B) {
	for _, state := range []string{"working", "paused", "spent"} {
		r := crowded(b, state)
		b.Run(state+"/Next", func(b *testing.B) {
			for b.Loop() {
				sched.Next(ledger.Begin(r.run, r.now), r.world)
			}
		})
		b.Run(state+"/Waits", func(b *testing.B) {
			for b.Loop() {
				sched.Waits(r.run, r.world, r.now)
			}
		})
		b.Run(state+"/Active", func(b *testing.B) {
			for b.Loop() {
				sched.Active(r.run, r.world, r.now)
			}
		})
	}
}
