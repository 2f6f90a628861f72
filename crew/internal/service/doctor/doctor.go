// Package doctor checks git, the config, the agents and the gates, and names the cure for each fault.
package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Options say how far an examination goes.
type Options struct {
	Live     bool                       // make one tiny call a seat
	Consent  []string                   // agents that may bill another account
	Approve  func([]approval.Fact) bool // says whether the repository's own commands may run
	Progress func(stage string)

	// ApproveTrials says whether, with Live, each agent may also be given a tiny ticket. With nil, none is offered.
	ApproveTrials func([]approval.Fact) bool
}

// doctor is one examination.
type doctor struct {
	Options
	client   *client.Client // nil outside a repository
	env      site.Env
	survey   *site.Survey
	repo     *ledger.Repo
	approved bool
}

// Examine checks this machine and the repository around dir, if there is one. It also returns the
// agents that can be started. Whatever is wrong is in the sections, not in the error.
func Examine(ctx context.Context, dir string, how Options) ([]section.Section, []ledger.Agent, error) {
	d := &doctor{Options: how, env: os.Environ(), repo: &ledger.Repo{Consent: map[string]bool{}}}
	repository := d.openRepository(ctx, dir)
	if how.Live && d.client != nil {
		if err := d.client.MayRequest(); err != nil {
			return nil, nil, err
		}
	}
	state, err := d.readState(ctx)
	if err != nil {
		return nil, nil, err
	}
	settings, readable := d.readConfig(ctx)
	var commands, ci, seats, live, trials section.Section
	if d.client != nil && readable {
		d.askApproval()
	}
	place, works := d.place(ctx)
	if d.client != nil && readable {
		commands, ci = d.commands(ctx, works), d.compareWithCI(ctx)
	}
	var answered []string
	if how.Live && readable && works {
		var silent []string
		if live, answered, silent = d.live(ctx); d.ApproveTrials != nil && d.mayCall() && ctx.Err() == nil {
			trials = d.trials(ctx, silent)
		}
	}
	if readable && len(d.survey.Terms.Agents) > 0 {
		seats = d.seats(answered)
	}
	return section.Filled(repository, settings, place, d.agents(ctx), seats, live, trials, commands, ci, state), d.survey.Terms.Agents, ctx.Err()
}

func (d *doctor) openRepository(ctx context.Context, dir string) section.Section {
	s := section.Section{Title: "Git"}
	c, err := client.Open(ctx, dir, "")
	switch {
	case errors.Is(err, git.ErrNoRepo):
		s.Add(section.Doubt, "change to your project, or run git init; or see foreman demo", "this is no git checkout, so only the machine is checked")
		return s
	case err != nil:
		s.Add(section.Bad, "install a current git, and see that git status works here", "%v", err)
		return s
	}
	d.client = c
	repo := c.Site.Repo
	problems := repo.Preflight(ctx)
	for _, p := range problems {
		s.Add(section.Bad, p.Cure, "%s", p.Cause)
	}
	if len(problems) == 0 {
		// The preflight has just shown that these work.
		version, _ := repo.Version(ctx)
		ident, _ := repo.Run(ctx, "var", "GIT_COMMITTER_IDENT")
		who, _, _ := strings.Cut(ident, ">")
		signing := "unsigned"
		if signs, _ := repo.Run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
			signing = "signed, and signing works"
		}
		s.Add(section.Good, "", "git %s, on branch %s", version, repo.Current)
		s.Add(section.Good, "", "commits are by %s>, %s", who, signing)
	}
	if hooks, err := repo.Hooks(ctx); err != nil {
		s.Add(section.Bad, "make the hooks' folder readable", "%v", err)
	} else if len(hooks.Names) > 0 {
		s.Add(section.Plain, "", "every commit runs your hooks: %s", strings.Join(hooks.Names, ", "))
	}
	return s
}

// readState records consent, and looks at the journals and the scheduler.
func (d *doctor) readState(ctx context.Context) (section.Section, error) {
	s := section.Section{Title: "Runs"}
	if d.client == nil {
		for _, name := range d.Consent {
			d.repo.Consent[name] = true
		}
		return s, nil
	}
	if err := approval.Consent(ctx, d.client, d.Consent...); errors.Is(err, refuse.ErrInput) {
		return s, err
	}
	cure := "upgrade foreman if a newer one wrote it; else move " + d.client.Site.Store.Dir() + " away to start anew. Branches and snapshots stay in git"
	repo, err := d.client.Site.Store.Repo()
	if err != nil {
		s.Add(section.Bad, cure, "%v", err)
		return s, nil
	}
	d.repo = repo
	if err := d.checkRun(&s); err != nil {
		s.Add(section.Bad, cure, "%v", err)
	}
	return s, nil
}

// checkRun says how the branch's run stands. It returns an error if the journal cannot be read.
func (d *doctor) checkRun(s *section.Section) error {
	j, err := d.client.Latest()
	var run *ledger.Run
	if j != nil {
		run, err = j.Read()
	}
	if err != nil {
		return err
	}
	if run == nil || !run.Open() {
		s.Add(section.Good, "", "no run is open on this branch")
		return nil
	}
	active, err := d.client.Site.Active(run)
	if err != nil {
		return err
	}
	_, _, pageErr := pagesync.Read(run.Checkout)
	switch pid, blocker := d.client.Site.Scheduler(), sched.Blocker(run); {
	case active && pid == 0:
		s.Add(section.Doubt, "run foreman resume", "run %s has work, and its scheduler is not running", run.ID)
	case blocker.Code != "":
		s.Add(section.Doubt, blocker.Text, "run %s waits", run.ID)
	case pageErr != nil:
		s.Add(section.Doubt, pageErr.Error(), "run %s cannot keep its ledger.md", run.ID)
	case active:
		s.Add(section.Good, "", "run %s is at work, under the scheduler with pid %d", run.ID, pid)
	default:
		s.Add(section.Good, "", "run %s is open and idle, and its journal is sound", run.ID)
	}
	return nil
}

// readConfig probes the agents afresh. If the config cannot be read, it does so as if there were none.
func (d *doctor) readConfig(ctx context.Context) (s section.Section, readable bool) {
	s.Title = "Config"
	paths := []string{d.env.UserConfig()}
	var err error
	if d.client == nil {
		d.survey, err = site.SurveyMachine(ctx, d.env)
	} else {
		paths = append(paths, site.ConfigPath(d.client.Root()))
		d.survey, err = d.client.Site.Survey(ctx, d.client.Root(), true)
	}
	if err != nil {
		s.Add(section.Bad, "mend that; seats and gates were not checked", "%v", err)
		d.survey = &site.Survey{Terms: ledger.Terms{Config: config.Default()}, Found: agent.Probe(ctx, d.env.CacheDir(), d.env, nil, true)}
		return s, false
	}
	for _, path := range paths {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			s.Add(section.Good, "", "%s is valid", path)
		}
	}
	if len(s.Lines) == 0 {
		s.Add(section.Good, "", "there is none, and none is needed; foreman init writes one")
	}
	return s, true
}
