package loop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/job"
)

const ultra = "-ultra"

// standardPanel is the reviewers that a job has unless it names others.
var standardPanel = []job.Agent{{Model: "codex" + ultra}, {Model: "gemini" + ultra}, {Model: "claude" + ultra}}

// panel returns the job's reviewers. The standard three are fixed: a job that names
// no other has them all, and its entries only give their sessions.
func panel(j job.Job) []job.Agent {
	standard := slices.Clone(standardPanel)
	for _, r := range j.Reviewers {
		i := slices.IndexFunc(standard, func(a job.Agent) bool { return strings.EqualFold(a.Model, r.Model) })
		if i < 0 {
			return j.Reviewers
		}
		standard[i].Session = r.Session
	}
	return standard
}

// names reports whether the job itself names one of the panel that findSeats has found.
func (in *Input) names(member ledger.Reviewer) bool {
	return slices.ContainsFunc(in.Job.Reviewers, func(a job.Agent) bool { return strings.EqualFold(safeName(a.Model), member.Name) })
}

// findSeats finds the builder and the reviewers their seats. An error names the job's field.
func (in *Input) findSeats(found []agent.Found, frontier []tickets.Seat) (err error) {
	frontier = slices.Concat(frontier, agent.DefaultReviewers(found))
	if in.Builder, err = seat("builder.model", in.Job.Builder.Model, found, frontier); err != nil {
		return err
	}
	for _, r := range panel(in.Job) {
		member := ledger.Reviewer{Name: safeName(r.Model), Session: r.Session}
		if slices.ContainsFunc(in.Reviewers, func(m ledger.Reviewer) bool { return strings.EqualFold(m.Name, member.Name) }) {
			return refuse.Input("reviewers.%s differs from another reviewer only in its punctuation; keep one", r.Model)
		}
		if member.Seat, err = seat("reviewers."+r.Model, r.Model, found, frontier); err != nil {
			if !in.names(member) {
				err = fmt.Errorf("%w. It is one of the standard three; for a panel of your own, name seats such as claude:opus@high", err)
			}
			return err
		}
		in.Reviewers = append(in.Reviewers, member)
	}
	return nil
}

func seat(field, name string, found []agent.Found, frontier []tickets.Seat) (tickets.Seat, error) {
	s, err := spell(name, found, frontier)
	if err != nil {
		return s, refuse.Input("%s: %v", field, err)
	}
	switch err := agent.CheckSeat(found, s); {
	case err == nil:
		return s, nil
	case agent.CheckSeat(found, tickets.Seat{Agent: s.Agent}) == nil:
		return s, refuse.Input("%s: %v", field, err)
	default: // the job is sound, and the CLI is missing or broken
		return s, fmt.Errorf("%s: %w", field, err)
	}
}

// spell returns the seat that a name stands for: a seat itself, AGENT-ultra, or a model whose agent is evident.
func spell(name string, found []agent.Found, frontier []tickets.Seat) (tickets.Seat, error) {
	typed, err := tickets.ParseSeat(name)
	if err == nil && slices.ContainsFunc(found, func(f agent.Found) bool { return f.Name == typed.Agent }) {
		return typed, nil
	}
	lower := strings.ToLower(name)
	if who, ok := strings.CutSuffix(lower, ultra); ok && agent.IsBuiltIn(who) {
		s := tickets.Seat{Agent: who}
		if i := slices.IndexFunc(frontier, func(s tickets.Seat) bool { return s.Agent == who }); i >= 0 {
			s = frontier[i]
		}
		s.Effort = "high"
		return s, nil
	}
	if end := strings.IndexAny(lower, ":@"); agent.IsBuiltIn(typed.Agent) || end >= 0 && agent.IsBuiltIn(lower[:end]) {
		return typed, err
	}
	if who := agent.ForModel(lower); who != "" {
		return tickets.ParseSeat(who + ":" + lower)
	}
	return tickets.Seat{}, fmt.Errorf("no agent is evident from %q; give a seat such as codex:MODEL or claude:MODEL, or an agent from the config", name)
}

// safeName makes a reviewer's name fit for the names of jobs and steps.
func safeName(model string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, model)
}
