// Package evidence reports what the checks found: for one attempt, and for a whole run. It only reads a run.
package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// OfFindings reports a workflow's findings.
func OfFindings(all []verify.Finding) []section.Section {
	s := section.Section{Title: "Findings"}
	addFindings(&s, all)
	return section.Filled(s)
}

// OfAttempt returns what is known of one of a ticket's attempts, which may be nil, and how the attempts followed each other.
func OfAttempt(run *ledger.Run, t *ledger.Ticket, a *ledger.Attempt) []section.Section {
	if a == nil {
		return section.Filled(messages(t))
	}
	return section.Filled(scope(t, a), gates(run, t, a), tests(a), flags(a), verdict(a), rebuttals(t, a), claim(a), messages(t), history(t))
}

func scope(t *ledger.Ticket, a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Scope"}
	switch res := a.ResultOf(ledger.StageCommit); {
	case t.Kind == tickets.Scout:
	case res.Fault == ledger.OutOfScope:
		s.Add(section.Bad, strings.Join(res.Paths, "\n"), "outside the write set")
	case res.Fault == ledger.EmptyDiff:
		s.Add(section.Bad, "", "an empty diff is no delivery")
	case len(res.Changes) == 0:
		s.Add(section.Plain, "", "not checked")
	default:
		plus, minus := a.Lines()
		s.Add(section.Good, "", "%s, +%d -%d, all in the write set", text.Count(len(res.Changes), "file"), plus, minus)
		if taken := t.TakenIn(a); len(taken) > 0 {
			s.Add(section.Doubt, strings.Join(taken, "\n"), "added to the write set without you")
		}
		if combined := a.Combined(); len(combined) > 0 {
			s.Add(section.Plain, strings.Join(combined, "\n"), "put together with other tickets' changes, or remade")
		}
		if res.Fault != "" {
			s.Add(section.Bad, res.Detail, "not committed: %s", res.Fault)
		}
	}
	return s
}

func gates(run *ledger.Run, t *ledger.Ticket, a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Gates"}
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
		} else if j.Stage == ledger.StageBase {
			where = ", without the change"
		}
		for _, g := range j.Result.Gates {
			tone, word := section.Good, "passed"
			switch {
			case g.Red != nil:
				tone, word, g.Tail = section.Doubt, "flaky: red, then passed", g.Red.Tail
			case g.Flaky:
				tone, word = section.Bad, "flaky, so it stays red"
			case g.Green():
			case sched.Excused(run, g, t.Gates):
				tone, word = section.Doubt, "red at baseline"
			default:
				tone, word = section.Bad, fmt.Sprintf("red, exit %d", g.Exit)
			}
			if where != "" && slices.ContainsFunc(s.Lines, func(l section.Line) bool { return l.Step == g.Step }) {
				continue // the same tree, so the same run of the gate
			}
			s.Add(tone, g.Tail, "%s: %s (%s%s); %s", g.Command, word, g.Took.Round(100*time.Millisecond), where, g.Tests)
			s.Lines[len(s.Lines)-1].Step = g.Step
		}
		if j.Result.Fault != "" && j.Result.Fault != ledger.Stopped {
			s.Add(section.Bad, j.Result.Detail, "%s%s", strings.ReplaceAll(string(j.Result.Fault), "_", " "), where)
		}
	}
	switch {
	case len(s.Lines) > 0:
	case NoGates(run) && len(t.Gates) == 0:
		s.Add(section.Doubt, "", "no gates")
	default:
		s.Add(section.Plain, "", "not run")
	}
	if d := run.Damage(); d != nil && d.Noticed == "" {
		s.Add(section.Doubt, "", "%s", d)
	}
	if proof := a.RedProof(); proof.Outcome == ledger.ProofFails {
		var names []string
		for _, test := range proof.Tests {
			names = append(names, test.String())
		}
		s.Add(section.Good, strings.Join(names, "\n"), "red proof: %s", proof)
	} else if proof.String() != "" {
		s.Add(section.Doubt, "", "red proof: %s", proof)
	}
	return s
}

// NoGates reports whether the run is approved with no gates in its config.
func NoGates(run *ledger.Run) bool {
	return run != nil && run.Terms != nil && len(run.Terms.Config.Gates)+len(run.Terms.Config.FinalGates) == 0
}

