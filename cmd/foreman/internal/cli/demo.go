package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/demo"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui"
)

func (a *app) demoCommand() *cobra.Command {
	var headless bool
	var dir string
	cmd := a.bareCommand("demo", "See the whole job on a sample repository, with scripted agents", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		if !headless && (!isTerminal(os.Stdin) || !isTerminal(os.Stdout)) {
			return badInput("the demo's dashboard needs a terminal; without one, give --headless")
		}
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE) // a closed terminal or pipe must not skip the tidying
		defer stop()
		err := a.demo(ctx, dir, headless)
		if dir == "" && ctx.Err() != nil && exitCode(err) == exitStopped {
			return context.Canceled // there is no run left to resume
		}
		return err
	})
	cmd.Long = "Make a small sample repository, and run the real scheduler, worktrees, gates and dashboard on it.\n" +
		"Only the agents are scripted: no account is used, and the costs shown are made up.\n" +
		"Press a then y to approve, answer the ticket that asks a question, and press L to land.\n" +
		"On the landing sheet, space leaves a ticket out."
	cmd.Flags().BoolVar(&headless, "headless", false, "with no dashboard: approve, answer and land, and print what happens")
	cmd.Flags().StringVar(&dir, "dir", "", "make the repository in `D`, which must be new or empty, and keep it")
	return cmd
}

func (a *app) demo(ctx context.Context, keep string, headless bool) (err error) {
	dir, temp := keep, ""
	if keep == "" {
		if temp, err = os.MkdirTemp("", "foreman-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
		dir = filepath.Join(temp, "tally")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if headless {
		if err := demo.Hurry(); err != nil {
			return err
		}
	}
	asked, err := demo.Create(ctx, dir)
	if errors.Is(err, demo.ErrNotEmpty) {
		return badInput("--dir: %v", err)
	} else if err = cmp.Or(err, os.Chdir(dir)); err != nil {
		return err
	}
	if a.err = (&labelled{w: a.err}); !a.json {
		a.out = &labelled{w: a.out}
	}
	if a.crew, err = crew.Open(ctx, dir, ""); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, a.endDemo(context.WithoutCancel(ctx), keep)) }()
	if err := errors.Join(a.crew.Consent(ctx, "codex"), a.crew.Propose(ctx, asked, demo.Goal, "demo")); err != nil {
		return err
	}
	if headless {
		return a.playDemo(ctx)
	}
	return tui.Run(ctx, a.crew, tui.Options{Banner: demo.Banner})
}

// playDemo takes the user's part.
func (a *app) playDemo(ctx context.Context) error {
	a.yes = true
	a.sayf("%s. The scheduler, worktrees, gates and commits are real.\n", demo.Banner)
	v, err := a.work(ctx, crew.Approval{}, nil)
	if err != nil {
		return err
	}
	if v.Run.Ticket(demo.Asker).State == ledger.NeedsUser {
		a.sayf("\nAnswering as you would: foreman tell %s %q", demo.Asker, demo.Answer)
		if err := a.crew.Tell(ctx, demo.Asker, demo.Answer); err != nil {
			return err
		}
		if v, err = a.followTickets(ctx); err != nil {
			return err
		}
	}
	if !a.json {
		sections(a.out, v.Digest()...)
	}
	if err := outcome(v, nil); err != nil {
		return err
	}
	a.sayf("\nLanding one ticket first, with what it comes after: foreman land %s", demo.First)
	out := a.out
	a.out = io.Discard // the result is that of the last landing
	err = a.land(ctx, false, "", demo.First)
	if a.out = out; err != nil {
		return err
	}
	a.sayf("\nAnd now the rest: foreman land")
	return a.land(ctx, false, "")
}

// endDemo leaves no process behind. A repository that is kept can be taken up where it stopped.
func (a *app) endDemo(ctx context.Context, kept string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	v, err := a.crew.View()
	if err == nil && v.Active {
		if err = a.crew.Pause(ctx); err == nil {
			v, err = a.crew.View() // pausing may have started a scheduler
		}
	}
	for ; err == nil && v.Scheduler != 0; time.Sleep(10 * time.Millisecond) { // with no work, it is leaving already
		if v, err = a.crew.View(); err == nil {
			err = ctx.Err()
		}
	}
	if kept != "" {
		a.sayf("The repository is kept. Look around with foreman -C %s; its agents stay scripted.", kept)
	} else {
		a.sayf(`The sample repository is removed. In one of your own, try foreman doctor, then foreman do "a small job".`)
	}
	return err
}

// enterDemo keeps a command that is given in a demo's repository to the demo's agents and settings.
func (a *app) enterDemo() error {
	inside, err := demo.Enter()
	if inside {
		a.banner = demo.Banner
	}
	if inside && !a.json {
		a.sayf("%s", demo.Banner)
	}
	return err
}

// labelled marks every line, so that none can be quoted as a real agent's work or cost.
type labelled struct {
	w       io.Writer
	midLine bool
}

func (l *labelled) Write(p []byte) (int, error) {
	var out []byte
	for line := range bytes.Lines(p) {
		if !l.midLine && line[0] != '\n' {
			out = append(out, "[scripted] "...)
		}
		out, l.midLine = append(out, line...), line[len(line)-1] != '\n'
	}
	_, err := l.w.Write(out)
	return len(p), err
}
