package board

import (
	"cmp"
	"slices"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Key is a key, with a word or two for what it does.
type Key struct{ Press, Does string }

// Draw paints the key as a hint.
func (k Key) Draw(t *theme.Theme) string { return Hint(t, k.Press, k.Does) }

var actionKeys = map[ledger.ActionKind]Key{
	ledger.ActionTell:     {"t", "tell"},
	ledger.ActionAnswer:   {"t", "answer"},
	ledger.ActionWiden:    {"w", "widen"},
	ledger.ActionRetry:    {"r", "retry"},
	ledger.ActionAccept:   {"A", "accept"},
	ledger.ActionTakeover: {"T", "take over"},
	ledger.ActionEdit:     {"e", "edit"},
	ledger.ActionCancel:   {"x", "cancel"},
	ledger.ActionApprove:  {"a", "approve"},
	ledger.ActionPause:    {"p", "pause"},
	ledger.ActionResume:   {"p", "decide"},
	ledger.ActionSync:     {"s", "sync"},
	ledger.ActionLand:     {"L", "land"},
}

// KeyFor returns the key that does what the action's command does. An action that only looks at something has none.
func KeyFor(a ledger.Action) Key {
	if a.Option == ledger.RetryUp {
		return Key{"R", "class up"}
	}
	if a.Option == ledger.RetryGates {
		return Key{"V", "gates again"}
	}
	if a.Kind == ledger.ActionResume && (a.First != "" || a.Then) { // there is nothing to decide
		return Key{"p", "resume"}
	}
	return actionKeys[a.Kind]
}

// Keys returns the keys for the row's next actions, the likeliest first.
func (r *Row) Keys() (keys []Key) {
	choice := slices.ContainsFunc(r.Next, func(a ledger.Action) bool { return a.Kind == ledger.ActionResume && a.Option != "" })
	for _, a := range r.Next {
		if a.Kind == ledger.ActionResume && choice { // one key asks which way to go on
			a = ledger.Action{Kind: a.Kind}
		}
		if a.Kind == ledger.ActionTell && r.Need == overview.NeedsAnswer {
			a.Kind = ledger.ActionAnswer
		}
		if k := KeyFor(a); k.Press != "" && !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// Explain words a reason on one safe line, for a place that shows its key beside it: the
// cause, and then whatever must be done outside foreman first, such as logging in.
func Explain(why ledger.Reason) string {
	s := why.Cause()
	if next := why.Next(); len(next) > 0 && next[0].Kind == ledger.ActionDoctor { // which has no key
		s += "; see " + next[0].Command()
	} else if len(next) > 0 {
		s = Join("; ", s, next[0].First)
	}
	return text.Line(text.Clip(s, 2000))
}

// Advise is Explain for a place with no key beside it, so it ends with the keys.
func Advise(why ledger.Reason) string {
	var ways []string
	for _, a := range why.Next() {
		if k := KeyFor(a); k.Press != "" {
			ways = append(ways, text.Line(cmp.Or(a.Goal, k.Does))+" with "+k.Press)
		}
	}
	return Join("; ", Explain(why), Join(", or ", ways...))
}

// Question returns what a row that needs the user asks of them, on one safe line.
func (r *Row) Question() string {
	if r.Flow != nil {
		return text.Line(text.Clip(r.Flow.Asking().Text, 2000))
	}
	for _, a := range r.Next {
		if a.Question != "" { // the lead's; the pane has what led to it
			return text.Line(a.Question)
		}
	}
	return Explain(r.Why)
}