func flags(a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Flagged"}
	for _, f := range a.ResultOf(ledger.StageCommit).Flags {
		place := f.Path
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", f.Path, f.Line)
		}
		s.Add(section.Doubt, f.Text, "%s: %s", strings.ReplaceAll(string(f.Kind), "_", " "), place)
	}
	return s
}

func verdict(a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Verdict"}
	var readers []string
	for _, j := range a.Checks() {
		if j.Call != nil && j.Call.Role != tickets.RoleLead && j.Call.Round == 0 && len(j.Tries) > 0 {
			readers = append(readers, j.Last().Seat.String())
		}
	}
	r := a.Review
	if rounds := a.Readings(); r == nil && len(rounds) > 0 { // a panel that has not agreed
		for _, item := range verify.Deliberate(rounds).Contested {
			addFindings(&s, item.Findings)
		}
	}
	switch a.Assurance {
	case verify.Exempt:
		s.Add(section.Plain, "", "exempt: one document, so no verifier read it")
	case verify.SelfReviewed:
		s.Add(section.Doubt, "", "self-reviewed: you waived the verdict")
	default:
	}
	if r == nil {
		return s
	}
	tone := map[verify.Verdict]section.Tone{verify.Pass: section.Good, verify.PassWithNotes: section.Doubt, verify.Fail: section.Bad}[r.Verdict]
	if a.Accepted {
		s.Add(tone, r.Summary, "%s, waived", r.Verdict)
	} else {
		s.Add(tone, r.Summary, "%s from %s (%s)", r.Verdict, strings.Join(readers, ", "), a.Assurance)
	}
	addFindings(&s, r.Findings)
	for _, gap := range r.NotChecked {
		s.Add(section.Doubt, "", "not checked: %s", gap)
	}
	return s
}

func addFindings(s *section.Section, findings []verify.Finding) {
	for _, f := range findings {
		tone, detail := section.Plain, strings.TrimSpace(f.Reason)
		if f.Position == verify.NeedsFix {
			tone = section.Bad
		}
		if f.Fix != "" {
			detail += "\nFix: " + f.Fix
		}
		tags := slices.DeleteFunc([]string{string(f.Position), f.Severity, f.By}, func(s string) bool { return s == "" })
		s.Add(tone, detail, "%s (%s)", strings.TrimSpace(f.Target+" "+f.Key), strings.Join(tags, ", "))
	}
}

func rebuttals(t *ledger.Ticket, a *ledger.Attempt) section.Section {
	s := section.Section{Title: "Findings that the worker declined"}
	for _, d := range sched.Rebuttals(t, a) {
		s.Add(section.Doubt, d.Evidence, "finding %s", d.Finding)
	}
	return s
}

func claim(a *ledger.Attempt) section.Section {
	s := section.Section{Title: "The worker's report (a claim)"}
	switch status, o := a.Status(), a.Outcome(); status {
	case "":
	case verify.Lost:
		s.Add(section.Bad, o.Detail, "%s", status)
	case verify.Done:
		s.Add(section.Plain, report(a), "%s", status)
	default:
		s.Add(section.Doubt, report(a), "%s", status)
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

func messages(t *ledger.Ticket) section.Section {
	s := section.Section{Title: "Messages"}
	for _, m := range t.Messages {
		from, state := cmp.Or(m.Via, "you"), "not delivered yet"
		if m.Lead {
			from = "the lead"
		}
		if m.Delivered {
			state = fmt.Sprintf("delivered in attempt %d", m.Attempt)
		}
		s.Add(section.Plain, m.Text, "from %s, %s", from, state)
	}
	return s
}

func history(t *ledger.Ticket) section.Section {
	s := section.Section{Title: "Attempts"}
	for _, a := range t.Attempts {
		parts := []string{cmp.Or(a.Seat.String(), "by hand"), string(a.Status()), string(a.Verdict())}
		if u := a.Usage(); u.Calls > 0 {
			parts = append(parts, "cost "+u.Cost(), "tokens "+u.Count())
		}
		tone, detail := section.Plain, ""
		if a.End != nil {
			if detail = a.End.Text; a.Counted {
				tone = section.Bad
			}
		}
		s.Add(tone, detail, "%d. %s", a.N, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", "))
	}
	return s
}
