package site

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// fileLimit is the most that a ticket, config or job file may hold.
const fileLimit = 1 << 20

// ReadInput reads a file that the user supplies: one byte past the limit at
// most, which is enough for its parser to refuse it.
func ReadInput(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, refuse.AsInput(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, fileLimit+1))
	return data, refuse.AsInput(err)
}

// ConfigPath returns where a checkout's config is.
func ConfigPath(checkout string) string { return filepath.Join(checkout, ".foreman", "config.yaml") }

// Survey is what foreman finds in the config, the project and the machine.
// Terms is what an approval would record now; the other fields say how it came about.
type Survey struct {
	Terms    ledger.Terms
	Found    []agent.Found
	Setup    agent.Setup // the user's own, for their agents
	Hooks    []string
	Remote   Remote
	Own      config.Keys // the keys that the repository's own file sets
	Proposed []string    // the keys that no file sets, and that were guessed from the project
	Linked   []string    // the folders beside the checkout that worktrees get a link to
	Dropped  []string    // why configured seats cannot be used
}

// Survey reads the config, fills in what it leaves out, and finds the agents. It
// runs nothing that the repository supplies.
func (s *Site) Survey(ctx context.Context, checkout string, fresh bool) (*Survey, error) {
	v := &Survey{}
	c, set, err := v.readConfig(s.Env.UserConfig(), ConfigPath(checkout))
	if err != nil {
		return nil, err
	}
	repo := s.Repo.In(checkout)
	var g errgroup.Group
	var hooks git.Hooks
	var guess project.Proposal
	g.Go(func() error {
		v.findAgents(ctx, s.Env, repo, &c, fresh)
		return nil
	})
	g.Go(func() (err error) { hooks, err = repo.Hooks(ctx); return err })
	g.Go(func() (err error) { guess, err = propose(ctx, repo); return err })
	if err := g.Wait(); err != nil {
		return nil, err
	}
	v.useGuess("gates", set, &c.Gates, guess.Gates)
	v.useGuess("setup", set, &c.Setup, guess.Setup)
	v.useGuess("copy", set, &c.Copy, guess.Copy)
	for _, sibling := range Siblings(ctx, repo, c) {
		if c.Runner.Remote() {
			v.Remote.Warnings = append(v.Remote.Warnings, "the project names "+sibling.Path+", which is outside the checkout and so not in a container")
		} else if sibling.Reach(checkout) == project.Linkable {
			v.Linked = append(v.Linked, sibling.Path)
		}
	}
	v.setTerms(c)
	v.Setup = s.Env.AgentSetup(checkout, c)
	v.Terms.Denials, v.Terms.Inherited = v.Setup.Denials, agent.Inherited(v.Setup)
	v.Terms.Hooks, v.Hooks = hooks.Sum, hooks.Names
	return v, nil
}

// SurveyMachine is a fresh Survey where there is no repository.
func SurveyMachine(ctx context.Context, env Env) (*Survey, error) {
	v := &Survey{}
	c, _, err := v.readConfig(env.UserConfig())
	if err != nil {
		return nil, err
	}
	v.Own = nil
	v.findAgents(ctx, env, nil, &c, true)
	v.setTerms(c)
	v.Setup = env.AgentSetup("", c)
	return v, nil
}

// withAbsolutePrograms resolves relative programs against the user's checkout.
// If they ran from a worktree, a worker could rewrite its own verifier.
func withAbsolutePrograms(agents []config.Agent, checkout string) []config.Agent {
	agents = slices.Clone(agents)
	for i, a := range agents {
		if len(a.Command) > 0 && strings.Contains(a.Command[0], "/") && !filepath.IsAbs(a.Command[0]) {
			agents[i].Command = slices.Concat([]string{filepath.Join(checkout, a.Command[0])}, a.Command[1:])
		}
	}
	return agents
}

// readConfig applies each file on top of the one before, and returns the keys that any of them sets.
func (v *Survey) readConfig(paths ...string) (c config.Config, set config.Keys, err error) {
	c = config.Default()
	for _, path := range paths {
		data, err := ReadInput(path)
		if v.Own = nil; errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			c, v.Own, err = config.Parse(path, data, c)
		}
		if err != nil {
			return c, nil, refuse.AsInput(err)
		}
		set = append(set, v.Own...)
	}
	return c, set, nil
}

// setTerms makes the terms from the config and the agents that were found.
func (v *Survey) setTerms(c config.Config) {
	v.chooseSeats(&c)
	v.Terms.Config = c
	for _, f := range v.Found {
		if f.Problem == "" {
			v.Terms.Agents = append(v.Terms.Agents, f.Agent)
		}
	}
}

func propose(ctx context.Context, repo *git.Repo) (project.Proposal, error) {
	envFiles, err := repo.Ignored(ctx, ".env*")
	if err != nil {
		return project.Proposal{}, err
	}
	files, _ := repo.Files(ctx, "HEAD") // none before the first commit, which the preflight reports
	return project.Propose(repo.Root, envFiles, func(path string) bool { return slices.Contains(files, path) }), nil
}

// useGuess gives a key the guessed value, unless a file sets it.
func (v *Survey) useGuess(key string, set config.Keys, value *[]string, guess []string) {
	if !set.Has(key) && len(guess) > 0 {
		*value, v.Proposed = guess, append(v.Proposed, key)
	}
}

// chooseSeats gives the classes that no file fills their default seats, and takes out the seats that cannot work here.
func (v *Survey) chooseSeats(c *config.Config) {
	defaults := agent.DefaultSeats(v.Found)
	if len(c.Roles.Reviewer)+len(c.Seats.Frontier) == 0 {
		c.Roles.Reviewer = agent.DefaultReviewers(v.Found)
	}
	for _, list := range []struct {
		seats    *[]tickets.Seat
		fallback []tickets.Seat
	}{
		{&c.Seats.Fast, defaults.Fast},
		{&c.Seats.Workhorse, defaults.Workhorse},
		{&c.Seats.Frontier, defaults.Frontier},
		{&c.Roles.Lead, nil},
		{&c.Roles.Verifier, nil},
		{&c.Roles.Reviewer, nil},
		{&c.Roles.Author, nil},
		{&c.Roles.Worker, nil},
	} {
		if len(*list.seats) == 0 {
			*list.seats = list.fallback
			continue
		}
		*list.seats = slices.DeleteFunc(slices.Clone(*list.seats), func(seat tickets.Seat) bool {
			err := agent.CheckSeat(v.Found, seat)
			if err != nil && !slices.Contains(v.Dropped, err.Error()) {
				v.Dropped = append(v.Dropped, err.Error())
			}
			return err != nil
		})
	}
	if len(c.Roles.Worker) > 0 {
		c.Seats.Fast, c.Seats.Workhorse = c.Roles.Worker, c.Roles.Worker
	}
}
