package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

// scripted is an agent that gives each method a fixed result, and plays one list of lines for each prompt.
// A line is an update, "ask" and a tool call, "end" and the result, "fail" and an error, or "die".
type scripted struct {
	results map[string]string
	turns   [][]string
	heard   []string
}

const (
	done    = `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"DONE"}}`
	endTurn = `end {"stopReason":"end_turn"}`
	options = `"configOptions":[{"id":"m","name":"","type":"select","category":"model","currentValue":"%s",
		"options":[{"group":"g","name":"","options":[{"value":"small","name":""},{"value":"$runtime|x|big(x)","name":""}]}]}]`
)

func (a *scripted) call(t *testing.T, o order, prior *ledger.Session) (adapter.Outcome, []string) {
	t.Helper()
	agentIn, to := io.Pipe()
	from, agentOut := io.Pipe()
	defer func() { _, _ = to.Close(), agentOut.Close() }()
	conns := make(chan *sdk.Connection, 1)
	conns <- sdk.NewConnection(func(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		conn := <-conns
		defer func() { conns <- conn }()
		a.heard = append(a.heard, method+" "+string(params))
		lines := []string{"end " + map[string]string{"initialize": `{"protocolVersion":1}`, "session/new": `{"sessionId":"s"}`}[method]}
		if result, ok := a.results[method]; ok {
			lines = strings.Split(result, "\n\n")
		} else if method == "session/prompt" {
			lines, a.turns = a.turns[0], a.turns[1:]
		}
		for _, line := range lines {
			switch word, rest, _ := strings.Cut(line, " "); word {
			case "end":
				return json.RawMessage(rest), nil
			case "fail":
				var e sdk.RequestError
				if err := json.Unmarshal([]byte(rest), &e); err != nil {
					t.Error(err)
				}
				return nil, &e
			case "die":
				_ = agentOut.Close()
			case "ask":
				answer, _ := sdk.SendRequest[json.RawMessage](conn, ctx, "session/request_permission", json.RawMessage(`{"toolCall":`+rest+`,"options":[
					{"kind":"allow_always","optionId":"always","name":""},{"kind":"allow_once","optionId":"once","name":""},{"kind":"reject_once","optionId":"no","name":""}]}`))
				a.heard = append(a.heard, string(answer))
			default:
				_ = conn.SendNotification(ctx, "session/update", json.RawMessage(`{"update":`+line+`}`))
			}
		}
		return nil, nil
	}, agentOut, agentIn)
	var out bytes.Buffer
	exit := 0
	if !converse(o, "Do it.", to, from, &out) {
		exit = 1
	}
	<-conns
	var shown []string
	decoder := adapter.NewDecoder(Adapter{})
	for line := range bytes.Lines(out.Bytes()) {
		for _, act := range decoder.Line(line) {
			shown = append(shown, fmt.Sprint(act.Kind, " ", act.Text))
		}
	}
	return adapter.Read(Adapter{}, &out, nil, exit, prior, time.Now()), shown
}

func (a *scripted) count(s string) int { return strings.Count(strings.Join(a.heard, "\n"), s) }

func TestPermissions(t *testing.T) {
	for write, want := range map[bool][]string{
		true:  {"looked /notes", "running rm x", "ran rm x", "said DONE"},
		false: {"looked /notes", "warned refused, since it only reads: rm x", "said DONE"},
	} {
		a := &scripted{turns: [][]string{{
			`{"sessionUpdate":"tool_call","toolCallId":"1","kind":"read","title":"Read"}`,
			`ask {"toolCallId":"1","kind":"other","locations":[{"path":"/notes"}]}`,
			`{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}`,
			`{"sessionUpdate":"tool_call","toolCallId":"2","kind":"execute","title":"Shell"}`,
			`ask {"toolCallId":"2","rawInput":{"command":"rm x"}}`,
			`{"sessionUpdate":"tool_call_update","toolCallId":"2","status":"failed"}`,
			map[bool]string{true: done, false: `{"sessionUpdate":"plan"}`}[write], endTurn,
		}, {done, endTurn}}}
		out, shown := a.call(t, order{Write: write}, nil)
		if out.Reply != "DONE" || !out.Acted || !slices.Equal(shown, want) || a.count(`"always"`) > 0 || (a.count(`"no"`) == 0) != write {
			t.Errorf("write %t: %+v\n%q\n%q", write, out, shown, a.heard)
		}
	}
}

