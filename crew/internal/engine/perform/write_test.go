package perform

import (
	"strings"
	"testing"

	"github.com/foreman/foreman/tickets"
)

func TestOnlyAnUnreadableFolderInTheWriteSetIsAnError(t *testing.T) {
	for folder, refused := range map[string]bool{"src": true, "src/new": true, "docs": true, "docs/other": false, "pgdata": false} {
		err := unreadableIn(tickets.WriteSet{"src/**", "docs/a.md"}, []string{folder})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), folder) {
			t.Errorf("%s: got %v", folder, err)
		}
	}
}
