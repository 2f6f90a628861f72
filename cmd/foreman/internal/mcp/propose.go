package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
)

// The limits of one call. A larger one is refused, never cut.
const (
	maxBrief       = 16 << 10 // a goal, a ticket without its sources, or an answer: a person has to read it
	maxSourceBytes = 48 << 10
	maxSources     = 16
	maxTickets     = 20
)

type goalKind string

const (
	implementation goalKind = "implementation"
	audit          goalKind = "audit"
)

type goal struct {
	Kind         goalKind `json:"kind"                   jsonschema:"implementation changes files; audit only investigates, and commits a report whose citations are checked"`
	Outcome      string   `json:"outcome"                jsonschema:"what should be true afterwards, in the user's words where you have them"`
	Acceptance   []string `json:"acceptance"             jsonschema:"checks that a stranger could confirm; at least one"`
	Scope        []string `json:"scope,omitempty"`
	Exclusions   []string `json:"exclusions,omitempty"`
	Constraints  []string `json:"constraints,omitempty"`
	Deliverables []string `json:"deliverables,omitempty"`
	Sources      []source `json:"sources,omitempty"      jsonschema:"evidence from outside the repository: at most 16, and 48 KiB in all"`
}

type source struct {
	Title    string `json:"title"`
	Origin   string `json:"origin"      jsonschema:"its URL or connector id, which foreman records and never opens"`
	Accessed string `json:"accessed_at" jsonschema:"when you read it: 2026-01-31 or 2026-01-31T09:30:00Z"`
	Text     string `json:"text"        jsonschema:"verbatim, not a summary"`
}

type ticketList struct {
	Tickets []ticket `json:"tickets" jsonschema:"at most 20, with 48 KiB of sources between them"`
}

// ticket is the part of a tickets.Draft that an MCP client may fill.
type ticket struct {
	ID          string        `json:"id"                    jsonschema:"letters, digits, _ and -; not yet used in the run"`
	Title       string        `json:"title,omitempty"`
	Kind        tickets.Kind  `json:"kind,omitempty"        jsonschema:"build (the default) changes files; scout only reports"`
	Class       tickets.Class `json:"class,omitempty"       jsonschema:"how much judgement it needs; workhorse by default"`
	Task        string        `json:"task"                  jsonschema:"what to do, for a worker who has not seen this conversation"`
	Acceptance  []string      `json:"acceptance"            jsonschema:"checks that the verifier can confirm from the diff; at least one"`
	WriteSet    []string      `json:"write_set,omitempty"   jsonschema:"all that a build may change, from the repository's root; * and ** are wildcards"`
	After       []string      `json:"after,omitempty"       jsonschema:"ids of the tickets that it builds on"`
	Context     string        `json:"context,omitempty"`
	Exclusions  []string      `json:"exclusions,omitempty"`
	Constraints []string      `json:"constraints,omitempty"`
	Sources     []source      `json:"sources,omitempty"     jsonschema:"evidence from outside the repository"`
}

// receipt says what a change was recorded as, and who acts next.
type receipt struct {
	IDs  []string `json:"ids"`
	Next string   `json:"next"`
}

const askUser = "Nothing runs until the user approves. Ask them to run foreman in the repository, then call wait."

func proposeGoal(ctx context.Context, guest *crew.Guest, g goal) (receipt, error) {
	brief := strings.TrimSpace(text.Visible(g.Outcome))
	if brief == "" || bullets(g.Acceptance) == "" {
		return receipt{}, errors.New("a goal needs an outcome and at least one acceptance check")
	}
	for _, part := range []struct {
		label string
		items []string
	}{
		{"Acceptance checks", g.Acceptance},
		{"Scope", g.Scope},
		{"Leave alone", g.Exclusions},
		{"Constraints", g.Constraints},
		{"Deliverables", g.Deliverables},
	} {
		if list := bullets(part.items); list != "" {
			brief += "\n\n" + part.label + ":\n" + list
		}
	}
	if err := errors.Join(checkBrief("the goal", len(brief)), checkSources(g.Sources)); err != nil {
		return receipt{}, err
	}
	if len(g.Sources) > 0 { // the user approves the goal, so that is where they must see what comes with it
		brief += "\n\nSources that come with it:"
		for _, s := range g.Sources {
			brief += "\n- " + s.label()
		}
	}
	start := guest.Plan
	if g.Kind == audit {
		start = guest.Audit
	}
	id, err := start(ctx, brief, material(g.Sources))
	return receipt{IDs: []string{id}, Next: askUser}, err
}

