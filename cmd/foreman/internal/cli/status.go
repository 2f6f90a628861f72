package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui"
)

func (a *app) dashboard(ctx context.Context, _ []string) error {
	headless := a.json || !isTerminal(os.Stdin) || !isTerminal(os.Stdout)
	err := a.connect(ctx)
	if errors.Is(err, crew.ErrNoRepository) {
		switch open, _ := crew.Inbox(ctx); {
		case len(open) == 0: // the error says where to begin
		case headless:
			return a.inbox(ctx)
		default:
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if headless { // the dashboard syncs by itself, behind its first frame
		if err := a.crew.Sync(ctx); err != nil {
			return err
		}
		return a.status(ctx, nil)
	}
	time.AfterFunc(time.Second, func() { debug.SetGCPercent(100) }) // unlike a command, it stays open, and may hold a large diff
	return tui.Run(ctx, a.crew, tui.Options{Banner: a.banner})
}

func (a *app) statusCommand() *cobra.Command {
	var export, all bool
	cmd := a.bareCommand("status", "Show the open run, or else the last one", cobra.NoArgs, func(ctx context.Context, args []string) error {
		if all {
			return a.inbox(ctx)
		}
		if err := a.open(ctx); err != nil {
			return err
		}
		if export {
			return a.export()
		}
		return a.status(ctx, args)
	})
	cmd.Flags().BoolVar(&export, "export", false, "print it redacted, for other people")
	cmd.Flags().BoolVar(&all, "all", false, "list the open runs of all your repositories, those that need you first")
	cmd.MarkFlagsMutuallyExclusive("export", "all")
	return cmd
}

func (a *app) status(context.Context, []string) error {
	v, err := a.crew.View()
	if err != nil {
		return err
	}
	s := report.Of(v)
	if a.json {
		return printJSON(a, s)
	}
	switch {
	case v.Elsewhere != "":
		a.printf("No run on this branch yet; %s.", v.Elsewhere)
	case s.Run == nil:
		a.printf(`No run on this branch yet. Start one with foreman do "a small job" or foreman plan "a goal",` + "\nor see one with foreman demo.")
	default:
		a.statusOfRun(v, s)
	}
	for _, id := range v.Beside {
		a.printf("\nRun %s is open on %s too; see it with foreman status --run %[1]s", id, v.Run.Target)
	}
	if len(v.External) > 0 {
		var rows table
		for _, row := range v.External {
			rows.add(row.ID, row.State, row.Text)
		}
		a.printf("\nExternal rows in .foreman/ledger.md, which foreman does not act on")
		rows.write(a.out, "  ")
	}
	for _, agent := range s.Agents {
		until := ""
		if agent.Until != nil {
			until = ", until " + agent.Until.Local().Format(dayAndTime)
		}
		a.printf("\n%s was last found unavailable: %s%s", ledger.Downtime{Agent: agent.Name, Model: agent.Model}.Name(), agent.ReasonCode, until)
	}
	for _, w := range s.Warnings {
		a.printf("\nWARNING: %s", w)
	}
	return nil
}

func (a *app) statusOfRun(v *crew.View, s report.Status) {
	r := s.Run
	state := "idle"
	switch {
	case !r.Open:
		state = "closed"
	case r.Active && r.SchedulerPID == 0 && v.Run.Hold == nil:
		state = "its scheduler is not running; foreman resume starts it"
	case r.Reason != "":
		state = r.Reason
	case r.Active:
		state = "running"
	}
	a.printf("Run %s for %s, on %s: %s", r.ID, r.Target, r.Branch, state)
	facts := []string{"cost " + v.Run.Usage.Cost(), "tokens " + v.Run.Usage.Count()}
	if r.Usage.Estimated {
		facts[0] += " (estimated)"
	}
	if v.Subscribed() {
		facts[0] += " (API-equivalent)"
	}
	if r.BudgetUSD != nil {
		facts[0] += " of " + text.Dollars(*r.BudgetUSD)
	}
	if r.BudgetTokens != nil {
		facts[1] += fmt.Sprintf(" of %d", *r.BudgetTokens)
	}
	if r.Gates != "" {
		facts = append(facts, r.Gates)
	}
	a.printf("%s", strings.Join(facts, ", "))
	if r.Behind != nil {
		a.printf("Behind: %s", r.Behind.Reason)
	}
	a.printf("opened %s, last change %s ago", r.OpenedAt.Local().Format(dayAndTime), text.Span(time.Since(r.UpdatedAt)))
	if len(s.Tickets) > 0 {
		a.printf("")
		ticketTable(v, s.Tickets).write(a.out, "")
	}
	var rows table
	for _, w := range s.Workflows {
		rows.add(w.ID, w.State, w.Title)
		if w.Question != nil {
			rows.add(w.Question.Text + " (" + w.Next[0].Command + ")")
		} else if detail := cmp.Or(w.Summary, withCountdown(w.Reason, v.Why(w.ID)), w.Stage); detail != "" {
			for line := range strings.Lines(detail) {
				rows.add(line)
			}
		}
	}
	if len(rows) > 0 {
		a.printf("")
		rows.write(a.out, "")
	}
	var ready []string
	for _, t := range s.Tickets {
		if t.Needs == overview.NeedsLanding {
			ready = append(ready, t.ID)
		}
	}
	if len(ready) > 0 {
		a.printf("\nReady to land: %s; see foreman diff, then foreman land.", text.List(ready, 10))
	}
}

func ticketTable(v *crew.View, all []report.Ticket) (rows table) {
	rows.add("ID", "STATE", "STATUS", "SEAT", "TRY", "VERDICT", "ASSURANCE", "COST", "SINCE", "TITLE")
	for _, t := range all {
		seat, try := "", ""
		if n := len(t.Attempts); n > 0 {
			seat, try = cmp.Or(t.Attempts[n-1].Seat, "by hand"), strconv.Itoa(n)
		}
		cells := []string{t.ID, string(t.State), string(t.Status), seat, try, string(t.Verdict), string(t.Assurance), v.Run.Ticket(t.ID).Usage().Cost(), text.Span(time.Since(t.Since)), t.Title}
		for i := range cells {
			cells[i] = cmp.Or(cells[i], "-")
		}
		rows.add(cells...)
		if t.Reason != "" && t.Reason != v.Blocker.Text {
			rows.add(withCountdown(t.Reason, v.Why(t.ID)))
		}
		if t.Flaky {
			rows.add("flaky: a gate was red, and passed when it ran again")
		}
		if t.Revised {
			rows.add("a revision waits for approval")
		}
	}
	return rows
}

// withCountdown adds to a line how long its wait for a provider has to go, if it is about one.
func withCountdown(line string, why ledger.Reason) string {
	if left := overview.Countdown(why, time.Now()); left != "" {
		return line + " (" + left + ")"
	}
	return line
}
