package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// DefaultSeats returns the seats for a config that names none: those of the
// built-in agents, or with none installed, of the configured agents, or else opencode and Qwen Code.
// Models are aliases, or come from the account's own list, and so do not go out of date.
func DefaultSeats(found []Found) config.Seats {
	var seats config.Seats
	add := func(fast, workhorse, frontier tickets.Seat) {
		seats.Fast = append(seats.Fast, fast)
		seats.Workhorse = append(seats.Workhorse, workhorse)
		seats.Frontier = append(seats.Frontier, frontier)
	}
	for _, b := range builtins {
		if b.usable(found) && !b.anyModel() && (!b.fallback || len(seats.Fast) == 0) {
			s := b.seatsFor(found)
			add(s[0], s[1], s[2])
		}
	}
	if len(seats.Fast) == 0 {
		for _, f := range found {
			if seat := (tickets.Seat{Agent: f.Name}); f.Custom && f.Problem == "" {
				add(seat, seat, seat)
			}
		}
	}
	if len(seats.Fast) == 0 {
		for _, seat := range anyModelSeats(found) {
			add(seat, seat, seat)
		}
	}
	return seats
}

// anyModelSeats returns the built-in agents that serve any family, each with its own default model.
func anyModelSeats(found []Found) (seats []tickets.Seat) {
	for _, b := range builtins {
		if b.anyModel() && b.usable(found) {
			seats = append(seats, tickets.Seat{Agent: b.name})
		}
	}
	return seats
}

// DefaultReviewers returns a panel: one frontier seat for each built-in family
// that was found, or with none of those, for each configured family. opencode and Qwen Code join either.
func DefaultReviewers(found []Found) []tickets.Seat {
	var seats []tickets.Seat
	for _, b := range builtins {
		if b.usable(found) && !b.anyModel() {
			seats = append(seats, b.seatsFor(found)[2])
		}
	}
	if len(seats) == 0 {
		var families []string
		for _, f := range found {
			if f.Custom && f.Problem == "" && (f.AnyModel || !slices.Contains(families, f.Family)) {
				seats, families = append(seats, tickets.Seat{Agent: f.Name}), append(families, f.Family)
			}
		}
	}
	return append(seats, anyModelSeats(found)...)
}

// seatsFor returns the row's seats, each with the first model of its tier that the account lists openly. The newest come first.
func (b builtin) seatsFor(found []Found) [3]tickets.Seat {
	seats := b.seats
	account := found[slices.IndexFunc(found, func(f Found) bool { return f.Name == b.name })]
	listed := slices.DeleteFunc(slices.Clone(account.Models), func(model string) bool { return slices.Contains(account.Hidden, model) })
	for class, tier := range b.tiers {
		if i := slices.IndexFunc(listed, func(model string) bool {
			return slices.ContainsFunc(strings.Split(model, "-"), func(word string) bool { return slices.Contains(tier, word) })
		}); i >= 0 {
			seats[class].Model = listed[i]
		}
	}
	return seats
}

func (b builtin) usable(found []Found) bool {
	return slices.ContainsFunc(found, func(f Found) bool { return f.Name == b.name && !f.Custom && f.Problem == "" })
}

// CheckSeat returns why a seat cannot be used, with the cure, or nil.
func CheckSeat(found []Found, seat tickets.Seat) error {
	i := slices.IndexFunc(found, func(f Found) bool { return f.Name == seat.Agent })
	if i < 0 {
		if b := builtinNamed(seat.Agent); b != nil {
			return fmt.Errorf("seat %s: %s is not on PATH; install it with `%s`", seat, seat.Agent, b.install())
		}
		names := allNames()
		last := len(names) - 1
		return fmt.Errorf("seat %s: no agent is named %s; use %s or %s, or add it under `agents` in the config",
			seat, seat.Agent, strings.Join(names[:last], ", "), names[last])
	}
	switch f := found[i]; {
	case f.Problem != "":
		return fmt.Errorf("seat %s: %s; %s", seat, f.Problem, f.Cure)
	case seat.Model != "" && len(f.Models) > 0 && !slices.Contains(f.Models, seat.Model):
		return fmt.Errorf("seat %s: the account has no model %s; it has %s", seat, seat.Model, strings.Join(f.Models, ", "))
	}
	return nil
}

// InstallHint says how to get an agent, in several lines, for a machine that has none.
func InstallHint() string {
	var hint strings.Builder
	hint.WriteString("Install an agent CLI, and run it once to log in:\n")
	for _, b := range builtins {
		fmt.Fprintf(&hint, "  %s\n", b.install())
	}
	hint.WriteString("To see foreman at work without one, run `foreman demo`.")
	return hint.String()
}
