package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Spec is a spec that the user has signed off, or has written.
type Spec struct {
	Path   string `json:"path"`
	Text   string `json:"text"`
	Topic  string `json:"topic,omitempty"`
	App    bool   `json:"app,omitempty"`    // it may take several plans
	Goals  []Goal `json:"goals,omitempty"`  // in a plan's input, those that no other plan covers
	Ticket string `json:"ticket,omitempty"` // puts it on the run branch, unless it has landed

	Authors []tickets.Seat  `json:"authors,omitempty"`
	Session *ledger.Session `json:"session,omitempty"` // the author's
}

// Goal is an outcome that a user can observe.
type Goal struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Purpose returns the goal that the spec's tickets carry, when they cover those of its goals.
func (s *Spec) Purpose(covers ...string) string {
	lines := []string{cmp.Or(s.Topic, "Build what "+s.Path+" describes.")}
	for _, g := range s.Goals {
		if slices.Contains(covers, g.ID) {
			lines = append(lines, "- "+g.ID+": "+g.Text)
		}
	}
	return strings.Join(lines, "\n")
}

// Next returns the command that plans the spec, unless a plan has taken it up since the workflow f.
func (s *Spec) Next(run *ledger.Run, f *ledger.Flow) string {
	for _, later := range flow.Since(run, f, Kind().Name) {
		if in, _ := Kind().Input(later); in.Spec != nil && in.Spec.Path == s.Path && (later.End == nil || later.End.Ending == ledger.Completed) {
			return ""
		}
	}
	return "foreman plan --spec " + s.Path
}

// leftBy returns the ids of the goals that are not among covers.
func (s *Spec) leftBy(covers []string) (left []string) {
	if s == nil {
		return nil
	}
	for _, g := range s.Goals {
		if !slices.Contains(covers, g.ID) {
			left = append(left, g.ID)
		}
	}
	return left
}

// tie binds a plan to its spec: it settles which goals are covered, and sees to
// it that every worker and verifier has the file.
func (p *planner) tie(v *version, covers []string) (faults []string) {
	all := p.Spec.leftBy(nil)
	v.covers = strings.Fields(strings.ToUpper(strings.ReplaceAll(strings.Join(covers, " "), ",", " ")))
	if len(v.covers) == 0 || len(all) == 0 {
		v.covers = all
	}
	for _, id := range v.covers {
		if !slices.Contains(all, id) {
			faults = append(faults, fmt.Sprintf("`covers` names %s; the goals that remain are %s", id, strings.Join(all, ", ")))
		}
	}
	if left := p.Spec.leftBy(v.covers); len(left) > 0 && !p.Spec.App {
		faults = append(faults, "a feature takes one plan, and this one leaves out "+strings.Join(left, ", "))
	}
	v.goal = p.Spec.Purpose(v.covers...)
	pointer := fmt.Sprintf("This ticket is part of the spec in %s. Read it first.", p.Spec.Path)
	for i := range v.tickets {
		t := &v.tickets[i]
		if !strings.Contains(t.Body, p.Spec.Path) {
			t.Body = strings.TrimRight(t.Body, "\n") + "\n\n" + pointer + "\n"
		}
		if p.Attach && !slices.Contains(t.Attach, p.Spec.Path) {
			t.Attach = append(t.Attach, p.Spec.Path)
		}
		// Even a ticket that follows another: the user may cancel or edit that one.
		if id := p.Spec.Ticket; id != "" && !slices.ContainsFunc(t.After, func(s string) bool { return strings.EqualFold(s, id) }) {
			t.After = append(t.After, id)
		}
	}
	return faults
}

// askAuthor reports whether the spec's author ships the tickets. After the last round, not to is an error.
func (p *planner) askAuthor(v *version) (bool, error) {
	p.rounds++
	seats, err := flow.Remember(p.f, "authors", func() ([]tickets.Seat, error) {
		pair, err := Pair(p.f)
		if known := slices.DeleteFunc(slices.Clone(p.Spec.Authors), func(s tickets.Seat) bool {
			_, ok := p.f.Terms.Agent(s.Agent)
			return !ok
		}); len(known) > 0 {
			return known, err
		}
		return pair.Author, err
	})
	if err != nil {
		return false, err
	}
	words, err := prompt.Render(prompts, "author.md", struct {
		*planner
		Tickets []tickets.Ticket
		Covers  []string
	}{p, v.tickets, v.covers})
	if err = cmp.Or(err, p.f.Stage(fmt.Sprintf("round %d: the spec's author reads the tickets", p.rounds))); err != nil {
		return false, err
	}
	answer, err := p.f.Insist(flow.Request{Name: fmt.Sprintf("author-%d", p.rounds), Commit: p.Commit, Call: ledger.Call{
		Role: tickets.RoleAuthor, Seats: seats, Session: p.Spec.Session, Prompt: words, Words: []string{Ship, Revise},
	}})
	if err != nil {
		return false, err
	}
	p.Spec.Session = answer.Session
	if p.Author, err = ReadVerdict(p.f, "author", answer); err != nil {
		return false, err
	}
	if p.Author.Ships() {
		v.questions = append(v.questions, p.Author.Questions...)
		return true, p.f.Note(fmt.Sprintf("the author (%s) ships the tickets in round %d", answer.Seat, p.rounds))
	}
	if p.rounds >= MaxRounds {
		return false, Stop(ledger.RoundsUsed, "the author did not ship the lead's tickets in %d rounds, and nothing was added.\nThe author:\n%s\nThe lead:\n%s\nSettle it with foreman plan --spec %s TEXT",
			MaxRounds, p.Author.Position(), p.Reply, p.Spec.Path)
	}
	said, err := p.Author.Questions.Ask(p.f, fmt.Sprintf("author-%d", p.rounds))
	p.Said = append(p.Said, said...)
	return false, err
}
