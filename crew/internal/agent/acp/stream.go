package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

// event is one line of a client's output.
type event struct {
	Session string   `json:"session,omitempty"`
	Model   string   `json:"model,omitempty"`
	Update  *update  `json:"update,omitempty"`
	Refused *update  `json:"refused,omitempty"` // a tool call that a reader may not make
	Warning string   `json:"warning,omitempty"`
	End     *ending  `json:"end,omitempty"`
	Failure *failure `json:"failure,omitempty"`
}

// ending is the agent's answer to a prompt.
type ending struct {
	Reason sdk.StopReason `json:"reason"`
	Usage  *sdk.Usage     `json:"usage,omitempty"`
}

// The types of update that matter here.
const (
	messageChunk = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
	toolCall     = "tool_call"
	toolUpdate   = "tool_call_update"
	usageUpdate  = "usage_update"
)

// update is the protocol's session update. The SDK's type has no place for what agents add, and cannot read a line that is cut short.
type update struct {
	Type    string          `json:"sessionUpdate"`
	Content json.RawMessage `json:"content,omitempty"` // a chunk's one block, or a tool's list

	ID        string                  `json:"toolCallId,omitempty"`
	Kind      sdk.ToolKind            `json:"kind,omitempty"`
	Status    sdk.ToolCallStatus      `json:"status,omitempty"`
	Title     string                  `json:"title,omitempty"`
	Locations []struct{ Path string } `json:"locations,omitempty"`
	RawInput  json.RawMessage         `json:"rawInput,omitempty"`
	RawOutput json.RawMessage         `json:"rawOutput,omitempty"`

	Used int64     `json:"used,omitempty"` // how full the context is
	Cost *sdk.Cost `json:"cost,omitempty"` // of the whole conversation
	Meta struct {
		Usage *sdk.Usage `json:"usage"` // of one request, from Qwen Code
	} `json:"_meta,omitzero"`
}

func (u *update) ended() bool {
	return u.Status == sdk.ToolCallStatusCompleted || u.Status == sdk.ToolCallStatusFailed
}

// text returns the words of a chunk.
func (u *update) text() string {
	var block struct{ Text string }
	_ = json.Unmarshal(u.Content, &block) // an image has none
	return block.Text
}

// subject returns a tool call's command, pattern or path, if this update gives it.
func (u *update) subject() string {
	var in struct{ Command, Pattern string }
	_ = json.Unmarshal(u.RawInput, &in) // its form is the agent's own
	if s := cmp.Or(in.Command, in.Pattern); s != "" || len(u.Locations) == 0 || u.Kind == sdk.ToolKindExecute {
		return s
	}
	return u.Locations[0].Path
}

// result returns a tool call's output, and its exit code where the agent tells.
func (u *update) result() (output string, exit *int) {
	var out struct {
		Output   *string
		ExitCode *int
		Metadata struct{ Exit *int }
	}
	var blocks []struct{ Content struct{ Text string } }
	_, _ = json.Unmarshal(u.RawOutput, &out), json.Unmarshal(u.Content, &blocks) // either may be missing
	if out.Output != nil {
		output = *out.Output
	} else if len(blocks) > 0 {
		output = blocks[0].Content.Text
	}
	return output, cmp.Or(out.ExitCode, out.Metadata.Exit)
}

var activities = map[sdk.ToolKind]ledger.ActivityKind{
	sdk.ToolKindExecute: ledger.Running,
	sdk.ToolKindEdit:    ledger.Edited, sdk.ToolKindDelete: ledger.Edited, sdk.ToolKindMove: ledger.Edited,
	sdk.ToolKindRead: ledger.Looked, sdk.ToolKindSearch: ledger.Looked, sdk.ToolKindFetch: ledger.Looked,
}

// stream reads a client's output.
type stream struct {
	said, thought strings.Builder // each comes in pieces, and ends at the next event of another kind
	failure       *failure
	usd           float64

	byRequest, byTurn tokens // an agent counts one way or the other
	usedTools         bool
	context           int64
	undercounted      bool
}

type tokens struct{ total, cached, output int64 }

func (n *tokens) add(u *sdk.Usage) {
	if u == nil {
		return
	}
	n.total, n.output = n.total+u.TotalTokens, n.output+u.OutputTokens
	if u.CachedReadTokens != nil {
		n.cached += *u.CachedReadTokens
	}
}

