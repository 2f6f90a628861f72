// Package perform carries out the jobs that the scheduler's core has started, in workspaces
// from a runner. When a scheduler is killed, the next one performs the same try again from the
// start. That is safe because each step has a name: a step that is running is waited for, and one
// that has ended gives its recorded result. Anything else that must not be done twice goes through remember.
package perform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// try is one try of one job.
type try struct {
	executor
	*ledger.Job
	journal *ledger.Journal
	run     *ledger.Run // as it was when this process took the try up
	terms   *ledger.Terms

	verified []prompt.Ran // what foreman ran for a reviewer with no shell

	name  string
	res   ledger.Result
	gated bool // a gate has run in its workspace

	before func() (git.Fingerprint, error) // the user's checkout before the agent ran; nil if it is not watched
}

// fault ends a try for a reason that the core knows how to handle.
type fault ledger.Reason

func (f *fault) Error() string { return f.Text }

func faultf(code ledger.Code, format string, args ...any) error {
	return &fault{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Do performs a job's running try, whose steps are stopped when stop ends. Its only
// error is a full disk that keeps it from saving someone's work; the try is then still open.
func Do(stop context.Context, s *site.Site, j *ledger.Journal, run *ledger.Run, job *ledger.Job) (ledger.Result, error) {
	t := &try{Job: job, journal: j, run: run, terms: run.TermsOf(job), name: site.TryName(job.Name, len(job.Tries))}
	stop = git.WithLimit(stop, max(t.terms.Config.Timeout, 10*time.Minute))
	t.executor = executor{
		Site: s, config: t.terms.Config, pod: t.terms.Pod, checkout: run.Checkout, claim: Claim(run.ID, job), steps: site.StepDir(j, t.name),
		since: time.Now(), ctx: context.WithoutCancel(stop), stop: stop, explains: job.Purpose == ledger.ForBaseline,
	}
	t.include, t.foreign = writeSets(run), job.Purpose == ledger.ForWorkflow
	t.claim.Wait = t.patience()
	if res, err := recall[ledger.Result](t.steps, "result"); err == nil {
		t.res = res
		return t.end()
	}
	err := t.perform()
	err = t.blamePlace(cmp.Or(err, t.stopSteps()))
	// A fault is recorded even if its text speaks of a full disk. It comes from a step's record, so trying again would only repeat it.
	if f, ok := errors.AsType[*fault](err); ok {
		t.res.Fault, t.res.Detail = f.Code, f.Text
	} else if site.DiskFull(err) {
		if t.begun() {
			return t.res, err
		}
		t.res.Fault, t.res.Detail = ledger.DiskFull, DiskFullText(err.Error())
	} else if stray, ok := errors.AsType[*site.Stray](err); ok {
		t.res.Fault, t.res.Detail, t.res.StrayTip = ledger.TipMoved, stray.Reason().Cause(), stray.Found
	} else if errors.Is(err, git.ErrSigning) {
		t.res.Fault, t.res.Detail = ledger.SigningFailed, err.Error()
	} else if err != nil {
		t.res.Fault, t.res.Detail = ledger.Broken, err.Error()
	}
	t.res.Detail = text.Clip(t.res.Detail, 2*tailBytes)
	return t.end()
}

func (t *try) perform() error {
	switch t.Kind {
	case ledger.JobAgent:
		defer t.noteCheckout()()
		if t.Call.Write {
			return t.write(t.converse)
		}
		return t.read()
	case ledger.JobManual:
		return t.write(t.awaitUser)
	case ledger.JobCommit:
		return t.blameGoneSnapshot(t.commit())
	case ledger.JobGates:
		if t.Remake != nil {
			return t.gateRemade()
		}
		if err := t.explainBaseline(t.gate(t.Commit)); err != nil {
			return err
		}
		if t.Stage == ledger.StageGates && t.config.ComparesTests() {
			return t.noteLostTests()
		}
		return t.tryDamage()
	case ledger.JobOldTests:
		return t.tryOldTests()
	case ledger.JobProof:
		return t.prove()
	case ledger.JobIntegrate:
		return t.integrate()
	case ledger.JobAdvance:
		return t.advance()
	}
	return fmt.Errorf("this foreman knows no job of kind %q; upgrade it", t.Kind)
}

// DiskFullText explains a run that is held for lack of space.
func DiskFullText(detail string) string {
	return fmt.Sprintf("the disk is full (%s)", text.Clip(text.Line(detail), 200))
}

// begun reports whether an agent or the user may have been at work in this try.
func (t *try) begun() bool {
	return t.Kind == ledger.JobManual || t.step("agent").Started()
}

func (t *try) ticket() *ledger.Ticket { return t.run.Ticket(t.Ticket) }

func (t *try) attempt() *ledger.Attempt { return t.ticket().Attempt(t.Attempt) }

// keep gives a commit a ref, so that git never collects it.
func (t *try) keep(commit string) error {
	return t.Repo.Keep(t.ctx, site.RefPrefix(t.run.ID)+t.name, commit)
}

// remember returns what an earlier scheduler computed for a try, or computes it and saves it beside the try's steps.
func remember[T any](steps, what string, compute func() (T, error)) (value T, err error) {
	path := filepath.Join(steps, what+".json")
	if value, err = recall[T](steps, what); !errors.Is(err, fs.ErrNotExist) {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return value, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return value, err
	}
	return value, durable.WriteFile(path, data)
}

// recall returns what remember saved, or fs.ErrNotExist.
func recall[T any](steps, what string) (value T, err error) {
	data, err := os.ReadFile(filepath.Join(steps, what+".json"))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
