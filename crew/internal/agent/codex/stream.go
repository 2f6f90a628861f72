package codex

import (
	"cmp"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

type event struct {
	Type    string    `json:"type"`
	Thread  string    `json:"thread_id"`
	Message string    `json:"message"`
	Item    eventItem `json:"item"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage struct {
		In     int64 `json:"input_tokens"` // cached ones included
		Cached int64 `json:"cached_input_tokens"`
		Out    int64 `json:"output_tokens"`
	} `json:"usage"` // of the whole conversation
}

type eventItem struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Output  string `json:"aggregated_output"`
	Exit    *int   `json:"exit_code"`
	Status  string `json:"status"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// stream reads the output of codex exec --json.
type stream struct {
	failed  bool
	failure string
}

func (s *stream) Line(t *adapter.Tally, line []byte) {
	if !adapter.IsObject(line) {
		return
	}
	var e event
	whole := adapter.Decode(line, &e)
	switch e.Type {
	case "thread.started":
		t.SessionID = e.Thread
	case "turn.started":
		t.Succeeded = false
	case "error":
		// No verdict: the turn may yet complete.
		code := adapter.ProviderFault(e.Message)
		if code == ledger.NoLogin && strings.Contains(e.Message, "url: ws") {
			code = ledger.Outage // a proxy may forbid WebSockets, and Codex goes on over HTTPS after its retries
		}
		t.Retrying(code, e.Message)
	case "item.started", "item.completed":
		s.item(t, e.Item, e.Type == "item.completed", whole)
	case "turn.completed":
		t.Succeeded = whole
		t.Total = ledger.Usage{Tokens: e.Usage.In + e.Usage.Out, CachedTokens: e.Usage.Cached, OutputTokens: e.Usage.Out}
		clear(t.Pending)
	case "turn.failed":
		t.Succeeded, s.failed, s.failure = false, true, e.Error.Message
		clear(t.Pending)
	}
}

func (*stream) item(t *adapter.Tally, item eventItem, done, whole bool) {
	if item.Type == "error" {
		t.Say(ledger.Warned, item.Message)
		return
	}
	t.ModelAnswered()
	switch {
	case item.Type == "command_execution" && !done:
		// What it said before a command was commentary, not its answer.
		t.Reply, t.Cut, t.Acted = "", false, true
		t.BeginTool(item.ID, ledger.Running, unwrapShell(item.Command))
	case !done:
	case item.Type == "command_execution":
		delete(t.Pending, item.ID)
		t.Acted = true
		t.Show(ledger.Activity{Kind: ledger.Ran, Text: unwrapShell(item.Command), Output: item.Output, Exit: item.Exit})
	case item.Type == "file_change":
		t.Reply, t.Cut = "", false
		for _, change := range item.Changes {
			if item.Status == "failed" {
				t.Say(ledger.Warned, "could not edit "+change.Path)
			} else {
				t.Say(ledger.Edited, change.Path)
			}
		}
	case item.Type == "reasoning":
		t.Say(ledger.Thought, item.Text)
	case item.Type == "agent_message":
		t.Reply, t.Cut = item.Text, !whole
		t.Say(ledger.Said, item.Text)
	}
}

func (s *stream) Finish(t *adapter.Tally, end adapter.Ending) {
	// Review mode reports zero for what it did not count.
	if t.Total.Tokens > 0 {
		t.Tokens = adapter.Increase(t.Total.Tokens, end.Prior.Tokens)
		t.Cached = min(*adapter.Increase(t.Total.CachedTokens, end.Prior.CachedTokens), *t.Tokens)
		t.Output = min(*adapter.Increase(t.Total.OutputTokens, end.Prior.OutputTokens), *t.Tokens)
	}
	switch reply := strings.TrimSpace(t.Reply); {
	case s.failed:
		t.Fault, t.Detail = cmp.Or(adapter.ProviderFault(s.failure), ledger.Crashed), s.failure
		t.Resets = adapter.ResetTime(s.failure, end.Now)
		t.OnlyModel, t.Family = scope(s.failure)
		t.StopRetrying()
	case t.Succeeded && (reply == "Reviewer failed to output a response." ||
		reply == "Review was interrupted. Please re-run /review and wait for it to complete."):
		// Codex's own words, in the place of a review that never came.
		t.Fault, t.Detail = ledger.EmptyReply, reply
	default:
		t.CheckStart(end, "no rollout found", "already has an active writer")
	}
}

// scope says whether a limit or an overload spares other models, and which family it covers if it names one.
func scope(failure string) (onlyModel bool, family string) {
	if _, rest, ok := strings.Cut(failure, "usage limit for "); ok {
		family, _, _ = strings.Cut(rest, ". ")
		return true, family
	}
	return strings.Contains(failure, "model is at capacity") || strings.Contains(failure, "last status: 429"), ""
}

// unwrapShell returns the command inside /bin/bash -c '...', where that is plain to see.
func unwrapShell(command string) string {
	shell, rest, _ := strings.Cut(command, " ")
	flag, script, _ := strings.Cut(rest, " ")
	if !strings.HasSuffix(shell, "sh") || flag != "-c" && flag != "-lc" {
		return command
	}
	if len(script) > 1 && script[0] == '\'' && strings.IndexByte(script[1:], '\'') == len(script)-2 {
		return script[1 : len(script)-1]
	}
	return script
}
