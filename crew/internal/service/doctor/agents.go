package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/review"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

func (d *doctor) agents(ctx context.Context) section.Section {
	s := section.Section{Title: "Agents"}
	c := d.survey.Terms.Config
	for _, f := range d.survey.Found {
		switch {
		case f.Problem != "":
			s.Add(section.Doubt, f.Cure, "%s", f.Problem)
			continue
		case f.Contained && !d.survey.Remote.Examined:
			s.Add(section.Plain, "", "%s is taken to be in the image", f.Name)
		case f.Custom:
			s.Add(section.Good, agent.Confinement(f.Agent, c.Shell, c.Network), "%s runs %s, of family %s", f.Name, approval.ExactArgv(f.Command), cmp.Or(f.Family, "by model"))
		default:
			tone, login := section.Good, "has a login"
			if !f.LoggedIn {
				tone, login = section.Doubt, "has no login"
			}
			s.Add(tone, f.Command[0]+"\n"+agent.Confinement(f.Agent, c.Shell, c.Network), "%s %s %s; %s", f.Name, f.Version, login, approval.Billing(f.Agent))
		}
		if tested := agent.Untested(f.Agent); tested != "" {
			s.Add(section.Doubt, "it may well work; if it does not, install the tested one with `"+tested+"`",
				"%s %s is not among the versions that foreman was tested with", f.Name, f.Version)
		}
		for _, note := range f.Notes {
			s.Add(section.Doubt, "", "%s: %s", f.Name, note)
		}
		if !d.repo.May(f.Agent) {
			s.Add(section.Doubt, "give --consent "+f.Name+" to any command, once in each repository", "%s stays out without consent, since it bills another account", f.Name)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(d.repo.Downtime)) {
			if down := d.repo.Downtime[name]; down.Agent == f.Name && down.Lasts(time.Now()) {
				s.Add(section.Doubt, "foreman doctor --live tries it again", "at its last call, %s", down.Reason.Text)
			}
		}
		d.allowance(ctx, &s, f.Agent)
	}
	d.ownSetup(&s)
	if !slices.ContainsFunc(d.survey.Found, func(f agent.Found) bool { return f.Problem == "" }) {
		cure := agent.InstallHint()
		if c.Runner.Remote() {
			cure = "install an agent CLI in the image, as with `RUN npm install -g @anthropic-ai/claude-code`"
		}
		s.Add(section.Bad, cure, "no agent can be started")
	}
	return s
}

func (d *doctor) allowance(ctx context.Context, s *section.Section, a ledger.Agent) {
	left, err := agent.Allowance(ctx, a, d.env)
	if left != nil && d.client != nil {
		err = d.client.Site.Store.Record(ledger.RepoEvent{Allowance: &ledger.AgentAllowance{Agent: a.Name, Allowance: *left}})
	}
	if err != nil {
		s.Add(section.Doubt, "check the network and the login", "%v", err)
	}
	if left == nil {
		return
	}
	tone, line := section.Good, fmt.Sprintf("%s has used %.0f%% of its weekly limit", a.Name, left.UsedPercent)
	if !left.Resets.IsZero() {
		line += ", which resets " + left.Resets.Local().Format("Mon 2 Jan 15:04")
	}
	if 100-left.UsedPercent <= review.Reserve {
		tone = section.Doubt
	}
	s.Add(tone, "", "%s", line)
}

// position is a class or a role, and who may fill it.
type position struct {
	name  string
	seats []tickets.Seat
	works bool
}

func positions(terms *ledger.Terms, repo *ledger.Repo) (all []position) {
	for _, class := range []tickets.Class{tickets.Fast, tickets.Workhorse, tickets.Frontier} {
		all = append(all, position{string(class), sched.SeatsFor(tickets.Ticket{}, class, terms, repo), true})
	}
	for _, role := range []tickets.Role{tickets.RoleLead, tickets.RoleVerifier, tickets.RoleReviewer, tickets.RoleAuthor} {
		seats := sched.Allowed(terms.Config.SeatsFor(role), terms, repo)
		if role == tickets.RoleVerifier {
			seats = approval.Verifiers(terms, repo)
		}
		all = append(all, position{string(role), seats, false})
	}
	return all
}

