package crew

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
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
	Plain Tone = iota
	Good
	Doubt
	Bad
)

func (s *Section) add(tone Tone, detail, format string, args ...any) {
	s.Lines = append(s.Lines, Line{Tone: tone, Text: text.Line(fmt.Sprintf(format, args...)), Detail: text.Plain(strings.TrimSpace(detail))})
}

func filled(sections ...Section) []Section {
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Lines) == 0 })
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
	s := Section{Title: "Findings"}
	s.findings(v.Findings(f))
	return filled(s)
}

// Evidence returns what is known of one of a ticket's attempts, which may be nil, and how the attempts followed each other.
func (v *View) Evidence(t *ledger.Ticket, a *ledger.Attempt) []Section {
	if a == nil {
		return filled(messages(t))
	}
	return filled(scope(t, a), v.gates(t, a), flags(a), verdict(a), claim(a), messages(t), history(t))
}

func scope(t *ledger.Ticket, a *ledger.Attempt) Section {
	s := Section{Title: "Scope"}
	switch res := a.ResultOf(ledger.StageCommit); {
	case t.Kind == tickets.Scout:
	case res.Fault == ledger.OutOfScope:
		s.add(Bad, strings.Join(res.Paths, "\n"), "outside the write set")
	case res.Fault == ledger.EmptyDiff:
		s.add(Bad, "", "an empty diff is no delivery")
	case len(res.Changes) == 0:
		s.add(Plain, "", "not checked")
	default:
		plus, minus := a.Lines()
		s.add(Good, "", "%s, +%d -%d, all in the write set", text.Count(len(res.Changes), "file"), plus, minus)
		if res.Fault != "" {
			s.add(Bad, res.Detail, "not committed: %s", res.Fault)
		}
	}
	return s
}

func (v *View) gates(t *ledger.Ticket, a *ledger.Attempt) Section {
	s := Section{Title: "Gates"}
	if t.Kind == tickets.Scout {
		return s
	}
	for _, j := range a.Checks() {
		if j.Kind != ledger.JobGates && j.Kind != ledger.JobIntegrate || j.Result == nil || j.Result.Fault == ledger.Revised {
			continue
		}
		where := ""
		if j.Kind == ledger.JobIntegrate {
			where = ", at integration"
		}
		for _, g := range j.Result.Gates {
			tone, word := Good, "passed"
			switch {
			case g.Flaky:
				tone, word = Bad, "flaky, so it stays red"
			case g.Green():
			case v.Advisory(t, g.Command):
				tone, word = Doubt, "red at baseline"
			default:
				tone, word = Bad, fmt.Sprintf("red, exit %d", g.Exit)
			}
			if where != "" && slices.ContainsFunc(s.Lines, func(l Line) bool { return l.Step == g.Step }) {
				continue // the same tree, so the same run of the gate
			}
			s.add(tone, g.Tail, "%s: %s (%s%s)", g.Command, word, g.Took.Round(100*time.Millisecond), where)
			s.Lines[len(s.Lines)-1].Step = g.Step
		}
		if j.Result.Fault != "" && j.Result.Fault != ledger.Stopped {
			s.add(Bad, j.Result.Detail, "%s%s", strings.ReplaceAll(string(j.Result.Fault), "_", " "), where)
		}
	}
	switch {
	case len(s.Lines) > 0:
	case v.NoGates() && len(t.Gates) == 0:
		s.add(Doubt, "", "no gates")
	default:
		s.add(Plain, "", "not run")
	}
	if proof := a.Proof(); strings.HasPrefix(proof, "fails") {
		s.add(Good, "", "red proof: %s", proof)
	} else if proof != "" {
		s.add(Doubt, "", "red proof: %s", proof)
	}
	return s
}

// NoGates reports whether the run is approved with no gates in its config.
func (v *View) NoGates() bool {
	return v.Run != nil && v.Run.Terms != nil && len(v.Run.Terms.Config.Gates)+len(v.Run.Terms.Config.FinalGates) == 0
}

