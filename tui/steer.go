package tui

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tui/internal/board"
)

// whyNotOpen says why the keys that need an open run do nothing, if that is so.
func (m *model) whyNotOpen() string {
	switch run := m.view.Run; {
	case run == nil:
		return "this branch has no run yet; P plans a goal, and + writes a ticket"
	case !run.Open():
		return "this run is closed; P or + opens the next"
	}
	return ""
}

// whyNot says why the selected row does not allow an action, if it does not.
func (m *model) whyNot(a ledger.Action) string {
	switch row, does := m.row(), board.KeyFor(ledger.Action{Kind: a.Kind}).Does; {
	case row.Key != "" && row.External():
		return row.ID + " is external: foreman shows it, and never acts on it"
	case row.Ticket == nil && row.Flow == nil:
		return "select a ticket to " + does
	case m.tab.ofRun():
		return "esc goes back to the board, where you can select a ticket to " + does
	case m.tab == diffTab && m.review.mode == wholeRun:
		return "this is the whole run's diff; esc goes back to the board, where you can select a ticket to " + does
	}
	why := m.row().Refusal(a)
	if why.Text == "" {
		return ""
	}
	return cmp.Or(m.whyNotOpen(), board.Advise(why))
}

// tell sends a message. With a view, it is refused unless the ticket is still as that view shows it.
func (m *model) tell(shown *crew.View, id, message string, done func(*model)) {
	m.request("telling "+id, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		if shown != nil {
			c = c.AsShown(shown, id)
		}
		if err := c.Tell(ctx, id, message); err != nil {
			return nil, err
		}
		return func(m *model) { done(m); m.succeed("recorded your message for " + id) }, nil
	})
}

func (m *model) openTell() {
	row := m.row()
	id, about := row.ID, "The message goes into its next attempt."
	var asking *crew.View // an answer is for the question on screen, but a remark suits the ticket in any state
	switch state := row.Ticket.State; {
	case row.NeedsUser():
		about, asking = board.Explain(row.Why), m.view
	case state == ledger.Dispatched:
		about = "The worker is stopped, its work is saved, and its conversation resumes with your message."
	case state != ledger.Pending:
		about = "A worker makes the change on top of its work, and the result goes through all the checks."
	}
	m.prompt(&prompt{title: "Tell " + id, about: about, submit: func(m *model, words string, done func(*model)) { m.tell(asking, id, words, done) }})
}

// openAnswer answers the question of the selected workflow.
func (m *model) openAnswer() {
	id, q, shown := m.row().Flow.ID, *m.row().Flow.Asking(), m.view
	answer := func(m *model, words string, done func(*model)) {
		m.request("answering "+id, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			if err := c.AsShown(shown, id).Answer(ctx, id, q.Key, words); err != nil {
				return nil, err
			}
			return func(m *model) { done(m); m.succeed("answered " + id) }, nil
		})
	}
	own := func(m *model) { m.prompt(&prompt{title: "Answer " + id, about: q.Text, submit: answer}) }
	if len(q.Choices) == 0 {
		own(m)
		return
	}
	d := &menu{title: id + " asks", about: q.Text}
	for i, words := range q.Choices {
		c := choice{label: words, do: func(m *model) { answer(m, words, func(*model) {}) }}
		if i < 9 {
			c.key = strconv.Itoa(i + 1)
		}
		d.choices = append(d.choices, c)
	}
	if q.Free {
		d.choices = append(d.choices, choice{"t", "Something else, in my own words", own})
	}
	m.open(d)
}

func (m *model) retry(how crew.Retry) {
	id := m.row().ID
	m.ask("retrying "+id, "asked for a retry of "+id, func(ctx context.Context, c *crew.Crew) error { return c.Retry(ctx, id, how) })
}

func (m *model) retryUp() {
	id := m.row().ID
	m.confirm("Retry "+id+" one class up?", "Whatever it is doing is stopped and saved. It never goes down a class again.", "Retry it higher",
		askAsShown(m.view, id, "retrying "+id, "asked for a retry of "+id+", one class up", func(ctx context.Context, c *crew.Crew) error {
			return c.Retry(ctx, id, crew.Retry{Up: true})
		}))
}

func (m *model) cancel() {
	row := m.row()
	id, about := row.ID, "Whatever it is doing is stopped. Its snapshots stay, and r brings it back."
	switch t := row.Ticket; {
	case t == nil:
		about = "The workflow ends here."
	case t.State == ledger.Proposed:
		about = "It was never approved, so nothing has run."
	case len(t.Commits) > 0:
		about = "It is on the run branch, so it is reverted there, through the gates."
	}
	m.confirm("Cancel "+id+"?", row.Title+"\n\n"+about, "Cancel it",
		askAsShown(m.view, id, "cancelling "+id, "cancelled "+id, func(ctx context.Context, c *crew.Crew) error { return c.Cancel(ctx, id) }))
}

func (m *model) accept() {
	id := m.row().ID
	about := "You take the verifier's place, and the work is labelled self-reviewed. Its scope and its gates still have to pass."
	m.confirm("Accept "+id+" without a verdict?", about, "I have read the diff: accept it",
		askAsShown(m.view, id, "accepting "+id, "accepted "+id+" as self-reviewed", func(ctx context.Context, c *crew.Crew) error { return c.Accept(ctx, id) }))
}

// widen adds the stray path under the diff's cursor, or else all of them. With none, it asks which.
func (m *model) widen() {
	id, paths := m.row().ID, m.row().Outside(m.live)
	if t := m.row().Ticket; t != nil && len(paths) == 0 {
		for _, a := range t.Reason.Next() { // the worker may have asked for some
			paths = append(paths, a.PathList()...)
		}
	}
	if m.tab == diffTab && m.inPane && m.review.Place().Outside != "" {
		paths = []string{m.review.Place().Outside}
	}
	widen := func(m *model, words string, done func(*model)) {
		m.request("widening "+id, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
			if err := c.Widen(ctx, id, words); err != nil {
				return nil, err
			}
			return func(m *model) { done(m); m.succeed(id + " may now change " + words) }, nil
		})
	}
	// A worker chose these names, so the user must look first if one would be read as a pattern.
	words := tickets.WriteSet(paths).String()
	if len(paths) > 0 && !strings.ContainsAny(words, "*{") {
		widen(m, words, func(*model) {})
		return
	}
	m.prompt(&prompt{title: "Widen " + id, about: "Paths or patterns to add to its write set, with commas between.", value: words, short: true, submit: widen})
}
