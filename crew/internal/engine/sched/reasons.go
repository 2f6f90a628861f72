package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// reason words a cause that has no next action of its own.
func reason(code ledger.Code, format string, args ...any) ledger.Reason {
	return ledger.NewReason(code, fmt.Sprintf(format, args...))
}

// advise adds next actions to a reason.
func advise(why ledger.Reason, next ...ledger.Action) ledger.Reason {
	return ledger.NewReason(why.Code, why.Cause(), append(why.Next(), next...)...)
}

// introduce puts words before a reason's cause, and keeps its next actions.
func introduce(words string, why ledger.Reason) ledger.Reason {
	return ledger.NewReason(why.Code, words+why.Cause(), why.Next()...)
}

// on returns plain actions on one ticket.
func on(t *ledger.Ticket, kinds ...ledger.ActionKind) (next []ledger.Action) {
	for _, kind := range kinds {
		next = append(next, ledger.Action{Kind: kind, Target: t.ID})
	}
	return next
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
		ledger.Conflict:        "there is a conflict in " + cmp.Or(faultPaths(res), "the change"),
		ledger.HookRejected:    "a commit hook rejected the change",
		ledger.MessageRejected: "a commit hook rejected the message",
		ledger.SigningFailed:   "git could not sign the commit",
		ledger.HooksChanged:    "the commit hooks have changed",
		ledger.SetupFailed:     "setup failed",
		ledger.Evicted:         "its workspace was taken away",
		ledger.NoWorkspace:     "its workspace cannot start",
		ledger.DiskFull:        "the disk is full",
		ledger.TipMoved:        "the run branch was moved, and not by foreman",
	}[res.Fault], "foreman or git failed")
}

// Unavailable explains a call that found no agent, with the cure. There is no ticket to retry, so the cure names no action.
func Unavailable(seat tickets.Seat, res *ledger.Result) ledger.Reason {
	why := unavailable(seat, res)
	if res.Fault == ledger.Misconfigured {
		return advise(why, ledger.Action{Kind: ledger.ActionDoctor})
	}
	return reason(why.Code, "%s; %s", why.Text, cure(res.Fault))
}

// Resumable is Unavailable for a call that a resume makes again.
func Resumable(seat tickets.Seat, res *ledger.Result) ledger.Reason {
	if res.Fault == ledger.Misconfigured {
		return advise(Unavailable(seat, res), ledger.Action{Kind: ledger.ActionResume, Then: true})
	}
	return advise(unavailable(seat, res), ledger.Action{Kind: ledger.ActionResume, First: cure(res.Fault)})
}

// troubles says what is wrong with an agent that is unavailable.
var troubles = map[ledger.Code]string{
	ledger.UsageLimit:     "is at a usage limit",
	ledger.NoLogin:        "is not logged in",
	ledger.NoCredit:       "has no credit",
	ledger.AccountBlocked: "has an account that its provider turns away",
	ledger.Outage:         "cannot reach its provider",
	ledger.BadModel:       "names a model that the account does not have",
	ledger.Misconfigured:  "did not start",
	ledger.Outdated:       "is too old a version",
}

func unavailable(seat tickets.Seat, res *ledger.Result) ledger.Reason {
	return ledger.Reason{Code: res.Fault, Text: withDetail(cmp.Or(seat.String(), "the agent")+" "+troubles[res.Fault], res.Detail)}
}

// cure says what the user does about a fault before trying again.
func cure(fault ledger.Code) string {
	return cmp.Or(map[ledger.Code]string{
		ledger.UsageLimit:     "wait for the limit to end",
		ledger.NoLogin:        "log in",
		ledger.NoCredit:       "top up the account or raise its cap",
		ledger.AccountBlocked: "mend the account, or use another login or an API key",
		ledger.Outdated:       "update the CLI",
		ledger.Outage:         "wait until it is back",
		ledger.BadModel:       "change the seat in the config and approve that",
		ledger.SigningFailed:  "mend signing",
	}[fault], "mend that")
}

