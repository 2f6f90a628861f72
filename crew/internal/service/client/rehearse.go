package client

import (
	"context"
	"errors"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

// Rehearse returns what Request would say to a change now, and records nothing. A request that changes
// something outside the run's journal rehearses first, so that a refused request changes nothing.
func (c *Client) Rehearse(run *ledger.Run, change func(*ledger.Tx) error) error {
	if err := c.MayRequest(); err != nil {
		return err
	}
	if c.Confirmed != nil {
		if err := c.Confirmed.Check(run); err != nil {
			return err
		}
	}
	return change(ledger.Begin(run.Clone(), time.Now()))
}

// OpenedFor is Opened, except that it begins no run that would refuse the change.
func (c *Client) OpenedFor(ctx context.Context, change func(*ledger.Tx) error) (*ledger.Journal, error) {
	_, last, err := c.Current()
	if err != nil && !errors.Is(err, refuse.ErrInput) {
		return nil, err
	}
	if target := c.Site.Repo.Current; c.RunID == "" && target != "" && (last == nil || !last.Open()) {
		next := ledger.Begin(&ledger.Run{}, time.Now())
		next.Add(&ledger.RunOpened{ID: NewRunID(), Target: target, Checkout: c.Root()})
		next.Add(sched.CarryOver(last)...)
		if err := c.Rehearse(next.Run, change); err != nil {
			return nil, err
		}
	}
	return c.Opened(ctx)
}
