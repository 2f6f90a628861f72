package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/workflow/audit"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// gitTimeout bounds each talk with the remote.
const gitTimeout = 10 * time.Minute

// Request is what the user asks for.
type Request struct {
	Gate         bool
	Wait         time.Duration
	Remote, Base string
	Allow        []string // places that only look like secrets, as a stop names them

	Upstream string // the remote to propose to, if Remote is a fork
	Draft    bool
	IDs      []string // the tickets to propose; none for all
	Each     bool     // one pull request for each ticket
	Follow   bool
	Rounds   int           // of fixes, for each pull request that is followed
	Time     time.Duration // for which they are followed
}

// Draft is all that would leave the machine. Making it writes nothing to GitHub.
type Draft struct {
	Facts []Fact // for the confirmation

	input Input
	wait  time.Duration
	stop  *stop
}

// Fact is one labelled part of the confirmation.
type Fact struct {
	Label string
	Lines []string
}

// Blocked reports whether there is nothing to confirm, because the workflow will end at once.
func (d *Draft) Blocked() bool { return d.stop != nil }

func (d *Draft) say(label string, lines ...string) {
	var shown []string
	for _, line := range lines {
		if line = text.Line(line); !slices.Contains(shown, line) {
			shown = append(shown, line)
		}
	}
	if shown != nil {
		d.Facts = append(d.Facts, Fact{label, shown})
	}
}

// Prepare drafts the pull request of an open run. An error is a refusal; whatever
// else is in the way makes a draft that is blocked.
func Prepare(ctx context.Context, s *site.Site, j *ledger.Journal, r Request) (*Draft, error) {
	run, err := settled(ctx, s, j)
	if err != nil {
		return nil, err
	}
	last, p, err := previous(run)
	if err != nil {
		return nil, err
	}
	d := &Draft{wait: r.Wait, input: Input{
		Gate: r.Gate, Head: run.Tip, Title: run.Branch, Base: cmp.Or(r.Base, last.Base, run.Target), Draft: r.Draft || last.Draft && !r.Gate && p.Pull != nil,
	}}
	d.input.Remote, d.input.Upstream = remotes(ctx, s.Repo, run.Target, r, last)
	if r.Follow {
		d.input.Follow = &bounds{Rounds: r.Rounds, Time: r.Time}
	}
	if p.Pull == nil && len(p.Parts) == 0 && r.Base == "" {
		d.input.Base = run.Target
	}
	if !slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return len(t.Commits) > 0 }) {
		d.stop = blocked(nullDiff, "See foreman status.", "nothing is integrated, so there is nothing to propose")
		return d, nil
	}
	client, err := d.input.connect(ctx, s)
	if err == nil {
		d.input.Host, d.input.Repository = client.Repo.Host, client.Repo.String()
		if last.Host != d.input.Host || last.Repository != d.input.Repository {
			p = Progress{}
		}
		err = d.fill(ctx, s, j, run, client, p, r)
	}
	if errors.Is(err, refuse.ErrInput) || errors.Is(err, refuse.ErrGuard) {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	d.stop = explain(err, redaction(s, client))
	return d, nil
}

// settled returns the run if its tip is the recorded one, and has passed its gates.
func settled(ctx context.Context, s *site.Site, j *ledger.Journal) (*ledger.Run, error) {
	if err := s.CheckTip(ctx, j); err != nil {
		if stray, ok := errors.AsType[*site.Stray](err); ok {
			err = errors.Join(refuse.Guard("%v", stray), s.Reconcile(ctx, j))
		}
		return nil, err
	}
	run, err := j.Read()
	if err != nil {
		return nil, err
	}
	unpaused := run.Clone()
	if run.Hold != nil && run.Hold.Code == ledger.Paused {
		unpaused.Hold = nil
	}
	switch why := sched.Blocker(unpaused); {
	case !run.Open():
		return nil, refuse.Guard("run %s is closed, so it has nothing to propose", run.ID)
	case why.Code != "" && run.Tip != run.Baseline:
		return nil, refuse.Guard("nothing is pushed while %s", why.Text)
	case slices.ContainsFunc(run.Tickets, func(t *ledger.Ticket) bool { return t.Reverting }):
		return nil, refuse.Guard("the revert of a cancelled ticket is not on the run branch yet; try again once it is")
	}
	return run, nil
}

