package pr

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/testdata/githubserver"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

const branch = "foreman/20261225-1313-ab3k"

// rig is a run with one integrated ticket, a loopback GitHub, and a clock that only sleeping moves.
type rig struct {
	*testing.T
	repo    *gittest.Repo
	site    *site.Site
	journal *ledger.Journal
	hub     *githubserver.Server

	now   time.Time
	naps  []time.Duration
	onNap func(n int) // after the nth, from 1
	kill  context.CancelFunc
}

func (r *rig) Now() time.Time { return r.now }

func (r *rig) Sleep(ctx context.Context, d time.Duration) error {
	r.now, r.naps = r.now.Add(d), append(r.naps, d)
	if r.onNap != nil {
		r.onNap(len(r.naps))
	}
	return ctx.Err()
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newRig(t *testing.T, o githubserver.Options) *rig {
	t.Parallel()
	r := &rig{T: t, repo: gittest.New(t), hub: githubserver.New(t, o), now: time.Now().Round(0)}
	r.repo.Git("remote", "add", "origin", r.hub.Remote)
	r.repo.Git("push", "-q", "origin", "main")
	r.repo.Git("checkout", "-q", "-b", branch)
	repo := r.repo.Open()
	r.site = &site.Site{Repo: repo, Store: ledger.NewStore(filepath.Join(repo.Common, "foreman")), Env: append(r.hub.Env(), r.repo.Env...)}
	terms := ledger.Terms{Config: config.Default(), Agents: []ledger.Agent{{Name: "alpha", Custom: true}}}
	terms.Config.Seats.Frontier = []tickets.Seat{{Agent: "alpha"}}
	var err error
	r.journal, err = r.site.Store.OpenRun("main", func(*ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		return &ledger.RunOpened{ID: strings.TrimPrefix(branch, "foreman/"), Target: "main", Baseline: r.repo.Head(), Branch: branch, Checkout: r.repo.Dir},
			[]ledger.Event{&ledger.RunAgreed{Terms: terms}}, nil
	})
	r.must(err)
	r.add("T1", "Ship it.\n\nAsk ops@example.com at 10.1.2.3")
	return r
}

// add integrates a ticket that writes one file.
func (r *rig) add(id, goal string) {
	t, err := tickets.Draft{ID: id, Task: "Write " + id, WriteSet: []string{id + ".txt"}}.Ticket()
	r.must(err)
	r.must(r.journal.Update(func(tx *ledger.Tx) error {
		r.must(sched.Propose(tx, []tickets.Ticket{t}, ledger.Origin{Goal: goal}))
		return sched.Approve(tx, []string{id})
	}))
	r.work("DONE", id+".txt", "one\n")
}

// work plays the scheduler and all its jobs for the one ticket that is moving, whose worker writes files.
func (r *rig) work(reply string, files ...string) {
	commit := r.repo.Commit("Write", files...)
	world, err := r.site.World()
	r.must(err)
	r.must(r.journal.Update(func(tx *ledger.Tx) error {
		for busy := true; busy; {
			busy = false
			sched.Next(tx, world)
			for _, j := range tx.Run.Jobs {
				if !j.Running() {
					continue
				}
				res := ledger.Result{
					Word: "DONE", Reply: reply, Snapshot: commit, Commit: commit, Wrote: true, Picks: j.Picks,
					Changes: []verify.Change{{Path: files[0]}},
				}
				if j.Stage == ledger.StageVerify {
					res.Review = &verify.Review{Verdict: verify.Pass}
				}
				sched.Finish(tx, world, j.Name, res)
				busy = true
			}
		}
		return nil
	}))
}

// start is the command up to its confirmation, and returns the workflow's id.
func (r *rig) start(req Request) (id string) {
	r.Helper()
	if req.Wait == 0 {
		req.Wait = 45 * time.Minute
	}
	d, err := Prepare(r.Context(), r.site, r.journal, req)
	r.must(err)
	r.must(r.journal.Update(func(tx *ledger.Tx) (err error) { id, err = d.Start(tx, r.now); return err }))
	return id
}

// play runs the workflow as one process would, until it ends or kill is called.
func (r *rig) play(id string) (e Envelope, ended bool) {
	ctx, kill := context.WithCancel(r.Context())
	defer kill()
	r.kill = kill
	if err := flow.Play(ctx, r.site, r.journal, id, []flow.Runner{kind(r)}); err != nil {
		r.Error(err)
	}
	run, _ := r.journal.Read()
	return Result(run, run.Flow(id))
}

func (r *rig) ship(req Request) Envelope {
	r.Helper()
	e, _ := r.play(r.start(req))
	return e
}

// correct runs a gate, and plays the worker once the correction is submitted.
func (r *rig) correct(worker func()) Envelope {
	id, done := r.start(Request{Gate: true}), make(chan Envelope)
	go func() { e, _ := r.play(id); done <- e }()
	run, err := r.site.Await(r.Context(), r.journal, func(run *ledger.Run) (bool, error) {
		return correcting(run) || run.Flow(id).End != nil, nil
	})
	if r.must(err); correcting(run) {
		worker()
	}
	return <-done
}

func (r *rig) want(e Envelope, status Status, code string) {
	r.Helper()
	if e.Status != status || e.ReasonCode != code {
		r.Fatalf("want %s (%s), got %s", status, code, e)
	}
}

// comments checks how many there are: none, the trigger, or that and PASS.
func (r *rig) comments(want int) {
	r.Helper()
	var got []string
	for _, c := range r.hub.Pulls()[0].Comments {
		if c.Actor == githubserver.Login {
			got = append(got, c.Body)
		}
	}
	if len(got) != want || want > 0 && got[0] != "@codex review" || want > 1 && !strings.HasSuffix(got[1], "| PASS") {
		r.Fatalf("want %d comment(s), got %q", want, got)
	}
}

// looks counts the readings of the evidence.
func (r *rig) looks() (n int) {
	for _, req := range r.hub.Requests() {
		if strings.HasSuffix(req.Path, "/reviews") {
			n++
		}
	}
	return n
}

func thumbsUp(s *githubserver.Server, p githubserver.Pull) {
	s.React(p.Number, 0, githubserver.Bot, "+1")
}

func noIssues(s *githubserver.Server, p githubserver.Pull, c githubserver.Comment) {
	if c.Body == "@codex review" {
		s.Comment(p.Number, githubserver.Bot, githubserver.NoIssues(p.Head))
	}
}

var agreeable = githubserver.Options{OnOpen: thumbsUp, OnComment: noIssues}
