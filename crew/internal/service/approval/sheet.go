// Package approval makes the sheet that the user reads before anything runs or spends, and records their yes.
// What is recorded comes from the sheet alone, so that it is exactly what was shown.
package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Sheet is all that an approval would cover. Whoever asks the user shows its
// tickets, waves, facts and warnings; approving it records exactly what it holds.
type Sheet struct {
	Tickets  []Ticket
	Waves    [][]string
	Facts    []Fact
	Warnings []string
	Problems []string // while there is one, it cannot be approved

	// Consent lists the agents that would take part, but bill another account and
	// lack consent. Without it they stay out; after Consent, make the sheet again.
	Consent []ledger.Agent

	Ask bool // the user must agree; if not, giving the command was approval enough

	Survey *site.Survey  // its terms are what a yes records
	Budget config.Budget // the run's, after a yes
	Builds bool          // it runs tickets, so the gates and the rest are approved too

	target       string   // the branch whose tickets these are
	changed      bool     // the terms are not those that the run goes by
	leavesImage  bool     // the run was approved for containers or pods, and the config now means this machine
	redAllowed   bool     // red gates were made advisory before, and will stay so
	seatProblems []string // the problems that are only a lack of agents
	history      History
	sharedWaves  [][]string // if every path were shared
	turnWarnings []string   // the warnings that would then fall away
}

// Ticket is a ticket as it would be approved.
type Ticket struct {
	tickets.Ticket
	Revised bool           // it changes a ticket that was approved before
	Seats   []tickets.Seat // who may take it
	Why     string
}

// ClientSource starts the source of a ticket that an MCP client proposed. The client's name follows.
const ClientSource = "MCP client "

// ForTickets returns what approving those tickets would cover, or all that are proposed.
func ForTickets(ctx context.Context, c *client.Client, history History, ids ...string) (*Sheet, error) {
	_, run, err := c.Current()
	if err != nil {
		return nil, err
	}
	if !run.Open() && slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.State == ledger.Proposed }) {
		if _, err := c.Opened(ctx); err != nil { // they carry over, and are shown as they will read
			return nil, err
		}
		return ForTickets(ctx, c, history, ids...)
	}
	if !run.Open() {
		return nil, refuse.Input("run %s is closed, and nothing is proposed; add tickets first", run.ID)
	}
	s := &Sheet{Builds: true, target: run.Target, history: history}
	for _, id := range ids {
		if _, err := sched.Find(run, id); err != nil {
			return nil, err
		}
	}
	for _, t := range run.Tickets {
		named := len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return run.Ticket(id) == t })
		if named && t.AwaitsApproval() {
			s.Tickets = append(s.Tickets, Ticket{Ticket: t.Latest(), Revised: t.State != ledger.Proposed})
			if t.State == ledger.Proposed {
				s.Warnings = append(s.Warnings, sched.Orphaned(run, t.ID)...)
			}
			if strings.HasPrefix(t.Source, ClientSource) && t.Flow == "" && t.Revision == 1 && t.State == ledger.Proposed {
				s.Warnings = append(s.Warnings, fmt.Sprintf("%s was written by %s; read it with foreman show %s", t.ID, t.Source, t.ID))
			}
		}
	}
	if err := s.complete(ctx, c, run); err != nil {
		return nil, err
	}
	s.describeMaterial(run)
	s.AddFact(Estimate, s.estimate(Options{})...)
	s.Ask = len(s.Tickets) > 0 || s.changed || s.Budget != run.Budget
	return s, nil
}

// ForWorkflow returns what starting a workflow would cover. One that builds
// runs tickets of its own, and so needs the gates and the rest approved.
func ForWorkflow(ctx context.Context, c *client.Client, builds bool) (*Sheet, error) {
	j, err := c.Latest()
	var run *ledger.Run
	if j != nil {
		run, err = j.Read()
	}
	if err != nil {
		return nil, err
	}
	s := &Sheet{Builds: builds}
	if err := s.complete(ctx, c, run); err != nil {
		return nil, err
	}
	// Even a reader runs with the config's environment, and may be a command of the repository's.
	own := s.Survey.Own
	s.Ask = builds || (own.Has("agents") || own.Has("env") || own.Has("notify") || own.Has("shell") || own.Has("network") || s.Survey.PlaceIsOwn() || s.leavesImage) && s.changed &&
		(run == nil || !slices.ContainsFunc(run.Flows, func(f *ledger.Flow) bool { return Granted(f) && sameTerms(&f.Terms, s.Survey.Terms) }))
	return s, nil
}