func proposeTickets(ctx context.Context, guest *crew.Guest, in ticketList) (receipt, error) {
	if n := len(in.Tickets); n == 0 || n > maxTickets {
		return receipt{}, fmt.Errorf("give 1 to %d tickets, not %d", maxTickets, n)
	}
	out := receipt{Next: askUser}
	var sources []source
	var proposed []tickets.Ticket
	var errs []error
	for _, t := range in.Tickets {
		sources = append(sources, t.Sources...)
	}
	if err := checkSources(sources); err != nil {
		return out, err
	}
	beside := map[string]string{}
	for _, t := range in.Tickets {
		made, err := t.ticket()
		beside[made.ID] = material(t.Sources)
		proposed, out.IDs, errs = append(proposed, made), append(out.IDs, made.ID), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return out, err
	}
	return out, guest.ProposeWith(ctx, proposed, beside)
}

func (t ticket) ticket() (tickets.Ticket, error) {
	d := tickets.Draft{
		ID: t.ID, Title: text.Visible(t.Title), Kind: t.Kind, Class: t.Class, After: t.After,
		Task: text.Visible(t.Task), ExpectedOutcome: bullets(t.Acceptance), Context: text.Visible(t.Context),
		Constraints: bullets(t.Constraints), MustNot: bullets(t.Exclusions),
	}
	for _, pattern := range t.WriteSet {
		d.WriteSet = append(d.WriteSet, text.Visible(pattern))
	}
	name := "ticket " + text.Clip(t.ID, 64)
	if d.ExpectedOutcome == "" {
		return tickets.Ticket{}, fmt.Errorf("%s needs at least one acceptance check", name)
	}
	if err := checkBrief(name, len(d.Task+d.ExpectedOutcome+d.Context+d.Constraints+d.MustNot+strings.Join(d.WriteSet, ""))); err != nil {
		return tickets.Ticket{}, err
	}
	return d.Ticket()
}

func bullets(items []string) string {
	var lines []string
	for _, item := range items {
		item = strings.TrimSpace(text.Visible(item))
		if item != "" {
			lines = append(lines, "- "+strings.ReplaceAll(item, "\n", "\n  "))
		}
	}
	return strings.Join(lines, "\n")
}

func checkBrief(what string, size int) error {
	if size > maxBrief {
		return fmt.Errorf("%s is %d bytes, over the limit of 16 KiB; say less, since the user has to read it", what, size)
	}
	return nil
}

func checkSources(sources []source) error {
	size := 0
	for i, s := range sources {
		size += len(s.Text)
		_, notDate := time.Parse(time.DateOnly, s.Accessed)
		_, notTime := time.Parse(time.RFC3339, s.Accessed)
		switch {
		case strings.TrimSpace(s.Title) == "" || strings.TrimSpace(s.Origin) == "" || strings.TrimSpace(s.Text) == "":
			return fmt.Errorf("source %d needs a title, an origin and its text", i+1)
		case len(s.Title)+len(s.Origin)+len(s.Accessed) > 800:
			return fmt.Errorf("the title and origin of source %d are over the limit of 800 bytes", i+1)
		case notDate != nil && notTime != nil:
			return fmt.Errorf("accessed_at of source %d is neither like 2026-01-31 nor like 2026-01-31T09:30:00Z", i+1)
		}
	}
	if len(sources) > maxSources || size > maxSourceBytes {
		return fmt.Errorf("%d bytes in %s are over the limit of %d sources and 48 KiB; narrow the sources, and do not summarise them",
			size, text.Count(len(sources), "source"), maxSources)
	}
	return nil
}

func (s source) label() string {
	return text.Line(text.Visible(fmt.Sprintf("%s (%s, read %s, %d bytes)", s.Title, s.Origin, s.Accessed, len(s.Text))))
}

// material fences each source, so that none can pass for another or for the text around it.
func material(sources []source) string {
	var parts []string
	for _, s := range sources {
		body, fence := strings.TrimRight(text.Visible(s.Text), "\n"), "```"
		for strings.Contains(body, fence) {
			fence += fence
		}
		parts = append(parts, fmt.Sprintf("Source: %s\n%s\n%s\n%[2]s", s.label(), fence, body))
	}
	return strings.Join(parts, "\n\n")
}

type reply struct {
	ID      string `json:"id"`
	Attempt int    `json:"attempt" jsonschema:"the attempt that asked, as status or result gave it"`
	Text    string `json:"text"`
}

func answer(ctx context.Context, guest *crew.Guest, r reply) (receipt, error) {
	if err := checkBrief("the answer", len(r.Text)); err != nil {
		return receipt{}, err
	}
	return receipt{IDs: []string{r.ID}, Next: "Its worker gets the answer in a new attempt. Call wait."},
		guest.Answer(ctx, r.ID, r.Attempt, text.Visible(r.Text))
}
