package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestMCP runs testdata/mcp, in which the SDK's client talks to the real program. It adds these commands:
//
//	connect ARG...     starts foreman mcp in the present folder, in place of any earlier server
//	tools              prints the list of tools
//	call TOOL [JSON]   prints the result; with !, the call must be a tool error, which goes to stderr
//	begin TOOL [JSON]  starts a call, and finish prints its result
//	keep NAME PATH     sets a variable to a value of the JSON on stdout
//
// JSON may be @FILE, and $NAME in it is expanded.
func TestMCP(t *testing.T) {
	t.Parallel()
	p := scriptParams(t, "testdata/mcp")
	withMCPClient(t, &p)
	testscript.Run(t, p)
}

func withMCPClient(t *testing.T, p *testscript.Params) {
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		env.Values[clientKey{}] = &client{ctx: t.Context()}
		return setUp(env)
	}
	on := func(do func(*client, *testscript.TestScript, bool, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, neg bool, args []string) {
			c, _ := ts.Value(clientKey{}).(*client)
			do(c, ts, neg, args)
		}
	}
	maps.Copy(p.Cmds, map[string]func(*testscript.TestScript, bool, []string){
		"connect": on((*client).connect), "tools": on((*client).tools), "call": on((*client).call),
		"begin": on((*client).begin), "finish": on((*client).finish), "keep": cmdKeep,
	})
}

type clientKey struct{}

type client struct {
	ctx     context.Context
	session *sdk.ClientSession
	pending chan called
}

type called struct {
	result *sdk.CallToolResult
	err    error
}

func (c *client) connect(ts *testscript.TestScript, _ bool, args []string) {
	if c.session != nil {
		ts.Check(c.session.Close()) // an error unless the server exits with 0 when its stdin closes
	}
	cmd := exec.Command("foreman", append([]string{"mcp"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for name := range strings.FieldsSeq("WORK HOME PATH GORACE GIT_CONFIG_NOSYSTEM GIT_CEILING_DIRECTORIES FOREMAN_ROLE FOREMAN_STEP GH_TOKEN GH_REPO GITHUB_API_URL") {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "Test Client\n"}, nil).
		Connect(c.ctx, &sdk.CommandTransport{Command: cmd, TerminateDuration: patience}, nil)
	ts.Check(err)
	c.session = session
	ts.Defer(func() { _ = session.Close() })
}

func (c *client) tools(ts *testscript.TestScript, _ bool, _ []string) {
	list, err := c.session.ListTools(c.ctx, nil)
	ts.Check(err)
	for _, tool := range list.Tools {
		fmt.Fprintf(ts.Stdout(), "%s read-only=%t\n", tool.Name, tool.Annotations.ReadOnlyHint)
	}
}

func (c *client) call(ts *testscript.TestScript, neg bool, args []string) {
	c.begin(ts, false, args)
	c.finish(ts, neg, nil)
}

func (c *client) begin(ts *testscript.TestScript, _ bool, args []string) {
	input := "{}"
	if len(args) > 1 {
		input = args[1]
	}
	if file, ok := strings.CutPrefix(input, "@"); ok {
		input = ts.ReadFile(file)
	}
	params := &sdk.CallToolParams{Name: args[0], Arguments: json.RawMessage(os.Expand(input, ts.Getenv))}
	session, done := c.session, make(chan called, 1)
	c.pending = done
	go func() {
		result, err := session.CallTool(c.ctx, params)
		done <- called{result, err}
	}()
}

func (c *client) finish(ts *testscript.TestScript, neg bool, _ []string) {
	got := <-c.pending
	ts.Check(got.err)
	content, ok := got.result.Content[0].(*sdk.TextContent)
	switch {
	case !ok || got.result.IsError != neg || (got.result.StructuredContent == nil) != neg:
		ts.Fatalf("isError is %t: %+v", got.result.IsError, got.result.Content[0])
	case len(content.Text) > 48<<10:
		ts.Fatalf("the result is %d bytes", len(content.Text))
	case neg:
		fmt.Fprintln(ts.Stderr(), content.Text)
	default:
		fmt.Fprintln(ts.Stdout(), content.Text)
	}
}

func cmdKeep(ts *testscript.TestScript, _ bool, args []string) {
	value, err := lookup(json.RawMessage(ts.ReadFile("stdout")), args[1])
	ts.Check(err)
	ts.Setenv(args[0], value)
}
