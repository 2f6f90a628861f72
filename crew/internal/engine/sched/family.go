package sched

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// modelFamilies gives the family for a word in a model's name.
var modelFamilies = map[string]string{
	"claude": "anthropic", "opus": "anthropic", "sonnet": "anthropic", "haiku": "anthropic", "fable": "anthropic",
	"gpt": "openai", "codex": "openai",
	"gemini": "google", "gemma": "google",
	"qwen": "qwen", "qwq": "qwen",
	"mistral": "mistral", "codestral": "mistral", "devstral": "mistral",
	"deepseek": "deepseek", "glm": "zhipu", "grok": "xai", "kimi": "moonshot", "llama": "meta", "minimax": "minimax",
}

// Family returns a seat's family, or "" if that is unknown. An agent that the terms do not know is a family of its own.
func Family(terms *ledger.Terms, seat tickets.Seat) string {
	a, _ := terms.Agent(seat.Agent)
	if !a.AnyModel {
		return cmp.Or(a.Family, seat.Agent)
	}
	// What stands before a slash is a provider, which may serve anybody's models.
	model := strings.ToLower(cmp.Or(seat.Model, a.Model))
	model = model[strings.LastIndexByte(model, '/')+1:]
	found := ""
	for word := range strings.FieldsFuncSeq(model, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if family := modelFamilies[word]; found != "" && family != "" && family != found {
			return "" // one model was trained on another's answers
		} else if family != "" {
			found = family
		}
	}
	return found
}

// SameFamily reports whether two seats may be of one family, so that neither is a second opinion on the other.
func SameFamily(terms *ledger.Terms, a, b tickets.Seat) bool {
	x, y := Family(terms, a), Family(terms, b)
	return x == y || x == "" || y == ""
}

// OnePerFamily returns the first seat of each family, and no agent twice. A seat of unknown family is taken only if there is no other.
func OnePerFamily(terms *ledger.Terms, seats []tickets.Seat) (panel []tickets.Seat) {
	for _, s := range seats {
		if Family(terms, s) != "" && !slices.ContainsFunc(panel, func(o tickets.Seat) bool { return o.Agent == s.Agent || SameFamily(terms, o, s) }) {
			panel = append(panel, s)
		}
	}
	if len(panel) == 0 && len(seats) > 0 {
		return []tickets.Seat{seats[0]}
	}
	return panel
}

// served returns a seat with the model that really answered, where the agent told.
func served(seat tickets.Seat, res *ledger.Result) tickets.Seat {
	seat.Model = cmp.Or(res.Model, seat.Model)
	return seat
}
