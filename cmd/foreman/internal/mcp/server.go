// Package mcp lets another agent ask foreman for work, over the Model Context
// Protocol. Every change goes through a crew.Guest, so the user alone approves.
//
// Clients rely on the tools: fields may be added, but none changes its name or meaning.
package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
)

//go:embed instructions.txt
var instructions string

// Options is what the user gave when they set the server up. No tool changes it.
type Options struct {
	Version string
	Run     string // empty for the run of whichever branch is checked out
	From    string // the folder that the process was started in, before any -C
}

type server struct {
	Options
	sdk      *sdk.Server
	life     context.Context
	redactor func() func(string) string
	changing sync.Mutex // clients send calls side by side, and a change reads before it writes
}

// Serve speaks the protocol on stdin and stdout for the repository around the
// working directory, until the client leaves or ctx ends.
func Serve(ctx context.Context, o Options) error {
	s := &server{Options: o, life: ctx, sdk: sdk.NewServer(&sdk.Implementation{Name: "foreman", Version: o.Version}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})}
	s.sdk.AddReceivingMiddleware(showPlainLists)
	s.redactor = sync.OnceValue(func() func(string) string { return crew.Redactor(ctx, ".") })

	reads(s, "health", "Check that git, the config and the agents are ready. It calls no model and runs nothing of the repository's.", s.health)
	changes(s, "propose_goal", "Propose a goal for foreman's lead to turn into tickets, or an audit. No agent is called until the user "+
		"approves it in the dashboard, and they approve a plan's tickets after that.", proposeGoal)
	changes(s, "propose_tickets", "Propose new tickets, all or none, when you know which files each changes. "+
		"Nothing runs until the user approves them in the dashboard. An existing ticket cannot be changed.", proposeTickets)
	changes(s, "propose_pull_request", "Ask for a pull request of all that is integrated, with or without the Codex bot's gate. It reads GitHub, "+
		"but nothing is pushed or posted until the user approves it in the dashboard.", proposePull)
	reads(s, "status", "List the run's tickets and workflows, those that need someone first, with a cursor for wait.", s.status)
	reads(s, "wait", "Return the status once it differs from the cursor, or at the timeout. Use this rather than calling status again.", s.wait)
	reads(s, "result", "Read one ticket or workflow: its state, its evidence, and the report or question of its worker.", s.result)
	changes(s, "answer", "Answer the question of a ticket whose needs is \"answer\", which starts its worker again. The answer is "+
		"recorded as yours and cannot change the ticket. If the choice is the user's, ask them rather than guess.", answer)
	reads(s, "roles", "List who would be lead, author, verifier, reviewer and worker.", s.roles)
	changes(s, "set_role", "Store one role's seats in the repository's config, if the user asks for that. It changes no approved run, "+
		"is no consent to use an agent, and does not show that a model exists.", setRole)

	if err := s.sdk.Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil // a signal is how many clients end a server
}

// open is called for every request, since the checkout may be on another branch by now.
func (s *server) open(ctx context.Context, run string) (*crew.Crew, error) {
	c, err := crew.Open(ctx, ".", cmp.Or(run, s.Run))
	if c == nil && errors.Is(err, crew.ErrInput) {
		err = fmt.Errorf("%w. No tool takes a folder: the user must set this server up as foreman -C REPOSITORY mcp", err)
	}
	return c, err
}

func reads[In, Out any](s *server, name, about string, do func(context.Context, In) (Out, error)) {
	add(s, &sdk.Tool{Name: name, Description: about, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}},
		func(ctx context.Context, _ *sdk.CallToolRequest, in In) (Out, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(s.life, cancel)() // or a signal would have to sit out a wait
			return do(ctx, in)
		})
}

func changes[In, Out any](s *server, name, about string, do func(context.Context, *crew.Guest, In) (Out, error)) {
	add(s, &sdk.Tool{Name: name, Description: about, Annotations: &sdk.ToolAnnotations{DestructiveHint: new(name == "set_role")}},
		func(ctx context.Context, req *sdk.CallToolRequest, in In) (out Out, err error) {
			s.changing.Lock()
			defer s.changing.Unlock()
			c, err := s.open(ctx, "")
			if err != nil {
				return out, err
			}
			guest, err := c.Guest(clientName(req.ClientInfo()), s.From)
			if err != nil {
				return out, err
			}
			return do(ctx, guest, in)
		})
}

// add registers a tool. Its input may hold only the keys that In names, and its errors are redacted.
func add[In, Out any](s *server, tool *sdk.Tool, do func(context.Context, *sdk.CallToolRequest, In) (Out, error)) {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[goalKind]():      oneOf(implementation, audit),
		reflect.TypeFor[tickets.Kind]():  oneOf(tickets.Build, tickets.Scout),
		reflect.TypeFor[tickets.Class](): oneOf(tickets.Fast, tickets.Workhorse, tickets.Frontier),
		reflect.TypeFor[tickets.Role]():  oneOf(tickets.RoleLead, tickets.RoleAuthor, tickets.RoleVerifier, tickets.RoleReviewer, tickets.RoleWorker),
	}})
	if err != nil {
		panic(err) // In is one of this package's types
	}
	tool.InputSchema, tool.Annotations.OpenWorldHint = schema, new(tool.Name == "propose_pull_request")
	sdk.AddTool(s.sdk, tool, func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := do(ctx, req, in)
		if err != nil {
			err = errors.New(s.budget().text(err.Error(), longText))
		}
		return nil, out, err
	})
}

func oneOf[W ~string](words ...W) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, w := range words {
		s.Enum = append(s.Enum, string(w))
	}
	return s
}

// clientName is the client's own claim, and is shown to the user and to workers, so it is kept to one short word.
func clientName(info *sdk.Implementation) string {
	var name string
	if info != nil {
		name = strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
				return r
			}
			return '-'
		}, strings.ToLower(info.Name))
	}
	return cmp.Or(strings.Trim(name[:min(len(name), 32)], "-"), "unnamed")
}
