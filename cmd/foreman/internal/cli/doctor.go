package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

func (a *app) initCommand() *cobra.Command {
	cmd := a.command("init", "Write a commented config for this repository", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		path, c, err := a.crew.Init(ctx)
		if err != nil {
			return err
		}
		if a.json {
			return printJSON(a, struct {
				Schema int      `json:"schema"`
				Path   string   `json:"path"`
				Gates  []string `json:"gates"`
				Setup  []string `json:"setup"`
				Copy   []string `json:"copy"`

				Shared     []string           `json:"shared"`
				Regenerate []config.Generator `json:"regenerate"`
			}{
				1, path, append([]string{}, c.Gates...), append([]string{}, c.Setup...), append([]string{}, c.Copy...),
				append([]string{}, c.Shared...), append([]config.Generator{}, c.Regenerate...),
			})
		}
		a.printf("Wrote %s", path)
		var rows table
		for i, values := range [][]string{c.Gates, c.Setup, c.Copy} {
			for _, value := range values {
				rows.add([]string{"gate", "setup", "copy"}[i], value)
			}
		}
		if len(c.Shared) > 0 {
			rows.add("shared", c.Shared.String())
		}
		for _, g := range c.Regenerate {
			rows.add("regenerate", g.Files.String()+": "+g.Command)
		}
		if rows.write(a.out, "  "); len(c.Gates) == 0 {
			a.printf("It proposes no gates. Name there the commands that build and test the project.")
		}
		a.printf("Read it, and commit it to share it. Next: foreman doctor, which offers to try the setup and the gates.")
		return nil
	})
	cmd.Long = "Write .foreman/config.yaml with every key explained, and with the gates, setup, and files to copy,\n" +
		"share and regenerate that the project suggests. foreman also works without it.\n" +
		"An existing file is never replaced."
	return cmd
}

func (a *app) doctorCommand() *cobra.Command {
	var how crew.Checkup
	var callsOnly bool
	cmd := a.bareCommand("doctor", "Check git, the agents and the gates, and name the cure for each fault", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if err := a.enterDemo(); err != nil {
			return err
		}
		how.Consent, how.Progress = a.consent, func(stage string) { a.sayf("%s", stage) }
		ask := func(question string) func([]crew.Fact) bool {
			return func(facts []crew.Fact) bool {
				if !a.yes && !interactive() {
					return false
				}
				a.showSheet(&crew.Sheet{Facts: facts})
				return a.confirm(ctx, question) == nil
			}
		}
		how.Approve = ask("Try these commands on your last commit, in a scratch worktree?")
		if !callsOnly && a.banner == "" { // the demo's scripted agents know only its own tickets
			how.ApproveTickets = ask("Give each of them one tiny ticket, in a scratch repository?")
		}
		health, err := crew.Doctor(ctx, ".", how)
		if err != nil {
			return err
		}
		if err := a.showHealth(health, how.Live); err != nil || health.Usable() {
			return err
		}
		return &exitError{code: exitFailed}
	})
	cmd.Long = "Check git, signing, the config, each agent and its sandbox, the seats, the gates and the journal.\n" +
		"The repository's setup and gates run only if you approve; else their programs are looked for.\n" +
		"Exits 0 if foreman is usable, and 1 if not."
	cmd.Flags().BoolVar(&how.Live, "live", false, "make one tiny call a seat, then offer to take a tiny ticket through each agent")
	cmd.Flags().BoolVar(&callsOnly, "calls-only", false, "with --live, stop after the calls")
	return cmd
}

func (a *app) showHealth(h *crew.Health, live bool) error {
	if !a.json {
		switch sections(a.out, h.Sections...); {
		case !h.Usable():
			a.printf("\nNot ready: mend what is marked ✗.")
			return nil
		case live:
			a.printf("\nReady.")
		default:
			a.printf("\nReady, as far as can be told without a call. foreman doctor --live proves the logins.")
		}
		var warned []string
		for _, s := range h.Sections {
			if slices.ContainsFunc(s.Lines, func(l crew.Line) bool { return l.Tone == crew.Doubt }) {
				warned = append(warned, s.Title)
			}
		}
		if len(warned) > 0 {
			a.printf("Read the warnings, marked !, under %s.", strings.Join(warned, ", "))
		}
		return nil
	}
	type check struct {
		Area   string `json:"area"`
		Status string `json:"status"`
		Text   string `json:"text"`
		Detail string `json:"detail"`
	}
	statuses := map[crew.Tone]string{crew.Plain: "note", crew.Good: "ok", crew.Doubt: "warning", crew.Bad: "fault"}
	var checks []check
	for _, s := range h.Sections {
		for _, l := range s.Lines {
			checks = append(checks, check{s.Title, statuses[l.Tone], l.Text, l.Detail})
		}
	}
	return printJSON(a, struct {
		Schema int            `json:"schema"`
		Usable bool           `json:"usable"`
		Agents []ledger.Agent `json:"agents"`
		Checks []check        `json:"checks"`
	}{1, h.Usable(), append([]ledger.Agent{}, h.Agents...), checks})
}
