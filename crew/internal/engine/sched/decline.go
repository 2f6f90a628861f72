package sched

import (
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// What a worker may say of a finding.
const (
	Fixed    = "fixed"
	Declined = "declined"
)

// Disposition is a worker's answer to one finding. It is a claim, which a reviewer then judges.
type Disposition struct {
	Finding     string `json:"finding"        yaml:"finding"` // its number from 1 or, in a loop, its key
	Disposition string `json:"disposition"    yaml:"disposition"`
	Evidence    string `json:"evidence"       yaml:"evidence"`
	Path        string `json:"path,omitempty" yaml:"path"`
	Line        int    `json:"line,omitempty" yaml:"line"`
}

// ParseDispositions reads the block that the prompts' "dispositions" template asks for.
func ParseDispositions(reply string) ([]Disposition, error) {
	block, err := verify.Block[struct{ Dispositions []Disposition }](reply)
	for i := range block.Dispositions {
		d := &block.Dispositions[i]
		d.Finding, d.Disposition, d.Evidence = strings.TrimSpace(d.Finding), strings.ToLower(strings.TrimSpace(d.Disposition)), strings.TrimSpace(d.Evidence)
	}
	return block.Dispositions, err
}

// Rebuttals returns the findings that an attempt's worker declined with evidence. Only a ticket
// that was made of findings, or a loop's, may decline any.
func Rebuttals(t *ledger.Ticket, a *ledger.Attempt) []Disposition {
	if a == nil || t.Findings == 0 && t.Loop == nil {
		return nil
	}
	all, _ := ParseDispositions(a.Outcome().Reply) // a report with no such block declines nothing
	return slices.DeleteFunc(all, func(d Disposition) bool { return d.Disposition != Declined || d.Evidence == "" })
}

// declinesAll reports whether the worker changed nothing, and gave its reason for each of the ticket's findings.
func declinesAll(t *ledger.Ticket) bool {
	if t.Findings == 0 || len(t.Commits) > 0 || len(t.Last().Outcome().Changes) > 0 {
		return false
	}
	rebuttals := Rebuttals(t, t.Last())
	for n := 1; n <= t.Findings; n++ {
		if !slices.ContainsFunc(rebuttals, func(d Disposition) bool { return d.Finding == strconv.Itoa(n) }) {
			return false
		}
	}
	return true
}

// decline ends such a ticket. There is no diff to check, so the workflow that made it has a reviewer judge the rebuttals.
func (c *core) decline(t *ledger.Ticket) {
	why := ledger.Reason{Code: ledger.EmptyDiff, Text: "its worker declined every finding with evidence, so the next review decides"}
	c.end(t, why, false)
	c.move(t, ledger.Cancelled, why)
}

// WasDeclined reports whether a ticket ended in that way.
func WasDeclined(t *ledger.Ticket) bool {
	return t.State == ledger.Cancelled && t.Reason.Code == ledger.EmptyDiff
}
