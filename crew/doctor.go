package crew

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// Checkup is how far Doctor goes.
type Checkup struct {
	Live    bool     // make one tiny call a seat
	Consent []string // agents that may bill another account

	// Approve is shown what the repository supplies, and says whether that may run. Nil approves nothing.
	Approve func([]Fact) bool
	// Progress is told of each slow stage. It may be nil.
	Progress func(stage string)
}

// Health is what Doctor found. A Bad line is a fault that would stop a run, and its detail is the cure.
type Health struct {
	Sections []Section
	Agents   []ledger.Agent // those that can be started
}

// Usable reports whether there is no fault.
func (h *Health) Usable() bool {
	return !slices.ContainsFunc(h.Sections, func(s Section) bool {
		return slices.ContainsFunc(s.Lines, func(l Line) bool { return l.Tone == Bad })
	})
}

// doctor is one examination.
type doctor struct {
	Checkup
	crew     *Crew // nil outside a repository
	env      site.Env
	survey   *site.Survey
	repo     *ledger.Repo
	approved bool
}

// Doctor examines this machine and the repository around dir, if there is one.
// Whatever is wrong with them is in the result, not in the error.
func Doctor(ctx context.Context, dir string, how Checkup) (*Health, error) {
	d := &doctor{Checkup: how, env: os.Environ(), repo: &ledger.Repo{Consent: map[string]bool{}}}
	if d.Progress == nil {
		d.Progress = func(string) {}
	}
	repository := d.openRepository(ctx, dir)
	if how.Live && d.crew != nil {
		if err := d.crew.mayRequest(); err != nil {
			return nil, err
		}
	}
	state, err := d.readState(ctx)
	if err != nil {
		return nil, err
	}
	settings, readable := d.readConfig(ctx)
	var commands, seats, live Section
	if d.crew != nil && readable {
		commands = d.commands(ctx)
	}
	var answered []string
	if how.Live && readable {
		live, answered = d.live(ctx)
	}
	if readable && len(d.survey.Terms.Agents) > 0 {
		seats = d.seats(answered)
	}
	return &Health{filled(repository, settings, d.agents(ctx), seats, live, commands, state), d.survey.Terms.Agents}, ctx.Err()
}

func (d *doctor) openRepository(ctx context.Context, dir string) Section {
	s := Section{Title: "Git"}
	c, err := Open(ctx, dir, "")
	switch {
	case errors.Is(err, git.ErrNoRepo):
		s.add(Doubt, "change to your project, or run git init; or see foreman demo", "this is no git checkout, so only the machine is checked")
		return s
	case err != nil:
		s.add(Bad, "install a current git, and see that git status works here", "%v", err)
		return s
	}
	d.crew = c
	repo := c.site.Repo
	problems := repo.Preflight(ctx)
	for _, p := range problems {
		s.add(Bad, p.Cure, "%s", p.Cause)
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
		s.add(Good, "", "git %s, on branch %s", version, repo.Current)
		s.add(Good, "", "commits are by %s>, %s", who, signing)
	}
	if hooks, err := repo.Hooks(ctx); err != nil {
		s.add(Bad, "make the hooks' folder readable", "%v", err)
	} else if len(hooks.Names) > 0 {
		s.add(Plain, "", "every commit runs your hooks: %s", strings.Join(hooks.Names, ", "))
	}
	return s
}

// readState records consent, and looks at the journals and the scheduler.
func (d *doctor) readState(ctx context.Context) (Section, error) {
	s := Section{Title: "Runs"}
	if d.crew == nil {
		for _, name := range d.Consent {
			d.repo.Consent[name] = true
		}
		return s, nil
	}
	if err := d.crew.Consent(ctx, d.Consent...); errors.Is(err, ErrInput) {
		return s, err
	}
	cure := "upgrade foreman if a newer one wrote it; else move " + d.crew.site.Store.Dir() + " away to start anew. Branches and snapshots stay in git"
	repo, err := d.crew.site.Store.Repo()
	if err != nil {
		s.add(Bad, cure, "%v", err)
		return s, nil
	}
	d.repo = repo
	switch v, err := d.crew.View(); {
	case err != nil:
		s.add(Bad, cure, "%v", err)
	case v.Run == nil || !v.Run.Open():
		s.add(Good, "", "no run is open on this branch")
	case v.Active && v.Scheduler == 0:
		s.add(Doubt, "run foreman resume", "run %s has work, and its scheduler is not running", v.Run.ID)
	case v.Blocker.Code != "":
		s.add(Doubt, v.Blocker.Text, "run %s waits", v.Run.ID)
	case v.Warning != "":
		s.add(Doubt, v.Warning, "run %s cannot keep its ledger.md", v.Run.ID)
	case v.Active:
		s.add(Good, "", "run %s is at work, under the scheduler with pid %d", v.Run.ID, v.Scheduler)
	default:
		s.add(Good, "", "run %s is open and idle, and its journal is sound", v.Run.ID)
	}
	return s, nil
}

// readConfig probes the agents afresh. If the config cannot be read, it does so as if there were none.
func (d *doctor) readConfig(ctx context.Context) (s Section, readable bool) {
	s.Title = "Config"
	paths := []string{d.env.UserConfig()}
	var err error
	if d.crew == nil {
		d.survey, err = site.SurveyMachine(ctx, d.env)
	} else {
		paths = append(paths, site.ConfigPath(d.crew.Root()))
		d.survey, err = d.crew.site.Survey(ctx, d.crew.Root(), true)
	}
	if err != nil {
		s.add(Bad, "mend that; seats and gates were not checked", "%v", err)
		d.survey = &site.Survey{Terms: ledger.Terms{Config: config.Default()}, Found: agent.Probe(ctx, d.env.CacheDir(), d.env, nil, true)}
		return s, false
	}
	for _, path := range paths {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			s.add(Good, "", "%s is valid", path)
		}
	}
	if len(s.Lines) == 0 {
		s.add(Good, "", "there is none, and none is needed; foreman init writes one")
	}
	return s, true
}