// needsUser explains a fault that no worker can mend.
func needsUser(t *ledger.Ticket, seat tickets.Seat, res *ledger.Result) ledger.Reason {
	why, retry := ledger.NewReason(res.Fault, cause(res)), ledger.Action{Kind: ledger.ActionRetry, Target: t.ID}
	if res.Fault.Unavailable() {
		// The same fault has often stopped other tickets too, and a resume restarts them all.
		why, retry = unavailable(seat, res), ledger.Action{Kind: ledger.ActionResume}
	}
	switch fault := res.Fault; {
	case fault == ledger.Refused:
		why = reason(fault, "%s, and no other seat is asked", withDetail(seat.String()+" refused on policy grounds", res.Detail))
		return advise(why, ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "reword the ticket"})
	case fault == ledger.MessageRejected:
		retry.First = "mend the hook"
		return advise(why, ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "set another `commit:`"}, retry)
	case fault == ledger.HooksChanged:
		retry.Then = true
		return advise(why, ledger.Action{Kind: ledger.ActionApprove, Goal: "check them, and approve them"}, retry)
	case fault == ledger.Misconfigured || fault == ledger.NoSeat:
		return advise(why, ledger.Action{Kind: ledger.ActionDoctor}, retry)
	case fault.Lost():
		return advise(why, on(t, ledger.ActionLogs, ledger.ActionRetry)...)
	}
	retry.First = cure(res.Fault)
	return advise(why, retry)
}

func noVerdict(t *ledger.Ticket, seat tickets.Seat, res *ledger.Result) ledger.Reason {
	why := introduce("there is no usable verdict: ", needsUser(t, seat, res))
	if res.Fault.Lost() {
		why.Code = ledger.NoVerdict
	}
	return advise(why, ledger.Action{Kind: ledger.ActionAccept, Target: t.ID, First: "read the diff"})
}

func noVerifier(t *ledger.Ticket) ledger.Reason {
	return ledger.NewReason(ledger.NoVerifier, "it passed scope and gates, but no agent can verify it", on(t, ledger.ActionDiff, ledger.ActionAccept)...)
}

func noMajority(t *ledger.Ticket, contested []verify.Item) ledger.Reason {
	keys := make([]string, len(contested))
	for i, item := range contested {
		keys[i] = brief(item.Key)
	}
	return ledger.NewReason(ledger.NoMajority, "after three rounds the reviewers have no majority on "+list(keys),
		on(t, ledger.ActionShow, ledger.ActionTell, ledger.ActionAccept, ledger.ActionCancel)...)
}

func noSeat(t *ledger.Ticket) ledger.Reason {
	why := ledger.NewReason(ledger.NoSeat, "no installed and consented agent can take it "+seatOrClass(t),
		ledger.Action{Kind: ledger.ActionDoctor}, ledger.Action{Kind: ledger.ActionRetry, Target: t.ID})
	if t.Kind == tickets.Build {
		return advise(why, ledger.Action{Kind: ledger.ActionTakeover, Target: t.ID, Goal: "do it by hand"})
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
		return advise(why, on(t, ledger.ActionShow, ledger.ActionWiden, ledger.ActionTell, ledger.ActionRetry, ledger.ActionCancel)...)
	}
	return advise(why, on(t, ledger.ActionShow, ledger.ActionTell, ledger.ActionRetry, ledger.ActionCancel)...)
}

// leftToUser explains a ticket that the user took over, and that no worker gets unasked.
func leftToUser(t *ledger.Ticket, why ledger.Reason) ledger.Reason {
	return advise(why, ledger.Action{Kind: ledger.ActionTakeover, Target: t.ID, Goal: "go on"},
		ledger.Action{Kind: ledger.ActionRetry, Target: t.ID, Goal: "give it to a worker"})
}

