package ledger

import (
	"cmp"
	"encoding/json"
	"time"
)

// Flow is one run of a workflow, such as a plan or a review.
type Flow struct {
	*FlowStarted
	Ended time.Time

	Stage     string // what it is doing, for people
	Jobs      []*Job
	Questions []Question
	End       *FlowEnded

	memory map[string]json.RawMessage
	since  time.Time
}

// Since returns when the workflow last started, asked, was answered or ended.
func (f *Flow) Since() time.Time { return cmp.Or(f.Ended, f.since) }

// Question is something that a workflow asks the user.
type Question struct {
	Key     string   `json:"key"`
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
	Free    bool     `json:"free,omitempty"`   // the user's own words are an answer too
	Yes     string   `json:"yes,omitempty"`    // the choice that agreeing in advance stands for, if any does
	Resume  string   `json:"resume,omitempty"` // the choice that resuming the run stands for, if any does
	Answer  string   `json:"answer,omitempty"`
}

// Asking returns the question that the workflow waits on, or nil.
func (f *Flow) Asking() *Question {
	for i := range f.Questions {
		if f.End == nil && f.Questions[i].Answer == "" {
			return &f.Questions[i]
		}
	}
	return nil
}

// Recall returns what the workflow recorded under a key.
func (f *Flow) Recall(key string) (json.RawMessage, bool) {
	value, ok := f.memory[key]
	return value, ok
}

// Usage returns what the workflow's own calls spent.
func (f *Flow) Usage() (u Usage) {
	for _, j := range f.Jobs {
		u = u.Plus(j.Usage())
	}
	return u
}

// Ending says how a workflow ended.
type Ending string

// The endings, which are exit codes 0, 3 and 1.
const (
	Completed    Ending = "completed"
	StoppedShort Ending = "stopped"
	Errored      Ending = "failed"
)

// FlowStarted begins a workflow.
type FlowStarted struct {
	ID    string          `json:"id"`
	Kind  string          `json:"kind"`
	Title string          `json:"title"`
	Input json.RawMessage `json:"input"` // its type belongs to the kind
	Terms Terms           `json:"terms"`

	// Builds is set when the user approved the run's terms with it, so that it may approve its own tickets.
	Builds bool `json:"builds,omitempty"`
	// Watches is set if it waits on the outside world for hours, so that nobody should wait for its end.
	Watches bool `json:"watches,omitempty"`
}

// FlowStaged says what a workflow is doing.
type FlowStaged struct {
	Flow string `json:"flow"`
	Text string `json:"text"`
}

// FlowRemembered records a value that a replay must see again.
type FlowRemembered struct {
	Flow  string          `json:"flow"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

// FlowAsked puts a question to the user.
type FlowAsked struct {
	Flow     string   `json:"flow"`
	Question Question `json:"question"`
}

// FlowAnswered answers the open question.
type FlowAnswered struct {
	Flow   string `json:"flow"`
	Answer string `json:"answer"`
}

// FlowEnded ends a workflow.
type FlowEnded struct {
	Flow    string          `json:"flow"`
	Ending  Ending          `json:"ending"`
	Summary string          `json:"summary"`          // for people
	Output  json.RawMessage `json:"output,omitempty"` // its type belongs to the kind

	// Obstacle is set if something kept it from its result. A review that finds faults stops short, and has none.
	Obstacle Reason `json:"obstacle,omitzero"`
}

func (e *FlowStarted) apply(r *Run) error {
	if r.Flow(e.ID) != nil {
		return errRepeated("workflow", e.ID)
	}
	r.Flows = append(r.Flows, &Flow{FlowStarted: e, memory: map[string]json.RawMessage{}, since: r.updated})
	return nil
}

func (e *FlowStaged) apply(r *Run) error {
	return r.onFlow(e.Flow, func(f *Flow) { f.Stage = e.Text })
}

func (e *FlowRemembered) apply(r *Run) error {
	return r.onFlow(e.Flow, func(f *Flow) { f.memory[e.Key] = e.Value })
}

func (e *FlowAsked) apply(r *Run) error {
	return r.onFlow(e.Flow, func(f *Flow) { f.Questions, f.since = append(f.Questions, e.Question), r.updated })
}

func (e *FlowAnswered) apply(r *Run) error {
	return r.onFlow(e.Flow, func(f *Flow) {
		if q := f.Asking(); q != nil {
			q.Answer, f.since = e.Answer, r.updated
		}
	})
}

func (e *FlowEnded) apply(r *Run) error {
	return r.onFlow(e.Flow, func(f *Flow) { f.End, f.Ended = e, r.updated })
}

func (r *Run) onFlow(id string, change func(*Flow)) error {
	f := r.Flow(id)
	if f == nil {
		return errUnknown("workflow", id)
	}
	change(f)
	return nil
}
