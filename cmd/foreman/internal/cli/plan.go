package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const maxGoal = 1 << 20

type planOptions struct {
	crew.Plan
	with   crew.Enclosures
	file   string
	revise bool
	run    bool
	how    crew.Approval
}

func (a *app) planCommand() *cobra.Command {
	var o planOptions
	cmd := a.command("plan [GOAL]", "Have the lead turn a goal into proposed tickets", cobra.ArbitraryArgs, func(ctx context.Context, args []string) error {
		if err := a.readPlan(&o, args); err != nil {
			return err
		}
		attached, err := a.attach(o.with.Attach)
		if err != nil {
			return err
		}
		o.With = &crew.Enclosures{Issue: o.with.Issue, Attach: attached}
		s, err := a.agreeToWorkflow(ctx, &o.how, false)
		if err != nil {
			return err
		}
		before, err := a.crew.View()
		if err != nil {
			return err
		}
		id, err := a.crew.Plan(ctx, s, o.Plan)
		if err != nil {
			return err
		}
		if run := before.Run; run != nil && run.Open() && run.Flow(id) != nil && run.Flow(id).End != nil {
			a.sayf("%s has planned this already, so the lead was not called again.", id)
		}
		ids, err := a.followProposals(ctx, id, o.run)
		if err != nil || !o.run {
			return err
		}
		return a.runTickets(ctx, o.how, ids)
	})
	cmd.Long = "The lead studies the repository, read-only, and proposes tickets. Nothing else runs until they\n" +
		"are approved. The goal may be the name of a file; with none, or -, it is read from stdin.\nCtrl-C pauses; giving the same command again goes on."
	cmd.Example = `  foreman plan "refuse bookings that clash"
  foreman plan --issue 12 --attach screenshot.png
  foreman plan --revise "split T2"
  foreman plan --spec docs/specs/2026-01-05-booking-design.md --run`
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "read the goal from `FILE`")
	flags.StringVar(&o.Spec, "spec", "", "plan the goals that remain of the signed spec in `FILE`")
	flags.BoolVar(&o.revise, "revise", false, "take the text as a change to the last plan's proposed tickets")
	flags.BoolVar(&o.run, "run", false, "go on to approval, and follow the run")
	cmd.MarkFlagsMutuallyExclusive("spec", "revise")
	enclosureFlags(cmd, &o.with)
	cmd.MarkFlagsMutuallyExclusive("issue", "revise")
	return approvalFlags(cmd, &o.how)
}

// approveAll approves the tickets with those ids or, with none, all that wait, and so too the
// goals that other programs have proposed. The goals come last: their tickets need an approval of their own.
func (a *app) approveAll(ctx context.Context, how crew.Approval, ids []string) (approved []string, err error) {
	v, err := a.crew.View()
	if err != nil {
		return nil, err
	}
	var goals []*ledger.Flow
	all := len(ids) == 0
	if v.Run != nil {
		for _, f := range v.Run.Flows {
			if v.Unapproved(f) && f.Asking() != nil && (all || slices.Contains(ids, f.ID)) {
				goals, ids = append(goals, f), slices.DeleteFunc(ids, func(id string) bool { return id == f.ID })
			}
		}
	}
	if len(goals) == 0 || len(ids) > 0 || all && slices.ContainsFunc(v.Run.Tickets, (*ledger.Ticket).AwaitsApproval) {
		if approved, err = a.approve(ctx, how, ids...); err != nil {
			return nil, err
		}
	}
	for _, f := range goals {
		a.sayf("%s: %s", f.ID, f.Asking().Text)
		if err := a.confirm(ctx, "Approve?"); err != nil {
			return nil, err
		}
		if err := a.crew.Answer(ctx, f.ID, f.Asking().Key, f.Asking().Yes); err != nil {
			return nil, err
		}
		approved = append(approved, f.ID)
	}
	return approved, nil
}

