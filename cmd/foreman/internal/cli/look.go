package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// view returns a view that has a run.
func (a *app) view() (*crew.View, error) {
	v, err := a.crew.View()
	if err == nil && v.Run == nil {
		err = badInput("this branch has no run yet; %s", cmp.Or(v.Elsewhere, "start one with foreman do, plan or run"))
	}
	return v, err
}

func (a *app) ticket(id string) (*crew.View, *ledger.Ticket, error) {
	v, err := a.view()
	if err != nil {
		return nil, nil, err
	}
	if t := v.Run.Ticket(id); t != nil {
		return v, t, nil
	}
	return v, nil, badInput("run %s has no ticket %q; foreman status lists them", v.Run.ID, id)
}

func (a *app) showCommand() *cobra.Command {
	var n int
	cmd := a.command("show ID", "Show a ticket with its evidence, or a workflow", cobra.ExactArgs(1), a.forPeople(func(_ context.Context, args []string) error {
		v, t, err := a.ticket(args[0])
		if v == nil {
			return err
		}
		it, found := v.Overview.Item(args[0])
		if !found {
			return err
		} else if it.Flow != nil {
			return a.showWorkflow(report.WorkflowOf(v, it))
		}
		attempt := t.Last()
		if n < 0 || n > len(t.Attempts) {
			return badInput("%s has %s", t.ID, text.Count(len(t.Attempts), "attempt"))
		} else if n > 0 {
			attempt = t.Attempts[n-1]
		}
		if a.json {
			return printJSON(a, report.DetailOf(v, it, attempt))
		}
		ticketTable(v, []report.Ticket{report.TicketOf(it)}).write(a.out, "")
		a.printf("\nClass %s; %s.\n\n%s", t.Level, reach(t.Ticket), strings.TrimSpace(t.Body))
		if t.Material != "" {
			a.printf("\nMaterial, which someone else wrote:\n  | %s", strings.ReplaceAll(text.Plain(t.Material), "\n", "\n  | "))
		}
		sections(a.out, v.Evidence(t, attempt)...)
		return nil
	}))
	cmd.Flags().IntVar(&n, "attempt", 0, "show the evidence on attempt `N` rather than the latest")
	return cmd
}

func (a *app) showWorkflow(w report.Workflow) error {
	if a.json {
		return printJSON(a, w)
	}
	a.printf("%s, %s: %s", w.ID, w.State, w.Title)
	for _, part := range []string{w.Stage, w.Reason, w.Summary} {
		if part != "" {
			a.printf("\n%s", part)
		}
	}
	if w.Question != nil {
		a.printf("\n%s", w.Question.Text)
		for i, choice := range w.Question.Choices {
			a.printf("  %d. %s", i+1, choice)
		}
	}
	return nil
}

func (a *app) diffCommand() *cobra.Command {
	var of crew.DiffOf
	var ignoreSpace bool
	cmd := a.command("diff [ID]", "Print a ticket's diff, live while its worker edits, or the whole run's", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			of.ID = args[0]
		}
		var r crew.Range
		diff := a.crew.Diff
		if ignoreSpace {
			diff = a.crew.DiffIgnoringSpace
		}
		v, err := a.crew.View()
		if err == nil && (v.Run != nil || of.ID != "") {
			r, err = a.crew.Range(ctx, of)
		}
		if err == nil && of.ID != "" && of.Attempt == 0 && !of.SinceLast {
			defer a.nameEarlierCommits(v.Run.Ticket(of.ID), r)
		}
		switch {
		case err != nil:
			return err
		case a.json:
			return a.diffJSON(ctx, r, diff)
		case !isTerminal(os.Stdout): // byte for byte, so that git apply takes it
			return diff(ctx, a.out, r)
		}
		from, into := io.Pipe()
		go func() { into.CloseWithError(diff(ctx, into, r)) }()
		return copyPlain(a.out, from)
	})
	cmd.Flags().IntVar(&of.Attempt, "attempt", 0, "the diff of attempt `N` rather than the latest")
	cmd.Flags().BoolVar(&of.SinceLast, "since-last", false, "only what changed since the attempt before")
	cmd.Flags().BoolVarP(&ignoreSpace, "ignore-space", "w", false, "leave out lines in which only whitespace changed")
	return cmd
}

// nameEarlierCommits says what a follow-up's diff leaves out, lest it be taken for all of the ticket's work.
func (a *app) nameEarlierCommits(t *ledger.Ticket, shown crew.Range) {
	if t == nil {
		return
	}
	for _, d := range t.Deliveries {
		if d.RevertedBy == "" && t.Attempt(d.Attempt).ResultOf(ledger.StageCommit).Commit != shown.To {
			a.sayf("%s also has the earlier commit %.10s; see foreman diff %[1]s --attempt %[3]d", t.ID, d.Commit, d.Attempt)
		}
	}
}

func (a *app) diffJSON(ctx context.Context, r crew.Range, diff func(context.Context, io.Writer, crew.Range) error) error {
	var patch strings.Builder
	changes, err := a.crew.Changes(ctx, r)
	if err = errors.Join(err, diff(ctx, &patch, r)); err != nil {
		return err
	}
	return printJSON(a, struct {
		Schema  int             `json:"schema"`
		From    string          `json:"from"`
		To      string          `json:"to"`
		Changes []verify.Change `json:"changes"`
		Diff    string          `json:"diff"`
	}{report.Schema, r.From, r.To, append([]verify.Change{}, changes...), patch.String()})
}

// copyPlain copies text line by line, so that nothing in it can move the cursor.
func copyPlain(w io.Writer, r io.Reader) error {
	in, out := bufio.NewReader(r), bufio.NewWriter(w)
	for {
		line, err := in.ReadString('\n')
		if _, err := out.WriteString(text.Plain(line)); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
	}
}
