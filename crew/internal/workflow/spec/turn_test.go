package spec

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// rig runs a spec on a real journal. The test plays the scheduler and the user.
type rig struct {
	t       *testing.T
	site    *site.Site
	journal *ledger.Journal
	id      string
	kill    func()
}

var seat = tickets.Seat{Agent: "one"}

func newRig(t *testing.T, in Input) *rig {
	t.Helper()
	repo := gittest.New(t)
	r := &rig{t: t, site: &site.Site{Repo: repo.Open(), Store: ledger.NewStore(filepath.Join(t.TempDir(), "store"))}}
	var err error
	r.journal, err = r.site.Store.OpenRun("main", func(*ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		return &ledger.RunOpened{ID: "run", Target: "main", Baseline: repo.Head(), Checkout: repo.Dir}, nil, nil
	})
	r.must(err)
	terms := ledger.Terms{Config: config.Default(), Agents: []ledger.Agent{{Name: seat.Agent}}}
	terms.Config.Seats.Frontier = []tickets.Seat{seat}
	in.Topic, in.Path, in.Scope = "greeting", "spec.md", Feature
	r.must(r.journal.Update(func(tx *ledger.Tx) (err error) {
		r.id, err = Kind().Start(tx, in.Topic, in, terms, false)
		return err
	}))
	r.play()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) play() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := flow.Play(ctx, r.site, r.journal, r.id, []flow.Runner{Kind()}); err != nil {
			r.t.Error(err)
		}
	}()
	r.kill = func() { cancel(); <-done }
	r.t.Cleanup(r.kill)
}

func (r *rig) await(done func(*ledger.Flow) bool) *ledger.Flow {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()
	run, err := r.site.Await(ctx, r.journal, func(run *ledger.Run) (bool, error) {
		return done(run.Flow(r.id)) || run.Flow(r.id).End != nil, nil
	})
	r.must(err)
	if f := run.Flow(r.id); !done(f) {
		r.t.Fatalf("it ended: %s", f.End.Summary)
	}
	return run.Flow(r.id)
}

func (r *rig) add(events ...ledger.Event) {
	r.t.Helper()
	r.must(r.journal.Update(func(tx *ledger.Tx) error { tx.Add(events...); return nil }))
}

// begin starts the next call, and returns it.
func (r *rig) begin() *ledger.Job {
	r.t.Helper()
	f := r.await(func(f *ledger.Flow) bool { return slices.ContainsFunc(f.Jobs, (*ledger.Job).Waiting) })
	j := f.Jobs[len(f.Jobs)-1]
	r.add(&ledger.JobStarted{Job: j.Name, Seat: seat})
	return j
}

func (r *rig) reply(res ledger.Result) *ledger.Job {
	r.t.Helper()
	j := r.begin()
	r.add(&ledger.JobEnded{Job: j.Name, Result: res})
	return j
}

func (r *rig) asking() *ledger.Flow {
	r.t.Helper()
	return r.await(func(f *ledger.Flow) bool { return f.Asking() != nil })
}

func (r *rig) ended(want string) *ledger.Flow {
	r.t.Helper()
	f := r.await(func(f *ledger.Flow) bool { return f.End != nil })
	if f.End.Ending != ledger.StoppedShort || !strings.Contains(f.End.Summary, want) {
		r.t.Errorf("it %s with %q, want it stopped with %q", f.End.Ending, f.End.Summary, want)
	}
	return f
}

func oneGoal() *Goals { return readGoals("A user is greeted") }

