package sched_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

// rig surrounds the core with a model of the journal, git and the steps. The
// transcripts and the simulation drive it with the same commands.
type rig struct {
	run     *ledger.Run
	journal []line
	world   sched.World
	now     time.Time
	wake    time.Time
	down    bool // no scheduler is alive

	config config.Config
	agents []string // those installed

	commits map[string]*commit
	ref     string                   // the run branch
	head    string                   // the user's branch
	steps   map[string]ledger.Result // by try: these outlive the scheduler
	paid    int                      // agent calls

	audit audit
	shown []ledger.Event // recorded since the last command's output
}

type line struct {
	at     time.Time
	events []ledger.Event
}

// commit is a model of one: its tree is the set of changes that it holds.
type commit struct {
	parts    []string
	snapshot string // the ticket's work that it adds, if any
	changes  []verify.Change
	writers  []string
}

func (c *commit) tree() string { return strings.Join(slices.Sorted(slices.Values(c.parts)), "+") }

func newRig() *rig {
	r := &rig{
		world:  sched.World{Repo: &ledger.Repo{Consent: map[string]bool{"codex": true, "gemini": true}}, Cores: 4},
		now:    time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC),
		config: config.Default(), agents: []string{"claude", "codex"},
		commits: map[string]*commit{"base": {parts: []string{"base"}}}, head: "base",
	}
	r.config.Seats = config.Seats{
		Fast:      seats("claude:haiku@low", "codex@low"),
		Workhorse: seats("claude:sonnet", "codex"),
		Frontier:  seats("claude:opus@high", "codex@high", "gemini"),
	}
	r.open("r1")
	return r
}

func seats(names ...string) (all []tickets.Seat) {
	for _, name := range names {
		all = append(all, must(tickets.ParseSeat(name)))
	}
	return all
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) open(id string) {
	carried := sched.CarryOver(r.run)
	r.run, r.journal, r.ref, r.steps, r.paid, r.audit = &ledger.Run{}, nil, r.head, map[string]ledger.Result{}, 0, newAudit()
	_ = r.update(func(tx *ledger.Tx) error {
		tx.Add(&ledger.RunOpened{ID: id, Target: "main", Baseline: r.head, Branch: "foreman/" + id})
		tx.Add(carried...)
		return nil
	})
}

func (r *rig) terms() ledger.Terms {
	terms := ledger.Terms{Config: r.config}
	for _, name := range r.agents {
		terms.Agents = append(terms.Agents, ledger.Agent{Name: name, Family: name, Consent: name != "claude"})
	}
	return terms
}

// update is Journal.Update: all of decide's events are recorded, or none.
func (r *rig) update(decide func(*ledger.Tx) error) error {
	tx := ledger.Begin(r.run, r.now)
	refusal := decide(tx)
	events, err := tx.Events()
	require(err == nil, "an event does not fit the state: %v", err)
	switch {
	case len(events) == 0:
	case refusal != nil:
		r.run = replay(r.journal)
	default:
		r.journal, r.shown = append(r.journal, line{r.now, events}), append(r.shown, events...)
		r.auditLine(events)
	}
	return refusal
}

func replay(journal []line) *ledger.Run {
	run := &ledger.Run{}
	for _, l := range journal {
		tx := ledger.Begin(run, l.at)
		tx.Add(l.events...)
		must(tx.Events())
	}
	return run
}

// turn is one round of the scheduler: it reports what was performed, and decides.
// With killed, it dies just before it records that.
func (r *rig) turn(killed error) {
	done := slices.DeleteFunc(r.running(), func(j *ledger.Job) bool { return !r.performed(j) })
	for _, j := range done {
		if res := r.steps[tryName(j)]; j.Kind == ledger.JobAgent {
			r.world.Repo = must(r.world.Repo.With(sched.Availability(r.world.Repo, j.Last().Seat, &res, r.now)...))
		}
	}
	r.audit.scheduling = true
	_ = r.update(func(tx *ledger.Tx) error {
		for _, j := range done {
			sched.Finish(tx, r.world, j.Name, r.steps[tryName(j)])
		}
		r.wake = sched.Next(tx, r.world)
		return killed
	})
	r.audit.scheduling, r.down = false, killed != nil
}

