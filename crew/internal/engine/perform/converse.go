package perform

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/agent/transcript"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// maxReply bounds a reply in the journal. It is parsed whole, and stays whole in its step.
const maxReply = 1 << 20

// converse gets a usable answer from the agent in at most three steps. "agent" is the call itself.
// "anew" repeats it in a new conversation, if the old one is gone or full. "again" asks once more, if the answer is malformed.
func (t *try) converse(begun start) error {
	defer t.watchCheckout()()
	whole := func() (string, error) { return t.prompt(begun) }
	session := t.session()
	out, err := t.turn("agent", session, whole, whole)
	if err == nil && needsNewConversation(out, session != nil) {
		t.res.Rebuilt = true
		out, err = t.turn("anew", nil, whole, whole)
	}
	if err != nil || out.Fault != "" {
		return cmp.Or(err, faultf(out.Fault, "%s", out.Detail))
	}
	why := t.understand(out)
	if why == nil {
		return nil
	}
	again := prompt.Again{Why: why.Error(), Reply: text.Clip(out.Reply, 64<<10)}
	out, err = t.turn("again", out.Session, again.Render, func() (_ string, err error) {
		alone := again
		if alone.Prompt, err = whole(); err != nil {
			return "", err
		}
		return alone.Render()
	})
	if err != nil || out.Fault != "" {
		return cmp.Or(err, faultf(out.Fault, "%s", out.Detail))
	}
	if why := t.understand(out); why != nil {
		return faultf(ledger.Malformed, "twice it gave no answer in the agreed form: %v", why)
	}
	return nil
}

// needsNewConversation reports whether a call failed because of its conversation, as far as can be told.
// A provider may reject a damaged history in words that foreman does not know.
func needsNewConversation(out agent.Outcome, resumed bool) bool {
	if out.Fault == ledger.ContextFull {
		return resumed || out.Answered // else the prompt alone is too long
	}
	return resumed && (out.Fault == ledger.SessionLost || out.Unrecognised)
}

// session returns the conversation to continue, if it is this seat's agent's.
func (t *try) session() *ledger.Session {
	if s := sched.SessionOf(t.Job); s != nil && (t.Kind == ledger.JobManual || s.Agent == t.Last().Seat.Agent) {
		return s
	}
	return nil
}

// turn runs one step of the agent: with the first prompt where the session can be
// resumed, else with the second. What it spent is added to the result, however it ended.
func (t *try) turn(name string, session *ledger.Session, resumed, alone func() (string, error)) (agent.Outcome, error) {
	step := t.step(name)
	who, _ := t.terms.Agent(t.Last().Seat.Agent)
	if name != "agent" && !step.Started() {
		if run, err := t.journal.Read(); err == nil && run.OverBudget(t.res.Usage) {
			return agent.Outcome{}, faultf(ledger.OverBudget, "the budget was reached")
		}
	}
	heard := t.listen(step, who)
	defer t.probe(step, who)(false)
	exit, err := t.execute(name, runner.Agent, func(env site.Env) (runner.Command, error) {
		t.restoreConversation(session)
		return t.agentCommand(env, who, name, session, resumed, alone)
	})
	if err != nil || exit.Started.IsZero() && exit.End == runner.Stopped {
		heard(false)
		return agent.Outcome{}, cmp.Or(err, t.cutShort(exit))
	}
	if exit.End == runner.NotStarted {
		heard(false)
		return agent.Outcome{Fault: ledger.Misconfigured, Detail: exit.Detail}, nil
	}
	out, err := readOutcome(step, who, exit, session)
	heard(err == nil && out.Fault == "")
	if err != nil {
		return out, err
	}
	t.account(&out, who)
	t.saveConversation(out.Session)
	switch {
	case out.Fault.Passing(): // if time ran out, that was while it waited for its provider
	case exit.End == runner.TimedOut:
		out.Fault, out.Detail, out.Unrecognised = ledger.TimedOut, exit.Detail, false
	case exit.End == runner.Stalled && out.Session != nil && agent.CapabilitiesOf(who).RetriesSilently:
		out.Fault, out.Detail, out.Unrecognised = ledger.Outage, "its model does not answer: "+exit.Detail, false
	case exit.End == runner.Stalled:
		out.Fault, out.Detail, out.Unrecognised = ledger.Stalled, exit.Detail, false
	}
	return out, cmp.Or(t.cutShort(exit), t.outOfSpace(out.Detail), starved(out))
}

