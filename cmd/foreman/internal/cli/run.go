package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

func (a *app) addCommand() *cobra.Command {
	cmd := a.command("add FILE...", "Propose tickets from files", cobra.MinimumNArgs(1), func(ctx context.Context, files []string) error {
		ids, err := a.add(ctx, files)
		if err != nil {
			return err
		}
		v, err := a.crew.View()
		if err != nil {
			return err
		}
		if ids = slices.DeleteFunc(ids, func(id string) bool { return !v.Run.Ticket(id).AwaitsApproval() }); len(ids) == 0 {
			return a.done("Nothing is new.")
		}
		return a.done("Proposed %s. Next: foreman approve, or foreman run.", strings.Join(ids, ", "))
	})
	cmd.Long = "Propose one ticket for each file; its id is the file's name. Adding a changed file again\nproposes a revision. Nothing runs until it is approved."
	return cmd
}

func (a *app) add(ctx context.Context, files []string) (ids []string, err error) {
	proposed, err := crew.ReadTickets(files...)
	if err != nil {
		return nil, err
	}
	for _, t := range proposed {
		ids = append(ids, t.ID)
	}
	return ids, a.crew.Propose(ctx, proposed, "", "file")
}

// done ends a command that changed the run: with a line, or the status as JSON.
func (a *app) done(format string, args ...any) error {
	if !a.json {
		a.printf(format, args...)
		return nil
	}
	v, err := a.crew.View()
	if err != nil {
		return err
	}
	return printJSON(a, report.Of(v))
}

func (a *app) approveCommand() *cobra.Command {
	var how crew.Approval
	cmd := a.command("approve [ID...]", "Approve what is proposed, start the scheduler, and return", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		approved, err := a.approveAll(ctx, how, ids)
		if err != nil {
			return err
		}
		if len(approved) == 0 {
			return a.done("No ticket was waiting. The run goes by the config as it reads now.")
		}
		return a.done("Approved %s. Watch with foreman, or wait with foreman run.", strings.Join(approved, ", "))
	})
	cmd.Long = "Show the fan-out and approve it: the tickets as they read now, and a snapshot of the config.\nIt also lets the lead plan a goal that another program has proposed. With nothing waiting, this\napproves a changed config."
	return approvalFlags(cmd, &how)
}

func (a *app) runCommand() *cobra.Command {
	var how crew.Approval
	cmd := a.command("run [FILE...]", "Add tickets, approve them, and follow until nothing can move", cobra.ArbitraryArgs, func(ctx context.Context, files []string) error {
		var ids []string
		if len(files) > 0 {
			var err error
			if ids, err = a.add(ctx, files); err != nil {
				return err
			}
		}
		return a.runTickets(ctx, how, ids)
	})
	cmd.Long = "Add the files, approve them (with no files, all that is proposed), and follow the run until\n" +
		"nothing can move, waiting through known resets. Ctrl-C pauses; running it again goes on.\nIt does not land: foreman land does."
	return approvalFlags(cmd, &how)
}

// runTickets approves and follows those tickets, or all, then prints the digest.
func (a *app) runTickets(ctx context.Context, how crew.Approval, ids []string) error {
	v, err := a.work(ctx, how, ids)
	if a.json && ctx.Err() != nil { // a script that stops the run still gets its result
		return errors.Join(err, a.done(""))
	}
	if err != nil {
		return err
	}
	if err := a.digest(v); err != nil {
		return err
	}
	if slices.ContainsFunc(v.Run.Tickets, func(t *ledger.Ticket) bool { return len(t.Commits) > 0 }) {
		a.sayf("\nRead it with foreman diff, try it with foreman try, and take it to %s with foreman land.", v.Run.Target)
	}
	return outcome(v, ids)
}

func (a *app) work(ctx context.Context, how crew.Approval, ids []string) (*crew.View, error) {
	v, err := a.crew.View()
	if err != nil {
		return nil, err
	}
	narrows := how.OneAtATime && v.Run != nil && v.Run.Terms != nil && v.Run.Terms.Config.Crew > 1
	// A changed config is never a reason not to follow what was approved before.
	if v.Run == nil || !v.Run.Open() || narrows || how.ShareAll || how.AutoWiden || a.yes && len(v.Run.Tickets) > 0 ||
		slices.ContainsFunc(meant(v, ids), (*ledger.Ticket).AwaitsApproval) {
		if _, err := a.approve(ctx, how, ids...); err != nil {
			return nil, err
		}
		// The work has begun, and resuming now could undo a stop that it has come to already.
		if v.Run == nil || v.Run.Hold == nil || !v.Run.Open() {
			return a.followTickets(ctx)
		}
	}
	if err := a.resume(ctx, crew.Resume{AllowRed: how.AllowRed}); err != nil {
		return nil, err
	}
	return a.followTickets(ctx)
}

// meant returns the tickets with those ids, or with none, all.
func meant(v *crew.View, ids []string) []*ledger.Ticket {
	if len(ids) == 0 {
		return v.Run.Tickets
	}
	var found []*ledger.Ticket
	for _, id := range ids {
		if t := v.Run.Ticket(id); t != nil {
			found = append(found, t)
		}
	}
	return found
}

func (a *app) digest(v *crew.View) error {
	if a.json {
		return printJSON(a, report.Of(v))
	}
	sections(a.out, v.Digest()...)
	return nil
}

// outcome is nil if each ticket was delivered, or was cancelled by the user.
// With no ids, no workflow of the user's may be left waiting either.
func outcome(v *crew.View, ids []string) error {
	var short []string
	for _, t := range meant(v, ids) {
		if !t.State.Delivered() && t.State != ledger.Cancelled && t.State != ledger.Proposed {
			short = append(short, t.ID)
		}
	}
	for _, f := range v.Run.Flows {
		switch {
		case len(ids) > 0 || f.End != nil || v.Unapproved(f):
		case f.Asking() != nil:
			short = append(short, f.ID+" (foreman status shows its question)")
		default:
			short = append(short, f.ID)
		}
	}
	switch {
	case len(short) == 0:
		return nil
	case v.Blocker.Code != "":
		return stoppedShort("%s", v.Blocker.Text)
	}
	return stoppedShort("stopped short: %s", strings.Join(short, ", "))
}
