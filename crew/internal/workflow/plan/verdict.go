package plan

import (
	"cmp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

// The words of a spec's author and reviewers.
const (
	Ship   = "SHIP"
	Revise = "REVISE"
)

// Verdict is what an author or a reviewer said of a spec, or of its tickets.
type Verdict struct {
	Who  string       `json:"who"`
	Seat tickets.Seat `json:"seat"`
	Word string       `json:"word"`
	Void string       `json:"void,omitempty"` // why its SHIP does not count

	Reply     string    `json:"-"` // the journal has it already
	Remarks   string    `json:"remarks,omitempty"`
	Critique  []Point   `json:"critique,omitempty"`
	Audit     []string  `json:"audit,omitempty"`
	Questions Questions `json:"questions,omitempty"`
	Commit    string    `json:"commit,omitempty"` // the subject that an author would give the spec
}

// Point is one item of a critique.
type Point struct {
	Key  string `json:"key,omitempty"`
	Text string `json:"text"`
}

// Same reports whether two points make one objection: by their keys or, without those, their words.
func (p Point) Same(o Point) bool {
	words := func(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), " ") }
	return p.Key != "" && words(p.Key) == words(o.Key) || words(p.Text) == words(o.Text)
}

func (p Point) String() string {
	if p.Key == "" {
		return p.Text
	}
	return "[" + p.Key + "] " + p.Text
}

// Ships reports whether the verdict is a SHIP that counts.
func (v Verdict) Ships() bool { return v.Word == Ship && v.Void == "" }

// Position returns the verdict's substance for people.
func (v Verdict) Position() string {
	var parts []string
	if v.Void != "" {
		parts = append(parts, "its SHIP does not count: "+v.Void)
	}
	for _, p := range v.Critique {
		parts = append(parts, p.String())
	}
	return cmp.Or(strings.Join(parts, "\n"), v.Remarks, "no objection")
}

// ReadVerdict reads a usable answer. A command agent has no stream that could
// show what it read, so its audit is taken at its word, and the user is told so.
func ReadVerdict(f *flow.Flow, who string, a flow.Answer) (Verdict, error) {
	auditor, _ := f.Terms.Agent(a.Seat.Agent)
	streamless := !agent.CapabilitiesOf(auditor).ReportsActivity
	v := parseVerdict(a, streamless)
	if v.Who = who; v.Ships() && streamless {
		return v, f.Note(auditor.Name + " is a command with no event stream, so its audits are taken at its word")
	}
	return v, nil
}

func parseVerdict(a flow.Answer, streamless bool) Verdict {
	block, err := verify.Block[struct {
		Critique, Audit, Commit yaml.Node
		Questions               Questions
	}](a.Reply)
	v := Verdict{Seat: a.Seat, Word: a.Word, Reply: a.Reply, Remarks: prose(a), Questions: block.Questions, Commit: flat(&block.Commit)}
	for _, item := range items(&block.Critique) {
		p := Point{Key: flat(take(item, "key", "id"))}
		if p.Text = strings.TrimSpace(flat(take(item, "text")) + "\n" + flat(item)); !blank(p.Text) {
			v.Critique = append(v.Critique, p)
		}
	}
	for _, item := range items(&block.Audit) {
		// A command alone is half an entry: what it showed is the other half.
		whole := flat(item)
		if take(item, "command", "cmd", "ran", "file", "read", "path"); !blank(flat(item)) {
			v.Audit = append(v.Audit, whole)
		}
	}
	switch {
	case v.Word == Revise && len(v.Critique)+len(v.Questions) == 0:
		v.Critique = []Point{{Text: v.Remarks}}
		if v.Remarks == "" || strings.Contains(a.Reply, "```") {
			v.Critique[0].Text = strings.TrimSpace(a.Reply) // a block of another shape can still be read
		}
	case v.Word == Revise:
	case err != nil:
		v.Void = "it came with no audit (" + err.Error() + ")"
	case len(v.Audit) == 0:
		v.Void = "it came with no audit of the commands run or files read, and what they showed"
	case !a.Acted && !streamless:
		v.Void = "in that turn it read no file and ran no command"
	}
	return v
}
