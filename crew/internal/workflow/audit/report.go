package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

const blockName = "FOREMAN_AUDIT_EVIDENCE_V1"

// Evidence is the report's machine block.
type Evidence struct {
	Commit       string   `json:"audited_sha"`
	Scope        []string `json:"scope"`
	Findings     []string `json:"findings"`
	Verification string   `json:"verification"`
	Lines        []Lines  `json:"line_evidence"`
}

// Lines is a citation that matched the audited commit.
type Lines struct {
	verify.Citation
	Redacted bool `json:"redacted,omitempty"` // it was changed after it matched
}

// report is a checked answer on its way out. All its text passes through clean or exact.
type report struct {
	options  redact.Options
	made     []redact.Replacement
	evidence Evidence
	prose    strings.Builder
}

func newReport(scope, commit string, a answer, fixes []string, o redact.Options) *report {
	r := &report{options: o, made: []redact.Replacement{}}
	scope, verification := r.clean(strings.TrimSpace(scope)), r.clean(a.Verification.String())
	r.evidence = Evidence{Commit: commit, Scope: []string{scope}, Findings: []string{}, Verification: verification}
	r.add("# Audit")
	r.add("Audited commit: `" + commit + "`")
	r.section("Scope", scope)
	r.section("Summary", r.clean(a.Summary.String()))
	r.add("## Findings")
	if len(a.Findings) == 0 {
		r.add("No defect was established, and nothing but this report was changed.")
	}
	for i, f := range a.Findings {
		title := text.Line(f.Title)
		if !blank(f.Severity) {
			title += " (" + text.Line(f.Severity) + ")"
		}
		title = r.clean(title)
		r.evidence.Findings = append(r.evidence.Findings, title)
		r.add(fmt.Sprintf("### %d. %s", i+1, markdown(title)))
		r.add(markdown(r.clean(f.Detail)))
		r.cite(f.Citations)
		if !blank(f.Fix) {
			r.add("Proposed change: " + markdown(r.clean(f.Fix)))
		}
		if i < len(fixes) {
			r.add(proposedLine(fixes[i]))
		}
	}
	if len(a.Sound) > 0 {
		r.add("## Found sound")
		r.cite(a.Sound)
	}
	if len(a.Doubts) > 0 {
		r.add("## Not established")
		var items []string
		for _, doubt := range a.Doubts {
			items = append(items, "- "+markdown(text.Line(r.clean(doubt))))
		}
		r.add(strings.Join(items, "\n"))
	}
	r.section("Verification", verification)
	if len(a.notes) > 0 {
		r.section("The second reader's notes", r.clean(strings.Join(a.notes, "\n\n")))
	}
	r.add("A model wrote the findings, and a second reader (" + markdown(a.reader.Agent) + ") passed them. foreman compared every cited line, byte for byte, with the audited commit.")
	return r
}

// clean drops escape sequences first, since one inside a private value would hide it.
func (r *report) clean(s string) string { return r.exact(text.Plain(s)) }

// exact is clean for a citation, which keeps every byte that is not private.
func (r *report) exact(s string) string {
	s, made := redact.Text(s, r.options)
	r.made = append(r.made, made...)
	return redact.Unmarked(s)
}

func markdown(s string) string { return redact.Markdown(strings.TrimSpace(s)) }

func (r *report) add(paragraph string) { r.prose.WriteString(paragraph + "\n\n") }

func (r *report) section(title, body string) { r.add("## " + title + "\n\n" + markdown(body)) }

func (r *report) cite(citations []verify.Citation) {
	for _, c := range citations {
		shown := c
		shown.Path, shown.Snippet = r.exact(c.Path), r.exact(c.Snippet)
		l := Lines{Citation: shown, Redacted: shown != c}
		r.evidence.Lines = append(r.evidence.Lines, l)
		r.add(l.shown())
	}
}

// shown returns the citation as the prose has it.
func (l Lines) shown() string {
	label := markdown(text.Line(place(l.Citation)))
	if l.Redacted {
		label += " (redacted)"
	}
	return label + ":\n\n" + prompt.Quote(text.Plain(l.Snippet))
}

func essence(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\\' || r == '`' }), "")
}

// page returns the file. The encoder escapes < and >, so nothing in the block can end its comment.
func (r *report) page() (string, error) {
	block, err := json.Marshal(r.evidence)
	return fmt.Sprintf("%s<!-- %s\n%s\n-->\n", r.prose.String(), blockName, block), err
}

// ReadBack returns a *flow.Stop unless the report in a commit holds exactly the evidence that was checked.
func ReadBack(ctx context.Context, o Output, repo *git.Repo, commit string) error {
	page, err := repo.Show(ctx, commit, o.Report)
	if errors.Is(err, fs.ErrNotExist) {
		return stopf(unverified, "the audit report %s is no longer on the run branch; cancel the ticket that removed it, or %s", o.Report, o.Ticket)
	} else if err != nil {
		return err
	}
	if why := o.Evidence.differs(string(page)); why != "" {
		return stopf(unverified, "the audit report %s %s; cancel the ticket that changed it, or %s", o.Report, why, o.Ticket)
	}
	return nil
}

// differs says how a page's block departs from e, if it does.
func (e *Evidence) differs(page string) string {
	prose, block, _ := strings.Cut(page, blockName)
	block, _, _ = strings.Cut(block, "-->")
	var found Evidence
	dec := json.NewDecoder(strings.NewReader(block))
	dec.DisallowUnknownFields()
	switch {
	case strings.Count(page, blockName) != 1:
		return "does not hold exactly one evidence block"
	case !json.Valid([]byte(block)):
		return "has an evidence block that is not JSON"
	case dec.Decode(&found) != nil:
		return "has an evidence block of the wrong shape"
	case found.Commit != e.Commit:
		return "names another commit than the audited one"
	case !reflect.DeepEqual(&found, e):
		return "holds other evidence than was checked"
	}
	// People read the prose. A formatter may change its spaces and escapes, but no citation.
	prose = essence(prose)
	for _, l := range e.Lines {
		if !strings.Contains(prose, essence(l.shown())) {
			return "no longer shows the citation of " + text.Line(place(l.Citation))
		}
	}
	return ""
}
