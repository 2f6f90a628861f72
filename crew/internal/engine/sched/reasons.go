package sched

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// reason words a cause. When it is why a ticket or the run stops, the next step follows a semicolon.
func reason(code ledger.Code, format string, args ...any) ledger.Reason {
	return ledger.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// cause returns a fault as a clause: in the job's own words, if it gave any.
func cause(res *ledger.Result) string {
	// Below the first line is a tool's output, which ends with what went wrong.
	if head, output, ok := strings.Cut(strings.TrimSpace(res.Detail), "\n"); ok {
		return text.Clip(text.Line(head), 200) + " " + text.Tail(text.Line(strings.TrimSuffix(output, ".")), 300)
	}
	if detail := clause(res.Detail); detail != "" {
		return detail
	}
	return cmp.Or(map[ledger.Code]string{
		ledger.Crashed:         "it ended with no result",
		ledger.TimedOut:        "it ran past its deadline",
		ledger.Stalled:         "it was silent for too long",
		ledger.EmptyReply:      "it finished and said nothing",
		ledger.Malformed:       "its answer was unusable",
		ledger.Void:            "it changed a worktree that it may only read",
		ledger.SessionLost:     "its conversation is gone",
		ledger.Stopped:         "it was interrupted",
		ledger.EmptyDiff:       "it changed nothing",
		ledger.Conflict:        "there is a conflict in " + cmp.Or(list(res.Paths), "the change"),
		ledger.HookRejected:    "a commit hook rejected the change",
		ledger.MessageRejected: "a commit hook rejected the message",
		ledger.SigningFailed:   "git could not sign the commit",
		ledger.HooksChanged:    "the commit hooks have changed; check them, and approve them with foreman approve",
		ledger.SetupFailed:     "setup failed",
		ledger.DiskFull:        "the disk is full",
		ledger.TipMoved:        "the run branch was moved, and not by foreman",
	}[res.Fault], "foreman or git failed")
}

// Unavailable explains a call that found no agent, with the cure.
func Unavailable(seat tickets.Seat, res *ledger.Result) ledger.Reason {
	why := unavailable(seat, res)
	why.Text += "; " + cure(res.Fault)
	return why
}

func unavailable(seat tickets.Seat, res *ledger.Result) ledger.Reason {
	what := map[ledger.Code]string{
		ledger.UsageLimit:    "is at a usage limit",
		ledger.NoLogin:       "is not logged in",
		ledger.NoCredit:      "has no credit",
		ledger.Outage:        "cannot reach its provider",
		ledger.BadModel:      "names a model that the account does not have",
		ledger.Misconfigured: "did not start",
	}[res.Fault]
	return ledger.Reason{Code: res.Fault, Text: withDetail(cmp.Or(seat.String(), "the agent")+" "+what, res.Detail)}
}

// cure says what the user does about a fault before trying again.
func cure(fault ledger.Code) string {
	return cmp.Or(map[ledger.Code]string{
		ledger.UsageLimit:    "wait for the limit to end",
		ledger.NoLogin:       "log in",
		ledger.NoCredit:      "top up the account",
		ledger.Outage:        "wait until it is back",
		ledger.BadModel:      "change the seat in the config and approve that",
		ledger.Misconfigured: "see foreman doctor",
		ledger.NoSeat:        "see foreman doctor",
		ledger.SigningFailed: "mend signing",
	}[fault], "mend that")
}

// mishap explains a fault that no worker can mend.
func mishap(t *ledger.Ticket, seat tickets.Seat, res *ledger.Result) ledger.Reason {
	switch fault := res.Fault; {
	case fault == ledger.Refused:
		return reason(fault, "%s, and no other seat is asked; reword the ticket with foreman edit %s",
			withDetail(seat.String()+" refused on policy grounds", res.Detail), t.ID)
	case fault == ledger.MessageRejected:
		return reason(fault, "%s; set another `commit:` with foreman edit %s, or mend the hook and run foreman retry %[2]s", cause(res), t.ID)
	case fault == ledger.HooksChanged: // its cause comes with the cure
		return reason(fault, "%s, then run foreman retry %s", cause(res), t.ID)
	case fault.Unavailable():
		return reason(fault, "%s, then run foreman retry %s", Unavailable(seat, res).Text, t.ID)
	case fault.Lost():
		return reason(fault, "%s; see foreman logs %s, then run foreman retry %[2]s", cause(res), t.ID)
	}
	return reason(res.Fault, "%s; %s, then run foreman retry %s", cause(res), cure(res.Fault), t.ID)
}

func noVerdict(t *ledger.Ticket, seat tickets.Seat, res *ledger.Result) ledger.Reason {
	why := mishap(t, seat, res)
	if res.Fault.Lost() {
		why.Code = ledger.NoVerdict
	}
	return reason(why.Code, "there is no usable verdict: %s, or read the diff and run foreman accept %s", why.Text, t.ID)
}

func noMajority(t *ledger.Ticket, contested []verify.Item) ledger.Reason {
	keys := make([]string, len(contested))
	for i, item := range contested {
		keys[i] = brief(item.Key)
	}
	return reason(ledger.NoMajority, "after three rounds the reviewers have no majority on %s; see foreman show %s, then tell, accept or cancel it",
		list(keys), t.ID)
}

func noSeat(t *ledger.Ticket) ledger.Reason {
	why := reason(ledger.NoSeat, "no installed and consented agent can take it %s; see foreman doctor, then run foreman retry %s", seatOrClass(t), t.ID)
	if t.Kind == tickets.Build {
		why.Text += ", or do it by hand with foreman takeover " + t.ID
	}
	return why
}

func seatOrClass(t *ledger.Ticket) string {
	if t.Seat.IsZero() {
		return "in the " + string(t.Level) + " class"
	}
	return "on the seat " + t.Seat.String()
}

func gaveUp(t *ledger.Ticket, why ledger.Reason) ledger.Reason {
	if why.Code == ledger.OutOfScope {
		return reason(why.Code, "%s; see foreman show %s, then widen, tell, retry or cancel it", why.Text, t.ID)
	}
	return reason(why.Code, "%s; see foreman show %s, then tell, retry or cancel it", why.Text, t.ID)
}

func handBack(t *ledger.Ticket, why ledger.Reason) ledger.Reason {
	return reason(why.Code, "%s; go on with foreman takeover %s, or give it to a worker with foreman retry %[2]s", why.Text, t.ID)
}

// standing says what keeps a ticket from its dependents, when it is not simply on its way.
func standing(dep *ledger.Ticket) string {
	switch {
	case dep.State == ledger.Proposed:
		return ", which is not approved; run foreman approve " + dep.ID
	case dep.State == ledger.NeedsUser:
		return ", which needs you; see foreman show " + dep.ID
	case dep.State == ledger.Failed:
		return ", which failed; see foreman show " + dep.ID
	case dep.State == ledger.Cancelled || dep.Reverting:
		return ", which is cancelled; bring that back, or edit or cancel this one"
	}
	return ""
}

func overBudget(r *ledger.Run) ledger.Reason {
	var spent, raise []string
	if b := r.Budget.USD; b > 0 && r.Usage.USD >= b {
		spent, raise = append(spent, text.Dollars(r.Usage.USD)+" of "+text.Dollars(b)), append(raise, "--budget-usd N")
	}
	if b := r.Budget.Tokens; b > 0 && r.Usage.Tokens >= b {
		spent, raise = append(spent, fmt.Sprintf("%d of %d tokens", r.Usage.Tokens, b)), append(raise, "--budget-tokens N")
	}
	return reason(ledger.OverBudget, "the budget is spent (%s); go on with foreman resume %s, or raise it in the config and run foreman approve",
		strings.Join(spent, ", "), strings.Join(raise, " "))
}

func withDetail(text, detail string) string {
	if detail = clause(detail); detail == "" {
		return text
	}
	return text + " (" + detail + ")"
}

// afterWord returns what a reply says after its status word.
func afterWord(reply, word string) string {
	if _, rest, ok := strings.Cut(reply, word); ok {
		return strings.TrimLeft(rest, "*_`:.-–— \t\r\n")
	}
	return reply
}

// brief makes one short line of an agent's or a tool's text.
func brief(s string) string { return text.Clip(text.Line(strings.TrimSpace(s)), 400) }

// clause is brief for text that a sentence goes on after.
func clause(s string) string {
	return brief(strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(s), "."), ":"))
}

func list(items []string) string { return text.List(items, 5) }
