package spec

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// round is one draft and all that was said of it. Every reader saw Commit, and one
// who changed it gave no answer, so all its verdicts are on the file with that Hash.
type round struct {
	Commit   string         `json:"commit,omitempty"` // the base and the spec alone; empty while there is no spec
	Hash     string         `json:"hash,omitempty"`
	Verdicts []plan.Verdict `json:"verdicts"`          // the author's first
	Advice   []plan.Verdict `json:"advice,omitempty"`  // the experts', whose word decides nothing
	Skipped  []string       `json:"skipped,omitempty"` // experts who gave no answer
	Panel    outcome        `json:"panel,omitempty"`

	Fault   string   `json:"fault,omitempty"`   // why nobody read it
	Notices []string `json:"notices,omitempty"` // what code found lacking in the text

	text string
}

// Heard returns all that was said in the round.
func (r *round) Heard() []plan.Verdict { return slices.Concat(r.Verdicts, r.Advice) }

func (r *round) ships() bool {
	return r.Fault == "" && !slices.ContainsFunc(r.Verdicts, func(v plan.Verdict) bool { return !v.Ships() })
}

// playRound has the author write and the others read, and records all of that at once.
func (d *desk) playRound() error {
	r, err := d.write()
	if err != nil {
		return err
	}
	if r.Fault == "" {
		if err := d.review(r); err != nil {
			return err
		}
	}
	fresh := d.contend(r)
	if _, err := flow.Record(d.f, d.key(), func(tx *ledger.Tx) (*round, error) {
		tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("%s: %s%s", d.f.ID, d.label(), r.summary())})
		for _, c := range fresh {
			tx.Add(&ledger.RunNoted{Text: fmt.Sprintf("%s: an Open Contention, yours to settle at sign-off: the %s holds: %s", d.f.ID, c.Who, text.Clip(text.Line(c.Point.Text), 400))})
		}
		return r, nil
	}); err != nil {
		return err
	}
	if d.Last != nil {
		d.Earlier = append(d.Earlier, d.Last.critiques()...)
	}
	if d.Last = r; r.Commit != "" {
		if d.copied, err = flow.Remember(d.f, d.key()+"/copy", d.copyOut); err != nil {
			return err
		}
	}
	if r.ships() || d.Round == plan.MaxRounds {
		return nil // its questions are shown at sign-off
	}
	said, err := d.questions().Ask(d.f, d.key()+"/question")
	d.Said = append(d.Said, said...)
	return err
}

// questions returns those of the last round that the user has not been asked.
func (d *desk) questions() (open plan.Questions) {
	for _, v := range d.Last.Heard() {
		for _, q := range v.Questions {
			if !slices.ContainsFunc(d.Said, func(s plan.Said) bool { return s.Question == q.Text }) &&
				!slices.ContainsFunc(open, func(o plan.Question) bool { return o.Text == q.Text }) {
				open = append(open, q)
			}
		}
	}
	return open
}

func (r *round) critiques() (lines []string) {
	for _, v := range r.Heard() {
		for _, p := range v.Critique {
			lines = append(lines, v.Who+": "+text.Clip(text.Line(p.String()), 400))
		}
	}
	return lines
}

func (r *round) summary() string {
	var parts []string
	for _, v := range r.Verdicts {
		part := v.Who + " " + v.Word
		if v.Void != "" {
			part += " (does not count: " + text.Line(v.Void) + ")"
		}
		parts = append(parts, part)
	}
	for _, v := range r.Advice {
		parts = append(parts, v.Who+" advises "+v.Word)
	}
	for _, who := range r.Skipped {
		parts = append(parts, who+" was skipped")
	}
	if r.Panel != "" {
		parts = append(parts, "the panel's outcome is "+string(r.Panel))
	}
	if r.Fault != "" {
		return ": " + parts[0] + "; nobody read it, since " + text.Line(r.Fault)
	}
	return " on " + r.Hash[:8] + ": " + strings.Join(parts, ", ")
}

// write takes the author's turn. Only the spec is kept of what it leaves.
func (d *desk) write() (*round, error) {
	words, err := prompt.Render(prompts, "author.md", d)
	if err = cmp.Or(err, d.f.Stage(d.label()+": the author writes")); err != nil {
		return nil, err
	}
	r := &round{}
	if d.Last != nil {
		r.Commit, r.Hash, r.text = d.Last.Commit, d.Last.Hash, d.Last.text
	}
	answers, err := d.insist(d.key(), turn{who: author, Request: flow.Request{Base: d.base, Commit: r.Commit, Call: ledger.Call{
		Role: tickets.RoleAuthor, Seats: d.pair.Author, Write: true, Prompt: words, Words: []string{plan.Ship, plan.Revise},
	}}})
	if err != nil {
		return nil, err
	}
	a := answers[0]
	v, err := plan.ReadVerdict(d.f, author, a)
	if err != nil {
		return nil, err
	}
	r.Verdicts = []plan.Verdict{v}
	content, fault, err := d.delivered(a)
	if r.Fault = fault; err != nil || fault != "" {
		return r, err
	}
	r.text, r.Hash, r.Notices = content, fmt.Sprintf("%x", sha256.Sum256([]byte(content))), lacks(content, d.Goals.List)
	if outside := verify.Outside(tickets.WriteSet{d.Path}, a.Changes); len(outside) > 0 {
		r.Fault = "the author changed " + text.Clip(strings.Join(outside, ", "), 400) + ", outside its write set, and that was dropped"
	}
	r.Commit, err = flow.Remember(d.f, d.key()+"/draft", func() (string, error) {
		return plan.CommitFile(d.f, d.key()+"/draft", d.base, d.Path, content)
	})
	return r, err
}

