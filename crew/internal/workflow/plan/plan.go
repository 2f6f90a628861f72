// Package plan is the workflow in which the lead turns a goal, or a signed spec,
// into proposed tickets. It also holds what that shares with the writing of a spec.
package plan

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

const (
	maxReturns = 2 // how often one version's faults go back to the lead
	maxAsks    = 3 // how often the lead may stop to ask the user

	// MaxRounds bounds the rounds in which the lead and a spec's author must agree.
	MaxRounds = 7
	// MaxQuestions bounds the questions that one answer may put to the user.
	MaxQuestions = 5
)

//go:embed *.md
var files embed.FS

var prompts = prompt.NewSet(files)

// Input is what a plan starts from.
type Input struct {
	Goal     string       `json:"goal"`
	Source   string       `json:"source,omitempty"`
	Material string       `json:"material,omitempty"` // came with the goal, and is not the user's word
	Issue    ledger.Issue `json:"issue,omitzero"`
	Files    []string     `json:"files,omitempty"` // attached for the lead, and to every ticket
	Spec     *Spec        `json:"spec,omitempty"`
	Said     []Said       `json:"said,omitempty"`

	// A revision replaces tickets as the last of Said asks, in the conversation that made them.
	Replaces []string        `json:"replaces,omitempty"`
	Revises  string          `json:"revises,omitempty"` // that plan's Made.Key
	Session  *ledger.Session `json:"session,omitempty"`

	// Unapproved makes the plan wait for the user's approval, and only then set Budget.
	Unapproved bool           `json:"unapproved,omitempty"`
	Budget     *config.Budget `json:"budget,omitempty"`
}

