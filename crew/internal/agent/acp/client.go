package acp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/foreman/foreman/ledger"
)

// Word is the first argument of a foreman process that is to be a client.
const Word = "__acp"

// order is the call that a client is to make. The prompt comes on its stdin.
type order struct {
	Argv          []string
	Dir           string
	Write         bool
	Model, Effort string
	Session       string
	Rewrites      string // see rewrite

	rewrite *rewrite
}

// exitGrace is how long an agent has to save its conversation and leave, once its input is closed.
const exitGrace = 10 * time.Second

// Main is a client's main: it makes the call in the order file, and returns its exit code.
func Main(orderFile string) int {
	var o order
	data, err := os.ReadFile(orderFile)
	if err == nil {
		err = json.Unmarshal(data, &o)
	}
	code := 1
	if err == nil {
		code, err = o.run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return code
}

// run starts the agent for one turn. If the agent dies before the turn ends, the exit code is the agent's.
func (o order) run() (code int, err error) {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return 1, err
	}
	o.rewrite = watchRewrite(o.Rewrites)
	defer o.rewrite.undo()
	// The agent's children may hold its output open after it has died, so Wait must not wait for that.
	cmd := exec.Command(o.Argv[0], o.Argv[1:]...)
	from, out := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, os.Stderr, time.Second
	to, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 1, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // how it ended is in its ProcessState
		_ = out.Close()
		close(exited)
	}()
	ended := converse(o, string(prompt), to, from, os.Stdout)
	_ = to.Close()
	select {
	case <-exited:
	case <-time.After(exitGrace): // the step's supervisor ends what is left
		return 0, nil
	}
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case ended:
		return 0, nil
	case status.Signaled():
		return 128 + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

// client is foreman's side of one connection.
type client struct {
	order
	conn  *sdk.Connection
	erred atomic.Bool // the agent has answered with an error, so the next one is not the SDK's own

	mu       sync.Mutex
	out      *json.Encoder
	prompted bool                    // updates before that only replay an old conversation
	kinds    map[string]sdk.ToolKind // of the tool calls that have not ended
	refused  bool                    // a request was refused, and the agent has said nothing since
}

// converse has one turn with an agent, and prints its events to out. It returns false if the agent hung up first.
func converse(o order, prompt string, to io.Writer, from io.Reader, out io.Writer) (ended bool) {
	c := &client{order: o, out: json.NewEncoder(out), kinds: map[string]sdk.ToolKind{}}
	c.out.SetEscapeHTML(false)
	rest, pass := io.Pipe()
	c.conn = sdk.NewConnection(c.answer, to, rest)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	go c.listen(from, pass)

	if err := c.turn(context.Background(), prompt); c.hungUp(err) {
		return false
	} else if err != nil {
		c.print(event{Failure: failureOf(err)})
	}
	return true
}

// hungUp reports whether err says only that the agent has gone. Its output ends within a moment of its input.
func (c *client) hungUp(err error) bool {
	if _, ok := errors.AsType[*sdk.RequestError](err); !ok || c.erred.Load() {
		return false
	}
	select {
	case <-c.conn.Done():
		return true
	case <-time.After(exitGrace):
		return false
	}
}

func (c *client) print(e event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.out.Encode(e) // with no closing event, the call counts as failed
}

// listen prints the agent's updates, and passes every other message to the SDK.
// The SDK would end the connection at a very long update, or at a burst of them.
func (c *client) listen(from io.Reader, pass io.WriteCloser) {
	defer pass.Close()
	for in := bufio.NewReader(from); ; {
		line, err := in.ReadBytes('\n')
		var m struct {
			Method string
			Error  *sdk.RequestError
			Params struct{ Update json.RawMessage }
		}
		if _ = json.Unmarshal(line, &m); m.Method == sdk.ClientMethodSessionUpdate {
			c.hear(m.Params.Update)
		} else {
			c.erred.CompareAndSwap(false, m.Error != nil)
			_, _ = pass.Write(line) // the SDK reads until this is closed
		}
		if err != nil {
			return
		}
	}
}

