package pr

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/sched"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/tickets/text"
)

const unstated = "unstated" // foreman's word for a finding, never an agent's

// dispositions reads one for each finding, in order, each pointing at a place that head has.
func (s *shipment) dispositions(reply, head string) ([]sched.Disposition, error) {
	all, err := sched.ParseDispositions(reply)
	if err != nil {
		return nil, err
	}
	number := func(d sched.Disposition) int { n, _ := strconv.Atoi(d.Finding); return n }
	slices.SortFunc(all, func(a, b sched.Disposition) int { return number(a) - number(b) })
	want := len(s.Initial.Findings)
	if len(all) != want {
		return nil, fmt.Errorf("the block has %s for %s", text.Count(len(all), "disposition"), text.Count(want, "finding"))
	}
	for i, d := range all {
		switch {
		case number(d) != i+1:
			return nil, fmt.Errorf("the findings must be numbered from 1 to %d, each once", want)
		case d.Disposition != sched.Fixed && d.Disposition != sched.Declined || d.Evidence == "":
			return nil, fmt.Errorf("finding %s needs a `disposition` of fixed or declined, and `evidence`", d.Finding)
		case d.Disposition == sched.Fixed && head == s.First:
			return nil, fmt.Errorf("finding %s is called fixed, but nothing changed", d.Finding)
		case d.Path == "":
			continue
		}
		data, err := s.f.Site.Repo.Show(s.ctx, head, d.Path)
		if err != nil || d.Line < 0 || d.Line > len(slices.Collect(bytes.Lines(data))) {
			return nil, fmt.Errorf("finding %s points at %q, line %d, which is not there", d.Finding, d.Path, d.Line)
		}
	}
	return all, nil
}

func (s *shipment) resolved(all []sched.Disposition, head string) (out []Disposition) {
	home, _, _ := strings.Cut(s.Pull.URL, fmt.Sprintf("/pull/%d", s.Pull.Number))
	o := redaction(s.f.Site, s.client)
	o.Private = false // the envelope holds no local path
	for i, d := range all {
		evidence, _ := redact.Text(d.Evidence, o)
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
