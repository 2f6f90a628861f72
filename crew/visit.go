package crew

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os/exec"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// Visit is the user's stay in one of foreman's worktrees. The caller gives Cmd a
// terminal and runs it, then calls End whatever came of that.
type Visit struct {
	Cmd *exec.Cmd
	end func(context.Context) (string, error)
}

// End gives the worktree back, and says what became of any edits.
func (v *Visit) End(ctx context.Context) (string, error) { return v.end(context.WithoutCancel(ctx)) }

// visit makes the command, which is the user's shell if it has no Argv. The command inherits
// the lock, so the workspace stays the user's even if this process is killed.
func (c *Crew) visit(w runner.Workspace, command runner.Command, held *lock.Lock) *exec.Cmd {
	if len(command.Argv) == 0 {
		command.Argv = []string{cmp.Or(site.Env(command.Env).Get("SHELL"), "/bin/sh")}
	}
	cmd := w.Terminal(command)
	cmd.ExtraFiles = append(cmd.ExtraFiles, held.File)
	return cmd
}

func (c *Crew) visitCommand(ctx context.Context, run *ledger.Run, w runner.Workspace, argv []string) (runner.Command, error) {
	env, err := perform.EnvironmentIn(ctx, w, c.site.Env, run.Terms.Config, runner.Visit)
	return runner.Command{Kind: runner.Visit, Argv: argv, Env: env}, err
}

// Try prepares a worktree at the run branch's tip for a command, or for the user's shell if argv is empty.
func (c *Crew) Try(ctx context.Context, argv []string) (*Visit, error) {
	j, run, err := c.current()
	if err = errors.Join(err, c.mayRequest()); err != nil {
		return nil, err
	}
	if run.Terms == nil {
		return nil, refuse.Input("nothing is approved yet, so there is nothing to try")
	}
	name := "run.try/" + strings.ToLower(rand.Text()[:8])
	claim := runner.Claim{Owner: run.ID + "/" + name + "/visit"}
	held, err := lock.Take(ctx, site.VisitLock(j, name))
	if err != nil {
		return nil, err
	}
	w, err := perform.BeginVisit(ctx, c.site, j, run, claim, name)
	var command runner.Command
	if err == nil {
		command, err = c.visitCommand(ctx, run, w, argv)
	}
	if err != nil {
		held.Release()
		return nil, errors.Join(err, perform.GiveUp(ctx, c.site, claim))
	}
	return &Visit{
		Cmd: c.visit(w, command, held),
		end: func(ctx context.Context) (string, error) {
			defer held.Release()
			return perform.EndVisit(ctx, c.site, w)
		},
	}, nil
}

// Takeover stops a ticket's worker and hands its worktree to the user: in the
// agent's own CLI on that conversation, or in a shell if there is none or shell is
// set. When the visit ends, the work is checked like any other.
func (c *Crew) Takeover(ctx context.Context, id string, shell bool) (v *Visit, err error) {
	j, run, err := c.current()
	if err != nil {
		return nil, err
	}
	t, err := sched.Find(run, id)
	if err = errors.Join(err, c.mayRequest()); err != nil {
		return nil, err
	}
	held, err := lock.Try(site.TakeoverLock(j, t.ID))
	if held == nil {
		return nil, cmp.Or(err, refuse.Guard("%s is taken over in another terminal", t.ID))
	}
	defer func() {
		if err != nil {
			held.Release()
		}
	}()
	if err := c.request(ctx, j, func(tx *ledger.Tx) error { return sched.Halt(tx, id) }); err != nil {
		return nil, err
	}
	var name string
	if err := c.request(ctx, j, func(tx *ledger.Tx) (err error) { name, err = sched.Takeover(tx, id, !shell); return err }); err != nil {
		return nil, err
	}
	run, err = c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) {
		return r.Job(name).Last().Dir != "" || r.Job(name).Result != nil, nil
	})
	if err != nil {
		return nil, err
	}
	job := run.Job(name)
	if job.Result != nil {
		return nil, refuse.Guard("its worktree could not be prepared: %s", job.Result.Detail)
	}
	w, err := c.site.Runner.Adopt(ctx, perform.Claim(run.ID, job))
	if err != nil {
		return nil, err
	}
	command, err := c.visitCommand(ctx, run, w, nil)
	if err != nil {
		return nil, err
	}
	return &Visit{Cmd: c.visit(w, takeoverCommand(command, run, job, w), held), end: func(ctx context.Context) (string, error) {
		held.Release()
		_, err := c.site.Follow(ctx, j, func(r *ledger.Run) (bool, error) { return r.Job(name).Result != nil, nil })
		return "your work on " + t.ID + " is saved, and goes to the checks", err
	}}, nil
}

// takeoverCommand returns the agent's interactive command if the job carries a conversation, and otherwise command.
func takeoverCommand(command runner.Command, run *ledger.Run, job *ledger.Job, w runner.Workspace) runner.Command {
	if s := job.Call.Session; s != nil {
		who, _ := run.Terms.Agent(s.Agent)
		for _, a := range run.Ticket(job.Ticket).Attempts {
			if argv, env := agent.Interactive(who, a.Seat, s, w.Lease().Dir, command.Env); a.Seat.Agent == s.Agent && argv != nil {
				command.Argv, command.Env = argv, env
			}
		}
	}
	return command
}
