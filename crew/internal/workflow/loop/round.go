package loop

import (
	"slices"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// round is one build and its reviews: the attempt that speaks for it.
type round struct{ *ledger.Attempt }

// rounds returns a ticket's rounds. An attempt that ended at no cost to the
// ticket, as at a pause or a usage limit, gives its place to the next.
func rounds(t *ledger.Ticket) (all []round) {
	if t == nil {
		return nil
	}
	for _, a := range t.Attempts {
		if a.Counted || a == t.Last() {
			all = append(all, round{a})
		}
	}
	return all
}

// reconsiderations counts how often the panel was sent back.
func (r round) reconsiderations() (n int) {
	for _, j := range r.Checks() {
		if j.Call != nil {
			n = max(n, j.Call.Round)
		}
	}
	return n
}

// merged is merged-findings.yaml.
type merged struct {
	Findings       []item `yaml:"findings"` // accepted as needs_fix
	Dismissed      []item `yaml:"dismissed"`
	Unresolved     []item `yaml:"unresolved"`
	Contradictions int    `yaml:"contradiction_rounds"`
}

// item is one issue in the words of the first who took the position that prevailed, then in everyone's.
type item struct {
	verify.Finding `yaml:",inline"`
	Resolution     string           `yaml:"resolution,omitempty"` // of a contradiction
	Opinions       []verify.Finding `yaml:"opinions,omitempty"`
}

// merged returns what the round came to, once that is settled. A check that sent
// the work back, such as a red gate, is a finding of foreman's own.
func (r round) merged() (m merged, ok bool) {
	readings := r.Readings()
	out := verify.Deliberate(readings)
	stuck := out.Stuck && len(readings) > 0 && len(readings[len(readings)-1]) == len(readings[0])
	if r.Review != nil || stuck {
		ok, m.Contradictions = true, r.reconsiderations()
		m.add(out.Items, verify.Merge(readings[0]))
	}
	if r.Counted && r.End.Code != ledger.VerdictFail && !r.End.Code.Lost() {
		ok, m.Findings = true, append(m.Findings, item{Finding: verify.Finding{
			Key: string(r.End.Code), Position: verify.NeedsFix, Severity: "major", Reason: r.End.Text, By: "foreman",
		}})
	}
	return m, ok
}

// add files each of the panel's items by its position. First is how they stood at the first reading.
func (m *merged) add(items, first []verify.Item) {
	for _, it := range items {
		prevailed := func(f verify.Finding) bool { return f.Position == it.Position }
		entry := item{Finding: it.Findings[max(slices.IndexFunc(it.Findings, prevailed), 0)], Opinions: it.Findings}
		entry.Key, entry.Position, entry.By = it.Key, it.Position, ""
		switch {
		case it.Position == "":
			entry.Resolution = "no majority"
		case slices.ContainsFunc(it.Findings, func(f verify.Finding) bool { return !prevailed(f) }) && m.Contradictions > 0:
			entry.Resolution = "majority"
		case slices.ContainsFunc(first, func(was verify.Item) bool { return was.Key == it.Key && was.Position == "" }):
			entry.Resolution = "converged"
		}
		switch it.Position {
		case verify.NeedsFix:
			m.Findings = append(m.Findings, entry)
		case verify.NoFix:
			m.Dismissed = append(m.Dismissed, entry)
		default:
			m.Unresolved = append(m.Unresolved, entry)
		}
	}
}
