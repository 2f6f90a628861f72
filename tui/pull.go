package tui

import (
	"context"
	"errors"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

func (m *model) openPull() { m.draftPull(crew.DefaultPullRequest()) }

// draftPull shows what would go to GitHub. A draft that is blocked sends nothing, and only says why.
func (m *model) draftPull(p crew.PullRequest) {
	m.request("drafting the pull request", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		d, err := c.PullDraft(ctx, p)
		if err != nil {
			return nil, err
		}
		return func(m *model) {
			if !d.Ask {
				m.ship(d)
			} else if m.dialog() == nil { // else the user has gone on to something else
				m.confirmPull(p, d)
			}
		}, nil
	})
}

// confirmPull sends the very draft that it shows. A choice that changes the request leads to a new sheet.
func (m *model) confirmPull(p crew.PullRequest, d *crew.PullDraft) {
	var about []string
	for _, f := range d.Facts {
		about = append(about, f.Label+": "+strings.Join(f.Lines, "\n  "))
	}
	each, follow := p, p
	each.Each, follow.Follow = !p.Each, !p.Follow
	eachLabel, followLabel := "Make it one for each ticket", "Also follow it through checks and reviews"
	if p.Each {
		eachLabel = "Make it one for the whole run"
	}
	if p.Follow {
		followLabel = "Do not follow it"
	}
	m.open(&menu{title: "Send this to GitHub?", about: strings.Join(about, "\n"), choices: []choice{
		{key: "n", label: "No"},
		{"y", "Send it", func(m *model) { m.ship(d) }},
		{"e", eachLabel, func(m *model) { m.draftPull(each) }},
		{"f", followLabel, func(m *model) { m.draftPull(follow) }},
	}})
}

func (m *model) ship(d *crew.PullDraft) {
	m.request("sending to GitHub", func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		r, err := c.Ship(ctx, d, func(*crew.View) {}) // the board shows how far it is
		if err != nil {
			return nil, err
		}
		outcome, _, _ := strings.Cut(r.Text, "\n")
		if r.Ending != ledger.Completed {
			next := r.Text[strings.LastIndexByte(r.Text, '\n')+1:] // a result ends with its next step
			return nil, errors.New(outcome + ". " + next)
		}
		return func(m *model) { m.succeed(text.Line(outcome)) }, nil
	})
}
