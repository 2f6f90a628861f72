package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// The most that one report holds.
const (
	maxFindings  = 100
	maxCitations = 500
)

// answer is the auditor's block.
type answer struct {
	Summary      verify.Lines      `yaml:"summary"`
	Verification verify.Lines      `yaml:"verification"`
	Findings     []finding         `yaml:"findings"`
	Sound        []verify.Citation `yaml:"sound"`
	Doubts       verify.Lines      `yaml:"doubts"`

	reader tickets.Seat // who read it second, and passed it
	notes  []string     // what that reader remarked, or could not check
}

// finding is an established defect.
type finding struct {
	Title     string            `yaml:"title"`
	Severity  string            `yaml:"severity"`
	Detail    string            `yaml:"detail"`
	Fix       string            `yaml:"fix"`
	WriteSet  verify.Lines      `yaml:"write_set"`
	Citations []verify.Citation `yaml:"citations"`
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func (a answer) citations() (all []verify.Citation) {
	for _, f := range a.Findings {
		all = append(all, f.Citations...)
	}
	return append(all, a.Sound...)
}

// read returns a reply's answer with its faults, worded for the auditor. file reads the audited commit.
func read(reply string, fix bool, file func(path string) ([]byte, error)) (a answer, faults []string, err error) {
	if a, err = verify.Block[answer](reply); err != nil {
		return a, []string{err.Error()}, nil
	}
	cited := a.citations()
	switch {
	case len(a.Findings) > maxFindings || len(cited) > maxCitations:
		return a, []string{fmt.Sprintf("a report holds at most %d findings and %d citations; keep the gravest", maxFindings, maxCitations)}, nil
	case len(a.Summary) == 0 || len(a.Verification) == 0:
		faults = append(faults, "the block needs a `summary` and a `verification`")
	case a.Findings == nil:
		faults = append(faults, "the block needs `findings`; with no defect, write `findings: []`")
	case len(a.Findings) == 0 && len(cited) == 0:
		faults = append(faults, "with no finding, cite under `sound` the lines that show why there is none")
	}
	for i, f := range a.Findings {
		if blank(f.Title) || blank(f.Detail) || len(f.Citations) == 0 {
			faults = append(faults, fmt.Sprintf("finding %d needs a `title`, a `detail` and at least one citation", i+1))
		} else if _, err := f.ticket("fix", Output{}); fix && err != nil {
			faults = append(faults, fmt.Sprintf("finding %d needs a `fix` and a `write_set` of paths: %v", i+1, err))
		} else if fix && blank(f.Fix) {
			faults = append(faults, fmt.Sprintf("finding %d needs a `fix` and a `write_set` of paths", i+1))
		}
	}
	untrue, err := verify.CheckCitations(cited, file)
	return a, append(faults, untrue...), err
}

// ticket proposes the finding's fix. With no write set it may change the files that are cited. It also
// records its change in the report, so that the two are checked together, and land together.
func (f finding) ticket(id string, report Output) (tickets.Ticket, error) {
	d := tickets.Draft{
		ID: id, Title: text.Clip("Fix: "+text.Line(f.Title), 72), WriteSet: slices.Clone(f.WriteSet), Task: f.Detail, ExpectedOutcome: f.Fix,
		Constraints: "First confirm the defect. If it is not there, change nothing and answer BLOCKED with what you saw.",
	}
	for _, c := range f.Citations {
		d.Context += fmt.Sprintf("An audit cites %s:\n%s\n\n", place(c), prompt.Quote(c.Snippet))
		if len(f.WriteSet) == 0 {
			d.WriteSet = append(d.WriteSet, "`"+c.Path+"`")
		}
	}
	if report.Report != "" {
		d.After, d.WriteSet = []string{report.Ticket}, append(d.WriteSet, report.Report)
		d.ExpectedOutcome += fmt.Sprintf("\n\nIn %s, the line %q is replaced by a paragraph that opens with \"Change made:\". "+
			"It says truly what this ticket changed, and which test shows it. The rest of that file stays byte for byte.", report.Report, proposedLine(id))
	}
	return d.Ticket()
}

func place(c verify.Citation) string {
	if c.StartLine == c.EndLine {
		return fmt.Sprintf("%s:%d", c.Path, c.StartLine)
	}
	return fmt.Sprintf("%s:%d-%d", c.Path, c.StartLine, c.EndLine)
}

func proposedLine(ticket string) string { return "Ticket " + ticket + " was proposed for it." }