// complete reads the config and the checkout, and fills in the rest of the sheet. Run may be nil or closed.
func (s *Sheet) complete(ctx context.Context, c *client.Client, run *ledger.Run) (err error) {
	checkout := c.Root()
	if run != nil && run.Open() {
		checkout = run.Checkout
		if _, err := os.Stat(checkout); err != nil {
			return refuse.Guard("run %s was opened in %s, which is gone; put that back, or end the run with foreman land or foreman close", run.ID, checkout)
		}
	}
	if s.Survey, err = c.Site.Survey(ctx, checkout, false); err != nil {
		return err
	}
	repo, err := c.Site.Store.Repo()
	if err != nil {
		return err
	}
	if run != nil && run.Open() && run.Terms != nil {
		s.keepChoices(run.Terms)
		s.leavesImage = run.Terms.Config.Runner.Remote() && !s.Survey.Terms.Config.Runner.Remote()
	}
	s.changed = run == nil || !run.Open() || !sameTerms(run.Terms, s.Survey.Terms)
	configured := s.Survey.Terms.Config
	s.Budget = configured.Budget
	if run != nil && run.Open() {
		s.Budget = budgetAfter(run, configured.Budget)
		s.redAllowed = run.AllowRed && (run.Terms == nil || slices.Equal(run.Terms.Config.Gates, configured.Gates))
	}
	if s.Builds && run != nil && run.Behind() && run.Tip != run.Baseline {
		s.Warnings = append(s.Warnings, run.Target+" has changed, so the run first takes that in, through the gates")
	}
	if s.Builds && s.changed && run != nil && run.Open() && run.Terms != nil && run.Terms.Hooks != s.Survey.Terms.Hooks {
		s.Warnings = append(s.Warnings, "the commit hooks have changed since you last approved them, perhaps by an agent's hand; this approves them as they are now")
	}
	if s.Builds {
		for _, p := range c.Site.Repo.In(checkout).Preflight(ctx) {
			s.Problems = append(s.Problems, p.String())
		}
	}
	dirty, err := c.Site.Repo.In(checkout).Dirty(ctx)
	if err != nil {
		return err
	}
	asked := make([]tickets.Ticket, len(s.Tickets))
	for i := range s.Tickets {
		asked[i] = s.Tickets[i].Ticket
		s.Seat(&s.Tickets[i], repo)
		s.Inspect(asked[i], checkout, dirty)
	}
	shared := s.Survey.Terms.Shared()
	if s.Waves = shared.Waves(asked); len(asked) > 0 {
		s.sharedWaves = tickets.WriteSet{"**"}.Waves(asked)
	}
	exists := func(path string) bool {
		_, err := os.Lstat(filepath.Join(checkout, path))
		return err == nil
	}
	left := tickets.WriteSet{"**"}.Warnings(asked, exists)
	s.Warnings = slices.Concat(s.Warnings, s.Survey.Dropped, shared.Warnings(asked, exists))
	s.turnWarnings = slices.DeleteFunc(shared.Warnings(asked, exists), func(w string) bool { return slices.Contains(left, w) })
	s.Describe(repo, dirty)
	return nil
}

// sameTerms ignores the agents' versions, which update themselves.
func sameTerms(a *ledger.Terms, b ledger.Terms) bool {
	if a == nil {
		return false
	}
	shape := func(t ledger.Terms) string {
		t.Agents = slices.Clone(t.Agents)
		for i := range t.Agents {
			t.Agents[i].Version = ""
		}
		data, _ := json.Marshal(t) // it holds nothing that JSON cannot
		return string(data)
	}
	return shape(*a) == shape(b)
}