// Said is something that the user said, with the question if it was an answer.
type Said struct {
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// Output is what came of a plan. With no tickets, nothing was added.
type Output struct {
	Tickets []string        `json:"tickets"`
	Goal    string          `json:"goal,omitempty"`   // as the tickets carry it
	Covers  []string        `json:"covers,omitempty"` // ids of the spec's goals
	Said    []Said          `json:"said,omitempty"`
	Session *ledger.Session `json:"session,omitempty"`
}

// Kind returns the workflow.
func Kind() flow.Kind[Input, Output] {
	return flow.Kind[Input, Output]{Name: "plan", Run: run, Next: next}
}

func next(run *ledger.Run, f *ledger.Flow, out Output) string {
	if flow.Proposes(run, f) {
		return "foreman approve, or foreman edit ID, or foreman plan --revise TEXT"
	}
	if in, _ := Kind().Input(f); len(in.Spec.leftBy(out.Covers)) > 0 {
		return in.Spec.Next(run, f)
	}
	return ""
}

// planner is one plan in the making. Its exported fields are what the prompts show.
type planner struct {
	Input
	ground
	Config config.Config

	Last   string   // the lead's last answer, if it is to be mended
	Reply  string   // what that said beside its tickets
	Faults []string // what code found wrong with it
	Author Verdict  // what the spec's author said of it

	f                    *flow.Flow
	calls, returns, asks int
	rounds               int
}

func run(f *flow.Flow, in Input) (end flow.End[Output], err error) {
	if in.Unapproved {
		if err := approval.Await(f, in.Budget); err != nil {
			return end, err
		}
	}
	p := &planner{Input: in, Config: f.Terms.Config, f: f}
	if p.ground, err = flow.Remember(f, "ground", p.survey); err != nil {
		return end, err
	}
	if err := NoteLead(f); err != nil {
		return end, err
	}
	for { // each way round spends one of the returns, the asks or the rounds
		answer, err := p.callLead()
		if err != nil {
			return end, err
		}
		var made *version
		switch verify.Status(answer.Word) {
		case verify.Blocked:
			err = Stop(ledger.Blocked, "the lead is blocked, and nothing was added: %s", Remarks(answer))
		case verify.NeedsContext:
			err = p.relay(answer)
		default:
			made, err = p.weigh(answer)
		}
		if err != nil {
			return end, err
		}
		if made != nil {
			return p.conclude(made, answer)
		}
	}
}

func (p *planner) callLead() (flow.Answer, error) {
	p.calls++
	stage := "the lead studies the repository"
	if p.calls > 1 {
		stage = fmt.Sprintf("the lead works on the plan, turn %d", p.calls)
	} else if p.Revises != "" {
		stage = "the lead revises the plan"
	}
	words, err := prompt.Render(prompts, "lead.md", p)
	if err = cmp.Or(err, p.f.Stage(stage)); err != nil {
		return flow.Answer{}, err
	}
	answer, err := p.f.Insist(flow.Request{Name: fmt.Sprintf("lead-%d", p.calls), Commit: p.Commit, Call: ledger.Call{
		Role: tickets.RoleLead, Session: p.Session, Prompt: words, Words: Statuses(), Attach: p.Files,
	}})
	p.Session = answer.Session
	return answer, err
}

// relay puts the lead's questions to the user, one at a time.
func (p *planner) relay(answer flow.Answer) error {
	if p.asks++; p.asks > maxAsks {
		return Stop(ledger.NeedsContext, "the lead still has questions after %d sets of answers, and nothing was added: %s\nPlan again with a goal that settles them.",
			maxAsks, Remarks(answer))
	}
	said, err := Asked(answer).Ask(p.f, fmt.Sprintf("lead-%d", p.calls))
	p.Said = append(p.Said, said...)
	return err
}

// weigh proposes the lead's tickets if code, and a spec's author, find nothing
// against them. Otherwise it returns nil, with what the lead is to be told.
func (p *planner) weigh(answer flow.Answer) (*version, error) {
	v, faults := p.read(answer.Reply)
	var err error
	p.Last, p.Reply = answer.Reply, cmp.Or(prose(answer), "It gave its tickets, and no reasons.")
	if len(faults) == 0 && p.Spec != nil {
		if faults, err = p.admit(v, false); err == nil && len(faults) == 0 {
			if shipped, err := p.askAuthor(v); err != nil || !shipped {
				p.Faults, p.returns = nil, 0
				return nil, err
			}
		}
	}
	if err == nil && len(faults) == 0 {
		faults, err = p.admit(v, true)
	}
	if err != nil || len(faults) == 0 {
		return v, err
	}
	if p.returns++; p.returns > maxReturns {
		return nil, Stop(ledger.Malformed, "the lead's plan is still faulty after %d corrections, and nothing was added:\n%s\nPlan again, or write the tickets and give them to foreman add.",
			maxReturns, Bullets(faults))
	}
	p.Faults = faults
	return nil, p.f.Note(fmt.Sprintf("the faults of turn %d went back to the lead: %s", p.calls, text.Clip(text.Line(strings.Join(faults, "; ")), 400)))
}

func (p *planner) conclude(v *version, answer flow.Answer) (flow.End[Output], error) {
	out := Output{Goal: v.goal, Covers: v.covers, Said: p.Said, Session: p.Session}
	for _, t := range v.tickets {
		out.Tickets = append(out.Tickets, t.ID)
	}
	lines := []string{"the lead proposes " + strings.Join(out.Tickets, ", ")}
	if verify.Status(answer.Word) == verify.DoneWithConcerns {
		lines = append(lines, "Its concerns: "+cmp.Or(prose(answer), "it named none"))
	}
	for _, q := range v.questions {
		lines = append(lines, "It asks: "+q.Text)
	}
	paths, err := p.f.Site.Repo.Files(p.f.Context(), p.Commit)
	for _, w := range tickets.Warnings(v.tickets, func(path string) bool { return slices.Contains(paths, path) }) {
		lines = append(lines, "Warning: "+w)
	}
	if left := p.Spec.leftBy(v.covers); len(left) > 0 {
		lines = append(lines, fmt.Sprintf("It leaves %s of %s to a later plan", strings.Join(left, ", "), p.Spec.Path))
	}
	return flow.End[Output]{Ending: ledger.Completed, Summary: text.Plain(strings.Join(lines, "\n")), Output: out}, err
}

// Stop returns the error that ends a workflow short.
func Stop(code ledger.Code, format string, args ...any) error {
	return &flow.Stop{Reason: ledger.Reason{Code: code, Text: text.Plain(fmt.Sprintf(format, args...))}}
}

// Statuses returns the words with which a lead answers.
func Statuses() []string {
	return []string{string(verify.Done), string(verify.DoneWithConcerns), string(verify.NeedsContext), string(verify.Blocked)}
}

// Bullets returns lines as a list for people.
func Bullets(lines []string) string {
	items := make([]string, len(lines))
	for i, line := range lines {
		items[i] = "- " + strings.ReplaceAll(strings.TrimSpace(line), "\n", "\n  ")
	}
	return strings.Join(items, "\n")
}
