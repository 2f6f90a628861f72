package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := a.command("stats", "Show how each seat has done in this repository, and its flaky tests", cobra.NoArgs, func(context.Context, []string) error {
		records, err := a.crew.Stats()
		if err != nil {
			a.sayf("Some runs are left out: %v", err)
		}
		flaky, _ := a.crew.FlakyTests() // it leaves out the same runs
		if a.json {
			return printJSON(a, report.StatsOf(records, flaky))
		}
		defer a.printFlaky(flaky)
		if len(records) == 0 {
			a.printf("No ticket has been checked in this repository yet.")
			return nil
		}
		var rows table
		rows.add("CLASS", "SEAT", "FIRST TRY", "FALSE DONE", "INTEGRATED", "MEDIAN TIME", "COST EACH")
		for _, r := range records {
			took, each := "-", ledger.Usage{}
			if r.Integrated > 0 {
				took, each = r.Time.Round(time.Second).String(), r.Usage
				each.USD /= float64(r.Integrated)
			}
			rows.add(string(r.Class), r.Seat.String(), rate(r.FirstTry, r.Tickets), rate(r.FalseClaims, r.Claims), fmt.Sprint(r.Integrated), took, each.Cost())
		}
		rows.write(a.out, "")
		return nil
	})
	cmd.Long = `Over all of this repository's runs, for each class and seat:

  FIRST TRY    tickets integrated without a failure, of those that were integrated or failed
  FALSE DONE   attempts that said DONE and came back from the checks, of those that were judged
  MEDIAN TIME  from a ticket's first dispatch to its integration
  COST EACH    what all roles spent on those tickets, failed ones too, for each one integrated

A ticket counts for the seat that first worked on it. No seat is charged for a gate that was
flaky, or red without the change too. Below the seats are the flaky tests: those that failed, and then
passed on the same files.`
	return cmd
}

func (a *app) printFlaky(flaky []crew.FlakyTest) {
	if len(flaky) == 0 {
		return
	}
	var rows table
	rows.add("FLAKY TEST", "TIMES", "LAST", "GATE")
	for _, f := range flaky {
		rows.add(cmp.Or(f.Test.String(), "(tests not counted)"), fmt.Sprint(f.Times), f.Last.Local().Format(time.DateOnly), f.Gate)
	}
	a.printf("")
	rows.write(a.out, "")
}

func rate(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%% (%d of %d)", 100*float64(part)/float64(whole), part, whole)
}