func readOutcome(step runner.Step, who ledger.Agent, exit runner.Exit, session *ledger.Session) (agent.Outcome, error) {
	var streams [2]*os.File
	for i, path := range []string{step.Stdout(), step.Stderr()} {
		f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
		if err != nil {
			return agent.Outcome{}, err
		}
		defer func() { _ = f.Close() }()
		streams[i] = f
	}
	return agent.Read(agent.ProtocolOf(who), streams[0], streams[1], exit.Code, session, exit.Ended.Local()), nil
}

func (t *try) account(out *agent.Outcome, who ledger.Agent) {
	if out.Session != nil {
		out.Session.Agent, out.Session.Dir = who.Name, t.dir()
		t.res.Session = out.Session
	}
	if price, ok := t.config.PriceOf(t.Last().Seat); ok {
		out.Usage = out.Usage.Priced(price)
	}
	t.res.Usage = t.res.Usage.Plus(out.Usage)
	t.res.Model, t.res.Acted, t.res.Resets = cmp.Or(out.Model, t.res.Model), t.res.Acted || out.Acted, out.Resets
	t.res.OnlyModel, t.res.Family = out.OnlyModel, out.Family
	t.res.Reply = cmp.Or(text.Clip(out.Reply, maxReply), t.res.Reply)
}

func (t *try) agentCommand(env site.Env, who ledger.Agent, name string, session *ledger.Session, resumed, alone func() (string, error)) (runner.Command, error) {
	c := t.callConfig()
	call := agent.Call{
		Agent: who, Seat: t.Last().Seat, Write: t.Call.Write, Machine: t.workspace.Machine(), Dir: t.dir(), Session: session,
		Scratch: t.scratch(name), Cache: t.workspace.Lease().Cache,
		Read: []string{t.materialDir()}, Shell: c.Shell, Network: c.Network, Review: t.Call.Review,
		Services: c.Services, Checks: t.runsTests(),
		Env: env.With("FOREMAN_ROLE", string(t.Call.Role)).With("FOREMAN_TICKET", cmp.Or(t.Ticket, t.Flow)).
			With("FOREMAN_ATTEMPT", strconv.Itoa(cmp.Or(t.Attempt, len(t.Tries)))),
	}
	if ticket := t.ticket(); ticket != nil {
		call.Allow = slices.Concat(c.Gates, ticket.Gates, c.Allow)
	}
	if err := t.addOwn(&call); err != nil {
		return runner.Command{}, err
	}
	if err := errors.Join(call.Machine.MkdirAll(call.Scratch), call.Machine.MkdirAll(t.materialDir())); err != nil {
		return runner.Command{}, err
	}
	var p agent.Process
	for _, render := range []func() (string, error){resumed, alone} {
		var err error
		if call.Prompt, err = render(); site.DiskFull(err) {
			return runner.Command{}, err
		} else if err != nil {
			return runner.Command{}, faultf(ledger.Broken, "%v", err)
		}
		if p, err = agent.Prepare(call); err != nil {
			return runner.Command{}, faultf(ledger.Misconfigured, "%v", err)
		}
		if p.Resumed || name != "again" {
			break
		}
	}
	return runner.Command{Argv: p.Argv, Env: p.Env, Stdin: p.Stdin, Format: string(p.Protocol), Timeout: t.Call.Timeout, Stall: c.Stall}, nil
}

// listen records that a worker has received its messages, as soon as its output shows the model at work.
// The caller ends it with the returned function, and passes true if the turn succeeded, which proves the same.
func (t *try) listen(step runner.Step, who ledger.Agent) func(proved bool) {
	undelivered := t.Purpose == ledger.ForWork && slices.ContainsFunc(t.ticket().Messages, func(m ledger.Message) bool {
		return m.Attempt == t.Attempt && !m.Delivered
	})
	if !undelivered {
		return func(bool) {}
	}
	return t.onceAtWork(step, who, func() {
		_ = t.journal.Update(func(tx *ledger.Tx) error { // at worst the message shows as not delivered, and is sent again
			tx.Add(&ledger.TicketHeard{Ticket: t.Ticket, Attempt: t.Attempt})
			return nil
		})
	})
}

// onceAtWork calls record when a step's output first shows the model at work, or else when the returned function is passed true.
func (t *try) onceAtWork(step runner.Step, who ledger.Agent, record func()) func(proved bool) {
	ctx, cancel := context.WithCancel(t.ctx)
	done := make(chan bool, 1)
	go func() {
		heard := false
		_ = transcript.New(step, 0).Follow(ctx, func(a ledger.Activity) {
			if !heard && a.Kind != ledger.Warned && (a.Kind != ledger.Printed || !agent.CapabilitiesOf(who).ReportsActivity) {
				heard = true
				record()
				cancel()
			}
		})
		done <- heard
	}()
	return func(proved bool) {
		cancel()
		if heard := <-done; !heard && proved {
			record()
		}
	}
}