// comesAfter says what keeps a ticket waiting for dep.
func comesAfter(dep *ledger.Ticket) ledger.Reason {
	cause := "it comes after " + dep.ID
	switch dep.State {
	case ledger.Proposed:
		return ledger.NewReason(ledger.After, cause+", which is not approved", on(dep, ledger.ActionApprove)...)
	case ledger.NeedsUser:
		return ledger.NewReason(ledger.After, cause+", which needs you", on(dep, ledger.ActionShow)...)
	case ledger.Failed:
		return ledger.NewReason(ledger.After, cause+", which failed", on(dep, ledger.ActionShow)...)
	default:
		return ledger.NewReason(ledger.After, cause)
	}
}

func comesAfterCancelled(t, dep *ledger.Ticket) ledger.Reason {
	back := ledger.Action{Kind: ledger.ActionRetry, Target: dep.ID, Goal: "bring that back"}
	if dep.Reason.Code == ledger.Unapproved { // a retry would be refused
		back = ledger.Action{Kind: ledger.ActionAdd, Goal: "bring that back"}
	}
	return ledger.NewReason(ledger.After, "it comes after "+dep.ID+", which is cancelled", back,
		ledger.Action{Kind: ledger.ActionEdit, Target: t.ID, Goal: "change this one"}, ledger.Action{Kind: ledger.ActionCancel, Target: t.ID})
}

func overBudget(r *ledger.Run) ledger.Reason {
	var spent []string
	raise := ledger.Action{Kind: ledger.ActionResume, Goal: "go on"}
	if b := r.Budget.USD; b > 0 && r.Usage.USD >= b {
		spent, raise.Option = append(spent, text.Dollars(r.Usage.USD)+" of "+text.Dollars(b)), ledger.ResumeBudgetUSD
	}
	if b := r.Budget.Tokens; b > 0 && r.Usage.Tokens >= b {
		spent, raise.Option = append(spent, fmt.Sprintf("%d of %d tokens", r.Usage.Tokens, b)), ledger.ResumeBudgetTokens
	}
	if len(spent) == 2 {
		raise.Option = ledger.ResumeBudgetBoth
	}
	return ledger.NewReason(ledger.OverBudget, "the budget is spent ("+strings.Join(spent, ", ")+")",
		raise, ledger.Action{Kind: ledger.ActionApprove, First: "raise it in the config"})
}

// faultReason explains a job's fault. The two that hold the whole run come with their next actions.
func faultReason(r *ledger.Run, res *ledger.Result) ledger.Reason {
	switch res.Fault {
	case ledger.DiskFull:
		return DiskFull(cause(res))
	case ledger.TipMoved:
		return TipMoved(r.Branch, r.Tip, res.StrayTip)
	default:
		return ledger.NewReason(res.Fault, cause(res))
	}
}

// DiskFull explains a run that is held for lack of space.
func DiskFull(cause string) ledger.Reason {
	return ledger.NewReason(ledger.DiskFull, cause,
		ledger.Action{Kind: ledger.ActionClean, Goal: "free some space"}, ledger.Action{Kind: ledger.ActionResume, Then: true})
}

// TipMoved explains a run branch that foreman left at tip and found elsewhere. found is empty if the branch is gone.
func TipMoved(branch, tip, found string) ledger.Reason {
	restore := ledger.Action{Kind: ledger.ActionResume, Option: ledger.ResumeRestore, Goal: "put it back"}
	if found == "" {
		restore.Goal = fmt.Sprintf("put it back at %.10s", tip)
		return ledger.NewReason(ledger.TipMoved, "the run branch "+branch+" was deleted", restore)
	}
	return ledger.NewReason(ledger.TipMoved, fmt.Sprintf("the run branch %s is at %.10s, but foreman left it at %.10s", branch, found, tip),
		restore, ledger.Action{Kind: ledger.ActionResume, Option: ledger.ResumeAdopt, Goal: "gate the new tip and keep it"})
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

// faultPaths names the first paths that a fault is about, and counts the rest, even those that the result does not hold.
func faultPaths(res *ledger.Result) string { return listPart(res.Paths, res.Unlisted) }

// listPart is list for the start of a longer list, which has that many more items.
func listPart(items []string, more int) string {
	return list(slices.Concat(items, make([]string, more)))
}
