package ledger

import (
	"fmt"
	"reflect"
	"sync"
)

// Event is one thing that happened in a run. The types in this package that
// implement it are all there are.
type Event interface{ apply(*Run) error }

// runEvent is an Event as the journal holds it: an object with one key.
// unwrap tries the fields in order, so those that fill a journal come first.
type runEvent struct {
	JobEnded      *JobEnded      `json:"job_ended,omitempty"`
	JobSpec       *JobSpec       `json:"job_queued,omitempty"`
	JobStarted    *JobStarted    `json:"job_started,omitempty"`
	TicketMoved   *TicketMoved   `json:"ticket_moved,omitempty"`
	JobPlaced     *JobPlaced     `json:"job_placed,omitempty"`
	JobDelayed    *JobDelayed    `json:"job_delayed,omitempty"`
	AttemptBegun  *AttemptBegun  `json:"attempt_begun,omitempty"`
	AttemptJudged *AttemptJudged `json:"attempt_judged,omitempty"`
	AttemptEnded  *AttemptEnded  `json:"attempt_ended,omitempty"`

	RunOpened      *RunOpened      `json:"run_opened,omitempty"`
	RunAgreed      *RunAgreed      `json:"run_agreed,omitempty"`
	RunBudgeted    *RunBudgeted    `json:"run_budgeted,omitempty"`
	RunHeld        *RunHeld        `json:"run_held,omitempty"`
	RunResumed     *RunResumed     `json:"run_resumed,omitempty"`
	RunAllowedRed  *RunAllowedRed  `json:"run_allowed_red,omitempty"`
	RunRegated     *RunRegated     `json:"run_regated,omitempty"`
	RunAdvanced    *RunAdvanced    `json:"run_advanced,omitempty"`
	Landing        *Landing        `json:"landing,omitempty"`
	LandingEnded   *LandingEnded   `json:"landing_ended,omitempty"`
	TargetSeen     *TargetSeen     `json:"target_seen,omitempty"`
	RunReopened    *RunReopened    `json:"run_reopened,omitempty"`
	RunMoved       *RunMoved       `json:"run_moved,omitempty"`
	RunNoted       *RunNoted       `json:"run_noted,omitempty"`
	RunClosed      *RunClosed      `json:"run_closed,omitempty"`
	TicketProposed *TicketProposed `json:"ticket_proposed,omitempty"`
	TicketDropped  *TicketDropped  `json:"ticket_dropped,omitempty"`
	TicketApproved *TicketApproved `json:"ticket_approved,omitempty"`
	TicketOrphaned *TicketOrphaned `json:"ticket_orphaned,omitempty"`
	TicketWidened  *TicketWidened  `json:"ticket_widened,omitempty"`
	TicketRaised   *TicketRaised   `json:"ticket_raised,omitempty"`
	TicketForgiven *TicketForgiven `json:"ticket_forgiven,omitempty"`
	TicketTold     *TicketTold     `json:"ticket_told,omitempty"`
	TicketHeard    *TicketHeard    `json:"ticket_heard,omitempty"`
	TicketUndoing  *TicketUndoing  `json:"ticket_undoing,omitempty"`
	AttemptRevived *AttemptRevived `json:"attempt_revived,omitempty"`
	JobStopping    *JobStopping    `json:"job_stopping,omitempty"`
	FlowStarted    *FlowStarted    `json:"flow_started,omitempty"`
	FlowStaged     *FlowStaged     `json:"flow_staged,omitempty"`
	FlowRemembered *FlowRemembered `json:"flow_remembered,omitempty"`
	FlowAsked      *FlowAsked      `json:"flow_asked,omitempty"`
	FlowAnswered   *FlowAnswered   `json:"flow_answered,omitempty"`
	FlowEnded      *FlowEnded      `json:"flow_ended,omitempty"`
	EditRead       *EditRead       `json:"edit_read,omitempty"`
}

var eventFields = sync.OnceValue(func() map[reflect.Type]int {
	fields := map[reflect.Type]int{}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[runEvent]()) {
		fields[f.Type] = f.Index[0]
	}
	return fields
})

func wrap(e Event) (w runEvent) {
	reflect.ValueOf(&w).Elem().Field(eventFields()[reflect.TypeOf(e)]).Set(reflect.ValueOf(e))
	return w
}

func (w *runEvent) unwrap() (Event, error) {
	v := reflect.ValueOf(w).Elem()
	for i := range v.NumField() {
		if f := v.Field(i); !f.IsNil() {
			return f.Interface().(Event), nil
		}
	}
	return nil, errNewerEvent
}

func errUnknown(what, name string) error  { return fmt.Errorf("there is no %s %q", what, name) }
func errRepeated(what, name string) error { return fmt.Errorf("%s %q is there already", what, name) }
