package sched_test

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/verify"
)

// options are a command's key=value words and bare flags.
type options map[string]string

func (o options) has(key string) bool { _, ok := o[key]; return ok }

func (o options) list(key string) []string {
	return strings.FieldsFunc(o[key], func(r rune) bool { return r == ',' })
}

func (o options) number(key string) int { return must(strconv.Atoi(o[key])) }

// parse splits a command into its verb, its words and its options. Double quotes keep spaces in a value.
func parse(command string) (verb string, words []string, o options) {
	quoted := false
	fields := strings.FieldsFunc(command, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	o = options{}
	for _, field := range fields[1:] {
		key, value, isOption := strings.Cut(field, "=")
		if o[key] = strings.Trim(value, `"`); !isOption {
			words = append(words, key)
		}
	}
	return fields[0], words, o
}

// exec does one command, as testdata/README.md lists them, and gives a live scheduler its turn.
// It returns a request's refusal.
func (r *rig) exec(command string) (refusal error) {
	verb, words, o := parse(command)
	switch verb {
	case "config":
		r.configure(o)
	case "consent":
		r.world.Repo = must(r.world.Repo.With(ledger.RepoEvent{Consent: words[0]}))
	case "sleep":
		r.now = r.now.Add(must(time.ParseDuration(words[0])))
	case "end":
		require(r.endAll(words[0], o), "no job %s is running", words[0])
		r.endReruns(o)
	case "pass":
		for slices.ContainsFunc(orAll(words), func(pattern string) bool { return r.endAll(pattern, o) }) && !r.down {
			r.turn(nil)
		}
	case "kill":
		if o.has("deciding") {
			r.turn(errors.New("killed"))
		}
		r.kill()
	case "revive":
		r.down = false
	case "commit":
		if parts := r.commits[r.head].parts; words[0] == "target" {
			r.head = r.newCommit("user", &commit{parts: append(slices.Clone(parts), fmt.Sprint("edit", len(r.commits)))})
		} else {
			r.ref = r.newCommit("foreign", &commit{parts: append(slices.Clone(r.commits[r.ref].parts), fmt.Sprint("edit", len(r.commits)))})
		}
	case "restore":
		r.ref = r.run.Tip
	case "open":
		r.open(words[0])
	case "status":
	default:
		refusal = r.update(func(tx *ledger.Tx) error { return r.request(tx, verb, words, o) })
	}
	if !r.down {
		r.turn(nil)
	}
	return refusal
}

func orAll(patterns []string) []string {
	if len(patterns) == 0 {
		return []string{"*"}
	}
	return patterns
}

// foreign reports whether the run branch is at a commit that the journal does not know.
func (r *rig) foreign() bool { return r.ref != r.run.Tip && strings.HasPrefix(r.ref, "foreign") }

// endAll performs the running jobs whose name, or the first or last part of it, matches a pattern.
func (r *rig) endAll(pattern string, o options) (found bool) {
	for _, j := range r.running() {
		owner, _, _ := strings.Cut(j.Name, "/")
		for _, name := range []string{j.Name, strings.TrimPrefix(owner, "run."), string(j.Stage)} {
			if must(path.Match(pattern, name)) && !r.performed(j) {
				r.perform(j, o)
				found = true
			}
		}
	}
	return found
}

// endReruns makes a gate as red when it runs again as it was at first, unless it is to be red only once.
func (r *rig) endReruns(o options) {
	for o.has("red") && !o.has("once") && !r.down {
		r.turn(nil)
		i := slices.IndexFunc(r.running(), ranGates)
		if i < 0 {
			return
		}
		r.perform(r.running()[i], o)
	}
}

func (r *rig) configure(o options) {
	c := &r.config
	for key, value := range o {
		switch key {
		case "agents":
			r.agents = o.list(key)
		case "unconsented":
			r.world.Repo = must(r.world.Repo.With())
			delete(r.world.Repo.Consent, value)
		case "outages":
			c.Outages = config.Outages(o[key])
		case "crew":
			c.Crew = o.number(key)
		case "gate_jobs":
			c.GateJobs = o.number(key)
		case "gate_retries":
			c.GateRetries = new(o.number(key))
		case "other_gates":
			r.world.OtherGates = o.number(key)
		case "gates":
			c.Gates = o.list(key)
		case "final_gates":
			c.FinalGates = o.list(key)
		case "setup":
			c.Setup = o.list(key)
		case "widen":
			c.Widen = config.Widening(value)
		case "shared":
			c.Shared = o.list(key)
		case "verify":
			c.Verify = tickets.Verification(value)
		case "revise":
			c.Revise = tickets.Revision(value)
		case "red_proof":
			c.RedProof = value == "true"
		case "fast":
			c.Seats.Fast = seats(o.list(key)...)
		case "frontier":
			c.Seats.Frontier = seats(o.list(key)...)
		case "verifier":
			c.Roles.Verifier = seats(o.list(key)...)
		case "reviewer":
			c.Roles.Reviewer = seats(o.list(key)...)
		default:
			panic("no config key " + key)
		}
	}
}

func ticketOf(id string, o options) (tickets.Ticket, ledger.Origin) {
	t := tickets.Ticket{
		ID: id, Title: id, Kind: tickets.Build, Class: tickets.Class(cmp.Or(o["class"], "workhorse")), Body: cmp.Or(o["text"], "v1"),
		After: o.list("after"), WriteSet: o.list("paths"), Gates: o.list("gates"), Commit: o["commit"], Shared: o.has("shared"),
		Verify: tickets.Verification(o["verify"]), Revise: tickets.Revision(o["revise"]),
	}
	if o.has("scout") {
		t.Kind = tickets.Scout
	} else if !o.has("paths") {
		t.WriteSet = tickets.WriteSet{strings.ToLower(id) + "/**"}
	}
	if o.has("seat") {
		t.Seat = seats(o["seat"])[0]
	}
	origin := ledger.Origin{Untrusted: o.has("untrusted")}
	if o.has("rounds") {
		origin.Loop = &ledger.Loop{Rounds: o.number("rounds"), Timeout: 2 * time.Hour, Session: o["session"]}
		for _, s := range seats(o.list("reviewers")...) {
			origin.Loop.Reviewers = append(origin.Loop.Reviewers, ledger.Reviewer{Name: s.Agent, Seat: s})
		}
	}
	return t, origin
}

func (r *rig) request(tx *ledger.Tx, verb string, words []string, o options) (err error) {
	id := append(words, "")[0]
	switch verb {
	case "add":
		var added []tickets.Ticket
		var origin ledger.Origin
		for _, id := range strings.Split(id, ",") {
			var t tickets.Ticket
			t, origin = ticketOf(id, o)
			added = append(added, t)
		}
		return sched.Propose(tx, added, origin)
	case "deliver":
		t, origin := ticketOf(id, o)
		changes := []verify.Change{{Kind: verify.Added, Path: strings.ToLower(id) + "/spec.txt"}}
		snapshot := r.newCommit("snap", &commit{changes: changes, writers: []string{"codex"}})
		return sched.Deliver(tx, t, origin, seats("codex")[0], tx.Run.Tip, ledger.Result{Word: "DONE", Snapshot: snapshot, Changes: changes})
	case "approve":
		return r.approve(tx, words, o)
	case "tell":
		return sched.Tell(tx, id, o["text"])
	case "retry":
		return sched.Retry(tx, id, sched.RetryMode{Up: o.has("up"), Gates: o.has("gates")})
	case "cancel":
		return sched.Cancel(tx, id)
	case "accept":
		if err = sched.Accept(tx, id); err == nil {
			t := tx.Run.Ticket(id)
			r.audit.accepted[t.Last().Outcome().Snapshot] = t.Body
		}
	case "widen":
		return sched.Widen(tx, id, words[1:])
	case "halt":
		return sched.Halt(tx, id)
	case "reserve":
		return sched.Reserve(tx, id)
	case "takeover":
		_, err = sched.Takeover(tx, id, o.has("converse"))
	case "pause":
		sched.Pause(tx)
	case "resume":
		if o.has("usd") && tx.Run.Open() {
			tx.Add(&ledger.RunBudgeted{Budget: config.Budget{USD: float64(o.number("usd"))}})
		}
		sched.Resume(tx, o.has("allow-red"))
	case "adopt":
		return sched.Adopt(tx, r.ref)
	case "follow":
		sched.FollowTarget(tx, r.head)
	case "merge":
		sched.MergeTarget(tx, r.head, false)
	case "land":
		return r.land(tx, id)
	case "close":
		return sched.Close(tx)
	case "flow":
		r.flow(tx, id, o)
	default:
		panic("no command " + verb)
	}
	return err
}

// approve covers the tickets named, or all, and the config unless told otherwise.
func (r *rig) approve(tx *ledger.Tx, ids []string, o options) error {
	if len(ids) == 0 {
		for _, t := range tx.Run.Tickets {
			ids = append(ids, t.ID)
		}
	}
	if !o.has("terms") && tx.Run.Open() {
		tx.Add(&ledger.RunAgreed{Terms: r.terms()})
	}
	if err := sched.Approve(tx, ids); err != nil {
		return err
	}
	commands := slices.Concat(r.config.Gates, r.config.FinalGates)
	if o.has("terms") {
		commands = nil
	}
	for _, id := range ids {
		if t := tx.Run.Ticket(id); t.Reason.Code != ledger.Unapproved {
			r.audit.approved[t.ID], commands = t.Body, append(commands, t.Gates...)
		}
	}
	for _, command := range commands {
		r.audit.commands[command] = true
	}
	return nil
}

// land does a whole landing, or only its beginning, its end, or its failure.
func (r *rig) land(tx *ledger.Tx, part string) error {
	if part == "" || part == "begin" {
		whole := &ledger.Landing{Tip: tx.Run.Tip, Commit: tx.Run.Tip}
		for _, t := range tx.Run.Tickets {
			whole.Commits = append(whole.Commits, t.Commits...)
		}
		if err := sched.BeginLanding(tx, whole); err != nil || part == "begin" {
			return err
		}
	}
	if l := tx.Run.Landing; l != nil && part != "fail" {
		r.head = l.Commit
		for _, c := range l.Commits {
			r.audit.landed[r.commits[c].snapshot] = true
		}
	}
	sched.EndLanding(tx, part != "fail")
	return nil
}

// flow starts a workflow that makes one call, or ends it.
func (r *rig) flow(tx *ledger.Tx, id string, o options) {
	if o.has("end") {
		sched.EndFlow(tx, &ledger.FlowEnded{Flow: id, Ending: ledger.Completed})
	} else if tx.Run.Flow(id) == nil && tx.Run.Open() {
		call := &ledger.Call{Role: tickets.RoleLead, Seats: r.config.SeatsFor(tickets.RoleLead)}
		if o.has("review") {
			call = &ledger.Call{Role: tickets.RoleReviewer, Seats: seats("codex"), Once: true, Review: &ledger.CodexReview{}}
		}
		tx.Add(&ledger.FlowStarted{ID: id, Kind: "plan", Input: []byte("{}"), Terms: r.terms()},
			&ledger.JobSpec{Name: sched.FlowKey(id) + "/call", Kind: ledger.JobAgent, Flow: id, Commit: tx.Run.Tip, Call: call})
	}
}
