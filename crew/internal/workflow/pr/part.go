package pr

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify/gate"
)

// part is a pull request on a branch of its own, which holds some of the run's work.
type part struct {
	Branch  string   `json:"branch"`
	Below   string   `json:"below,omitempty"` // the branch of the part that it is stacked on
	Whole   bool     `json:"whole,omitempty"` // it takes all of the run
	Tickets []string `json:"tickets"`

	Head    string    `json:"head,omitempty"` // what foreman last pushed
	Commits []carried `json:"commits,omitempty"`
	Sending *push     `json:"sending,omitempty"` // recorded before it is gated and pushed
	Refused bool      `json:"refused,omitempty"` // that push was, so it waits for the user's next command

	Pull    *gate.Pull `json:"pull,omitempty"` // as last seen, without its body
	Merged  bool       `json:"merged,omitempty"`
	BodySum string     `json:"body_sum,omitempty"` // of the body that foreman wrote

	Rounds   int       `json:"rounds,omitempty"`
	Fix      *fix      `json:"fix,omitempty"`
	Resolver *resolver `json:"resolver,omitempty"`
	Handled  []string  `json:"handled,omitempty"` // checks, comments and conflicts that need nothing more
	Notes    []string  `json:"notes,omitempty"`
}

// carried is a commit that foreman put on a part's branch.
type carried struct {
	Commit string `json:"commit"`
	Source string `json:"source,omitempty"` // the run branch's commit with that work; none for a merge of the base
}

// push is what a part's branch gains at once.
type push struct {
	Head    string    `json:"head"`
	Commits []carried `json:"commits,omitempty"`
	Tickets []string  `json:"tickets,omitempty"`
}

// order is a push that the user confirmed, and the pull request to open if the branch has none.
type order struct {
	push
	Branch string `json:"branch"`
	Below  string `json:"below,omitempty"`
	Whole  bool   `json:"whole,omitempty"`
	Title  string `json:"title"`
}

func (p *part) open() bool { return p.Pull != nil && p.Pull.Open }

// ended reports whether its pull request was merged or closed.
func (p *part) ended() bool { return p.Pull != nil && !p.Pull.Open }

func (p *part) state() string {
	switch {
	case p.Pull == nil:
		return "unopened"
	case p.Merged:
		return "merged"
	case p.Pull.Open:
		return "open"
	}
	return "closed"
}

// take notes that a push is on the branch.
func (p *part) take(sent push) {
	p.Head = sent.Head
	p.Commits, p.Tickets = union(p.Commits, sent.Commits), union(p.Tickets, sent.Tickets)
}

func (p *part) sources() (commits []string) {
	for _, c := range p.Commits {
		if c.Source != "" {
			commits = append(commits, c.Source)
		}
	}
	return commits
}

func union[T comparable](a, b []T) []T {
	a = slices.Clone(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// stack is a run's parts.
type stack []*part

func (all stack) on(branch string) *part {
	if i := slices.IndexFunc(all, func(p *part) bool { return p.Branch == branch }); i >= 0 {
		return all[i]
	}
	return nil
}

// beneath returns the parts that one is stacked on and that are not merged, nearest first.
func (all stack) beneath(p *part) (lower stack) {
	for p = all.on(p.Below); p != nil; p = all.on(p.Below) {
		if !p.Merged {
			lower = append(lower, p)
		}
	}
	return lower
}

// base returns the branch that a part should be proposed for.
func (all stack) base(p *part, in Input) string {
	if lower := all.beneath(p); len(lower) > 0 {
		return lower[0].Branch
	}
	return in.Base
}

// page returns a part's text. It changes only when the part or the run does.
func (all stack) page(run *ledger.Run, p *part, in Input, o redact.Options) page {
	pg := page{options: o, template: in.Template, partial: !p.Whole}
	for i, lower := range all.beneath(p) {
		if pg.beneath = append(pg.beneath, lower.Tickets...); i == 0 {
			pg.below = lower.Pull
		}
	}
	var commits []git.Commit
	owners := deliveries(run)
	for _, c := range p.Commits {
		if d, ok := owners[c.Source]; ok {
			owners[c.Commit] = d
		}
		if c.Source != "" {
			commits = append(commits, git.Commit{ID: c.Commit})
		}
	}
	pg.describe(run, commits, owners)
	return pg
}

// see records a pull request's state. If it was merged into the base, its work becomes landed;
// if into another part, that one has the work from now on.
func (all stack) see(ctx context.Context, s *site.Site, j *ledger.Journal, in Input, p *part, now github.State) error {
	if now.Merged && !p.Merged {
		if p.Sending != nil && p.Sending.Head == now.Head { // pushed just before a kill
			p.take(*p.Sending)
		}
		merged := &part{Commits: slices.DeleteFunc(slices.Clone(p.Commits), func(c carried) bool {
			has, err := s.Repo.IsAncestor(ctx, c.Commit, now.Head) // a head that git cannot have is someone's later push
			return err == nil && !has
		})}
		if into := all.on(now.Base); into != nil {
			into.take(push{Head: into.Head, Commits: merged.Commits, Tickets: p.Tickets})
		} else if err := land(ctx, s, j, in, merged.sources()); err != nil {
			return err
		}
	}
	now.Body = ""
	p.Pull, p.Merged = &now.Pull, now.Merged
	return nil
}

// land marks commits of the run branch as landed.
func land(ctx context.Context, s *site.Site, j *ledger.Journal, in Input, commits []string) error {
	base, err := in.tip(ctx, s.Repo, in.Base)
	if err != nil {
		return err
	}
	if err := s.MarkMerged(ctx, j, commits, base); err != nil {
		return err
	}
	run, err := j.Read()
	if err == nil && run.Open() && slices.ContainsFunc(commits, func(commit string) bool {
		t, d := run.Delivery(commit)
		return t != nil && !t.Reverting && d.Landable()
	}) {
		err = blocked("run_changed", again, "the run changed while the merge was being recorded")
	}
	return err
}

// lay is line.Lay with generated files merged as text, since no command may run to remake them before the user has agreed.
func lay(ctx context.Context, repo *git.Repo, run *ledger.Run, work line.Work, onto string) (*line.Line, error) {
	l, err := line.Lay(ctx, repo, run, work, onto)
	if err != nil {
		return nil, err
	}
	return l.Merged(ctx)
}

// commit makes a line's commits, and keeps them from garbage collection.
func commit(ctx context.Context, repo *git.Repo, run *ledger.Run, l *line.Line, work line.Work) (push, error) {
	made, err := l.Commit(ctx)
	if err != nil {
		return push{}, err
	}
	out := push{Head: l.Onto, Tickets: work.Tickets()}
	for i, c := range l.Fitted() {
		out.Head, out.Commits = made[i], append(out.Commits, carried{made[i], c.ID})
	}
	for _, c := range work.Without(l.Fitted().Commits()) { // the branch has that work already
		out.Commits = append(out.Commits, carried{out.Head, c.ID})
	}
	return out, keep(ctx, repo, run, out.Head)
}

func keep(ctx context.Context, repo *git.Repo, run *ledger.Run, commit string) error {
	return repo.Keep(ctx, site.RefPrefix(run.ID)+"pull.head/"+commit, commit)
}