// readPlan fills in the plan from the arguments, a file or stdin.
func (a *app) readPlan(o *planOptions, args []string) (err error) {
	words := strings.Join(args, " ")
	if o.file == "" && namesFile(words) {
		a.sayf("Reading the text from %s.", words)
		o.file, args = words, nil
	}
	attachesStdin := slices.Contains(o.with.Attach, "-")
	fromStdin := o.file == "-" || words == "-" || len(args) == 0 && o.file+o.Spec+o.with.Issue == "" && !isTerminal(os.Stdin)
	switch {
	case o.file != "" && len(args) > 0:
		return badInput("give the goal either in words or with --file")
	case fromStdin && attachesStdin:
		return badInput("stdin is attached, so it cannot be the goal too; give the goal in words")
	case fromStdin:
		words, err = readGoal("stdin", a.in)
		a.askAtTerminal()
	case o.file != "":
		words, err = readFile(o.file)
	}
	if !fromStdin && !attachesStdin {
		a.warnOfUnreadInput()
	}
	if o.Goal = words; o.revise {
		o.Goal, o.Feedback = "", words
	}
	switch {
	case err != nil:
		return err
	case o.Spec != "":
		o.Spec, err = a.pathFromRoot(o.Spec)
	case strings.TrimSpace(words) == "" && o.revise:
		err = badInput(`say what to change, as in foreman plan --revise "split T2"`)
	case strings.TrimSpace(words) == "" && o.with.Issue == "":
		err = badInput("the goal is empty; give it in words, with --file, or on stdin")
	}
	return err
}

// namesFile reports whether words are a file's name alone, which is no goal even if it is mistyped.
func namesFile(words string) bool {
	if info, err := os.Stat(words); err == nil {
		return !info.IsDir()
	}
	return len(strings.Fields(words)) == 1 && !strings.Contains(words, "://") && slices.Contains([]string{".md", ".txt"}, strings.ToLower(filepath.Ext(words)))
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", badInput("%v", err)
	}
	defer func() { _ = f.Close() }()
	return readGoal(path, f)
}

func readGoal(name string, r io.Reader) (goal string, err error) {
	data, err := io.ReadAll(io.LimitReader(r, maxGoal+1))
	if err == nil {
		goal, err = text.Decode(name, data, maxGoal)
	}
	if err != nil {
		return "", badInput("%v", err)
	}
	return strings.TrimRight(goal, "\n"), nil
}

func (a *app) pathFromRoot(path string) (string, error) {
	rooted, err := a.fromRoot([]string{path})
	if err != nil {
		return "", err
	}
	return rooted[0], nil
}

// followProposals follows a workflow, and the plan that it may hand over to, and prints what
// they propose. It returns those tickets, with the proposed ones that they come after.
// If more is to follow, what it prints is progress rather than the result.
func (a *app) followProposals(ctx context.Context, id string, more bool) (ids []string, err error) {
	v, f, err := a.followWorkflow(ctx, id)
	if err == nil && v.PlanAfter(f) != "" {
		a.sayf("%s", f.End.Summary)
		v, f, err = a.followWorkflow(ctx, v.PlanAfter(f))
	}
	if err != nil {
		if a.json && v != nil {
			_ = a.done("") // the error that matters is the first
		}
		return nil, err
	}
	var rows table
	for _, t := range v.Run.Tickets {
		if t.Flow == f.ID && t.State == ledger.Proposed {
			ids = append(ids, t.ID)
			rows.add(t.ID, string(t.Class), t.Title)
			rows.add(reach(t.Ticket))
		}
	}
	for i := 0; i < len(ids); i++ {
		for _, id := range v.Run.Ticket(ids[i]).After {
			if dep := v.Run.Ticket(id); dep != nil && dep.State == ledger.Proposed && !slices.Contains(ids, dep.ID) {
				ids = append(ids, dep.ID)
			}
		}
	}
	if more && workflowExit(f.End.Ending) == nil {
		a.sayf("%s", f.End.Summary)
		if len(ids) == 0 {
			return nil, stoppedShort("its tickets were approved or withdrawn meanwhile; see foreman status")
		}
		return ids, nil
	}
	if !a.json {
		rows.write(a.out, "")
	}
	if err := a.done("%s", v.Summary(f)); err != nil {
		return nil, err
	}
	return ids, workflowExit(f.End.Ending)
}
