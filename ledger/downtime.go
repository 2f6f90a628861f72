package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/tickets"
)

// Downtime says that an agent's last call found it, or some of its models, unavailable.
type Downtime struct {
	Agent  string    `json:"agent"`
	Reason Reason    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // when it may be called again; zero if only the user can mend it

	Model  string `json:"model,omitempty"`  // set if the agent's other models still work; "default" for a seat that names none
	Family string `json:"family,omitempty"` // with Model: it also covers the models with this in their names

	// Misses counts the calls in a row that found it so and were told no reset.
	// Above zero, Until is only foreman's next try, and no promise of the provider's.
	Misses int `json:"misses,omitempty"`
}

// Lasts reports whether the agent is still unavailable, as far as is known.
func (d Downtime) Lasts(now time.Time) bool {
	return d.Until.IsZero() || d.Until.After(now) || d.Misses > 0 && now.Sub(d.Until) < triedWithin
}

// triedWithin is how long after its next try was due a downtime is still believed.
const triedWithin = time.Hour

// Name says what is unavailable, as in "claude" or "claude:opus". It is the key in Repo.Downtime, and what RepoEvent.Up takes.
func (d Downtime) Name() string {
	if d.Model == "" {
		return d.Agent
	}
	return d.Agent + ":" + d.Model
}

// ForModelOf returns the downtime narrowed to a seat's model, and to a family of models if one is named.
func (d Downtime) ForModelOf(seat tickets.Seat, family string) Downtime {
	d.Model, d.Family = modelOf(seat), strings.ToLower(family)
	return d
}

func modelOf(seat tickets.Seat) string { return cmp.Or(seat.Model, "default") }

// Covers reports whether the downtime applies to a seat.
func (d Downtime) Covers(seat tickets.Seat) bool {
	return d.Agent == seat.Agent &&
		(d.Model == "" || d.Model == modelOf(seat) || d.Family != "" && strings.Contains(strings.ToLower(seat.Model), d.Family))
}

// DowntimeOf returns the downtimes that cover a seat, past ones included, in the order of their names.
func (r *Repo) DowntimeOf(seat tickets.Seat) (all []Downtime) {
	for _, d := range r.Downtime {
		if d.Covers(seat) {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b Downtime) int { return strings.Compare(a.Name(), b.Name()) })
	return all
}

// Wait is a span in which work waits for a provider, and after which it goes on by itself.
type Wait struct {
	Since time.Time // when the outage or the limit was first met
	Until time.Time // the reset, or the next try; it has passed while that try is under way
}
