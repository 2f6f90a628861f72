package sched_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

func TestAFlakyGateCostsFewWorkerCalls(t *testing.T) {
	t.Parallel()
	const count, most = 20, 23
	for seed := range uint64(10) {
		r, dice := newRig(), rand.New(rand.NewPCG(seed, 0))
		_ = r.exec("config gates=test")
		for i := range count {
			_ = r.exec(fmt.Sprintf("add T%d", i))
		}
		_ = r.exec("approve")
		for jobs := r.running(); len(jobs) > 0; jobs = r.running() {
			command := "end " + jobs[dice.IntN(len(jobs))].Name
			if dice.IntN(4) == 0 {
				command += " red=test once everywhere"
			}
			_ = r.exec(command)
		}
		calls := 0
		for _, ticket := range r.run.Tickets {
			if calls += len(ticket.Attempts); ticket.State != ledger.Integrated {
				t.Errorf("seed %d: %s is %s: %s", seed, ticket.ID, ticket.State, ticket.Reason.Text)
			}
		}
		if calls > most {
			t.Errorf("seed %d: %d tickets took %d worker calls", seed, count, calls)
		}
	}
}

func TestWhoIsBlameless(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{"pass A red=test": false, "pass A red=test everywhere": true} {
		r := newRig()
		for _, c := range []string{"config gates=test", "add A class=frontier", "approve", "end baseline", command} {
			_ = r.exec(c)
		}
		a := r.run.Ticket("A")
		if got := sched.Blameless(r.run, a, a.Attempt(1)); got != want {
			t.Errorf("after %q the first attempt is blameless: %v", command, got)
		}
	}
}

func TestAFailureThatProvesFlakyLaterIsBlameless(t *testing.T) {
	t.Parallel()
	r := newRig()
	for _, c := range []string{
		"config gates=test", "add A", "approve", "pass baseline work commit", "end gates red=test failing=TestClock",
		"pass work commit", "end gates red=test failing=TestClock once", "end gates",
	} {
		_ = r.exec(c)
	}
	if a := r.run.Ticket("A"); !a.Attempt(1).Counted || !sched.Blameless(r.run, a, a.Attempt(1)) {
		t.Error("the first attempt is charged for TestClock")
	}
}
