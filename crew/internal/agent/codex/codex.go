// Package codex is the adapter for `codex exec --json`. It asks Codex's app server about the account.
package codex

import (
	"errors"
	"fmt"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Adapter is the adapter for Codex.
type Adapter struct{}

// Capabilities implements adapter.Adapter.
func (Adapter) Capabilities() adapter.Capabilities {
	return adapter.Capabilities{ReportsActivity: true, Confinable: true, ReaderHasShell: true, ReviewMode: true}
}

// CanResume implements adapter.Adapter. A session resumes in any folder.
func (Adapter) CanResume(s ledger.Session, _ string) bool { return adapter.IsUUID(s.ID) }

// NewStream implements adapter.Adapter.
func (Adapter) NewStream() adapter.Stream { return &stream{} }

// Prepare implements adapter.Adapter.
func (a Adapter) Prepare(c adapter.Call, p *adapter.Process) error {
	if c.OnlyAllowed() {
		return errors.New("its sandbox does not work on this machine, and it cannot be held to a list of commands: " +
			"see `foreman doctor`, or set `shell: open`")
	}
	p.Argv = append(p.Argv, "exec", "--json", "-C", withRealParent(c.Machine, c.Dir))
	// The user's rules may forbid commands. But one that allows a command lifts it out of the sandbox, unless that hides some path.
	liftable := len(c.Own.Hidden) == 0 && (!c.Write || c.Confined())
	if liftable || !slices.ContainsFunc(c.Own.Denials, a.Obeys) {
		p.Argv = append(p.Argv, "--ignore-rules")
	}
	if err := inherit(c, p); err != nil {
		return err
	}
	p.Argv = append(p.Argv, seatFlags(c.Seat)...)
	configure(p, "agents.enabled=false",
		"allow_login_shell=false", // a profile may replace PATH
		`approval_policy="never"`,
		"features.unbounded_connection_retries=false",
		"features.memories=false", // they would carry a worker's words to its verifier
		"features.goals=false",    // a goal starts turns of its own
	)
	// A worktree inherits the user's trust in the repository, and with it hooks and MCP servers.
	untrusted := adapter.QuoteTOML(c.Dir) + `={trust_level="untrusted"}`
	if resolved, err := c.Machine.EvalSymlinks(c.Dir); err == nil && resolved != c.Dir {
		untrusted += "," + adapter.QuoteTOML(resolved) + `={trust_level="untrusted"}`
	}
	configure(p, "projects={"+untrusted+"}")

	// Its sandbox does not work in a container. A reader that writes there only voids its own answer.
	if c.Write && !c.Confined() || c.Agent.Contained {
		p.Argv = append(p.Argv, "-s", "danger-full-access")
	} else if err := confine(c, p); err != nil {
		return err
	}

	// Every flag comes before the subcommand, which refuses some of them.
	switch r := c.Review; {
	case r != nil:
		target, err := reviewTarget(r, c.Prompt)
		if err != nil {
			return err
		}
		if target != "-" && c.Prompt != "" {
			configure(p, "developer_instructions="+adapter.QuoteTOML(c.Prompt))
		}
		if c.Seat.Model != "" {
			configure(p, "review_model="+adapter.QuoteTOML(c.Seat.Model))
		}
		p.Argv, p.Stdin = append(p.Argv, "review", target), ""
		if target != "-" {
			return nil
		}
	case c.Session != nil:
		p.Argv = append(p.Argv, "resume", c.Session.ID, "-")
	default:
		p.Argv = append(p.Argv, "-")
	}
	var err error
	p.Stdin, _, err = c.Stdin(adapter.PromptHandling{Unrun: c.Own.Denied(ledger.DenyRun)}) // it loads no instructions from a project that it does not trust
	return err
}

// configure overrides keys of Codex's config. Each setting is KEY=VALUE, in TOML.
func configure(p *adapter.Process, settings ...string) {
	for _, setting := range settings {
		p.Argv = append(p.Argv, "-c", setting)
	}
}

// reviewTarget returns the argument that names what to review.
func reviewTarget(r *ledger.CodexReview, prompt string) (string, error) {
	var args []string
	if r.Base != "" {
		args = append(args, "--base="+r.Base)
	}
	if r.Commit != "" {
		args = append(args, "--commit="+r.Commit)
	}
	if r.Uncommitted {
		args = append(args, "--uncommitted")
	}
	if len(args) == 0 && prompt != "" {
		args = append(args, "-")
	}
	if len(args) != 1 {
		return "", fmt.Errorf("a review has one target, not %d", len(args))
	}
	return args[0], nil
}

func seatFlags(seat tickets.Seat) (args []string) {
	if seat.Model != "" {
		args = append(args, "-m", seat.Model)
	}
	if seat.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+adapter.QuoteTOML(seat.Effort))
	}
	return args
}

// Interact implements adapter.Interactor.
func (Adapter) Interact(c adapter.Call, p *adapter.Process) {
	if c.Session != nil {
		p.Argv = append(p.Argv, "resume", c.Session.ID)
	}
	p.Argv = slices.Concat(p.Argv, []string{"-C", c.Dir}, seatFlags(c.Seat))
}