func TestEmptyReplyIsRetriedTwiceAndIsNoRound(t *testing.T) {
	t.Parallel()
	waits := Waits{Empty: []time.Duration{20 * time.Millisecond, 60 * time.Millisecond}, Stall: time.Hour}
	r := newRig(t, Input{Goals: oneGoal(), Waits: waits})
	for range 3 {
		r.reply(ledger.Result{Fault: ledger.EmptyReply})
	}
	f := r.asking()
	if len(f.Jobs) != 3 || !strings.Contains(f.Asking().Text, "empty_reply") {
		t.Fatalf("after %d calls it asks %q", len(f.Jobs), f.Asking().Text)
	}
	for i, wait := range waits.Empty {
		if gap := f.Jobs[i+1].Queued.Sub(f.Jobs[i].Last().Ended); gap < wait-time.Millisecond || !f.Jobs[i].Call.Once {
			t.Errorf("retry %d came after %s, want %s and none by the scheduler", i+1, gap, wait)
		}
	}
	if _, recorded := f.Recall("pass-1/round-1"); recorded {
		t.Error("the empty replies were recorded as a round")
	}
	r.add(&ledger.FlowAnswered{Flow: r.id, Answer: tryAgain})
	if j := r.begin(); !strings.HasSuffix(j.Name, "round-1/author-4") || j.Call.Prompt != f.Jobs[0].Call.Prompt {
		t.Errorf("the next call is %s, want the same turn of round 1", j.Name)
	}
}

func TestRealWaitsAreRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t, Input{Goals: oneGoal(), Waits: defaultWaits()})
	r.reply(ledger.Result{Fault: ledger.EmptyReply})
	const key = "sleep: pass-1/round-1/author/try-1"
	f := r.await(func(f *ledger.Flow) bool { _, ok := f.Recall(key); return ok })
	r.kill()
	var until time.Time
	data, _ := f.Recall(key)
	r.must(until.UnmarshalJSON(data))
	if until.Sub(f.Jobs[0].Last().Ended) < 30*time.Second || !strings.HasSuffix(f.Stage, "again in 30s") {
		t.Errorf("it waits until %s, and says %q", until, f.Stage)
	}
	if w := defaultWaits(); w.Empty[1] != 5*time.Minute || w.Stall != 15*time.Minute {
		t.Errorf("the waits are %v", w)
	}
}

func TestLongTurnIsShownAsStalledAndGoesOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, Input{Goals: oneGoal(), Waits: Waits{Stall: 10 * time.Millisecond}})
	j := r.begin()
	if f := r.await(func(f *ledger.Flow) bool { return strings.HasPrefix(f.Stage, "stalled") }); f.Jobs[0].Last().Stop != "" {
		t.Error("the turn was stopped")
	}
	r.add(&ledger.JobEnded{Job: j.Name, Result: ledger.Result{Word: plan.Revise, Reply: plan.Revise}})
	r.await(func(f *ledger.Flow) bool { return f.Stage == "round 2: the author writes" })
}

func TestRefusalIsNeverTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, Input{Goals: oneGoal(), Waits: defaultWaits()})
	r.reply(ledger.Result{Fault: ledger.Refused})
	if f := r.ended("policy"); len(f.Jobs) != 1 {
		t.Errorf("%d calls", len(f.Jobs))
	}
}

func TestAuthorWhoNeverWritesGetsSevenRoundsInOneConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t, Input{Goals: oneGoal(), Waits: defaultWaits()})
	for n := range plan.MaxRounds {
		j := r.reply(ledger.Result{Word: plan.Ship, Reply: plan.Ship, Session: &ledger.Session{Agent: seat.Agent, ID: "talk"}})
		if resumed := j.Call.Session != nil; resumed != (n > 0) {
			t.Errorf("round %d resumes: %t", n+1, resumed)
		}
		if n == 3 {
			r.kill()
			r.play()
		}
	}
	if f := r.ended("there is no spec"); len(f.Jobs) != plan.MaxRounds {
		t.Errorf("%d calls", len(f.Jobs))
	}
}

func TestIntakeIsBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, Input{Waits: defaultWaits()})
	for range maxIntakeTurns {
		r.reply(ledger.Result{Word: "DONE", Reply: "DONE"})
	}
	r.ended("--goals")
}
