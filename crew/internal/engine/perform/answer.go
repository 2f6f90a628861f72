package perform

import (
	"errors"
	"strings"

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
		if err == nil && t.ticket().Loop != nil && len(strings.Fields(reply)) == 1 && (status == verify.Done || status == verify.DoneWithConcerns) {
			err = errors.New("the status word alone is no handoff; after it, say what you built, what is still risky, and how to check it")
		}
	case t.Stage == ledger.StageTriage:
		_, err = sched.ParseTriage(reply)
		word = string(verify.Done)
	case t.Stage == ledger.StageRevise:
		_, err = sched.ParseRevision(reply)
		word = "REVISE"
	default:
		var review verify.Review
		if review, err = verify.ParseReview(reply, t.Call.Reader != ""); err == nil {
			word, t.res.Review = string(review.Verdict), &review
		}
	}
	if err == nil {
		t.res.Word = word
	}
	return err
}
