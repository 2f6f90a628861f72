package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/foreman/foreman/cmd/foreman/internal/report"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

const (
	pageSize    = 40
	defaultWait = 45 // seconds: some clients give up on a call after 60
	maxWait     = 600
)

type status struct {
	Notice string         `json:"notice"`
	Branch string         `json:"branch"        jsonschema:"the one that is checked out"`
	Run    *run           `json:"run,omitempty" jsonschema:"absent before the branch's first run"`
	Counts map[string]int `json:"counts"        jsonschema:"of all items, by state"`
	Items  []item         `json:"items"`
	More   int            `json:"more"          jsonschema:"how many items follow these"`
	Cursor string         `json:"cursor"`
}

type run struct {
	ID         string       `json:"id"`
	Target     string       `json:"target"`
	Branch     string       `json:"branch"`
	Tip        string       `json:"tip"`
	Open       bool         `json:"open"`
	Active     bool         `json:"active"    jsonschema:"something runs, or will without the user"`
	Scheduler  bool         `json:"scheduler" jsonschema:"if this stays false while active is true, the user must run foreman resume"`
	ReasonCode ledger.Code  `json:"reason_code,omitempty"`
	Reason     string       `json:"reason,omitempty"`
	Warnings   []string     `json:"warnings,omitempty"`
	Usage      report.Usage `json:"usage"`
}

// item is a ticket or a workflow, in a few words.
type item struct {
	ID          string           `json:"id"`
	Kind        string           `json:"kind"`
	Title       string           `json:"title"`
	State       string           `json:"state"`
	Needs       overview.Need    `json:"needs,omitempty" jsonschema:"answer, which you may give; or approval, user or landing, which are the user's"`
	Attempt     int              `json:"attempt,omitempty"`
	Verdict     verify.Verdict   `json:"verdict,omitempty"`
	Assurance   verify.Assurance `json:"assurance,omitempty"`
	Flaky       bool             `json:"flaky,omitempty" jsonschema:"a gate passed only when it ran again"`
	ReasonCode  ledger.Code      `json:"reason_code,omitempty"`
	Reason      string           `json:"reason,omitempty"`
	WaitSeconds int              `json:"wait_seconds,omitempty" jsonschema:"until a limit resets, or a provider that is down is tried again; it needs nobody"`

	phase overview.Phase
}

func itemOf(v *crew.View, from overview.Item) item {
	it := item{ID: from.ID, Title: from.Title, State: from.State, Needs: from.Need, ReasonCode: from.Why.Code, Reason: from.Why.Text, phase: from.Phase}
	it.WaitSeconds = int(max(time.Until(from.Why.Wait.Until), 0).Seconds())
	if f := from.Flow; f != nil {
		it.Kind, it.Reason = f.Kind, cmp.Or(it.Reason, v.Summary(f))
		return it
	}
	it.Kind = string(from.Ticket.Kind)
	if a := from.Ticket.Last(); a != nil {
		it.Attempt, it.Verdict, it.Assurance, it.Flaky = a.N, a.Verdict(), a.Assurance, a.Flaky()
	}
	return it
}

// within redacts the item's text and cuts it to fit the budget. reason is the most bytes for its reason.
func (it item) within(b *budget, reason int) item {
	it.Title, it.Reason = b.text(it.Title, shortText), b.text(it.Reason, reason)
	return it
}

func (it item) rank() int {
	switch {
	case it.Needs == overview.NeedsAnswer:
		return 0
	case it.Needs == overview.NeedsApproval || it.Needs == overview.NeedsUser:
		return 1
	case it.phase != overview.Done:
		return 2
	}
	return 3
}

// snapshot is a view with its items, whose text is not yet redacted or cut.
type snapshot struct {
	*crew.View
	items  []item
	cursor string
}

// snapshotOf reads the run. The cursor changes with its states, but not with the time, the cost or a process id.
func snapshotOf(c *crew.Crew) (s snapshot, err error) {
	if s.View, err = c.View(); err != nil {
		return s, err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, s.Branch)
	if r := s.Run; r != nil {
		fmt.Fprintln(sum, r.ID, r.Tip, r.Open(), s.Active, s.Blocker.Code, s.Overview.Behind.Text)
	}
	for _, from := range s.Overview.Items {
		it := itemOf(s.View, from)
		s.items = append(s.items, it)
		fmt.Fprintln(sum, it.ID, it.State, it.Needs, it.Attempt, it.ReasonCode)
		if from.Flow != nil {
			fmt.Fprintln(sum, len(from.Flow.Questions))
		} else {
			fmt.Fprintln(sum, from.Ticket.Revision)
		}
	}
	slices.SortStableFunc(s.items, func(a, b item) int { return a.rank() - b.rank() })
	s.cursor = fmt.Sprintf("%.6x", sum.Sum(nil))
	return s, nil
}

