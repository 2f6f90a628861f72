package loop

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/job"
	"github.com/foreman/foreman/verify"
)

// Result is what a loop answers with.
type Result struct {
	Status         ledger.Ending `json:"status"                  yaml:"status"`
	Reason         string        `json:"reason"                  yaml:"reason"`
	Accepted       int           `json:"accepted_findings_count" yaml:"accepted_findings_count"` // in the last round
	Contradictions int           `json:"contradiction_rounds"    yaml:"contradiction_rounds"`    // over all rounds
	Unresolved     int           `json:"unresolved_items_count"  yaml:"unresolved_items_count"`
	Rounds         int           `json:"loop_rounds"             yaml:"loop_rounds"`
	Reviewers      agents        `json:"reviewers"               yaml:"reviewers"`
	Builder        Builder       `json:"builder"                 yaml:"builder"`
}

// agents are the reviewers by name.
type agents map[string]Agent

// MarshalYAML lists the standard panel first, in its own order.
func (all agents) MarshalYAML() (any, error) {
	var names []string
	for _, a := range panel(job.Job{}) {
		if _, ok := all[a.Model]; ok {
			names = append(names, a.Model)
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return slices.Contains(names, name) })
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range append(names, others...) {
		var key, value yaml.Node
		if err := errors.Join(key.Encode(name), value.Encode(all[name])); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, &key, &value)
	}
	return mapping, nil
}

// Agent is how an agent's latest call ended, and its latest known conversation.
type Agent struct {
	Session *string `json:"session_id" yaml:"session_id"`
	Status  string  `json:"status"     yaml:"status"`
}

// Builder is the Agent that builds.
type Builder struct {
	Model *string `json:"model" yaml:"model"`
	Agent `yaml:",inline"`
}

// An agent's statuses.
const (
	completed = "completed"
	skipped   = "skipped"
	failed    = "failed"
)

// tally returns the counts and the agents of a job's ticket, which is nil before it is submitted.
func tally(j job.Job, t *ledger.Ticket) Result {
	r := Result{Reviewers: agents{}, Builder: Builder{orNull(j.Builder.Model), standing(t, "", j.Builder.Session)}}
	for _, a := range panel(j) {
		r.Reviewers[a.Model] = standing(t, safeName(a.Model), a.Session)
	}
	for _, round := range rounds(t) {
		r.Rounds++
		r.Contradictions += round.reconsiderations()
		if m, ok := round.merged(); ok {
			r.Accepted, r.Unresolved = len(m.Findings), len(m.Unresolved)
		}
	}
	return r
}

// Result returns the answer for a ticket that has stopped.
func (in Input) Result(t *ledger.Ticket) Result {
	r := tally(in.Job, t)
	switch why := t.Reason; {
	case t.State.Delivered():
		r.Status, r.Reason = ledger.Completed, "done criteria satisfied and no fixes required"
	case why.Code == ledger.RoundsUsed:
		r.Status = ledger.StoppedShort
		r.Reason = fmt.Sprintf("loop limit reached: max_loop_rounds (%d) was exhausted before satisfying done_criteria: %s", in.Job.Rounds, why.Text)
	case why.Code == ledger.NoMajority:
		r.Status, r.Reason = ledger.StoppedShort, "reviewer opinions did not converge after 3 rounds: "+why.Text
	case t.State == ledger.Cancelled || why.Code == ledger.TakenOver:
		r.Status, r.Reason = ledger.StoppedShort, why.Text
	default:
		r.Status, r.Reason = ledger.Errored, culprit(t)+why.Text
	}
	return r
}

// culprit names the reviewer whose own fault, if any, stopped the ticket.
func culprit(t *ledger.Ticket) string {
	if t.Last() == nil {
		return ""
	}
	for _, j := range t.Last().Checks() {
		if j.Call != nil && j.Call.Reader != "" && j.Result != nil && j.Result.Fault != "" && j.Result.Fault != ledger.Stopped {
			return "reviewer " + j.Call.Reader + ": "
		}
	}
	return ""
}

// standing reports on a reviewer, or with no name on the builder.
func standing(t *ledger.Ticket, reviewer, session string) Agent {
	a := Agent{Status: skipped, Session: orNull(session)}
	if t == nil {
		return a
	}
	for _, attempt := range t.Attempts {
		for _, j := range attempt.Jobs {
			if j.Kind != ledger.JobAgent || j.Call.Reader != reviewer || reviewer == "" && j.Stage != ledger.StageWork {
				continue
			}
			for _, try := range j.Tries {
				res := try.Result
				if a.Status = failed; res == nil {
					continue
				}
				if res.Fault == "" && res.Word != string(verify.Blocked) && res.Word != string(verify.NeedsContext) {
					a.Status = completed
				}
				if res.Session != nil {
					a.Session = &res.Session.ID
				}
			}
		}
	}
	return a
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// Present returns the result of the loop with that id, whose text is YAML. If it has not ended,
// or run is nil since it never began, that is the state so far with the status and reason given.
func (in Input) Present(run *ledger.Run, id string, status ledger.Ending, reason string) (flow.Result, error) {
	r := in.soFar(run, id, status, reason)
	doc, err := r.YAML()
	return flow.Result{Ending: r.Status, Text: doc, JSON: flow.Encode(r)}, err
}

func (in Input) soFar(run *ledger.Run, id string, status ledger.Ending, reason string) Result {
	var t *ledger.Ticket
	if run != nil && run.Flow(id) != nil {
		f := run.Flow(id)
		if r, ok := Kind().Output(f); ok {
			return r
		}
		t = ticketOf(run, id)
		if f.End != nil {
			status, reason = f.End.Ending, f.End.Summary
		}
	}
	r := tally(in.Job, t)
	r.Status, r.Reason = status, reason
	return r
}