func TestEndings(t *testing.T) {
	for line, want := range map[string]ledger.Code{
		`end {"stopReason":"refusal"}`:           ledger.Refused,
		`end {"stopReason":"max_tokens"}`:        ledger.ContextFull,
		`end {"stopReason":"max_turn_requests"}`: ledger.Crashed,
		`end {"stopReason":"cancelled"}`:         ledger.Crashed,
		`die`:                                    ledger.Crashed,
		`fail {"code":-32000,"message":"Authentication required"}`:                      ledger.NoLogin,
		`fail {"code":-32603,"message":"Internal error: invalid x-api-key"}`:            ledger.NoLogin,
		`fail {"code":-32603,"message":"Internal error","data":{"details":"529 busy"}}`: ledger.Outage,
		`fail {"code":-32603,"message":"Internal error: prompt is too long"}`:           ledger.ContextFull,
	} {
		if out, _ := (&scripted{turns: [][]string{{done, line}}}).call(t, order{}, nil); out.Fault != want || out.Reply != "" || out.Session == nil {
			t.Errorf("%s: %+v", line, out)
		}
	}
	out, _ := (&scripted{turns: [][]string{{`fail {"code":-32603,"message":"Internal error: odd"}`}}}).call(t, order{}, nil)
	if out.Fault != ledger.Misconfigured || out.Detail != "odd" {
		t.Errorf("an unknown error before any answer: %+v", out)
	}
}

func TestResume(t *testing.T) {
	prior := &ledger.Session{ID: "old", Total: ledger.Usage{USD: 1}}
	turn := [][]string{{done, `{"sessionUpdate":"usage_update","cost":{"amount":1.5,"currency":"USD"}}`, endTurn}}
	const loads = `end {"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`
	// The SDK gives up once 1,024 updates wait, and a replay may be longer.
	a := &scripted{turns: turn, results: map[string]string{"initialize": loads, "session/load": strings.Repeat(done+"\n\n", 1100) + "end {}"}}
	if out, _ := a.call(t, order{Session: "old"}, prior); out.Reply != "DONE" || out.Usage.USD != 0.5 || out.Session.Total.USD != 1.5 {
		t.Errorf("after a replay: %.200q, %+v", out.Reply, out.Usage)
	}
	for _, results := range []map[string]string{nil, {"initialize": loads, "session/load": `fail {"code":-32002,"message":"Resource not found"}`}} {
		if out, _ := (&scripted{results: results}).call(t, order{Session: "old"}, prior); out.Fault != ledger.SessionLost {
			t.Errorf("with %v: %+v", results, out)
		}
	}
}

func TestSeat(t *testing.T) {
	a := &scripted{turns: [][]string{{done, endTurn}}, results: map[string]string{
		"session/new":               `end {"sessionId":"s",` + fmt.Sprintf(options, "small") + `}`,
		"session/set_config_option": `end {` + fmt.Sprintf(options, "$runtime|x|big(x)") + `}`,
	}}
	if out, shown := a.call(t, order{Model: "big", Effort: "max"}, nil); out.Model != "big" || out.Reply != "DONE" || !strings.Contains(shown[0], "effort max") {
		t.Errorf("%+v, %q", out, shown)
	}
	if out, _ := a.call(t, order{Model: "huge"}, nil); out.Fault != ledger.BadModel || out.Detail != "it has no model huge; it has small, big" {
		t.Errorf("%+v", out)
	}
}

func TestTokensOfTheLastRequestAloneAreUnknown(t *testing.T) {
	for input, want := range map[int64]int64{1000: 0, 1900: 2000} {
		out, _ := (&scripted{turns: [][]string{{
			`{"sessionUpdate":"tool_call","toolCallId":"1"}`, done, `{"sessionUpdate":"usage_update","used":1000,"cost":{"amount":0,"currency":"USD"}}`,
			fmt.Sprintf(`end {"stopReason":"end_turn","usage":{"inputTokens":%d,"outputTokens":100,"totalTokens":%d}}`, input, input+100),
		}}}).call(t, order{}, nil)
		if u := out.Usage; u.Tokens != want || (u.UnknownTokens == 1) != (want == 0) || u.UnknownUSD != 1 {
			t.Errorf("with an input of %d: %+v", input, u)
		}
	}
}
