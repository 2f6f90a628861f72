package perform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// message adds the problem, the change and the evidence to a checked commit's
// message. All of it comes from the ticket and the checks, none from the worker.
// What followed the subject stays last, where the hooks' trailers belong.
func (t *try) message(ticket *ledger.Ticket, checked string) string {
	a := ticket.Last()
	subject, rest, _ := strings.Cut(strings.TrimSpace(checked), "\n")
	problem := cmp.Or(ticket.Section("TASK"), ticket.Title)
	if len(ticket.Commits) > 0 {
		problem = "A follow-up to " + ticket.Title
		for _, m := range ticket.Messages {
			if m.FromUser() {
				problem = m.Text
			}
		}
	}
	problem, _, _ = strings.Cut(strings.TrimSpace(problem), "\n\n")
	private := t.Redaction()
	problem, _ = redact.Text(problem, private) // before it is cut, or half a secret could pass for none
	body, _ := redact.Text(strings.Join([]string{
		"Problem: " + redact.KeepOpen(text.Clip(text.Line(problem), 600)),
		"Change: " + describe(a.ResultOf(ledger.StageCommit).Changes),
		"Verified: " + t.evidence(ticket),
	}, "\n\n"), private)
	return strings.TrimSpace(subject + "\n\n" + wrap(body) + "\n\n" + strings.TrimSpace(rest))
}

// wrap breaks lines at spaces alone, so that a path or a term with a hyphen can still be searched for.
func wrap(body string) string {
	const width = 72
	var lines []string
	for paragraph := range strings.SplitSeq(body, "\n") {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && len([]rune(line+word)) >= width {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func describe(changes []verify.Change) string {
	const most = 12
	var files []string
	for _, c := range changes[:min(len(changes), most)] {
		files = append(files, string(c.Kind)+" "+text.Line(c.Path))
	}
	if len(changes) > most {
		files = append(files, "and more")
	}
	return strings.Join(files, ", ") + "."
}

func (t *try) evidence(ticket *ledger.Ticket) string {
	var passed, advisory []string
	c := t.config
	for _, command := range t.Gates {
		if !slices.Contains(slices.Concat(c.Gates, c.FinalGates, ticket.Gates), command) {
			continue // another ticket's in this batch
		}
		if _, red := t.run.RedAtBaseline(command); red && !slices.Contains(ticket.Gates, command) {
			advisory = append(advisory, "`"+text.Line(command)+"`")
		} else {
			passed = append(passed, "`"+text.Line(command)+"`")
		}
	}
	var parts []string
	if len(passed) > 0 {
		parts = append(parts, strings.Join(passed, ", ")+" passed")
	}
	if len(advisory) > 0 {
		parts = append(parts, strings.Join(advisory, ", ")+" red at baseline")
	}
	if len(parts) == 0 {
		parts = append(parts, "no gates")
	}
	if a := ticket.Last(); a.Verdict() == "" || a.Accepted {
		parts = append(parts, string(a.Assurance))
	} else {
		parts = append(parts, fmt.Sprintf("verdict %s, %s", a.Verdict(), a.Assurance))
	}
	return strings.Join(parts, "; ") + "."
}

func (t *try) revertMessage(ticket *ledger.Ticket, commits []string) string {
	subject, _, _ := strings.Cut(ticket.Message(), "\n")
	message, _ := redact.Text(fmt.Sprintf("Revert \"%s\"\n\nThis reverts commit %s.", subject, strings.Join(commits, ",\nand ")), t.Redaction())
	return message
}