func (d *Draft) fill(ctx context.Context, s *site.Site, j *ledger.Journal, run *ledger.Run, client *github.Client, p Progress, r Request) error {
	in, o := &d.input, redaction(s, client)
	if in.Gate && p.spent() && in.Head != p.Stage.Pull.Head {
		return blocked("gate_spent", byHand, "the run has changed since its gate ended, and a pull request has only one")
	}
	base, err := in.tip(ctx, s.Repo, in.Base)
	if err != nil {
		return err
	}
	in.Onto, in.Template = base, template(ctx, s.Repo, base)
	dropped := p.Pushed == "" && holdsDropped(ctx, s.Repo, run, base)
	switch whole := slices.ContainsFunc(p.Parts, func(p *part) bool { return p.Whole && p.open() }); {
	case in.Gate && dropped:
		return blocked("target_rewritten", "Give the command without --gate, which proposes only the tickets' work.",
			"the run branch holds commits that you have since rewritten on %s", run.Target)
	case !in.Gate && (len(r.IDs) > 0 || r.Each || r.Follow || dropped || whole):
		return (&sorter{Draft: d, ctx: ctx, site: s, journal: j, client: client, earlier: p, request: r, dropped: dropped}).fill()
	}
	if err := changesSomething(ctx, s.Repo, *in); err != nil {
		return err
	}
	commits, err := s.Repo.Log(ctx, base, in.Head)
	if err != nil {
		return err
	}
	fresh := commits
	if p.Pushed != "" {
		unpushed, err := s.Repo.Log(ctx, p.Pushed, in.Head)
		if err != nil {
			return err
		}
		fresh = slices.DeleteFunc(unpushed, func(c git.Commit) bool { return !slices.Contains(commits, c) })
	}
	allowed, err := scan(ctx, s.Repo, fresh, o, r.Allow)
	if err != nil {
		return err
	}
	page := page{options: o, template: in.Template}
	page.describe(run, commits, deliveries(run))
	in.Title, in.Body, in.Work = page.title, page.body, page.work
	if err := readBack(ctx, s.Repo, run, in.Head); err != nil {
		return err
	}
	messages, err := redactedBefore(ctx, s, run, fresh, o)
	if err != nil {
		return err
	}
	d.confirmation(run, client.Repo, p, fresh, page)
	d.say("Commit text", messages...)
	d.say("Allowed", allowed...)
	return nil
}

// changesSomething stops unless the head has work that the base lacks.
func changesSomething(ctx context.Context, repo *git.Repo, in Input) error {
	fork, err := in.forkPoint(ctx, repo, in.Head)
	if err != nil {
		return err
	}
	changes, err := repo.Changes(ctx, fork, in.Head)
	if err == nil && len(changes) == 0 {
		err = blocked(nullDiff, "If it was merged, foreman close ends the run.", "the run branch changes nothing that %s on %s lacks", in.Base, in.Remote)
	}
	return err
}

