package perform

import (
	"slices"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestOnlyTheUsersWordsAreQuotable(t *testing.T) {
	t.Parallel()
	ticket := &ledger.Ticket{Messages: []ledger.Message{{Text: "user"}, {Text: "lead", Lead: true}, {Text: "program", Via: "mcp"}}}
	ticket.Goal, ticket.Title, ticket.Body = "goal", "title", "body"
	if got := quotable(ticket); !slices.Equal(got, []string{"user", "goal", "title", "body"}) {
		t.Errorf("got %q", got)
	}
	ticket.Untrusted = true
	if got := quotable(ticket); !slices.Equal(got, []string{"user"}) {
		t.Errorf("with a stranger's words in the ticket, got %q", got)
	}
}
