package sched

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// check takes finished work through scope, commit, gates and its readers, cheapest first.
func (c *core) check(t *ledger.Ticket) {
	if c.revise(t) {
		return
	}
	a := t.Last()
	if base := a.Job(ledger.StageBase); base != nil {
		c.afterBase(t, base)
		return
	}
	commit := c.await(t, ledger.StageCommit, ledger.JobSpec{Kind: ledger.JobCommit, Base: a.Base, Commit: a.Outcome().Snapshot})
	if !c.passed(t, commit) {
		return
	}
	spec := ledger.JobSpec{Kind: ledger.JobGates, Base: a.Base, Commit: commit.Commit, Gates: union(c.Run.Terms.Config.Gates, t.Gates)}
	if j := a.Job(ledger.StageGates); j != nil && !slices.Equal(j.Gates, spec.Gates) {
		c.restartChecks(t, a.Accepted, a.Rerun) // other gates were approved meanwhile
		return
	}
	if len(spec.Gates) > 0 && !c.passed(t, c.await(t, ledger.StageGates, spec)) {
		return
	}
	gated := len(spec.Gates)+len(c.Run.Terms.Config.FinalGates) > 0
	if spec.Kind = ledger.JobOldTests; gated && len(commit.OldTests) > 0 && !c.passed(t, c.await(t, ledger.StageOldTests, spec)) {
		return
	}
	proved := true
	if c.Run.Terms.Config.RedProof && len(spec.Gates) > 0 && changesTestsAndCode(commit.Changes) {
		spec.Kind = ledger.JobProof
		proved = c.await(t, ledger.StageProof, spec) != nil
	}
	if a.Assurance == "" {
		c.judge(t, commit)
	}
	switch {
	case a.Assurance == "":
	case !a.Accepted && a.Assurance != verify.Exempt && a.Verdict() != verify.Pass && a.Verdict() != verify.PassWithNotes:
		c.fail(t, ledger.Reason{Code: ledger.VerdictFail, Text: "the verdict is FAIL (" + objections(a.Review) + ")"})
	case proved:
		Abandon(c.Tx, OpenJobs(t), ledger.Revised) // those of a policy that was switched off meanwhile
		if t.Apart != nil {
			c.move(t, ledger.Reported, ledger.Reason{})
		} else {
			c.move(t, ledger.Verified, ledger.Reason{})
		}
	}
}

// passed reports whether a check has ended well, and deals with one that has ended badly.
func (c *core) passed(t *ledger.Ticket, res *ledger.Result) bool {
	if res == nil {
		return false
	}
	switch res.Fault {
	case "":
		if whatIsRed(c.Run, res.Gates, t.Gates) == "" {
			return true
		}
		c.failGates(t, t.Last().Job(ledger.StageGates))
	case ledger.OutOfScope:
		c.outOfScope(t, res)
	case ledger.SnapshotGone:
		c.requeue(t, ledger.Reason{Code: res.Fault, Text: cause(res)})
	case ledger.EmptyDiff, ledger.HookRejected, ledger.SetupFailed, ledger.Conflict:
		c.fail(t, ledger.Reason{Code: res.Fault, Text: cause(res)})
	default:
		c.park(t, needsUser(t, t.Last().Seat, res))
	}
	return false
}

// restartChecks starts the last attempt's checks over.
func (c *core) restartChecks(t *ledger.Ticket, accept, rerun bool) {
	Abandon(c.Tx, OpenJobs(t), ledger.Revised)
	c.Add(&ledger.AttemptRevived{Ticket: t.ID, Attempt: t.Last().N, Accept: accept, Rerun: rerun})
	c.move(t, ledger.Pending, ledger.Reason{})
}

func changesTestsAndCode(changes []verify.Change) bool {
	var tests, code bool
	for _, ch := range changes {
		if verify.IsTest(ch.Path) {
			tests = tests || ch.Kind != verify.Deleted
		} else if ch.Special || !isProse(ch.Path) || ch.From != "" && !isProse(ch.From) {
			code = true
		}
	}
	return tests && code
}

// isProse reports whether a file is a plain document, which no test is expected to depend on.
// A .txt file may be a build's input, so it counts only by its name.
func isProse(file string) bool {
	name := strings.TrimSuffix(strings.ToLower(path.Base(file)), ".txt")
	return slices.Contains([]string{".md", ".markdown", ".mdown", ".mkd", ".rst", ".adoc", ".asciidoc", ".org", ".textile"}, path.Ext(name)) ||
		slices.Contains([]string{"readme", "changelog", "changes", "news", "history", "license", "licence", "copying", "notice", "authors", "contributing"}, name)
}

func objections(r *verify.Review) string {
	var reasons []string
	for _, f := range r.Findings {
		if f.Position == verify.NeedsFix {
			reasons = append(reasons, clause(f.Reason))
		}
	}
	if len(reasons) == 0 {
		summary := r.Summary // with no block, it is the whole reply
		if strings.HasPrefix(strings.TrimLeft(summary, "*_`# "), string(verify.Fail)) {
			summary = afterWord(summary, string(verify.Fail))
		}
		return cmp.Or(clause(summary), "no finding was named")
	}
	return brief(strings.Join(reasons, "; "))
}

func union(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, s := range slices.Concat(lists...) {
		if !seen[s] {
			all, seen[s] = append(all, s), true
		}
	}
	return all
}
