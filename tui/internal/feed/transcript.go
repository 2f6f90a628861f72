package feed

import (
	"context"
	"slices"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// What is read of a step's output, however much there is.
const (
	historyTail = 2 << 20
	maxItems    = 2000
	maxText     = 8 << 10
)

// Chunk is what is new of one step.
type Chunk struct {
	Job     *ledger.Job
	Step    crew.Step
	New     []ledger.Activity
	Skipped bool // some earlier output was passed over
}

// read reports whether there is no more to come.
func (c *Chunk) read(log *crew.Log) bool {
	ended, err := log.Read(func(a ledger.Activity) {
		if len(c.New) == 2*maxItems {
			c.New, c.Skipped = slices.Delete(c.New, 0, maxItems), true
		}
		a.Text, a.Output = text.Clip(a.Text, maxText), text.Tail(a.Output, maxText)
		c.New = append(c.New, a)
	})
	if err != nil {
		c.New = append(c.New, ledger.Activity{Kind: ledger.Warned, Text: "its output cannot be read: " + text.Line(err.Error())})
	}
	c.Skipped = c.Skipped || log.Skipped()
	return ended || err != nil
}

// Transcript shows all the steps of the jobs, then those of the running ones each time
// that they print. It returns when ctx ends, or at once if no job is running.
func (r Reader) Transcript(ctx context.Context, run *ledger.Run, jobs []*ledger.Job, show func([]Chunk)) error {
	live := slices.DeleteFunc(slices.Clone(jobs), func(j *ledger.Job) bool { return !j.Running() })
	var changed <-chan struct{}
	var err error
	if len(live) > 0 {
		changed, err = r.Crew.WatchJobs(ctx, run, live)
	}
	logs, ended := map[string]*crew.Log{}, map[string]bool{}
	for {
		var chunks []Chunk
		for _, job := range jobs {
			for _, step := range r.Crew.Steps(run, job) {
				if logs[step.Name] == nil {
					logs[step.Name] = step.Log(historyTail)
				}
				chunk := Chunk{Job: job, Step: step}
				if !ended[step.Name] && ctx.Err() == nil {
					ended[step.Name] = chunk.read(logs[step.Name])
				}
				chunks = append(chunks, chunk)
			}
		}
		if ctx.Err() == nil {
			show(chunks)
		}
		jobs = live
		if changed == nil || !sleep(ctx, 100*time.Millisecond) || !await(ctx, changed) {
			return err
		}
	}
}