func flags(a *ledger.Attempt) Section {
	s := Section{Title: "Flagged"}
	for _, f := range a.ResultOf(ledger.StageCommit).Flags {
		place := f.Path
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", f.Path, f.Line)
		}
		s.add(Doubt, f.Text, "%s: %s", strings.ReplaceAll(string(f.Kind), "_", " "), place)
	}
	return s
}

func verdict(a *ledger.Attempt) Section {
	s := Section{Title: "Verdict"}
	var readers []string
	for _, j := range a.Checks() {
		if j.Call != nil && j.Call.Role != tickets.RoleLead && j.Call.Round == 0 && len(j.Tries) > 0 {
			readers = append(readers, j.Last().Seat.String())
		}
	}
	r := a.Review
	if rounds := a.Readings(); r == nil && len(rounds) > 0 { // a panel that has not agreed
		for _, item := range verify.Deliberate(rounds).Contested {
			s.findings(item.Findings)
		}
	}
	switch a.Assurance {
	case verify.Exempt:
		s.add(Plain, "", "exempt: one document, so no verifier read it")
	case verify.SelfReviewed:
		s.add(Doubt, "", "self-reviewed: you waived the verdict")
	default:
	}
	if r == nil {
		return s
	}
	tone := map[verify.Verdict]Tone{verify.Pass: Good, verify.PassWithNotes: Doubt, verify.Fail: Bad}[r.Verdict]
	if a.Accepted {
		s.add(tone, r.Summary, "%s, waived", r.Verdict)
	} else {
		s.add(tone, r.Summary, "%s from %s (%s)", r.Verdict, strings.Join(readers, ", "), a.Assurance)
	}
	s.findings(r.Findings)
	for _, gap := range r.NotChecked {
		s.add(Doubt, "", "not checked: %s", gap)
	}
	return s
}

func (s *Section) findings(findings []verify.Finding) {
	for _, f := range findings {
		tone, detail := Plain, strings.TrimSpace(f.Reason)
		if f.Position == verify.NeedsFix {
			tone = Bad
		}
		if f.Fix != "" {
			detail += "\nFix: " + f.Fix
		}
		tags := slices.DeleteFunc([]string{string(f.Position), f.Severity, f.By}, func(s string) bool { return s == "" })
		s.add(tone, detail, "%s (%s)", strings.TrimSpace(f.Target+" "+f.Key), strings.Join(tags, ", "))
	}
}

func claim(a *ledger.Attempt) Section {
	s := Section{Title: "The worker's report (a claim)"}
	switch status, o := a.Status(), a.Outcome(); status {
	case "":
	case verify.Lost:
		s.add(Bad, o.Detail, "%s", status)
	case verify.Done:
		s.add(Plain, report(a), "%s", status)
	default:
		s.add(Doubt, report(a), "%s", status)
	}
	return s
}

// report returns the worker's reply without a first line that is only its status.
func report(a *ledger.Attempt) string {
	reply := strings.TrimSpace(a.Outcome().Reply)
	if first, rest, _ := strings.Cut(reply, "\n"); strings.Trim(first, " *#`:.") == a.Outcome().Word {
		reply = rest
	}
	return text.Clip(strings.TrimSpace(reply), 64<<10)
}

func messages(t *ledger.Ticket) Section {
	s := Section{Title: "Messages"}
	for _, m := range t.Messages {
		from, state := cmp.Or(m.Via, "you"), "not delivered yet"
		if m.Lead {
			from = "the lead"
		}
		if m.Delivered {
			state = fmt.Sprintf("delivered in attempt %d", m.Attempt)
		}
		s.add(Plain, m.Text, "from %s, %s", from, state)
	}
	return s
}

func history(t *ledger.Ticket) Section {
	s := Section{Title: "Attempts"}
	for _, a := range t.Attempts {
		parts := []string{cmp.Or(a.Seat.String(), "by hand"), string(a.Status()), string(a.Verdict())}
		if u := a.Usage(); u.Calls > 0 {
			parts = append(parts, "cost "+u.Cost(), "tokens "+u.Count())
		}
		tone, detail := Plain, ""
		if a.End != nil {
			if detail = a.End.Text; a.Counted {
				tone = Bad
			}
		}
		s.add(tone, detail, "%d. %s", a.N, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", "))
	}
	return s
}
