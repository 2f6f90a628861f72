package pr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
)

// FollowerWord is the first argument of the process that follows pull requests. The second is RUN:WORKFLOW:CHECKOUT.
// It is not the scheduler that does this, since that may have been started without the token.
const FollowerWord = "__follow"

// startFollower leaves a process behind, if the workflow that has ended was asked to and has an open pull request.
func startFollower(ctx context.Context, s *site.Site, j *ledger.Journal, id string) error {
	run, err := j.Read()
	if err != nil {
		return err
	}
	in, p, err := previous(run)
	_, ran := run.Flow(id).Recall(progressKey(1))
	if err != nil || !ran || in.Follow == nil || !slices.ContainsFunc(p.Parts, (*part).open) {
		return err
	}
	log := filepath.Join(j.Dir(), "follower.log")
	pid, err := step.Detach([]string{FollowerWord, run.ID + ":" + id + ":" + s.Repo.Root}, s.Env, log)
	if err == nil {
		err = os.WriteFile(filepath.Join(j.Dir(), "follower.pid"), fmt.Appendln(nil, pid), 0o600) // for people; foreman never signals it
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, fmt.Errorf("the follower did not start; see %s, then give the command again", log))
	defer cancel()
	_, err = s.Await(ctx, j, func(r *ledger.Run) (bool, error) { return len(flow.Since(r, r.Flow(id), name)) > 0, nil })
	return err
}

// Follower begins and runs the workflow that follows what another opened. If it dies, the scheduler takes over.
func Follower(ctx context.Context, arg string) error {
	runID, rest, _ := strings.Cut(arg, ":")
	opener, dir, _ := strings.Cut(rest, ":")
	s, err := site.Open(ctx, dir)
	if err != nil {
		return err
	}
	c := &client.Client{Site: s.FromMainCheckout(ctx), RunID: runID}
	j := c.Site.Store.Journal(runID)
	var id string
	var held *lock.Lock
	defer func() { held.Release() }()
	err = c.Request(ctx, j, func(tx *ledger.Tx) error {
		in, p, err := previous(tx.Run)
		if err != nil || !tx.Run.Open() || len(flow.Since(tx.Run, tx.Run.Flow(opener), name)) > 0 {
			return errors.Join(err, errors.New("the run has gone on since "+opener))
		}
		in.Watching, in.Orders, in.From, in.Deadline = true, nil, p, tx.Now.Add(in.Follow.Time)
		if id, err = Kind().Start(tx, "following the pull requests", in, tx.Run.Flow(opener).Terms, false); err == nil {
			held, err = lock.Take(ctx, flow.LockPath(j, id)) // before the scheduler can know of it
		}
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(flow.Play(ctx, c.Site, j, id, []flow.Runner{Kind()}), c.SyncPage(j))
}
