package perform

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// understand reads a reply into the result, or says, for the agent, what is wrong with it.
func (t *try) understand(out agent.Outcome) (err error) {
	var word string
	switch reply := out.Reply; {
	case out.Partial && t.Purpose != ledger.ForWork: // a worker's report is only a claim
		err = errors.New("the reply is too long to be read whole; give the answer alone, without command output")
	case t.Purpose == ledger.ForWorkflow:
		if len(t.Call.Words) > 0 {
			word, err = verify.Word(reply, t.Call.Words...)
		}
	case t.Purpose == ledger.ForWork:
		var status verify.Status
		status, err = verify.ParseStatus(reply)
		word = string(status)
		if err == nil && t.ticket().Loop != nil && onlyStatus(reply) && (status == verify.Done || status == verify.DoneWithConcerns) {
			err = errors.New("the status word alone is no handoff; after it, say what you built, what is still risky, and how to check it")
		}
	case t.Stage == ledger.StageTriage:
		_, err = sched.ParseTriage(reply)
		word = string(verify.Done)
	case t.Stage == ledger.StageRevise:
		_, err = sched.ParseRevision(reply)
		word = "REVISE"
	case t.Stage == ledger.StageReread:
		word, err = verify.Word(reply, string(verify.Pass), string(verify.Fail))
	default:
		var review verify.Review
		if review, err = t.review(reply); err == nil {
			word, t.res.Review = string(review.Verdict), &review
		}
	}
	if err == nil {
		t.res.Word = word
	}
	return err
}

// onlyStatus reports whether a report says nothing but that it is done, however that is decorated.
func onlyStatus(reply string) bool {
	words := strings.FieldsFunc(strings.ToLower(reply), func(r rune) bool { return !unicode.IsLetter(r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains([]string{"final", "status", "result", "done", "with", "concerns"}, word)
	})
}

// review reads a verifier's or reviewer's reply. A pass is no verdict unless it excuses each measured fact with a true quotation.
func (t *try) review(reply string) (verify.Review, error) {
	review, err := verify.ParseReview(reply, t.Call.Reader != "")
	facts := t.attempt().Facts()
	if err != nil || len(facts) == 0 {
		return review, err
	}
	excuses, misquoted := verify.ParseExcuses(reply, len(facts), quotable(t.ticket()))
	rounds := t.attempt().Readings() // a reconsideration is about the contested findings alone
	review.Excused = append(excuses, verify.Excuses(rounds[:min(t.Call.Round, len(rounds))])...)
	if unanswered := review.Unanswered(facts); unanswered != nil {
		return review, cmp.Or(misquoted, unanswered)
	}
	return review, nil
}

// quotable returns the only texts that can excuse a lost or changed test: what the user wrote, and the ticket that they
// approved. Nothing that a worker, the lead, another program, an attachment or a stranger says belongs here.
func quotable(ticket *ledger.Ticket) []string {
	if ticket.Untrusted { // its text holds a stranger's words, which cannot be told from the user's
		return userMessages(ticket)
	}
	texts := append(userMessages(ticket), ticket.Goal, ticket.Title, ticket.Body)
	if ticket.Loop != nil {
		texts = append(texts, ticket.Loop.DoneCriteria)
	}
	return texts
}

// userMessages leaves out those of the lead and other programs, who have read the worker's report and may not change the ticket.
func userMessages(ticket *ledger.Ticket) (said []string) {
	for _, m := range ticket.Messages {
		if m.FromUser() {
			said = append(said, m.Text)
		}
	}
	return said
}
