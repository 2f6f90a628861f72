// Package crew is the one way in for the commands,
// the dashboard and the MCP server: each request is checked against a run's
// journal and recorded there, and a scheduler in a process of its own acts on it.
package crew

import (
	"context"
	"path/filepath"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
)

// The two ways in which a request is turned down, for errors.Is. Any other error is a failure of foreman or a tool.
var (
	ErrInput   = refuse.ErrInput // it makes no sense, or lacks an approval
	ErrRefused = refuse.ErrGuard // it would break a promise
)

// Crew is a client of one repository. It is safe for concurrent use.
type Crew struct {
	site      *site.Site
	client    *client.Client
	confirmed *confirmation // see AsShown
}

// Open finds the repository around dir. With a run id, requests mean that run
// rather than the current branch's. It changes nothing.
func Open(ctx context.Context, dir, run string) (*Crew, error) {
	c, err := client.Open(ctx, dir, run)
	if c == nil {
		return nil, err
	}
	return &Crew{site: c.Site, client: c}, err
}

// On returns a client whose requests mean another run.
func (c *Crew) On(run string) *Crew { return &Crew{site: c.site, client: c.client.On(run)} }

// Root returns the top of the checkout.
func (c *Crew) Root() string { return c.site.Repo.Root }

// Desk returns the folder, in foreman's own state, where the dashboard keeps drafts and its place. It may not exist yet.
func (c *Crew) Desk() string { return filepath.Join(c.site.Store.Dir(), "dashboard") }

// Runs returns the repository's runs, oldest first.
func (c *Crew) Runs() ([]*ledger.Run, error) { return c.client.Runs() }

func (c *Crew) latest() (*ledger.Journal, error)               { return c.client.Latest() }
func (c *Crew) current() (*ledger.Journal, *ledger.Run, error) { return c.client.Current() }
func (c *Crew) mayRequest() error                              { return c.client.MayRequest() }

func (c *Crew) request(ctx context.Context, j *ledger.Journal, change func(*ledger.Tx) error) error {
	return c.client.Request(ctx, j, change)
}

func (c *Crew) announce(ctx context.Context, j *ledger.Journal) error {
	return c.client.Announce(ctx, j)
}

func (c *Crew) syncPage(j *ledger.Journal) error { return c.client.SyncPage(j) }
func (c *Crew) elsewhere() string                { return c.client.Elsewhere() }

func (c *Crew) targetHead(ctx context.Context, j *ledger.Journal) (string, error) {
	return c.client.TargetHead(ctx, j)
}

// convert applies f to each item. It turns a service's values into the exported types that mirror them.
func convert[From, To any](items []From, f func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, f(item))
	}
	return converted
}
