package crew

import (
	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/service/evidence"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// Section is a titled part of a report for people. The commands and the dashboard show the same ones.
type Section struct {
	Title string
	Lines []Line
}

// Line is one point of a Section. Its texts are safe for a terminal.
type Line struct {
	Tone   Tone
	Text   string // one line
	Detail string // any number of lines to show beneath it
	Step   string // the step that has the whole output, if there is one
}

// Tone is what a Line means for trust in the work.
type Tone int

// The tones.
const (
	Plain = Tone(section.Plain)
	Good  = Tone(section.Good)
	Doubt = Tone(section.Doubt)
	Bad   = Tone(section.Bad)
)

func exportSection(s section.Section) Section {
	return Section{s.Title, convert(s.Lines, func(l section.Line) Line { return Line{Tone(l.Tone), l.Text, l.Detail, l.Step} })}
}

// Evidence returns what is known of one of a ticket's attempts, which may be nil, and how the attempts followed each other.
func (v *View) Evidence(t *ledger.Ticket, a *ledger.Attempt) []Section {
	return convert(evidence.OfAttempt(v.Run, t, a), exportSection)
}

// Findings returns what a workflow's readers have found. For a review it is that of the last reading.
func (v *View) Findings(f *ledger.Flow) (all []verify.Finding) {
	if r, ok := review.Kind().Output(f); ok {
		return r.Findings
	}
	for _, j := range f.Jobs {
		if j.Result != nil && j.Result.Review != nil {
			all = append(all, j.Result.Review.Findings...)
		}
	}
	return all
}

// WorkflowEvidence returns a workflow's findings as a report.
func (v *View) WorkflowEvidence(f *ledger.Flow) []Section {
	return convert(evidence.OfFindings(v.Findings(f)), exportSection)
}

// Digest sums the run up: outcomes, concerns, notes and cost.
func (v *View) Digest() []Section { return convert(evidence.Digest(v.Run, v.Why), exportSection) }

// DigestOf is Digest with the outcome and the notes of one ticket alone.
func (v *View) DigestOf(t *ledger.Ticket) []Section {
	return convert(evidence.DigestOf(v.Run, []*ledger.Ticket{t}, v.Why), exportSection)
}

// Notes lists what deserves a look before the run lands.
func (v *View) Notes() Section { return exportSection(evidence.Notes(v.Run)) }

// NoGates reports whether the run is approved with no gates in its config.
func (v *View) NoGates() bool { return evidence.NoGates(v.Run) }

// UsageBySeat returns what each seat spent, in every role.
func (v *View) UsageBySeat() map[tickets.Seat]ledger.Usage { return evidence.UsageBySeat(v.Run) }

// Subscribed reports whether some of the run's dollars are API-equivalent: what a subscription's calls would have cost.
func (v *View) Subscribed() bool { return evidence.Subscribed(v.Run) }
