package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := a.command("logs ID", "Print what a ticket's or workflow's agents and gates did", cobra.ExactArgs(1), a.forPeople(func(ctx context.Context, args []string) error {
		p := &logPrinter{app: a, id: args[0], logs: map[string]*crew.Log{}}
		if !follow {
			_, _, err := p.catchUp()
			if err == nil && len(p.logs) == 0 {
				a.sayf("%s has no logs: nothing of it has run, or foreman clean has removed them.", p.id)
			}
			return err
		}
		if err := p.follow(ctx); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}))
	cmd.Long = "Print every step of every attempt, in order. ID may also be a workflow, a job that a message\nnames, or \"baseline\". With --json there is one object a line."
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until it stops")
	return cmd
}

// logPrinter prints the steps of one ticket, workflow or job.
type logPrinter struct {
	*app
	id   string
	logs map[string]*crew.Log // nil for a step that has been printed whole
	last string               // the step whose heading was printed last
}

// jobs returns the jobs that are meant, and whether more may come.
func (p *logPrinter) jobs(v *crew.View) (jobs []*ledger.Job, moving bool, err error) {
	r := v.Run
	switch t, f := r.Ticket(p.id), r.Flow(p.id); {
	case t != nil:
		for _, a := range t.Attempts {
			jobs = append(jobs, a.Jobs...)
		}
		return jobs, t.State.Moving() && v.Active, nil
	case f != nil:
		return f.Jobs, f.End == nil && v.Active, nil
	case r.Job(p.id) != nil:
		return []*ledger.Job{r.Job(p.id)}, false, nil
	case p.id == "baseline" && r.BaselineJob() != nil:
		return []*ledger.Job{r.BaselineJob()}, false, nil
	}
	return nil, false, badInput("run %s has no ticket %q; foreman status lists them", r.ID, p.id)
}

// catchUp prints what is new. It returns the run, with the jobs that are running if anything may still come.
func (p *logPrinter) catchUp() (run *ledger.Run, running []*ledger.Job, err error) {
	v, err := p.view()
	if err != nil {
		return nil, nil, err
	}
	jobs, moving, err := p.jobs(v)
	for _, j := range jobs {
		for _, s := range p.crew.Steps(v.Run, j) {
			if err := p.step(j, s); err != nil {
				return nil, nil, err
			}
		}
	}
	running = slices.DeleteFunc(slices.Clone(jobs), func(j *ledger.Job) bool { return !j.Running() })
	if len(running) == 0 && !moving {
		return nil, nil, err
	}
	return v.Run, running, err
}

func (p *logPrinter) follow(ctx context.Context) error {
	changed, err := p.crew.Watch(ctx)
	for err == nil {
		var run *ledger.Run
		var running []*ledger.Job
		run, running, err = p.catchUp()
		if run == nil {
			break
		}
		err = p.followJobs(ctx, run, running, changed)
	}
	return err
}

// followJobs prints the jobs' output until the run changes.
func (p *logPrinter) followJobs(ctx context.Context, run *ledger.Run, jobs []*ledger.Job, changed <-chan struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	printed, err := p.crew.WatchJobs(ctx, run, jobs)
	for err == nil {
		if _, _, err = p.catchUp(); err != nil {
			break
		}
		select {
		case <-printed:
		case <-changed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func (p *logPrinter) step(j *ledger.Job, s crew.Step) error {
	log, seen := p.logs[s.Name]
	if !seen {
		log = s.Log(0)
		p.logs[s.Name] = log
		p.heading(j, s)
	} else if log == nil {
		return nil
	}
	var printErr error
	ended, err := log.Read(func(act ledger.Activity) {
		p.heading(j, s)
		printErr = errors.Join(printErr, p.activity(s, act))
	})
	if ended {
		p.logs[s.Name] = nil
	}
	return errors.Join(err, printErr)
}

func (p *logPrinter) heading(j *ledger.Job, s crew.Step) {
	if p.last == s.Name || p.json {
		return
	}
	what := s.Label
	switch seat := j.Tries[s.Try-1].Seat; {
	case s.Setup:
	case s.Command != "":
		what = s.Command
	case !seat.IsZero():
		what = fmt.Sprintf("%s %s", j.Call.Role, seat)
	}
	p.last = s.Name
	p.printf("== %s: %s", j.Name, what)
}

func (p *logPrinter) activity(s crew.Step, act ledger.Activity) error {
	if p.json {
		return printJSON(p.app, struct {
			Step   string              `json:"step"`
			Kind   ledger.ActivityKind `json:"kind"`
			Text   string              `json:"text"`
			Output string              `json:"output,omitempty"`
			Exit   *int                `json:"exit,omitempty"`
		}{s.Name, act.Kind, act.Text, act.Output, act.Exit})
	}
	switch act.Kind {
	case ledger.Said, ledger.Printed:
		p.printf("%s", act.Text)
	case ledger.Running:
		p.printf("$ %s", act.Text)
	case ledger.Ran:
		for line := range strings.Lines(act.Output) {
			p.printf("  %s", strings.TrimSuffix(line, "\n"))
		}
		if act.Exit != nil {
			p.printf("  [exit %d]", *act.Exit)
		}
	default:
		p.printf("%s: %s", act.Kind, act.Text)
	}
	return nil
}