func (s *stream) Line(t *adapter.Tally, line []byte) {
	if !adapter.IsObject(line) {
		return
	}
	var e event
	whole := adapter.Decode(line, &e)
	switch {
	case e.Session != "":
		t.SessionID, t.Model = e.Session, e.Model
	case e.Update != nil:
		s.update(t, e.Update, whole)
	case e.Refused != nil:
		delete(t.Pending, e.Refused.ID)
		t.Say(ledger.Warned, "refused, since it only reads: "+cmp.Or(e.Refused.subject(), e.Refused.Title, "a tool"))
	case e.Warning != "":
		t.Say(ledger.Warned, e.Warning)
	case e.Failure != nil:
		s.flush(t)
		s.failure, t.Succeeded = e.Failure, false
		t.Say(ledger.Warned, e.Failure.Text)
	case e.End != nil:
		s.end(t, e.End)
		t.Succeeded = whole && s.failure == nil
	}
}

func (s *stream) update(t *adapter.Tally, u *update, whole bool) {
	s.byRequest.add(u.Meta.Usage)
	switch u.Type {
	case messageChunk:
		t.ModelAnswered()
		s.flushThought(t)
		words := u.text()
		t.Succeeded = false
		if t.Cut = t.Cut || !whole || s.said.Len()+len(words) > adapter.MaxReply; !t.Cut {
			s.said.WriteString(words)
		}
	case thoughtChunk:
		t.ModelAnswered()
		if s.thought.Len() <= adapter.MaxText {
			s.thought.WriteString(u.text())
		}
	case toolCall:
		t.ModelAnswered()
		s.flush(t)
		s.usedTools, t.Reply, t.Cut, t.Succeeded = true, "", false, false
		s.tool(t, u)
	case toolUpdate:
		s.tool(t, u)
	case usageUpdate:
		s.context = u.Used
		if u.Cost != nil && u.Cost.Currency == "USD" {
			s.usd = u.Cost.Amount
		}
	}
}

// tool follows a tool call. An agent may announce one before it knows the command or the path, so a title is the last resort.
func (s *stream) tool(t *adapter.Tally, u *update) {
	call := t.Pending[u.ID]
	kind, what := cmp.Or(activities[u.Kind], call.Kind), u.subject()
	if what == "" && (u.ended() || u.Status == sdk.ToolCallStatusInProgress) {
		what = u.Title
	}
	if kind != "" && call.Text == "" {
		t.BeginTool(u.ID, kind, what)
	}
	if u.ended() {
		output, exit := u.result()
		failed := u.Status == sdk.ToolCallStatusFailed
		t.Acted = t.Acted || !failed && kind == ledger.Running
		t.EndTool(u.ID, failed, output, exit)
	}
}

func (s *stream) end(t *adapter.Tally, e *ending) {
	s.flush(t)
	clear(t.Pending)
	s.byTurn.add(e.Usage)
	// opencode counts only a turn's last request. That shows as input which is no more than the context holds.
	if u := e.Usage; u != nil && s.usedTools {
		output := u.OutputTokens + *cmp.Or(u.ThoughtTokens, new(int64))
		s.undercounted = s.undercounted || u.TotalTokens-output-*cmp.Or(u.CachedWriteTokens, new(int64)) <= s.context
	}
	switch s.failure = nil; e.Reason {
	case sdk.StopReasonEndTurn:
	case sdk.StopReasonRefusal:
		s.failure = &failure{ledger.Refused, "the model refused to go on"}
	case sdk.StopReasonMaxTokens:
		s.failure = &failure{ledger.ContextFull, "it reached its limit of tokens"}
	default:
		s.failure = &failure{Text: "it ended its turn early: " + string(e.Reason)}
	}
}

func (s *stream) flushThought(t *adapter.Tally) {
	t.Say(ledger.Thought, s.thought.String())
	s.thought.Reset()
}

func (s *stream) flush(t *adapter.Tally) {
	s.flushThought(t)
	t.Reply = s.said.String()
	s.said.Reset()
	t.Say(ledger.Said, t.Reply)
}

func (s *stream) Finish(t *adapter.Tally, end adapter.Ending) {
	if s.undercounted {
		s.byTurn = tokens{}
	}
	if n := cmp.Or(s.byRequest, s.byTurn); n.total > 0 {
		t.Tokens, t.Cached, t.Output = &n.total, n.cached, n.output
	}
	if s.usd > 0 { // an agent that knows no price for its model says zero
		t.USD, t.Total.USD = adapter.Increase(s.usd, end.Prior.USD), s.usd
	}
	if s.failure == nil {
		t.CheckStart(end)
		return
	}
	t.Fault, t.Detail = cmp.Or(s.failure.Code, ledger.Crashed), s.failure.Text
	t.Resets = adapter.ResetTime(s.failure.Text, end.Now)
	t.OnlyModel = true // its other models may be another provider's
}