func readBack(ctx context.Context, repo *git.Repo, run *ledger.Run, head string) error {
	for _, a := range audits(run) {
		if err := audit.ReadBack(ctx, a, repo, head); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) confirmation(run *ledger.Run, repo github.Repo, p Progress, fresh []git.Commit, page page) {
	in := d.input
	d.destination(repo)
	d.say("Branch", fmt.Sprintf("%s at %.10s, into %s, through the remote %s", run.Branch, in.Head, in.Base, in.Remote))
	if p.Pull != nil {
		d.say("Pull request", p.Pull.URL)
	} else {
		d.say("Title", in.Title)
	}
	owners := deliveries(run)
	var lines []string
	for _, c := range fresh {
		whose := "no ticket's"
		if o, ok := owners[c.ID]; ok {
			whose = o.ticket.ID + ": " + o.trust()
		}
		lines = append(lines, fmt.Sprintf("%.10s %s (%s)", c.ID, c.Subject, whose))
	}
	d.say("To push", lines...)
	d.say("Left out", page.leftOut...)
	switch {
	case in.Gate && p.Stage != nil:
		d.say("Gate", "it has begun, and goes on from where it was; newer commits are pushed only with its correction")
	case in.Gate:
		writes, _ := granted(run)
		d.say("Gate", fmt.Sprintf("waits up to %.0f minutes for the Codex bot, asks it once more, and posts PASS if it finds nothing", d.wait.Minutes()),
			"its findings go to one worker, under the run's approved terms, who may write "+text.Clip(strings.Join(writes, ", "), 400))
	case p.Stage != nil && len(fresh) > 0:
		d.say("Warning", "the gate speaks of an older head, and cannot pass the new one")
	}
	d.closing(run, page.made)
}

func (d *Draft) destination(repo github.Repo) {
	seen := "public, or not known to be private"
	if repo.Private {
		seen = "private"
	}
	d.say("Repository", fmt.Sprintf("%s/%s (%s)", repo.Host, repo, seen))
	if d.input.Upstream != "" {
		d.say("Fork", fmt.Sprintf("pushed to the remote %s, and proposed to %s", d.input.Remote, d.input.Upstream))
	}
	if d.input.Draft {
		d.say("Draft", "a new pull request opens as a draft")
	}
}

// closing ends every confirmation, with the replacements made in the titles and bodies.
func (d *Draft) closing(run *ledger.Run, made []redact.Replacement) {
	if slices.ContainsFunc(run.Flows, func(f *ledger.Flow) bool { return f.Kind == name && f.End == nil }) {
		d.say("Warning", "an earlier foreman pr has not ended, and this takes its place")
	}
	if run.Terms != nil && run.Terms.Config.Review == config.ReviewCodex {
		d.say("Review", "Codex reviews the work before it is pushed, unless it is down or its weekly allowance is low")
	}
	if run.Hold != nil {
		d.say("Warning", "the run is paused, and this resumes it")
	}
	var lines []string
	for _, r := range made {
		lines = append(lines, r.String())
	}
	for _, a := range audits(run) {
		for _, r := range a.Replacements {
			lines = append(lines, r.String()+" (in "+a.Report+")")
		}
	}
	if lines == nil {
		lines = []string{"nothing in the title or body"}
	}
	d.say("Redacted", lines...)
}

// redactedBefore lists what can be known of the commit messages: what was taken out when
// foreman wrote them, found again from their tickets, and what they hold all the same.
func redactedBefore(ctx context.Context, s *site.Site, run *ledger.Run, commits []git.Commit, o redact.Options) (lines []string, err error) {
	owners, strictest := deliveries(run), s.Redaction()
	for _, c := range commits {
		message, err := s.Repo.Message(ctx, c.ID)
		if err != nil {
			return nil, err
		}
		if d, ok := owners[c.ID]; ok {
			source := []string{d.ticket.Message(), d.ticket.Title, opening(d.ticket.Section("TASK"))}
			for _, m := range d.ticket.Messages {
				source = append(source, opening(m.Text))
			}
			for _, g := range d.gates() {
				source = append(source, g.Command)
			}
			_, made := redact.Text(strings.Join(source, "\n"), strictest)
			for _, r := range made {
				if strings.Contains(message, r.New) {
					lines = append(lines, fmt.Sprintf("%.10s was redacted: %s", c.ID, r))
				}
			}
		}
		_, left := redact.Text(message, o)
		for _, r := range left {
			lines = append(lines, fmt.Sprintf("%.10s goes out as it is, with %s", c.ID, strings.TrimSpace(string(r.Category)+" "+r.Old)))
		}
	}
	return lines, nil
}

func opening(s string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(s), "\n\n")
	return first
}
