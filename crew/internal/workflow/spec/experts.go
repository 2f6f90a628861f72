package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

const (
	maxExperts = 5 // without a stated reason
	minPanel   = 2
	maxPanel   = 3
)

// field is an expert's subject, and the whole words that call for it. One with none is always called.
type field struct{ name, signals string }

var fields = []field{
	{"architecture", ""},
	{"test", ""},
	{"security", "security auth authentication authorisation authorization login password passwords credential credentials secret secrets " +
		"oauth sso jwt permission permissions encryption encrypt encrypted tls csrf xss injection sandbox privacy payment payments"},
	{"backend", "backend api apis endpoint endpoints server database databases sql schema migration migrations queue queues cache transaction " +
		"transactions webhook webhooks grpc graphql"},
	{"ui", "ui ux gui tui frontend screen screens button buttons dialog dialogs layout css html react dashboard accessibility"},
	{"ai", "ai llm llms embedding embeddings inference rag chatbot prompts agents"},
}

// Experts is whom the user wants consulted. The zero value chooses by signals.
type Experts struct {
	None   bool     `json:"none,omitempty"`
	Named  []string `json:"named,omitempty"`  // in place of those that signals would add
	Reason string   `json:"reason,omitempty"` // for more than five
}

// parseExperts reads the user's choice: nothing or auto, none, or experts by name.
func parseExperts(names []string, reason string) (Experts, error) {
	e := Experts{Reason: strings.TrimSpace(reason)}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "auto" && len(names) == 1:
		case name == "none" && len(names) == 1:
			e.None = true
		case slices.ContainsFunc(fields, func(f field) bool { return f.name == name }):
			e.Named = append(e.Named, name)
		default:
			return e, fmt.Errorf("there is no expert %q; give auto or none alone, or some of architecture, test, security, backend, ui, ai", name)
		}
	}
	if _, dropped := e.choose(""); len(dropped) > 0 {
		return e, errors.New("with architecture and test that makes more than five experts, each a paid call; say why with --experts-reason")
	}
	return e, nil
}

// choose returns the experts for a text, and those with the weakest signals who are over the limit.
func (e Experts) choose(about string) (chosen, dropped []string) {
	if e.None {
		return nil, nil
	}
	count := wordsOf(strings.ToLower(about))
	var called []string
	strength := map[string]int{}
	for _, f := range fields {
		for signal := range strings.FieldsSeq(f.signals) {
			strength[f.name] += count[signal]
		}
		switch {
		case f.signals == "":
			chosen = append(chosen, f.name)
		case slices.Contains(e.Named, f.name) || len(e.Named) == 0 && strength[f.name] > 0:
			called = append(called, f.name)
		}
	}
	if len(chosen)+len(called) <= maxExperts || e.Reason != "" {
		return append(chosen, called...), nil
	}
	// Security comes first in fields, and is never the one to go.
	slices.SortStableFunc(called[1:], func(a, b string) int { return strength[b] - strength[a] })
	chosen = append(chosen, called...)
	return chosen[:maxExperts], chosen[maxExperts:]
}

// wordsOf counts a text's whole words.
func wordsOf(s string) map[string]int {
	count := map[string]int{}
	for word := range strings.FieldsFuncSeq(s, separates) {
		count[word]++
	}
	return count
}

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// seatPanel returns one of the reviewers from each family, up to three.
func seatPanel(terms *ledger.Terms, reviewers []tickets.Seat) (panel []tickets.Seat, err error) {
	panel = sched.OnePerFamily(terms, reviewers)
	panel = panel[:min(len(panel), maxPanel)]
	if len(panel) < minPanel {
		return nil, fmt.Errorf("a panel needs reviewers of two families, and there is %d; give --consent for another agent, or name the seats with foreman role reviewer", len(panel))
	}
	return panel, nil
}

// outcome is what a panel comes to in one round.
type outcome string

const (
	panelShips   outcome = "ship"
	panelRevises outcome = "revise"
	disagreement outcome = "disagreement"
	quorumLost   outcome = "quorum lost"
)

// tally returns the outcome of a panel of that size.
func tally(verdicts []plan.Verdict, size int) outcome {
	answered, ships := 0, 0
	for _, v := range verdicts {
		if strings.HasPrefix(v.Who, member) {
			if answered++; v.Ships() {
				ships++
			}
		}
	}
	switch {
	case answered < size:
		return quorumLost
	case ships == size:
		return panelShips
	case ships == 0:
		return panelRevises
	}
	return disagreement
}
