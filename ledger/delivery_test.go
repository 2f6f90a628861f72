package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

func TestEachDeliveryKeepsItsOwnVerdictAndFate(t *testing.T) {
	t.Parallel()
	tx := Begin(&Run{}, time.Now())
	judged := func(v verify.Verdict, by verify.Assurance) Event {
		return &AttemptJudged{Ticket: "T1", Review: &verify.Review{Verdict: v}, Assurance: by}
	}
	advance := func(commit string, revert ...string) Event {
		return &RunAdvanced{Tip: commit, Picks: []Pick{{Ticket: "T1", Commit: commit, Revert: revert}}}
	}
	begun, landing := &AttemptBegun{Ticket: "T1"}, &Landing{Commits: []string{"accepted"}}
	tx.Add(&RunOpened{ID: "r1"}, &TicketProposed{Ticket: tickets.Ticket{ID: "T1"}},
		begun, &AttemptRevived{Ticket: "T1", Accept: true}, judged(verify.Fail, verify.SelfReviewed), advance("accepted"),
		landing, &LandingEnded{Moved: true},
		begun, judged(verify.Pass, verify.CrossFamily), advance("follow-up"), advance("revert", "follow-up"),
		&AttemptRevived{Ticket: "T1"}, judged(verify.PassWithNotes, verify.SameFamily), advance("again"))
	must(tx.Events())(t)
	for verdict, want := range map[verify.Verdict]Delivery{
		verify.Fail:          {Commit: "accepted", Attempt: 1, Assurance: verify.SelfReviewed, Accepted: true, Landing: landing},
		verify.Pass:          {Commit: "follow-up", Attempt: 2, Assurance: verify.CrossFamily, RevertedBy: "revert"},
		verify.PassWithNotes: {Commit: "again", Attempt: 2, Assurance: verify.SameFamily},
	} {
		_, got := tx.Run.Delivery(want.Commit)
		want.At, want.Review = tx.Now, got.Review
		if got != want || got.Verdict() != verdict {
			t.Errorf("got %+v with %s, want %+v with %s", got, got.Verdict(), want, verdict)
		}
	}
	if got := tx.Run.Ticket("T1").Commits; !slices.Equal(got, []string{"again"}) {
		t.Errorf("landable: %v", got)
	}
}
