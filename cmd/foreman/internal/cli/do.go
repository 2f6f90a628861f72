package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

func (a *app) doCommand() *cobra.Command {
	var how crew.Approval
	var draft tickets.Draft
	var with crew.Enclosures
	var class string
	needsGoal := func(cmd *cobra.Command, args []string) error {
		if with.Issue != "" {
			return nil
		}
		return cobra.MinimumNArgs(1)(cmd, args)
	}
	cmd := a.command("do TEXT [PATH...]", "Run one small job as one ticket, and offer to land it", needsGoal, func(ctx context.Context, args []string) error {
		draft.Class = tickets.Class(class)
		t, origin, err := a.readJob(ctx, draft, with, args)
		if err != nil {
			return err
		}
		if !t.Seat.IsZero() { // naming it is consent
			if err := a.crew.Consent(ctx, t.Seat.Agent); err != nil {
				return err
			}
		}
		v, err := a.crew.View()
		if err != nil {
			return err
		}
		switch same := underWay(v.Run, t, origin.Issue); same {
		case nil:
			t.ID = v.FreeID()
			err = a.crew.ProposeFrom(ctx, t, origin)
		default:
			t.ID = same.ID
			a.sayf("That job is %s already, and goes on from where it is.", t.ID)
			if interrupted(same) {
				err = a.crew.Retry(ctx, t.ID, crew.Retry{})
			}
		}
		if err != nil {
			return err
		}
		return a.do(ctx, how, t.ID)
	})
	cmd.Long = "The quick way for a small job: one ticket, no lead. The paths are its write set. With none it may\n" +
		"change any path and holds none, so it starts at once. When it is integrated, foreman offers to\n" +
		"land it, and no other ticket; with --yes it does. Ctrl-C stops this job alone, and the same command\n" +
		"goes on. With --issue the text may be left out."
	cmd.Example = `  foreman do "fix the typo in the greeting" README.md
  go test ./... 2>&1 | foreman do "fix this failure" --attach -
  foreman do --issue 12`
	cmd.Flags().StringVar(&draft.Seat, "seat", "", "pin the ticket to a `SEAT`, such as codex@high")
	cmd.Flags().StringVar(&class, "class", "", "the `CLASS` of seat: fast, workhorse or frontier")
	enclosureFlags(cmd, &with)
	return approvalFlags(cmd, &how)
}

// readJob makes the ticket that the arguments ask for. Its id is the caller's to choose.
func (a *app) readJob(ctx context.Context, draft tickets.Draft, with crew.Enclosures, args []string) (t tickets.Ticket, origin ledger.Origin, err error) {
	words, paths := "", args
	if len(args) > 0 {
		if _, err := os.Stat(args[0]); with.Issue == "" || err != nil { // beside an issue, a path may come first
			words, paths = args[0], args[1:]
		}
	}
	for _, path := range paths {
		if looksAttached(path) {
			a.sayf("Warning: %s is taken as a path that the job may change. To have it read, give --attach %[1]s", path)
		}
	}
	draft.ID, draft.WriteSet = "T1", []string{"**"}
	if draft.Shared = len(paths) == 0; !draft.Shared {
		if draft.WriteSet, err = a.fromRoot(paths); err != nil {
			return t, origin, err
		}
	}
	if !slices.Contains(with.Attach, "-") {
		a.warnOfUnreadInput()
	}
	if origin, err = a.crew.Origin(ctx, words, with.Issue); err != nil {
		return t, origin, err
	}
	draft.Task, origin.Goal, origin.Source = origin.Goal, "", "do"
	if draft.Attach, err = a.attach(with.Attach); err != nil {
		return t, origin, err
	}
	if t, err = draft.Ticket(); err != nil {
		return t, origin, badInput("%v", err)
	}
	return t, origin, nil
}

// underWay returns the ticket that an earlier command made of the same job, so that a kill, a pause or a missing --yes does not buy it twice.
func underWay(run *ledger.Run, job tickets.Ticket, issue ledger.Issue) *ledger.Ticket {
	if run == nil || !run.Open() {
		return nil
	}
	for _, t := range run.Tickets {
		live := t.State == ledger.Proposed || t.State.Moving() || interrupted(t) || t.State == ledger.Integrated && !t.Reverting
		if job.ID = t.ID; live && t.Issue == issue && t.Latest().Equal(job) {
			return t
		}
	}
	return nil
}

func interrupted(t *ledger.Ticket) bool {
	return t.State == ledger.NeedsUser && t.Reason.Code == ledger.Paused
}

// hasCompany reports whether this command follows one ticket, and the run has other work under way.
func (a *app) hasCompany(v *crew.View) bool {
	return a.job != "" && slices.ContainsFunc(v.Overview.Items, func(it overview.Item) bool {
		return it.ID != a.job && (it.Phase == overview.Running || it.Phase == overview.Waiting && it.Need == "")
	})
}

// jobEnded reports whether the ticket that this command follows has come to rest while other work goes on.
func (a *app) jobEnded(v *crew.View) bool {
	return a.hasCompany(v) && !v.Run.Ticket(a.job).State.Moving()
}

func (a *app) do(ctx context.Context, how crew.Approval, id string) error {
	a.job = id
	v, err := a.work(ctx, how, []string{id})
	if exitCode(err) == exitInput {
		return badInput("%v\nThe job stays proposed as %s: the same command takes it up, and foreman cancel %[2]s drops it.", err, id)
	} else if err != nil {
		return err
	}
	if !a.json {
		sections(a.out, v.DigestOf(v.Run.Ticket(id))...)
	}
	err = outcome(v, []string{id})
	if err == nil && v.Run.Ticket(id).State == ledger.Integrated {
		a.sayf("")
		if err = a.land(ctx, false, id, id); exitCode(err) == exitInput {
			a.sayf("It stays on %s until foreman land.", v.Run.Branch)
			err = nil
		} else if err == nil {
			return nil
		}
	}
	if a.json {
		if printErr := a.done(""); printErr != nil {
			return printErr
		}
	}
	return err
}
