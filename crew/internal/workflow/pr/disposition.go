package pr

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

const (
	fixed    = "fixed"
	declined = "declined"
	unstated = "unstated" // foreman's word, never an agent's
)

// disposition is an agent's answer to one finding. It is a claim: the final review is the check.
type disposition struct {
	Finding     int    `yaml:"finding"` // from 1
	Disposition string `yaml:"disposition"`
	Evidence    string `yaml:"evidence"`
	Path        string `yaml:"path"`
	Line        int    `yaml:"line"`
}

// dispositions reads one for each finding, in order, each pointing at a place that head has.
func (s *shipment) dispositions(reply, head string) ([]disposition, error) {
	block, err := verify.Block[struct{ Dispositions []disposition }](reply)
	if err != nil {
		return nil, err
	}
	all, want := block.Dispositions, len(s.Initial.Findings)
	slices.SortFunc(all, func(a, b disposition) int { return cmp.Compare(a.Finding, b.Finding) })
	if len(all) != want {
		return nil, fmt.Errorf("the block has %s for %s", text.Count(len(all), "disposition"), text.Count(want, "finding"))
	}
	for i := range all {
		d := &all[i]
		switch d.Disposition = strings.ToLower(strings.TrimSpace(d.Disposition)); {
		case d.Finding != i+1:
			return nil, fmt.Errorf("the findings must be numbered from 1 to %d, each once", want)
		case d.Disposition != fixed && d.Disposition != declined || strings.TrimSpace(d.Evidence) == "":
			return nil, fmt.Errorf("finding %d needs a `disposition` of fixed or declined, and `evidence`", d.Finding)
		case d.Disposition == fixed && head == s.First:
			return nil, fmt.Errorf("finding %d is called fixed, but nothing changed", d.Finding)
		case d.Path == "":
			continue
		}
		data, err := s.f.Site.Repo.Show(s.ctx, head, d.Path)
		if err != nil || d.Line < 0 || d.Line > len(slices.Collect(bytes.Lines(data))) {
			return nil, fmt.Errorf("finding %d points at %q, line %d, which is not there", d.Finding, d.Path, d.Line)
		}
	}
	return all, nil
}

func (s *shipment) resolved(all []disposition, head string) (out []Disposition) {
	home, _, _ := strings.Cut(s.Pull.URL, fmt.Sprintf("/pull/%d", s.Pull.Number))
	o := redaction(s.f.Site, s.client)
	o.Private = false // the envelope holds no local path
	for i, d := range all {
		evidence, _ := redact.Text(strings.TrimSpace(d.Evidence), o)
		r := Disposition{Finding: s.Initial.Findings[i].Key, Disposition: d.Disposition, Evidence: text.Clip(evidence, 2000)}
		if d.Path != "" {
			if r.URL = home + (&url.URL{Path: "/blob/" + head + "/" + d.Path}).EscapedPath(); d.Line > 0 {
				r.URL += fmt.Sprintf("#L%d", d.Line)
			}
		}
		out = append(out, r)
	}
	return out
}
