package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Parent  string `json:"parent_tool_use_id"`
	Content string `json:"content"`
	Error   string `json:"error"`
	Status  int    `json:"error_status"`
	Message struct {
		ID      string  `json:"id"`
		Model   string  `json:"model"`
		Content []block `json:"content"`
	} `json:"message"`
	Limit struct {
		Status string `json:"status"`
		Resets int64  `json:"resetsAt"`
		Kind   string `json:"rateLimitType"`
	} `json:"rate_limit_info"`
	result
}

type result struct {
	Result    string   `json:"result"`
	IsError   bool     `json:"is_error"`
	Errors    []string `json:"errors"`
	Stop      string   `json:"stop_reason"`
	APIStatus int      `json:"api_error_status"`
	TotalUSD  *float64 `json:"total_cost_usd"` // of the whole conversation
	Usage     *struct {
		In      int64 `json:"input_tokens"`
		Out     int64 `json:"output_tokens"`
		Written int64 `json:"cache_creation_input_tokens"`
		Read    int64 `json:"cache_read_input_tokens"`
	} `json:"usage"` // of this turn
}

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking string          `json:"thinking"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Call     string          `json:"tool_use_id"`
	IsError  bool            `json:"is_error"`
	Content  json.RawMessage `json:"content"` // a string, or blocks
	Input    struct {
		Command string `json:"command"`
		Path    string `json:"file_path"`
		Pattern string `json:"pattern"`
	} `json:"input"`
}

// stream reads Claude Code's stream-json.
type stream struct {
	message  string  // the id of the model's latest message
	apiError string  // the kind of API failure that stands in for that message
	result   *result // one process can give several, and the last counts
	limit    string  // the kind of subscription limit that rejected a request
	totalUSD *float64
	tokens   *int64
}

func (s *stream) Line(t *adapter.Tally, line []byte) {
	if !adapter.IsObject(line) {
		return
	}
	var e event
	if whole := adapter.Decode(line, &e); !whole && (e.Type == "" || e.Type == "result") {
		// A result names its type last.
		t.Cut, t.Succeeded, s.result = true, false, nil
		return
	}
	if e.Parent != "" {
		return
	}
	t.SessionID = cmp.Or(e.Session, t.SessionID)
	switch e.Type {
	case "system":
		switch e.Subtype {
		case "api_retry":
			code := cmp.Or(faultOfKind(e.Error), adapter.StatusFault(e.Status), ledger.Outage)
			t.Retrying(code, fmt.Sprintf("the request failed (%s, HTTP status %d) and was being retried", e.Error, e.Status))
		case "model_fallback":
			t.Say(ledger.Warned, e.Content)
		}
	case "rate_limit_event":
		if e.Limit.Status != "rejected" {
			return
		}
		if s.limit = e.Limit.Kind; e.Limit.Resets > 0 {
			t.Resets = time.Unix(e.Limit.Resets, 0)
		}
	case "assistant":
		s.assistant(t, e)
	case "user":
		for _, b := range e.Message.Content {
			if b.Type == "tool_result" {
				b.finish(t)
			}
		}
	case "result":
		s.result, t.Reply, t.Cut = &e.result, e.Result, false
		t.Succeeded = e.Subtype == "success" && !e.IsError
		clear(t.Pending)
		s.totalUSD = cmp.Or(e.TotalUSD, s.totalUSD)
		if u := e.Usage; u != nil {
			s.tokens = cmp.Or(s.tokens, new(int64))
			*s.tokens += u.In + u.Out + u.Written + u.Read
		}
	}
}

func (s *stream) assistant(t *adapter.Tally, e event) {
	// A turn that has begun voids an earlier result.
	s.result, t.Succeeded, s.apiError = nil, false, e.Error
	if e.Message.ID != s.message {
		// The model is asked again only once its calls have ended.
		s.message = e.Message.ID
		clear(t.Pending)
	}
	said := ledger.Warned
	if e.Error == "" && e.Message.Model != "<synthetic>" {
		said, t.Model = ledger.Said, e.Message.Model
		t.ModelAnswered()
	}
	for _, b := range e.Message.Content {
		switch b.Type {
		case "text":
			t.Say(said, b.Text)
		case "thinking":
			t.Say(ledger.Thought, b.Thinking)
		case "tool_use":
			switch b.Name {
			case "Bash":
				t.BeginTool(b.ID, ledger.Running, b.Input.Command)
			case "Edit", "Write":
				t.BeginTool(b.ID, ledger.Edited, b.Input.Path)
			case "Read", "Grep", "Glob":
				t.BeginTool(b.ID, ledger.Looked, cmp.Or(b.Input.Path, b.Input.Pattern))
			}
		}
	}
}

// finish ends the call that b is the result of.
func (b block) finish(t *adapter.Tally) {
	var output string
	if bytes.HasPrefix(b.Content, []byte(`"`)) {
		adapter.Decode(b.Content, &output)
	} else {
		var blocks []block
		adapter.Decode(b.Content, &blocks) // a cut line has no content
		for _, part := range blocks {
			output = cmp.Or(part.Text, output)
		}
	}
	exit := new(int)
	if b.IsError {
		if _, err := fmt.Sscanf(output, "Exit code %d", exit); err != nil {
			exit = nil
		} else {
			_, output, _ = strings.Cut(output, "\n")
		}
	}
	t.EndTool(b.Call, b.IsError, output, exit)
}

