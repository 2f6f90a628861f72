package report

import (
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// Detail is a ticket with its text and the evidence on one attempt.
type Detail struct {
	Schema int `json:"schema"`
	Ticket
	Text     string       `json:"text"`
	Material string       `json:"material"` // what came with it, and is not the user's word
	Issue    ledger.Issue `json:"issue,omitzero"`
	Evidence *Evidence    `json:"evidence"` // null before the first attempt
	Messages []Message    `json:"messages"`
}

// Evidence is what the checks found of one attempt.
type Evidence struct {
	Attempt  int             `json:"attempt"`
	Report   string          `json:"report"` // the worker's, so only a claim
	Changes  []verify.Change `json:"changes"`
	Outside  []string        `json:"outside"`
	Gates    []Gate          `json:"gates"`
	Flags    []verify.Flag   `json:"flags"`
	RedProof string          `json:"red_proof"`
	Review   *verify.Review  `json:"review"`

	Facts     []Fact           `json:"facts"`
	Uncovered map[string][]int `json:"uncovered"` // changed lines that no test ran, by file
}

// Fact is something that the change did to the tests, and the verifier's answer.
type Fact struct {
	verify.Fact
	Text   string         `json:"text"`
	Excuse *verify.Excuse `json:"excuse"` // null unless it was excused
}

// Gate is one gate's result.
type Gate struct {
	Command     string  `json:"command"`
	Green       bool    `json:"green"`
	Exit        int     `json:"exit"`
	Flaky       bool    `json:"flaky"`
	Advisory    bool    `json:"advisory"`
	Integration bool    `json:"integration"`
	Seconds     float64 `json:"seconds"`
	Output      string  `json:"output"` // if the gate is red: its failing tests' output, or the lines around the first failure

	Tests *ledger.Tally `json:"tests"` // null if they were not counted
}

// Message is something that the worker was told.
type Message struct {
	Text      string `json:"text"`
	Lead      bool   `json:"lead"`
	Via       string `json:"via"` // the program that said it, if that was not the user
	Delivered bool   `json:"delivered"`
}

// DetailOf describes a ticket and one of its attempts, which may be nil.
func DetailOf(v *crew.View, it overview.Item, a *ledger.Attempt) Detail {
	t := it.Ticket
	d := Detail{Schema: Schema, Ticket: TicketOf(it), Text: t.Body, Material: t.Material, Issue: t.Issue, Messages: []Message{}}
	for _, m := range t.Messages {
		d.Messages = append(d.Messages, Message{m.Text, m.Lead, m.Via, m.Delivered})
	}
	if a == nil {
		return d
	}
	commit := a.ResultOf(ledger.StageCommit)
	d.Evidence = &Evidence{
		Attempt: a.N, Report: a.Outcome().Reply, Changes: list(a.Outcome().Changes), Outside: []string{}, Gates: []Gate{},
		Flags: list(commit.Flags), RedProof: a.RedProof().String(), Review: a.Review, Facts: []Fact{}, Uncovered: a.Uncovered(),
	}
	for i, f := range a.Facts() {
		d.Evidence.Facts = append(d.Evidence.Facts, Fact{Fact: f, Text: f.String()})
		if e, excused := a.Review.Excuse(i + 1); excused {
			d.Evidence.Facts[i].Excuse = &e
		}
	}
	if commit.Fault == ledger.OutOfScope {
		d.Evidence.Outside = commit.Paths
	}
	for _, j := range a.Checks() {
		if j.Result == nil || j.Result.Fault == ledger.Revised || j.Kind == ledger.JobProof || j.Stage == ledger.StageBase {
			continue
		}
		for _, g := range j.Result.Gates {
			d.Evidence.Gates = append(d.Evidence.Gates, Gate{
				g.Command, g.Green(), g.Exit, g.Flaky, v.Excused(t, g), j.Kind == ledger.JobIntegrate, g.Took.Seconds(), g.Tail, g.Tests,
			})
		}
	}
	return d
}
