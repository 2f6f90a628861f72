package spec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

const (
	maxIntakeTurns = 6

	goalsRight = "yes"
	asFeature  = "make it a feature"
)

// interview is what the lead is shown during the intake.
type interview struct {
	*desk
	Asks    []string // of earlier runs
	Answers []plan.Said
	Fault   string
}

// intake has the lead ask the user about the product and write down the goals, which the user confirms.
func (d *desk) intake() error {
	if d.Scope == "" {
		answer, err := d.f.Ask(ledger.Question{
			Key: "scope", Choices: []string{string(Feature), string(App)},
			Text: "Is this one feature, built by one plan, or an app of three goals or more, built plan by plan?",
		})
		if err != nil {
			return err
		}
		d.Scope = Scope(answer)
	}
	asks, err := flow.Remember(d.f, "earlier asks", d.earlierAsks)
	if err != nil {
		return err
	}
	v := &interview{desk: d, Asks: asks}
	for n := 1; n <= maxIntakeTurns; n++ {
		key := fmt.Sprintf("intake-%d", n)
		words, err := prompt.Render(prompts, "intake.md", v)
		if err = cmp.Or(err, d.f.Stage(fmt.Sprintf("intake, turn %d: the lead reads the repository", n))); err != nil {
			return err
		}
		answers, err := d.insist(key, turn{who: lead, Request: flow.Request{Commit: d.base, Call: ledger.Call{
			Role: tickets.RoleLead, Seats: d.pair.Lead, Prompt: words, Words: plan.Statuses(),
		}}})
		if err != nil {
			return err
		}
		if err := v.hear(key, answers[0]); err != nil || d.Goals != nil {
			return err
		}
	}
	return plan.Stop(ledger.RoundsUsed, "the goals are not settled after %d turns; write them in a file, and give it to foreman spec --goals", maxIntakeTurns)
}

// hear takes one answer of the lead's to the user, and fixes the goals once they agree.
func (v *interview) hear(key string, a flow.Answer) error {
	block, err := verify.Block[struct {
		Questions       plan.Questions
		Goals, Existing verify.Lines
	}](a.Reply)
	v.Fault, block.Goals = "", plan.Given(block.Goals)
	switch status := verify.Status(a.Word); {
	case status == verify.Blocked:
		return plan.Stop(ledger.Blocked, "the lead is blocked: %s", plan.Remarks(a))
	case len(block.Questions) > 0 && len(block.Goals) == 0,
		status == verify.NeedsContext && (err == nil || errors.Is(err, verify.ErrNoBlock)):
		said, err := plan.Asked(a).Ask(v.f, key)
		v.Answers = append(v.Answers, said...)
		return err
	case len(number(block.Goals)) == 0:
		v.Fault = "its block had neither `questions` nor `goals`"
		if err != nil {
			v.Fault = err.Error()
		}
		return nil
	}
	draft := &Goals{List: number(block.Goals), Existing: plan.Given(block.Existing), Intake: v.Answers}
	var list strings.Builder
	for _, g := range draft.List {
		fmt.Fprintf(&list, "\n  %s  %s", g.ID, g.Text)
	}
	q := ledger.Question{Key: key + "/goals", Free: true, Choices: []string{goalsRight}}
	q.Text = "These goals will stay fixed while the spec is written:" + list.String() + "\nAre they right? If not, say what to change."
	if draft.Check(v.Scope) != nil {
		q.Choices = []string{asFeature}
		q.Text = fmt.Sprintf("An app needs at least %d goals, and so far there are only:%s\nSay what else it must do, or make it a feature.", minAppGoals, list.String())
	}
	answer, err := v.f.Ask(q)
	switch {
	case err != nil:
	case answer == q.Choices[0] || q.Choices[0] == goalsRight && strings.EqualFold(answer, "y"):
		if v.Goals = draft; answer == asFeature {
			v.Scope = Feature
		}
	default:
		v.Answers = append(v.Answers, plan.Said{Question: q.Text, Text: answer})
	}
	return err
}
