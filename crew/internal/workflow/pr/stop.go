package pr

import (
	"errors"
	"fmt"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// Status is the envelope's verdict on the whole job.
type Status string

// The statuses.
const (
	Complete   Status = "complete"
	Incomplete Status = "incomplete" // the work or its review fell short
	Blocked    Status = "blocked"    // something must be mended before it can go on
)

// Reason codes that are used more than once.
const (
	timeout          = "timeout"
	baseMissing      = "base_missing"
	unreachable      = "remote_unreachable"
	pushDenied       = "github_write_approval_denied"
	gateRed          = "gate_red"
	codexReview      = "codex_review"
	conflicts        = "conflict"
	nullDiff         = "null_diff_no_delivery"
	secretFound      = "secret_in_diff"
	headChanged      = "head_changed"
	correctionFailed = "correction_failed"
)

const (
	again       = "Give the command again; it goes on from here."
	mend        = "Mend that, then give the command again."
	followAgain = "Mend that, then give foreman pr --follow again."
	byHand      = "The gate is over for this pull request. Review it by hand; foreman pr without --gate still pushes to it."
)

// stop is why a workflow is not complete.
type stop struct {
	Status Status `json:"status"`
	Code   string `json:"code"`
	Text   string `json:"text"`
	Next   string `json:"next"`
}

func (s *stop) Error() string { return s.Text }

func blocked(code, next, format string, args ...any) *stop {
	return &stop{Blocked, code, fmt.Sprintf(format, args...), next}
}

func incomplete(code, next, format string, args ...any) *stop {
	return &stop{Incomplete, code, fmt.Sprintf(format, args...), next}
}

// explain turns any error into a stop whose text may be recorded and shown.
func explain(err error, o redact.Options) *stop {
	if err == nil {
		return nil
	}
	why := *blocked(string(ledger.Broken), mend, "%v", err)
	if s, ok := errors.AsType[*stop](err); ok {
		why = *s
	} else if s, ok := errors.AsType[*flow.Stop](err); ok {
		why.Code = string(s.Code)
	} else if e, ok := errors.AsType[*github.Error](err); ok {
		if why.Code = string(e.Kind); e.Wait > 0 {
			why.Status, why.Next = Incomplete, again
		}
	}
	// Local paths go even for a private repository. The places of secrets stay, to be typed back.
	if o.Private = false; why.Code != secretFound {
		why.Text, _ = redact.Text(why.Text, o)
	}
	return &why
}