// Seat fills in who may take a ticket, and adds a problem if nobody can.
func (s *Sheet) Seat(t *Ticket, repo *ledger.Repo) {
	terms := &s.Survey.Terms
	t.Seats, t.Why = sched.SeatsFor(t.Ticket, t.Class, terms, repo), string(t.Class)+" class"
	if !t.Seat.IsZero() {
		t.Why = "pinned"
		if err := agent.CheckSeat(s.Survey.Found, t.Seat); err != nil {
			t.Seats = nil
			s.noSeat(fmt.Sprintf("%s: %v", t.ID, err))
			return
		}
	}
	if len(t.Seats) > 0 {
		return
	}
	switch would := sched.SeatsFor(t.Ticket, t.Class, terms, WithAllConsent(terms)); {
	case len(would) > 0:
		s.noSeat(fmt.Sprintf("only %s can take %s, and it bills another account; give --consent %s", would[0].Agent, t.ID, would[0].Agent))
	case len(terms.Agents) == 0:
		for _, f := range s.Survey.Found {
			s.noSeat(fmt.Sprintf("%s: %s; %s", f.Name, f.Problem, f.Cure))
		}
		s.noSeat(agent.InstallHint())
	default:
		for _, why := range s.Survey.Dropped {
			s.noSeat(why)
		}
		s.noSeat(fmt.Sprintf("%s: no usable seat is %s or above; see foreman doctor", t.ID, t.Class))
	}
}

func (s *Sheet) noSeat(why string) {
	why = text.Plain(why)
	s.seatProblems = append(s.seatProblems, why)
	s.AddProblem(why)
}

// WithAllConsent returns a repository in which every agent has consent.
func WithAllConsent(terms *ledger.Terms) *ledger.Repo {
	repo := &ledger.Repo{Consent: map[string]bool{}}
	for _, a := range terms.Agents {
		repo.Consent[a.Name] = true
	}
	return repo
}

// AddProblem adds a reason why the sheet cannot be approved.
func (s *Sheet) AddProblem(why string) {
	if !slices.Contains(s.Problems, why) {
		s.Problems = append(s.Problems, why)
	}
}

// Inspect adds the problems and warnings that come of a ticket's paths. Dirty lists the uncommitted files.
func (s *Sheet) Inspect(t tickets.Ticket, checkout string, dirty []string) {
	for _, name := range t.Attach {
		if _, err := os.Stat(perform.AttachmentPath(checkout, name)); err != nil {
			s.AddProblem(fmt.Sprintf("%s attaches %s, which is not there; relative paths start at the top of the checkout", t.ID, name))
		}
	}
	for _, a := range s.Survey.Terms.Agents {
		for _, arg := range a.Command {
			if arg = filepath.Clean(arg); !filepath.IsLocal(arg) || !t.WriteSet.Covers(arg) {
				continue
			}
			if info, err := os.Stat(filepath.Join(checkout, arg)); err == nil && info.Mode().IsRegular() {
				s.Warnings = append(s.Warnings, fmt.Sprintf(
					"%s may change %s, and the agent %s would then verify with the worker's version; make that path absolute in its command", t.ID, arg, a.Name))
			}
		}
	}
	if clash := slices.DeleteFunc(unseen(dirty), func(p string) bool { return !t.WriteSet.Covers(p) }); len(clash) > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf(
			"%s may change %s, which you have not committed: its worker will not see your version, and landing may refuse", t.ID, text.List(clash, 6)))
	}
}

// Err returns the refusal that approving the sheet would meet, or nil.
func (s *Sheet) Err() error {
	if len(s.Problems) == 0 {
		return nil
	}
	return refuse.Input("%s", strings.Join(s.Problems, "\n"))
}

// Staffed refuses a workflow for which a role has nobody, before anything is recorded.
func (s *Sheet) Staffed(c *client.Client, roles ...tickets.Role) error {
	repo, err := c.Site.Store.Repo()
	if err != nil {
		return err
	}
	terms := &s.Survey.Terms
	for _, role := range roles {
		seats := terms.Config.SeatsFor(role)
		switch would := sched.Allowed(seats, terms, WithAllConsent(terms)); {
		case len(sched.Allowed(seats, terms, repo)) > 0:
		case len(would) > 0:
			return refuse.Input("only %s can be the %s, and it bills another account; give --consent %s", would[0].Agent, role, would[0].Agent)
		case len(terms.Agents) == 0:
			return refuse.Input("%s", strings.Join(append(slices.Clone(s.Survey.Dropped), agent.InstallHint()), "\n"))
		default:
			return refuse.Input("no usable seat can be the %s; set one with foreman role %s SEAT, or see foreman doctor", role, role)
		}
	}
	return nil
}
