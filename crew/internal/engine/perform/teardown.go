package perform

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// teardownLimit bounds a teardown command, which neither a pause nor a cancel stops.
const teardownLimit = 5 * time.Minute

// debt is a teardown that a workspace's owner has yet to run. It is saved before the first of the
// project's commands starts there, so any later process can run it. Its JSON form is stored.
type debt struct {
	Config   config.Config
	Checkout string
	Steps    string // within the store, which moves with the repository
	State    runner.State
}

// TeardownError says that a teardown was tried and did not succeed. It is a warning: the workspace is given up all the same.
type TeardownError struct{ cause string }

func (e *TeardownError) Error() string {
	return e.cause + "; stop by hand what the setup started, and mend `teardown` in the config"
}

func debtDir(s *site.Site, owner string) string {
	sum := sha256.Sum256([]byte(owner))
	return filepath.Join(s.TeardownDir(), fmt.Sprintf("%x", sum[:8]))
}

// oweTeardown records that the config's teardown must run before the workspace is given up.
func (e *executor) oweTeardown(state runner.State) error {
	if len(e.config.Teardown) == 0 {
		return nil
	}
	_, err := remember(debtDir(e.Site, e.claim.Owner), "debt", func() (debt, error) {
		steps, err := filepath.Rel(e.Store.Dir(), e.steps)
		return debt{Config: e.config, Checkout: e.checkout, Steps: steps, State: state}, err
	})
	return err
}

// GiveUp runs the teardown that an owner still owes, and ends its lease. The caller has saved any work.
func GiveUp(ctx context.Context, s *site.Site, c runner.Claim) error {
	ctx = context.WithoutCancel(ctx)
	return errors.Join(tearDown(ctx, s, c), s.Runner.Release(ctx, c))
}

// tearDown runs the teardown that an owner owes, if any. It goes on after a command that fails.
func tearDown(ctx context.Context, s *site.Site, c runner.Claim) error {
	dir := debtDir(s, c.Owner)
	owed, err := recall[debt](dir, "debt")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	e := &executor{Site: s, config: owed.Config, checkout: owed.Checkout, claim: c, steps: filepath.Join(s.Store.Dir(), owed.Steps), ctx: ctx, stop: ctx}
	e.config.Timeout = min(e.config.Timeout, teardownLimit)
	if err == nil {
		e.workspace, err = s.Runner.Adopt(ctx, c)
	}
	if err == nil && e.health().Evicted != "" { // what the setup started there went with it
		return os.RemoveAll(dir)
	}
	if err == nil && e.workspaceLost() { // the commands need the project's files
		owed.State.Staged = !owed.State.Staged // Reset does nothing for the state that it made last
		err = e.workspace.Reset(ctx, owed.State)
	}
	if err != nil {
		return errors.Join(&TeardownError{"teardown could not run: " + err.Error()}, os.RemoveAll(dir))
	}
	var failures []error
	for i, command := range e.config.Teardown {
		name := fmt.Sprintf("teardown-%d", i+1)
		exit, err := e.execute(name, runner.Setup, shell(command))
		if err == nil && (exit.End == runner.Lost || exit.End == runner.Stopped) { // a crash or a shutdown cut it short
			name = fmt.Sprintf("teardown-again-%d", i+1)
			exit, err = e.execute(name, runner.Setup, shell(command))
		}
		if err != nil {
			failures = append(failures, &TeardownError{fmt.Sprintf("teardown could not run `%s`: %v", command, err)})
		} else if !exit.OK() {
			failures = append(failures, &TeardownError{fmt.Sprintf("teardown failed: `%s` %s%s", command, ending(exit), lastWords(e.tail(name)))})
		}
	}
	return errors.Join(append(failures, os.RemoveAll(dir))...)
}

// lastWords returns the end of some output in brackets, to follow a clause.
func lastWords(output string) string {
	if output = text.Tail(text.Line(output), 200); output == "" {
		return ""
	}
	return " (" + output + ")"
}

// end runs the teardown of a try whose result is settled. That is done here, and not when the lease
// is released, so that the scheduler never waits for it. The result is saved first: a teardown may
// delete files, so a scheduler that takes over must not work the result out again.
func (t *try) end() (ledger.Result, error) {
	if _, err := os.Stat(debtDir(t.Site, t.claim.Owner)); err != nil || Unsaved(t.Job, &t.res) {
		return t.res, nil
	}
	if _, err := remember(t.steps, "result", func() (ledger.Result, error) { return t.res, nil }); site.DiskFull(err) {
		return t.res, err
	}
	if err := tearDown(t.ctx, t.Site, t.claim); err != nil {
		t.warn("%v", err)
	}
	return t.res, nil
}

// warn adds an alarm to the run's decisions, unless they have it already.
func (t *try) warn(format string, args ...any) {
	warning := text.Line(fmt.Sprintf(format, args...))
	_ = t.journal.Update(func(tx *ledger.Tx) error { // a journal that cannot be written fails the try's result too
		if !slices.ContainsFunc(tx.Run.Decisions, func(d ledger.Decision) bool { return d.Text == warning }) {
			tx.Add(&ledger.RunNoted{Alarm: true, Text: warning})
		}
		return nil
	})
}