func (s snapshot) status(b *budget, offset int) status {
	rest := s.items[min(max(offset, 0), len(s.items)):]
	out := status{Notice: notice, Branch: s.Branch, Counts: map[string]int{}, More: max(len(rest)-pageSize, 0), Cursor: s.cursor}
	if whole := report.Of(s.View); whole.Run != nil {
		r := whole.Run
		if r.Behind != nil {
			whole.Warnings = slices.Insert(whole.Warnings, 0, r.Behind.Reason)
		}
		if r.Gates != "" {
			whole.Warnings = append(whole.Warnings, r.Gates)
		}
		out.Run = &run{
			ID: r.ID, Target: r.Target, Branch: r.Branch, Tip: r.Tip, Open: r.Open, Active: r.Active, Scheduler: r.SchedulerPID != 0,
			ReasonCode: r.ReasonCode, Reason: b.text(r.Reason, mediumText), Warnings: b.lines(whole.Warnings, 10), Usage: r.Usage,
		}
	}
	for _, it := range s.items {
		out.Counts[it.State]++
	}
	out.Items = first(b, rest, pageSize, func(it item) item { return it.within(b, shortText) })
	return out
}

type statusQuery struct {
	Run    string `json:"run,omitempty"    jsonschema:"an earlier run's id; by default the run of the branch that is checked out"`
	Offset int    `json:"offset,omitempty" jsonschema:"how many items to skip; a page holds 40"`
}

func (s *server) look(ctx context.Context, run string) (snapshot, error) {
	c, err := s.open(ctx, run)
	if err != nil {
		return snapshot{}, err
	}
	return snapshotOf(c)
}

func (s *server) status(ctx context.Context, q statusQuery) (status, error) {
	now, err := s.look(ctx, q.Run)
	if err != nil {
		return status{}, err
	}
	return now.status(s.budget(), q.Offset), nil
}

type waitQuery struct {
	Cursor  string `json:"cursor,omitempty"          jsonschema:"from the last status or wait; by default, the present"`
	Idle    bool   `json:"until_idle,omitempty"      jsonschema:"pass over progress: return only when nothing runs, or a worker asks a question"`
	Seconds int    `json:"timeout_seconds,omitempty" jsonschema:"1 to 600, and 45 by default; keep it below your own limit for a call"`
}

type waited struct {
	TimedOut bool `json:"timed_out"`
	status
}

// wait blocks until the journal changes. It starts no scheduler.
func (s *server) wait(ctx context.Context, q waitQuery) (waited, error) {
	if q.Seconds < 0 || q.Seconds > maxWait {
		return waited{}, fmt.Errorf("timeout_seconds is 1 to %d, not %d", maxWait, q.Seconds)
	}
	timeout := time.After(time.Duration(cmp.Or(q.Seconds, defaultWait)) * time.Second)
	c, err := s.open(ctx, "")
	if err != nil {
		return waited{}, err
	}
	changed, err := c.Watch(ctx)
	if err != nil {
		return waited{}, err
	}
	for late := false; ; {
		now, err := s.look(ctx, "")
		if err != nil {
			return waited{}, err
		}
		settled := !now.Active || slices.ContainsFunc(now.items, func(it item) bool { return it.Needs == overview.NeedsAnswer })
		// With no cursor, work that has settled already is what until_idle asks for.
		news := now.cursor != q.Cursor && (q.Cursor != "" || q.Idle)
		if done := news && (settled || !q.Idle); done || late {
			return waited{TimedOut: !done, status: now.status(s.budget(), 0)}, nil
		}
		q.Cursor = cmp.Or(q.Cursor, now.cursor)
		select {
		case <-changed:
		case <-timeout:
			late = true
		case <-ctx.Done():
			return waited{}, ctx.Err()
		}
	}
}