func (c *client) hear(raw json.RawMessage) {
	var u update
	_ = json.Unmarshal(raw, &u) // a field of another type is left zero
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.prompted || u.Type == "available_commands_update":
		return
	case u.Type == messageChunk && u.text() != "":
		c.refused = false
	case u.ended():
		delete(c.kinds, u.ID)
	case u.Kind != "":
		c.kinds[u.ID] = u.Kind
	}
	_ = c.out.Encode(struct {
		Update json.RawMessage `json:"update"`
	}{raw})
}

// answer takes the agent's requests. foreman offers it no files or terminals, so it uses its own tools.
func (c *client) answer(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var asked struct {
		ToolCall update
		Options  []sdk.PermissionOption
	}
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	call := asked.ToolCall
	c.mu.Lock()
	if call.Kind == "" || call.Kind == sdk.ToolKindOther { // as when it asks about the folder that a tool is to read
		call.Kind, call.Title = c.kinds[call.ID], ""
	}
	allowed := c.Write || slices.Contains([]sdk.ToolKind{sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink}, call.Kind)
	c.refused = c.refused || !allowed
	c.mu.Unlock()

	// An answer of "always" would be saved in the user's settings.
	want := sdk.PermissionOptionKindAllowOnce
	if call.Type, call.Content = toolUpdate, nil; allowed {
		c.print(event{Update: &call})
	} else {
		want = sdk.PermissionOptionKindRejectOnce
		c.print(event{Refused: &call})
	}
	outcome := sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{}}
	if i := slices.IndexFunc(asked.Options, func(o sdk.PermissionOption) bool { return o.Kind == want }); i >= 0 {
		outcome = sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: asked.Options[i].OptionId}}
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

// Some agents end their turn at a refusal. They are asked to go on, at most this often.
const (
	maxNudges = 3
	nudge     = "That was refused, because your role only reads. Go on with your tools for reading and searching, and then give your answer."
)

func (c *client) turn(ctx context.Context, prompt string) error {
	hello, err := sdk.SendRequest[sdk.InitializeResponse](c.conn, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: 1})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != 1 {
		return &failure{ledger.Misconfigured, fmt.Sprintf("it speaks version %d of the Agent Client Protocol, and foreman speaks version 1", hello.ProtocolVersion)}
	}
	s, err := c.open(ctx, hello.AgentCapabilities)
	if err == nil {
		err = c.takeSeat(ctx, &s)
	}
	if err != nil {
		return err
	}
	c.rewrite.undo()
	c.print(event{Session: string(s.SessionId), Model: currentModel(s.ConfigOptions)})
	for nudges := 0; ; nudges++ {
		c.mu.Lock()
		c.prompted, c.refused = true, false
		c.mu.Unlock()
		end, err := sdk.SendRequest[sdk.PromptResponse](c.conn, ctx, sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: s.SessionId, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
		if err != nil {
			return err
		}
		c.mu.Lock()
		c.prompted = false
		gaveUp := c.refused
		c.mu.Unlock()
		c.print(event{End: &ending{end.StopReason, end.Usage}})
		if !gaveUp || nudges == maxNudges {
			return nil
		}
		prompt = nudge
	}
}

// open starts a conversation, or takes up the old one.
func (c *client) open(ctx context.Context, can sdk.AgentCapabilities) (sdk.NewSessionResponse, error) {
	if c.Session == "" {
		return sdk.SendRequest[sdk.NewSessionResponse](c.conn, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: c.Dir, McpServers: []sdk.McpServer{}})
	}
	method := sdk.AgentMethodSessionResume
	if can.SessionCapabilities.Resume == nil {
		if method = sdk.AgentMethodSessionLoad; !can.LoadSession {
			return sdk.NewSessionResponse{}, &failure{ledger.SessionLost, "it cannot continue a conversation"}
		}
	}
	// Both methods take and give the same fields.
	id := sdk.SessionId(c.Session)
	old, err := sdk.SendRequest[sdk.LoadSessionResponse](c.conn, ctx, method, sdk.LoadSessionRequest{SessionId: id, Cwd: c.Dir, McpServers: []sdk.McpServer{}})
	if err != nil && !c.hungUp(err) {
		f := failureOf(err)
		f.Code = cmp.Or(f.Code, ledger.SessionLost)
		err = f
	}
	return sdk.NewSessionResponse{SessionId: id, ConfigOptions: old.ConfigOptions}, err
}