// seats says who would fill each position. Answered names the agents whose login a live call has proved.
func (d *doctor) seats(answered []string) section.Section {
	s := section.Section{Title: "Seats"}
	terms := &d.survey.Terms
	for _, why := range d.survey.Dropped {
		s.Add(section.Doubt, "", "%s", why)
	}
	found := func(seat tickets.Seat) agent.Found {
		return d.survey.Found[slices.IndexFunc(d.survey.Found, func(f agent.Found) bool { return f.Name == seat.Agent })]
	}
	would := positions(terms, approval.WithAllConsent(terms))
	var families []string
	for i, p := range positions(terms, d.repo) {
		cure := "name a seat for it under `seats` or `roles` in the config"
		if len(would[i].seats) > len(p.seats) {
			cure = "give --consent " + would[i].seats[slices.IndexFunc(would[i].seats, func(seat tickets.Seat) bool { return !slices.Contains(p.seats, seat) })].Agent
		}
		fit := slices.ContainsFunc(p.seats, func(seat tickets.Seat) bool {
			switch f := found(seat); {
			case !f.LoggedIn && !slices.Contains(answered, f.Name):
				cure = "log in to " + f.Name + "; if you have, foreman doctor --live proves it"
				if f.Contained {
					cure = "name " + f.Name + "'s key under `env` in the config, or put it in the cluster's Secret"
				}
			case p.works && !agent.CanWork(f.Agent, terms.Config.Shell):
				cure = "mend " + f.Name + "'s sandbox, or set `shell: open` in the config"
			default:
				return true
			}
			return false
		})
		// A plain ticket needs these two; the rest can wait until they are wanted.
		needed := p.name == string(tickets.Workhorse) || p.name == string(tickets.RoleVerifier)
		switch {
		case fit:
			s.Add(section.Good, "", "%s: %s", p.name, approval.SeatList(p.seats))
		case needed:
			s.Add(section.Bad, cure, "%s: no seat is ready", p.name)
		default:
			s.Add(section.Doubt, "", "%s: no seat is ready", p.name)
		}
		for _, seat := range p.seats {
			if family := sched.Family(terms, seat); needed && family != "" && !slices.Contains(families, family) {
				families = append(families, family)
			}
		}
	}
	if len(families) == 1 {
		cure := "install another family's CLI, consent to it, and let it verify"
		for _, seat := range approval.Verifiers(terms, approval.WithAllConsent(terms)) {
			if family := sched.Family(terms, seat); family != "" && family != families[0] {
				cure = "run foreman doctor --consent " + seat.Agent
				break
			}
		}
		s.Add(section.Doubt, "for a second opinion, "+cure, "one family works and verifies, so every verdict is same-family")
	}
	return s
}

// mayCall reports whether agents may be called: a repository's own say in that needs approval.
func (d *doctor) mayCall() bool {
	v := d.survey
	steers := v.Own.Has("agents") || v.Own.Has("env") || v.Terms.Config.Runner.Remote() && v.PlaceIsOwn()
	return d.approved || !steers
}

// live calls each seat that may be called. It returns the agents that answered, and those that failed to.
func (d *doctor) live(ctx context.Context) (s section.Section, answered, silent []string) {
	s.Title = "Live calls"
	terms := &d.survey.Terms
	if !d.mayCall() {
		s.Add(section.Bad, "give --yes", "none was made: the repository's config sets agents, env or a runner, and that is not approved")
		return s, nil, nil
	}
	var seats []tickets.Seat
	for _, p := range positions(terms, d.repo) {
		for _, seat := range p.seats {
			if !slices.Contains(seats, seat) {
				seats = append(seats, seat)
			}
		}
	}
	if len(seats) == 0 {
		return s, nil, nil
	}
	d.Progress("Calling " + approval.SeatList(seats))
	results := make([]*ledger.Result, len(seats))
	var g errgroup.Group
	g.SetLimit(terms.Config.Crew)
	for i, seat := range seats {
		g.Go(func() error { results[i] = perform.Ping(ctx, d.env, terms, seat); return nil })
	}
	_ = g.Wait() // each failure is in its result
	var proved []tickets.Seat
	for i, res := range results {
		if res.Fault != "" {
			silent = append(silent, seats[i].Agent)
		}
		switch seat := seats[i]; {
		case res.Fault.Unavailable():
			s.Add(section.Bad, "", "%s", sched.Unavailable(seat, res).Text)
		case res.Fault != "":
			s.Add(section.Bad, strings.TrimSpace(res.Detail+"\nrun the CLI by hand to see why"), "%s gave no answer (%s)", seat, res.Fault)
		default:
			answered, proved = append(answered, seat.Agent), append(proved, seat)
			s.Add(section.Good, "", "%s answered (model %s, cost %s, tokens %s)", seat, cmp.Or(res.Model, "unknown"), res.Usage.Cost(), res.Usage.Count())
		}
	}
	for name, down := range d.repo.Downtime {
		if slices.ContainsFunc(proved, down.Covers) && d.client.Site.Store.Record(ledger.RepoEvent{Up: name}) == nil {
			d.repo, _ = d.repo.With(ledger.RepoEvent{Up: name}) // a known event always applies
		}
	}
	return s, answered, silent
}
