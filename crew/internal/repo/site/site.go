// Package site is one repository as a foreman process finds it: its git, its
// journals, its runner and the environment. Clients and the scheduler share it.
package site

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local"
	"github.com/foreman/foreman/crew/internal/runner/places"
	"github.com/foreman/foreman/ledger"
)

// Site is safe for concurrent use.
type Site struct {
	Repo   *git.Repo
	Store  *ledger.Store
	Runner runner.Runner
	Env    Env

	home  home // as this process found it
	asked sync.Once
	user  string // git's user.name
}

// Open finds the repository around dir. It changes nothing, unless the repository was renamed or copied.
func Open(ctx context.Context, dir string) (*Site, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	env := Env(os.Environ())
	if err := settleIn(ctx, repo, env.StateHome()); err != nil {
		return nil, err
	}
	return New(repo, env, env.StateHome()), nil
}

// New returns the site of a repository whose workspaces are kept under stateHome.
func New(repo *git.Repo, env Env, stateHome string) *Site {
	return &Site{
		Repo: repo, Store: ledger.NewStore(storeDir(repo)), home: homeAt(repo.Common),
		Runner: places.New(local.New(repo, stateHome, env.CacheDir()), repo, env), Env: env,
	}
}

// FromMainCheckout returns the site as seen from the main checkout, if there is one: a
// linked worktree may be removed while the scheduler serves the others.
func (s *Site) FromMainCheckout(ctx context.Context) *Site {
	if dir := filepath.Dir(s.Repo.Common); dir != s.Repo.Root {
		if main, err := Open(ctx, dir); err == nil && main.Repo.Common == s.Repo.Common {
			return main
		}
	}
	return s
}

// Env is an environment, as NAME=value. A later entry wins.
type Env []string

// Get returns a variable's value, or nothing.
func (e Env) Get(name string) string { return environ.Get(e, name) }

// With returns a copy in which a variable has that value.
func (e Env) With(name, value string) Env { return append(e.Without(name), name+"="+value) }

// Without returns a copy that lacks the variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

func (e Env) xdg(name, fallback string) string {
	if dir := e.Get(name); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(e.Get("HOME"), fallback)
}

// StateHome is the folder in which foreman/ holds the worktrees.
func (e Env) StateHome() string { return e.xdg("XDG_STATE_HOME", ".local/state") }

// CacheDir holds what can be made again: probes, and confined agents' build caches.
func (e Env) CacheDir() string { return filepath.Join(e.xdg("XDG_CACHE_HOME", ".cache"), "foreman") }

// UserConfig is the config file beneath every repository's own.
func (e Env) UserConfig() string {
	return filepath.Join(e.xdg("XDG_CONFIG_HOME", ".config"), "foreman", "config.yaml")
}

// DirenvConfig is the folder of the user's settings for direnv.
func (e Env) DirenvConfig() string {
	if dir := e.Get("DIRENV_CONFIG"); dir != "" {
		return dir
	}
	return filepath.Join(e.xdg("XDG_CONFIG_HOME", ".config"), "direnv")
}

// World returns what the core needs to know for one run, given the others that are live.
func (s *Site) World(others ...[]*ledger.Run) (sched.World, error) {
	repo, err := s.Store.Repo()
	w := sched.World{Repo: repo, Cores: runtime.NumCPU()}
	for _, run := range slices.Concat(others...) {
		w.OtherGates += Gating(run)
		w.OtherRerun = w.OtherRerun || sched.ReservesGates(run)
	}
	return w, err
}

// Gating counts the run's jobs that hold a place at the gates.
func Gating(r *ledger.Run) (n int) {
	for _, j := range r.Jobs {
		if sched.HoldsGate(j) {
			n++
		}
	}
	return n
}

// Active reports whether anything of the run runs, or will without the user.
func (s *Site) Active(run *ledger.Run) (bool, error) {
	world, err := s.World()
	return err == nil && sched.Active(run, world, time.Now()), err
}

// Redaction returns the strictest options, with the private values that this machine knows.
func (s *Site) Redaction() redact.Options {
	s.asked.Do(func() { s.user, _ = s.Repo.Run(context.Background(), "config", "user.name") }) // it may not be set
	return s.Env.Redaction(s.user)
}

// Redaction is the part of Site.Redaction that needs no repository.
func (e Env) Redaction(names ...string) redact.Options {
	host, _ := os.Hostname()
	return redact.Options{
		Home: e.Get("HOME"), Names: append([]string{e.Get("USER")}, names...), Host: host,
		Secrets: []string{e.Get("GH_TOKEN"), e.Get("GITHUB_TOKEN"), e.Get("GH_ENTERPRISE_TOKEN"), e.Get("GITHUB_ENTERPRISE_TOKEN")},
	}
}

// DiskFull reports whether an error, foreman's own or git's, comes of a full disk.
func DiskFull(err error) bool {
	return err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()))
}