func (s *stream) Finish(t *adapter.Tally, end adapter.Ending) {
	r := s.result
	if r == nil {
		t.CheckStart(end, "no conversation found")
		return
	}
	t.Tokens = s.tokens
	if s.totalUSD != nil {
		t.USD, t.Total.USD = adapter.Increase(*s.totalUSD, end.Prior.USD), *s.totalUSD
	}
	if t.Succeeded && r.Stop != "refusal" && r.Stop != "max_tokens" {
		return
	}
	t.Succeeded, t.Detail = false, cmp.Or(strings.Join(r.Errors, "; "), r.Result)
	switch {
	case r.Stop == "refusal":
		t.Fault = ledger.Refused
	case r.Stop == "max_tokens":
		t.Fault, t.Detail = ledger.Malformed, "the reply was cut at the model's output limit"
	case strings.HasPrefix(t.Detail, "No conversation found"):
		t.Fault = ledger.SessionLost
	case strings.HasPrefix(t.Detail, "Sandbox required"):
		t.Fault = ledger.Misconfigured
	default:
		t.Fault = cmp.Or(adapter.SureFault(t.Detail), faultOfKind(s.apiError), adapter.StatusFault(r.APIStatus), ledger.Crashed)
		t.OnlyModel, t.Family = s.scope(r.APIStatus)
		if s.apiError != "" {
			t.StopRetrying() // these are its last words, whatever it retried before
		}
	}
}

// scope says whether a limit or an overload spares other models, and which family it covers if it names one.
func (s *stream) scope(status int) (onlyModel bool, family string) {
	switch family, narrow := strings.CutPrefix(s.limit, "seven_day_"); {
	case narrow && family != "oauth_apps": // such as seven_day_opus
		return true, family
	case s.limit != "":
		return false, ""
	}
	return status == 429 || status == 529, "" // the API counts rates and capacity by model
}

func faultOfKind(kind string) ledger.Code {
	switch kind {
	case "authentication_failed", "cloud_credential_error":
		return ledger.NoLogin
	case "account_on_hold", "verification_required", "oauth_org_not_allowed":
		return ledger.AccountBlocked
	case "billing_error":
		return ledger.NoCredit
	case "rate_limit":
		return ledger.UsageLimit
	case "server_error", "overloaded":
		return ledger.Outage
	case "model_not_found":
		return ledger.BadModel
	}
	return ""
}
