package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
)

func (a *app) roleCommand() *cobra.Command {
	cmd := a.command("role [NAME [SEAT...]]", "Show or set who is the lead, author, verifier, reviewer or worker", cobra.ArbitraryArgs, func(ctx context.Context, args []string) error {
		if len(args) > 1 {
			if err := a.setRole(ctx, tickets.Role(args[0]), args[1:]); err != nil {
				return err
			}
		}
		roles, err := a.crew.Roles(ctx)
		if err != nil {
			return err
		}
		if len(args) > 0 {
			if roles = slices.DeleteFunc(roles, func(r crew.Role) bool { return !strings.EqualFold(string(r.Name), strings.TrimSpace(args[0])) }); len(roles) == 0 {
				return badInput("%q is not a role with seats of its own; use one of lead, author, verifier, reviewer, worker", args[0])
			}
		}
		return a.printRoles(roles)
	})
	cmd.Long = "A seat is agent[:model][@effort]; several are tried in order, and \"default\" takes the setting out.\n" +
		"The worker takes the fast and workhorse tickets; frontier ones keep their seats.\n" +
		"It is written to .foreman/config.yaml. Naming codex, gemini, opencode or qwen is consent to use it here."
	cmd.Example = "  foreman role lead claude:opus@high\n  foreman role verifier codex@high claude:opus"
	return cmd
}

func (a *app) setRole(ctx context.Context, role tickets.Role, args []string) error {
	var seats []tickets.Seat
	var named []string
	if all := strings.Join(args, ","); !strings.EqualFold(all, "default") {
		for name := range strings.SplitSeq(strings.ReplaceAll(all, ",,", ","), ",") {
			seat, err := tickets.ParseSeat(name)
			if err != nil {
				return badInput("%v", err)
			}
			seats, named = append(seats, seat), append(named, seat.Agent)
		}
	}
	remark, err := a.crew.SetRole(ctx, role, seats...)
	if err != nil {
		return err
	}
	if remark != "" {
		a.sayf("Note: %s", remark)
	}
	if v, err := a.crew.View(); err == nil && v.Run != nil && v.Run.Open() && v.Run.Terms != nil {
		a.sayf("The open run keeps the seats that you approved, until the next foreman approve.")
	}
	return a.crew.Consent(ctx, named...)
}

func (a *app) printRoles(roles []crew.Role) error {
	if a.json {
		return printJSON(a, struct {
			Schema int         `json:"schema"`
			Roles  []crew.Role `json:"roles"`
		}{report.Schema, roles})
	}
	var rows table
	for _, r := range roles {
		rows.add(string(r.Name), cmp.Or(tickets.JoinSeats(r.Seats, ", "), "nobody; see foreman doctor"))
		for _, seat := range r.Waiting {
			rows.add(seat.String() + " stays out without --consent " + seat.Agent)
		}
		if r.Served != "" {
			rows.add("last served by " + r.Served)
		}
	}
	rows.write(a.out, "")
	return nil
}
