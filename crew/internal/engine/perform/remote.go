package perform

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// EnvironmentIn is Environment for a workspace that may be in an image. There it starts from the image's
// variables, and takes from the user's only what the config's values name and the image lacks.
func EnvironmentIn(ctx context.Context, w runner.Workspace, user site.Env, c config.Config, kind runner.Kind) (site.Env, error) {
	own, err := w.Environ(ctx)
	if err != nil {
		return nil, err
	} else if own == nil {
		return Environment(user, c, kind, w.Lease()), nil
	}
	base := site.Env(own)
	if kind == runner.Visit && user.Get("TERM") != "" {
		base = base.With("TERM", user.Get("TERM"))
	}
	var borrowed []string
	for _, v := range c.Env {
		os.Expand(v.Value, func(name string) string {
			if base.Get(name) == "" && user.Get(name) != "" && !strings.HasPrefix(name, "FOREMAN_") {
				base, borrowed = base.With(name, user.Get(name)), append(borrowed, name)
			}
			return ""
		})
	}
	borrowed = slices.DeleteFunc(borrowed, func(name string) bool {
		return slices.ContainsFunc(c.Env, func(v config.Variable) bool { return v.Name == name })
	})
	return Environment(base, c, kind, w.Lease()).Without(borrowed...), nil
}

// patience lets the try wait for its workspace, with the reason in the journal.
func (t *try) patience() *runner.Wait {
	return &runner.Wait{Stop: t.stop, Tell: func(why string) {
		err := t.journal.Update(func(tx *ledger.Tx) error {
			why = text.Clip(text.Line(why), 600)
			tx.Add(&ledger.JobDelayed{Job: t.Name, Why: why})
			note := "a job waits, since " + why // for whoever follows the run
			if why != "" && !slices.ContainsFunc(tx.Run.Decisions, func(d ledger.Decision) bool { return d.Text == note }) {
				tx.Add(&ledger.RunNoted{Text: note})
			}
			return nil
		})
		if err != nil {
			log.Print(err)
		}
	}}
}

// blamePlace turns an error into a fault that counts against nobody, if the workspace could not be had or was taken away.
func (t *try) blamePlace(err error) error {
	if err == nil || !t.config.Runner.Remote() || t.Call != nil && t.Call.Write && len(t.res.Paths) > 0 {
		return err // work that is not saved keeps its workspace
	}
	if refused, ok := errors.AsType[*runner.NoWorkspace](err); ok {
		if t.stop.Err() != nil {
			return errStopped
		}
		return faultf(ledger.NoWorkspace, "%s", refused.Why)
	}
	if gone, ok := errors.AsType[*runner.Evicted](err); ok {
		return faultf(ledger.Evicted, "%s", gone.Why)
	}
	if t.workspace != nil && !errors.Is(err, errStopped) {
		if why := t.health().Evicted; why != "" {
			return faultf(ledger.Evicted, "%s", why)
		}
	}
	return err
}

// adoptCommit makes a commit that was made in an image again on the user's machine, which alone has their key.
// Of what the hooks made, it takes only the files and the message.
func (t *try) adoptCommit(commit string) (string, error) {
	if !t.config.Runner.Remote() {
		return commit, nil
	}
	message, err := t.Repo.Message(t.ctx, commit)
	if err != nil {
		return "", err
	}
	return t.Repo.CommitTree(t.ctx, commit+"^{tree}", []string{t.Base}, message, true)
}

// ProbeImage starts the image that terms name, and finds the agents in it.
func ProbeImage(ctx context.Context, s *site.Site, terms *ledger.Terms, waits func(why string)) (found []agent.Found, err error) {
	temp, err := os.MkdirTemp("", "foreman-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	// An empty repository, so that nothing of the project is sent.
	repo, err := git.Empty(ctx, temp+"/empty", s.Env)
	if err != nil {
		return nil, err
	}
	e := &executor{Site: site.New(repo, s.Env, temp), config: terms.Config, pod: terms.Pod, ctx: ctx, stop: ctx}
	e.claim = runner.Claim{Owner: rand.Text(), Wait: &runner.Wait{Stop: ctx, Tell: func(why string) {
		if why != "" {
			waits("Waiting, since " + text.Line(why))
		}
	}}}
	if err := e.acquire(runner.Check, ""); err != nil {
		return nil, err
	}
	defer e.dismiss()
	if err := e.workspace.Reset(ctx, runner.State{Head: "HEAD"}); err != nil {
		return nil, err
	}
	env, err := EnvironmentIn(ctx, e.workspace, s.Env, terms.Config, runner.Agent)
	if err != nil {
		return nil, err
	}
	return agent.ProbeImage(ctx, e.workspace.Machine(), env, terms.Config.Agents), nil
}

// dismiss removes the workspace of a repository that is itself about to go. If that fails, a box ends by itself.
func (e *executor) dismiss() {
	ctx := context.WithoutCancel(e.ctx)
	_ = e.Runner.Release(ctx, e.claim)
	_ = e.Runner.Trim(ctx, 0)
}
