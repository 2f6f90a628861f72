package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// pulseTail is how much of the end of a stream is enough to say what it is doing.
const pulseTail = 32 << 10

// Pulse is what a running job is doing.
type Pulse struct {
	Command string // of a gate or a setup step; empty while an agent runs

	recent [maxSteps]Step // an array, so that pulses can be compared
	count  int
}

// maxSteps is how many of a job's last steps a Pulse holds.
const maxSteps = 12

// Step is one thing that a job said or did.
type Step struct {
	Kind   ledger.ActivityKind
	Text   string // one short line, safe for a terminal
	Failed bool   // it is a command that ended badly
}

// Steps returns the last steps, oldest first.
func (p Pulse) Steps() []Step { return p.recent[:p.count] }

// After returns the pulse with more steps. A command's end takes the place of its start.
func (p Pulse) After(activities ...ledger.Activity) Pulse {
	for _, a := range activities {
		step := Step{a.Kind, text.Line(text.Clip(a.Text, 400)), a.Exit != nil && *a.Exit != 0}
		if i := slices.Index(p.Steps(), Step{Kind: ledger.Running, Text: step.Text}); i >= 0 && a.Kind == ledger.Ran {
			p.recent[i] = step
			continue
		}
		if p.count == maxSteps {
			p.count = copy(p.recent[:], p.recent[1:])
		}
		p.recent[p.count] = step
		p.count++
	}
	return p
}

// Edits is what a live writer has changed so far.
type Edits struct {
	Tree    string
	Changes []verify.Change
}

// Monitor follows all the running jobs of a run. It is safe for concurrent use.
type Monitor struct {
	crew           *crew.Crew
	run            atomic.Pointer[ledger.Run]
	aimed, touched chan struct{}

	mu    sync.Mutex
	stale []*ledger.Job // writers that may have edited since they were last pictured, oldest first
}

// NewMonitor returns a Monitor that follows nothing yet.
func NewMonitor(c *crew.Crew) *Monitor {
	return &Monitor{crew: c, aimed: make(chan struct{}, 1), touched: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Aim gives the monitor the run's latest state.
func (m *Monitor) Aim(run *ledger.Run) { m.run.Store(run); signal(m.aimed) }

type follower struct {
	step  string
	log   *crew.Log
	pulse Pulse
}

// Pulses shows, by job, what each running job is doing whenever that changes, until ctx ends.
func (m *Monitor) Pulses(ctx context.Context, show func(map[string]Pulse)) {
	var (
		watched   []*ledger.Job
		printed   <-chan struct{}
		unwatch   = func() {}
		followers map[string]*follower
		shown     map[string]Pulse
	)
	defer func() { unwatch() }()
	for {
		select {
		case <-m.aimed:
		case <-printed:
		case <-ctx.Done():
			return
		}
		run := m.run.Load()
		jobs := slices.DeleteFunc(slices.Clone(run.Jobs), func(j *ledger.Job) bool { return !j.Running() })
		if !slices.EqualFunc(jobs, watched, func(a, b *ledger.Job) bool { return a.JobSpec == b.JobSpec && len(a.Tries) == len(b.Tries) }) {
			unwatch()
			watched, printed = jobs, nil
			if len(jobs) > 0 {
				watch, cancel := context.WithCancel(ctx)
				unwatch = cancel
				printed, _ = m.crew.WatchJobs(watch, run, jobs) // without a watch, rows still follow the journal
			}
		}
		next, pulses := map[string]*follower{}, map[string]Pulse{}
		for _, job := range jobs {
			if f := m.follow(run, job, followers[job.Name]); f != nil {
				next[job.Name], pulses[job.Name] = f, f.pulse
			}
		}
		followers = next
		if !maps.Equal(pulses, shown) {
			show(pulses)
			shown = pulses
		}
		sleep(ctx, 150*time.Millisecond)
	}
}

// follow reads what is new of a job's latest step. It returns nil if there is none yet.
func (m *Monitor) follow(run *ledger.Run, job *ledger.Job, f *follower) *follower {
	steps := m.crew.Steps(run, job)
	if len(steps) == 0 {
		return nil
	}
	step, acted := steps[len(steps)-1], false
	if f == nil || f.step != step.Name {
		f, acted = &follower{step: step.Name, log: step.Log(pulseTail), pulse: Pulse{Command: step.Command}}, true
	}
	var last []ledger.Activity
	_, _ = f.log.Read(func(a ledger.Activity) { // the activity pane reports a log that cannot be read
		acted = acted || a.Kind == ledger.Edited || a.Kind == ledger.Ran || a.Kind == ledger.Printed
		if a.Text != "" {
			last = append(last[max(len(last)-2*maxSteps, 0):], a)
		}
	})
	f.pulse = f.pulse.After(last...)
	if acted && job.Call != nil && job.Call.Write {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !slices.ContainsFunc(m.stale, func(j *ledger.Job) bool { return j.Name == job.Name }) {
			m.stale = append(m.stale, job)
		}
		signal(m.touched)
	}
	return f
}

// Edits snapshots the worktree of each writer that has acted, until ctx ends. It takes
// one at a time and rests in between, so that git leaves the cores to the crew.
func (m *Monitor) Edits(ctx context.Context, show func(job string, e Edits)) {
	for await(ctx, m.touched) {
		for job := m.nextStale(); job != nil; job = m.nextStale() {
			began := time.Now()
			var changes []verify.Change
			ends, err := m.crew.Range(ctx, crew.DiffOf{ID: job.Ticket + job.Flow, Attempt: job.Attempt})
			if err == nil {
				changes, err = m.crew.Changes(ctx, ends)
			}
			pause := pace(100*time.Millisecond, time.Since(began))
			// A worktree may go at any moment. The checks read it again, so a failure here is ignored.
			if err == nil {
				show(job.Name, Edits{Tree: ends.To, Changes: changes})
			}
			if !sleep(ctx, pause) {
				return
			}
		}
	}
}

func (m *Monitor) nextStale() (job *ledger.Job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.stale) > 0 {
		job, m.stale = m.stale[0], m.stale[1:]
	}
	return job
}
