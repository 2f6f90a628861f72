package ledger

import (
	"regexp"
	"strings"
	"sync"
)

// This file is all that knows format 1. Its events named no attempt, its jobs no
// purpose, and its reasons were only sentences.

// complete returns the event with its attempt and purpose named. Format 1 left them
// out, and a Go program may too: the attempt is then the ticket's latest.
func complete(r *Run, event Event) Event {
	name := func(ticket string, attempt *int) {
		if t := r.Ticket(ticket); *attempt == 0 && t != nil {
			*attempt = len(t.Attempts)
		}
	}
	namePicks := func(picks []Pick) (named []Pick) {
		for _, p := range picks {
			name(p.Ticket, &p.Attempt)
			named = append(named, p)
		}
		return named
	}
	switch e := event.(type) {
	case *AttemptBegun:
		if t := r.Ticket(e.Ticket); t != nil && e.Attempt == 0 {
			return changed(e, func(e *AttemptBegun) { e.Attempt = len(t.Attempts) + 1 })
		}
	case *AttemptJudged:
		return changed(e, func(e *AttemptJudged) { name(e.Ticket, &e.Attempt) })
	case *AttemptEnded:
		return changed(e, func(e *AttemptEnded) { name(e.Ticket, &e.Attempt) })
	case *AttemptRevived:
		return changed(e, func(e *AttemptRevived) { name(e.Ticket, &e.Attempt) })
	case *TicketApproved:
		return changed(e, func(e *TicketApproved) { name(e.Ticket, &e.Attempt) })
	case *TicketForgiven:
		return changed(e, func(e *TicketForgiven) { name(e.Ticket, &e.Attempt) })
	case *RunAdvanced:
		return changed(e, func(e *RunAdvanced) { e.Picks = namePicks(e.Picks) })
	case *JobSpec:
		return changed(e, func(e *JobSpec) {
			name(e.Ticket, &e.Attempt)
			e.Picks = namePicks(e.Picks)
			if e.Purpose == "" {
				e.Purpose = inferPurpose(e)
			}
			e.Baseline = e.Purpose == ForBaseline
		})
	}
	return event
}

// changed changes a copy, since the caller may add the same event again.
func changed[E any](e *E, change func(*E)) *E {
	c := *e
	change(&c)
	return &c
}

func inferPurpose(j *JobSpec) Purpose {
	switch {
	case j.Flow != "":
		return ForWorkflow
	case j.Stage == StageWork:
		return ForWork
	case j.Stage == StageTriage || j.Stage == StageRevise:
		return ForAdvice
	case j.Ticket != "":
		return ForCheck
	case j.Baseline:
		return ForBaseline
	case len(j.Picks) == 0:
		return ForLanding
	case len(j.Picks[0].Revert) > 0:
		return ForRevert
	}
	return ForIntegration
}

// upgrade returns an event of format 1 as format 2 would have recorded it.
func upgrade(r *Run, event Event) Event {
	switch e := event.(type) {
	case *TicketMoved:
		e.Reason = upgradeReason(e.Reason)
	case *AttemptEnded:
		e.Reason = upgradeReason(e.Reason)
	case *RunHeld:
		e.Reason = upgradeReason(e.Reason)
	case *RunAdvanced:
		for _, j := range r.Jobs {
			if j.Kind == JobIntegrate && j.Purpose == ForLanding && j.Result != nil && j.Result.Commit == e.Tip && e.Tip != r.Tip {
				e.Target = j.Commit
			}
		}
	case *RunNoted:
		if m := oldOrphan().FindStringSubmatch(e.Text); m != nil {
			return &TicketOrphaned{Ticket: m[1], After: m[2], Ended: State(m[3]), Run: m[4]}
		}
	}
	return complete(r, event)
}

var (
	// One action, with the words that lead up to it.
	oldAction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(.*?)foreman (show|logs|diff|doctor|retry|tell|accept|cancel|edit|takeover|approve|resume|clean)\b` +
			`(?: (--[a-z-]+)| ([^\s,]+))?(?: TEXT| again)?`)
	})
	oldOrphan = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\S+) no longer comes after (\S+), which ended ([A-Z_]+) in run (\S+)$`)
	})
	oldQuestion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`, and the lead asks "(.*)"$`) })
	oldChoices  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^see foreman show (\S+), then ((?:\w+, )*\w+) or (\w+) it$`)
	})
)

// upgradeReason finds the cause and the next actions in a sentence of format 1, where
// the actions follow the last semicolon. The sentence itself stays as it is.
func upgradeReason(r Reason) Reason {
	cut := strings.LastIndex(r.Text, "; ")
	if cut < 0 || r.hasActions() {
		return r
	}
	cause, tail := r.Text[:cut], r.Text[cut+2:]
	var next []Action
	if m := oldChoices().FindStringSubmatch(tail); m != nil {
		for kind := range strings.SplitSeq("show, "+m[2]+", "+m[3], ", ") {
			next = append(next, Action{Kind: ActionKind(kind), Target: m[1]})
		}
		return r.withParts(cause, next)
	}
	for _, m := range oldAction().FindAllStringSubmatch(tail, maxActions) {
		a := Action{Kind: ActionKind(m[2]), Option: ActionOption(m[3]), Target: m[4]}
		if a.Kind == ActionResume || a.Kind == ActionApprove || a.Kind == ActionDoctor || a.Kind == ActionClean {
			a.Target = "" // the next word of the sentence
		}
		lead, then := strings.CutPrefix(m[1], ", then ")
		lead = strings.TrimPrefix(lead, ", or ")
		a.Then = then && len(next) > 0 && !next[len(next)-1].onlyLooks()
		if goal, ok := strings.CutSuffix(lead, " with "); ok {
			a.Goal = strings.TrimSuffix(goal, ", as")
		} else if first, ok := strings.CutSuffix(lead, " run "); ok {
			a.First = strings.TrimSuffix(strings.TrimSuffix(first, ", then"), " and")
		}
		if asks := oldQuestion().FindStringSubmatch(cause); asks != nil && a.Kind == ActionTell {
			a.Question = asks[1]
		}
		next = append(next, a)
	}
	if r.Code == TipMoved && strings.Contains(tail, string(ResumeAdopt)) { // that flag stood without its command
		next = append(next, Action{Kind: ActionResume, Option: ResumeAdopt})
	}
	return r.withParts(cause, next)
}
