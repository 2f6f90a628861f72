package crew

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/transcript"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// Step is one process that a job ran or is running.
type Step struct {
	Name    string // unique in its run, as in ledger.Gate
	Label   string // agent, again, anew, commit, setup-N, gate-N or teardown-N
	Command string // of a gate or a setup step that Steps lists
	Setup   bool   // it prepares the worktree or tears it down, and is not the job itself
	Try     int
	Started time.Time
	Ended   time.Time // zero while it runs
	Exit    int
	Output  string // the file that holds all that it printed

	record runner.Step
}

// Steps lists a job's steps in the order that they started. Those that clean has removed are left out.
func (c *Crew) Steps(run *ledger.Run, job *ledger.Job) (steps []Step) {
	j := c.site.Store.Journal(run.ID)
	for n := 1; n <= len(job.Tries); n++ {
		try := site.TryName(job.Name, n)
		for _, record := range runner.Steps(site.StepDir(j, try)) {
			if s := c.Step(run, path.Join(try, path.Base(string(record)))); !s.Started.IsZero() {
				s.Try, s.Command = n, commandOf(run, job, s.Label)
				steps = append(steps, s)
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Started.Compare(b.Started) })
	return steps
}

func commandOf(run *ledger.Run, job *ledger.Job, label string) string {
	var commands []string
	switch kind, _, _ := strings.Cut(label, "-"); {
	case kind == "gate":
		commands = job.Gates
	case kind == "setup" && run.TermsOf(job) != nil:
		commands = run.TermsOf(job).Config.Setup
	case kind == "teardown" && run.TermsOf(job) != nil:
		commands = run.TermsOf(job).Config.Teardown
	}
	if n, _ := strconv.Atoi(label[strings.LastIndex(label, "-")+1:]); n >= 1 && n <= len(commands) {
		return commands[n-1]
	}
	return ""
}

// Step returns a step by name. It need not have started.
func (c *Crew) Step(run *ledger.Run, name string) Step {
	record := runner.Step(site.StepDir(c.site.Store.Journal(run.ID), name))
	info, _ := record.Inspect() // one that cannot be read shows as not started
	s := Step{Name: name, Label: path.Base(name), Started: info.Started, Output: record.Stdout(), record: record}
	s.Setup = strings.HasPrefix(s.Label, "setup-") || strings.HasPrefix(s.Label, "teardown-")
	if info.Exit != nil {
		s.Ended, s.Exit = info.Exit.Ended, info.Exit.Code
	}
	return s
}

// Log reads a step's output as activities that are safe for a terminal. It is not safe for concurrent use.
type Log struct{ reader *transcript.Reader }

// Log returns a reader of the step's output. With a tail above zero, it skips
// ahead whenever it is more than that many bytes behind.
func (s Step) Log(tail int64) *Log { return &Log{transcript.New(s.record, tail)} }

// Read passes on what is new, and reports whether the step has ended.
func (l *Log) Read(each func(ledger.Activity)) (ended bool, err error) { return l.reader.Read(each) }

// Skipped reports whether some output was passed over.
func (l *Log) Skipped() bool { return l.reader.Skipped }

// WatchJobs signals, until ctx ends, whenever the running try of one of the jobs starts a step or prints.
func (c *Crew) WatchJobs(ctx context.Context, run *ledger.Run, jobs []*ledger.Job) (<-chan struct{}, error) {
	dirs := make([]string, len(jobs))
	for i, job := range jobs {
		dirs[i] = site.StepDir(c.site.Store.Journal(run.ID), site.TryName(job.Name, len(job.Tries)))
	}
	return transcript.Watch(ctx, dirs...)
}
