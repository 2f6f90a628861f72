package gemini

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

type event struct {
	Type       string `json:"type"`
	Session    string `json:"session_id"`
	Role       string `json:"role"`
	Content    string `json:"content"`
	Tool       string `json:"tool_name"`
	Call       string `json:"tool_id"`
	Status     string `json:"status"`
	Output     string `json:"output"`
	Message    string `json:"message"`
	Parameters struct {
		Command string `json:"command"`
		File    string `json:"file_path"`
		Dir     string `json:"dir_path"`
		Pattern string `json:"pattern"`
	} `json:"parameters"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Tokens *int64 `json:"total_tokens"` // of this process alone
		Input  int64  `json:"input_tokens"` // cached ones included
		Cached int64  `json:"cached"`
		Models map[string]struct {
			Tokens int64 `json:"total_tokens"`
		} `json:"models"`
	} `json:"stats"`
}

// stream reads Gemini CLI's stream-json.
type stream struct {
	said    strings.Builder // a message comes in pieces, and ends at the next tool call or result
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
	case "init":
		t.SessionID = e.Session
	case "message":
		if e.Role != "assistant" {
			return
		}
		t.ModelAnswered()
		t.Succeeded = false
		if t.Cut = t.Cut || !whole || s.said.Len()+len(e.Content) > adapter.MaxReply; !t.Cut {
			s.said.WriteString(e.Content)
		}
	case "tool_use":
		t.ModelAnswered()
		s.flush(t)
		t.Reply, t.Cut, t.Succeeded = "", false, false
		switch p := e.Parameters; e.Tool {
		case "run_shell_command":
			t.BeginTool(e.Call, ledger.Running, p.Command)
		case "write_file", "replace":
			t.BeginTool(e.Call, ledger.Edited, p.File)
		case "read_file", "list_directory", "glob", "grep_search":
			t.BeginTool(e.Call, ledger.Looked, cmp.Or(p.File, p.Pattern, p.Dir))
		}
	case "tool_result":
		// The stream has no exit codes: success means only that a command was run.
		failed := e.Status != "success"
		t.Acted = t.Acted || !failed && t.Pending[e.Call].Kind == ledger.Running
		t.EndTool(e.Call, failed, cmp.Or(e.Error.Message, e.Output), nil)
	case "error":
		s.failure = e.Message
		t.Say(ledger.Warned, e.Message)
	case "result":
		s.flush(t)
		clear(t.Pending)
		s.failed, s.failure = e.Status != "success", cmp.Or(e.Error.Message, s.failure)
		t.Succeeded, t.Tokens = whole && !s.failed, e.Stats.Tokens
		if t.Tokens != nil {
			t.Cached, t.Output = e.Stats.Cached, max(*t.Tokens-e.Stats.Input, 0) // thinking is billed as output
		}
		t.Say(ledger.Warned, e.Error.Message)
		// A small model may route the request first; the busiest one served it.
		var most int64 = 1
		for _, name := range slices.Sorted(maps.Keys(e.Stats.Models)) {
			if tokens := e.Stats.Models[name].Tokens; tokens >= most {
				t.Model, most = name, tokens
			}
		}
	}
}

func (s *stream) flush(t *adapter.Tally) {
	t.Reply = s.said.String()
	s.said.Reset()
	t.Say(ledger.Said, t.Reply)
}

func (s *stream) Finish(t *adapter.Tally, end adapter.Ending) {
	if !s.failed {
		t.CheckStart(end, "error resuming session")
		return
	}
	// After an HTTP error, the exit code is its status modulo 256.
	var byExit ledger.Code
	if end.Exit > 128+15 {
		byExit = adapter.StatusFault(end.Exit + 256)
	}
	t.Fault, t.Detail = cmp.Or(adapter.ProviderFault(s.failure), byExit, ledger.Crashed), cmp.Or(s.failure, end.Describe())
	t.Resets = adapter.ResetTime(s.failure, end.Now)
	t.OnlyModel = t.Fault == ledger.UsageLimit // its quotas are by model
}