// delivered returns the spec in the author's snapshot, or why there is none.
func (d *desk) delivered(a flow.Answer) (content, fault string, err error) {
	i := slices.IndexFunc(a.Changes, func(c verify.Change) bool { return c.Path == d.Path && c.Kind != verify.Deleted })
	if given := specIn(a.Reply); given != "" && (i < 0 || !a.Wrote) {
		return given, "", d.f.Note("the author gave the spec in its reply and did not write " + d.Path + ", so it was taken from there")
	}
	if i < 0 {
		return "", "the author did not write " + d.Path, nil
	}
	if a.Changes[i].Special {
		return "", d.Path + " is not a plain file", nil
	}
	data, err := d.f.Site.Repo.Show(d.f.Context(), a.Snapshot, d.Path)
	if err != nil {
		return "", "", err
	}
	switch content, unfit := text.Decode(d.Path, data, maxBytes); {
	case unfit != nil:
		return "", unfit.Error(), nil
	case strings.TrimSpace(content) == "":
		return "", d.Path + " is empty", nil
	default:
		return content, "", nil
	}
}

// review has the lead and the panel read a draft. The experts read the first draft
// before them, so that they can weigh its advice, and the last one for the user's sake.
func (d *desk) review(r *round) error {
	readers := []reader{{Who: lead, role: tickets.RoleLead, seats: d.pair.Lead}}
	for i, seat := range d.Panel {
		readers = append(readers, reader{Who: fmt.Sprintf("%s%d", member, i+1), role: tickets.RoleReviewer, seats: []tickets.Seat{seat}})
	}
	experts, err := d.experts(r)
	if err != nil {
		return err
	}
	if d.consulted < d.pass {
		if err := d.read(r, experts); err != nil {
			return err
		}
		experts, d.consulted = nil, d.pass
	}
	if err := d.read(r, readers); err != nil {
		return err
	}
	if len(d.Panel) > 0 {
		r.Panel = tally(r.Verdicts, len(d.Panel))
	}
	if !r.ships() {
		return nil
	}
	return d.read(r, experts)
}

// reader is one who judges a draft, as its prompt sees it.
type reader struct {
	*desk
	Who     string
	Field   string // an expert's
	Notices []string
	Author  plan.Verdict
	Advice  []plan.Verdict
	Before  *plan.Verdict // its own last one

	role  tickets.Role
	seats []tickets.Seat
}

func (d *desk) experts(r *round) (readers []reader, err error) {
	about := d.Topic + "\n" + r.text
	for _, g := range d.Goals.List {
		about += "\n" + g.Text
	}
	chosen, dropped := d.Experts.choose(about)
	if len(dropped) > 0 {
		err = d.f.Note("the " + strings.Join(dropped, ", ") + " expert stays out: more than five need --experts-reason")
	} else if len(chosen) > maxExperts {
		err = d.f.Note(fmt.Sprintf("%d experts read the spec, because: %s", len(chosen), d.Experts.Reason))
	}
	if err != nil || len(chosen) == 0 {
		return nil, err
	}
	seats, err := flow.Remember(d.f, "experts", func() ([]tickets.Seat, error) {
		seats, err := d.f.Seats(tickets.RoleReviewer)
		return plan.Unlike(&d.f.Terms, seats, d.pair.Author...), err
	})
	for _, name := range chosen {
		readers = append(readers, reader{Who: expert + name, Field: name, role: tickets.RoleReviewer, seats: seats})
	}
	return readers, err
}

// read takes the readers' turns at once. None sees what another says.
func (d *desk) read(r *round, readers []reader) error {
	if len(readers) == 0 {
		return nil
	}
	turns, names := make([]turn, len(readers)), make([]string, len(readers))
	for i, who := range readers {
		who.desk, who.Notices, who.Author, who.Before = d, r.Notices, r.Verdicts[0], d.latest[who.Who]
		who.Advice = r.Advice
		words, err := prompt.Render(prompts, "reader.md", who)
		if err != nil {
			return err
		}
		names[i], turns[i] = who.Who, turn{who: who.Who, Request: flow.Request{Commit: r.Commit, Call: ledger.Call{
			Role: who.role, Seats: who.seats, Prompt: words, Words: []string{plan.Ship, plan.Revise},
		}}}
	}
	if err := d.f.Stage(d.label() + ": the draft is with " + strings.Join(names, ", ")); err != nil {
		return err
	}
	answers, err := d.insist(d.key(), turns...)
	for i, a := range answers {
		if a.Fault != "" {
			r.Skipped = append(r.Skipped, names[i])
			continue
		}
		v, err := plan.ReadVerdict(d.f, names[i], a)
		if err != nil {
			return err
		}
		if readers[i].Field == "" {
			r.Verdicts = append(r.Verdicts, v)
		} else {
			r.Advice, d.latest[v.Who] = append(r.Advice, v), &v
		}
	}
	return err
}

// lacks lists what a spec should hold and, by its words, does not. The readers weigh it, and --yes does not sign over it.
func lacks(content string, goals []plan.Goal) (notices []string) {
	lower := strings.ToLower(content)
	for _, section := range []string{"acceptance criteria", "codebase audit"} {
		if !strings.Contains(lower, section) {
			notices = append(notices, "it has no "+section)
		}
	}
	words := wordsOf(content)
	if words["VERIFIED"]+words["ASSUMED"]+words["UNTESTED"] == 0 {
		notices = append(notices, "no claim is marked VERIFIED, ASSUMED or UNTESTED")
	}
	for _, g := range goals {
		if words[g.ID] == 0 {
			notices = append(notices, "it never names goal "+g.ID)
		}
	}
	return notices
}
