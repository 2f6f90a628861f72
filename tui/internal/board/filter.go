package board

import (
	"math"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/overview"
)

// matches reports whether a row suits every word of a filter, which is in lower case.
// A word that opens with - or ! must not suit it.
func (b *Table) matches(r *Row, words []string) bool {
	hay := Join(" ", r.ID, r.State, r.Title, r.seat(math.MaxInt), r.paths(math.MaxInt))
	if a := r.Attempt(0); a != nil {
		hay = Join(" ", hay, string(a.Status()), string(a.Verdict()), string(a.Assurance))
	}
	hay = strings.ToLower(hay)
	suits := func(word string) bool {
		switch word {
		case "needs":
			return r.NeedsUser() || r.Need == overview.NeedsApproval
		case "running":
			return r.Phase == overview.Running
		case "waiting":
			return r.Phase == overview.Waiting
		case "done":
			return r.Phase == overview.Done
		case "changed":
			return b.changed[r.Key]
		}
		return strings.Contains(hay, word)
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		if word[0] == '-' || word[0] == '!' {
			return len(word) > 1 && suits(word[1:]) // the sign alone is a word half typed
		}
		return !suits(word)
	})
}