// kill loses all that is not in the journal, git or a step's record. Moving a ref is no step.
func (r *rig) kill() {
	r.run, r.down = replay(r.journal), true
	for _, j := range r.running() {
		if j.Kind == ledger.JobAdvance {
			delete(r.steps, tryName(j))
		}
	}
}

func (r *rig) running() (jobs []*ledger.Job) {
	for _, j := range r.run.Jobs {
		if j.Running() {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func tryName(j *ledger.Job) string { return j.Name + strings.Repeat("'", len(j.Tries)) }

func (r *rig) performed(j *ledger.Job) bool {
	_, ok := r.steps[tryName(j)]
	return ok
}

// perform does a running job as its options say, and well where they say nothing.
func (r *rig) perform(j *ledger.Job, o options) {
	res := ledger.Result{Fault: ledger.Code(o["fault"]), Detail: o["detail"], Paths: o.list("in"), Culprit: o["culprit"], Combined: o.list("combined")}
	switch {
	case j.Call != nil:
		r.call(j, o, &res)
	case j.Kind == ledger.JobAdvance:
		if r.ref != j.Base && r.ref != j.Commit {
			res.Fault, res.StrayTip = ledger.TipMoved, r.ref
		} else if res.Fault == "" || o.has("moved") {
			r.ref = j.Commit
		}
	case res.Fault != "":
	case j.Kind == ledger.JobCommit:
		r.commit(j, &res)
	case j.Kind == ledger.JobIntegrate:
		r.integrate(j, o, &res)
	case j.Kind == ledger.JobProof:
		r.gate(j, "tests of "+r.commits[j.Commit].tree(), o, &res)
	default:
		r.gate(j, r.commits[j.Commit].tree(), o, &res)
	}
	if o.has("hollow") {
		res = ledger.Result{Usage: res.Usage}
	}
	r.steps[tryName(j)] = res
}

func (r *rig) newCommit(prefix string, c *commit) string {
	for n := 1; ; n++ {
		if id := fmt.Sprint(prefix, n); r.commits[id] == nil {
			r.commits[id] = c
			return id
		}
	}
}

func (r *rig) call(j *ledger.Job, o options, res *ledger.Result) {
	agent := j.Last().Seat.Agent
	if agent != "" {
		r.paid++
		res.Usage = ledger.Usage{Calls: 1, USD: 1, Tokens: 1000}
	}
	if o.has("resets") {
		res.Resets = r.now.Add(must(time.ParseDuration(o["resets"])))
	}
	res.OnlyModel, res.Family = o.has("only"), o["only"]
	if res.Fault.Unavailable() {
		return
	}
	if res.Session = sched.SessionOf(j); agent != "" && (res.Session == nil || res.Session.Agent != agent) {
		res.Session = &ledger.Session{Agent: agent, ID: j.Name}
	}
	res.Touched, res.Model, res.Rebuilt = o.list("touched"), o["model"], o.has("rebuilt")
	if j.Call.Write {
		r.write(j, o, res)
	}
	switch {
	case res.Fault != "" || agent == "":
	case j.Stage == ledger.StageTriage:
		res.Word = "DONE"
		res.Reply = fmt.Sprintf("DONE\n```yaml\ncause: %s\ncontext: The schema is in db/.\nquestion: %q\n```", cmp.Or(o["cause"], "ticket"), o["asks"])
	case j.Stage == ledger.StageReread:
		res.Word = cmp.Or(o["word"], "PASS")
		res.Reply = res.Word + "\n" + o["says"]
	case j.Stage == ledger.StageRevise:
		res.Word, res.Reply = "REVISE", "REVISE\n```yaml\nrevision: Handle an empty list.\ntest: TestEmpty passes.\n```"
	case j.Stage == ledger.StageWork || j.Flow != "":
		res.Word = cmp.Or(o["word"], "DONE")
		res.Reply = "**" + res.Word + "** - " + o["says"]
		if o.has("needs") {
			res.Reply += "\nPATHS: " + o["needs"]
		}
	default:
		res.Word = cmp.Or(o["word"], "PASS")
		res.Review = &verify.Review{Verdict: verify.Verdict(res.Word)}
		finding := verify.Finding{Key: "race", Position: verify.NoFix, Reason: "The map is shared."}
		if res.Review.Verdict == verify.Fail {
			finding.Position = verify.NeedsFix
		} else {
			r.audit.passed[j.Commit] = r.run.Ticket(j.Ticket).Body
		}
		if finding.Position == verify.NeedsFix || o.has("disputes") {
			res.Review.Findings = []verify.Finding{finding}
		}
	}
}

func (r *rig) write(j *ledger.Job, o options, res *ledger.Result) {
	paths := o.list("changes")
	if !o.has("changes") {
		paths = []string{strings.NewReplacer("**", "main.go", "*", "main").Replace(r.run.Ticket(j.Ticket).WriteSet[0])}
	}
	snapshot := &commit{}
	for _, p := range paths {
		snapshot.changes = append(snapshot.changes, verify.Change{Kind: verify.Modified, Path: p})
	}
	for _, p := range o.list("adds") {
		snapshot.changes = append(snapshot.changes, verify.Change{Kind: verify.Added, Path: p})
	}
	if carried := r.commits[j.Commit]; carried != nil {
		snapshot.writers = slices.Clone(carried.writers)
	}
	if res.Wrote = len(paths) > 0 && !o.has("idle"); res.Wrote {
		snapshot.writers = append(snapshot.writers, j.Last().Seat.Agent)
	}
	res.Snapshot, res.Changes = r.newCommit("snap", snapshot), snapshot.changes
}

func (r *rig) commit(j *ledger.Job, res *ledger.Result) {
	made := *r.commits[j.Commit]
	made.snapshot, made.parts = j.Commit, append(slices.Clone(r.commits[j.Base].parts), j.Commit)
	if res.Paths = verify.Outside(r.run.Ticket(j.Ticket).WriteSet, made.changes); len(res.Paths) > 0 {
		res.Fault, res.Changes = ledger.OutOfScope, made.changes
	} else if len(made.changes) == 0 {
		res.Fault = ledger.EmptyDiff
	} else {
		res.Commit, res.Changes = r.newCommit("work", &made), made.changes
	}
}

func (r *rig) gate(j *ledger.Job, tree string, o options, res *ledger.Result) {
	res.Tree = tree
	for _, command := range j.Gates {
		g := ledger.Gate{Command: command, Step: tryName(j) + command}
		if known := sched.PlanGate(r.run, j, tree, command).Known; known != nil {
			g = *known
		} else if slices.Contains(o.list("red"), command) && (j.Stage != ledger.StageBase || o.has("everywhere")) {
			g.Exit, g.Tests = 1, tally(o)
		}
		if g.Green() {
			r.audit.green[[2]string{tree, command}] = true
		} else if j.Baseline {
			r.audit.redAtBaseline[command] = true
		}
		res.Gates = append(res.Gates, g)
	}
}

// tally counts a red gate's tests, if the options name those that fail.
func tally(o options) *ledger.Tally {
	if !o.has("failing") {
		return nil
	}
	t := &ledger.Tally{Partial: o["partial"]}
	for _, name := range o.list("failing") {
		t.Failed, t.Failures = t.Failed+1, append(t.Failures, ledger.Test{Suite: "suite", Name: name})
	}
	return t
}

func (r *rig) integrate(j *ledger.Job, o options, res *ledger.Result) {
	if r.ref != r.run.Tip {
		res.Fault, res.StrayTip = ledger.TipMoved, r.ref
		return
	}
	parts := map[string]bool{}
	for _, p := range r.commits[r.run.Tip].parts {
		parts[p] = true
	}
	made := func(snapshot string) string {
		return r.newCommit("tip", &commit{parts: slices.Sorted(maps.Keys(parts)), snapshot: snapshot})
	}
	if len(j.Picks) == 0 {
		for _, p := range r.commits[j.Commit].parts {
			parts[p] = true
		}
		res.Commit = made("")
	}
	for _, p := range j.Picks {
		var snapshot string
		for _, undone := range p.Revert {
			delete(parts, r.commits[undone].snapshot)
		}
		if len(p.Revert) == 0 {
			snapshot = r.commits[p.Commit].snapshot
			require(!parts[snapshot], "%s is integrated twice", p.Ticket)
			parts[snapshot] = true
		}
		res.Commit = made(snapshot)
		r.audit.source[res.Commit] = p.Commit
		res.Picks = append(res.Picks, ledger.Pick{Ticket: p.Ticket, Commit: res.Commit, Revert: p.Revert})
	}
	r.gate(j, r.commits[res.Commit].tree(), o, res)
}
