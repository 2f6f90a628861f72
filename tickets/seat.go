package tickets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/tickets/internal/builtin"
)

// Class is how much judgement a ticket needs.
type Class string

// The classes, from cheapest to most capable.
const (
	Fast      Class = "fast"
	Workhorse Class = "workhorse"
	Frontier  Class = "frontier"
)

var classes = []Class{Fast, Workhorse, Frontier}

// Up returns the next more capable class. From the top it returns c and false.
func (c Class) Up() (Class, bool) {
	if i := slices.Index(classes, c); i >= 0 && i+1 < len(classes) {
		return classes[i+1], true
	}
	return c, false
}

// Below reports whether c is less capable than other.
func (c Class) Below(other Class) bool {
	return slices.Index(classes, c) < slices.Index(classes, other)
}

// Role is the part that an agent plays in one call.
type Role string

// The roles, as agents see them in FOREMAN_ROLE.
const (
	RoleWorker   Role = "worker"
	RoleScout    Role = "scout"
	RoleVerifier Role = "verifier"
	RoleReviewer Role = "reviewer"
	RoleLead     Role = "lead"
	RoleAuthor   Role = "author"
)

// Seat is an agent with, optionally, a model and an effort. As text it is agent[:model][@effort].
type Seat struct {
	Agent  string
	Model  string
	Effort string
}

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

// ParseSeat reads agent[:model][@effort]. It splits at the first colon, and at
// a last @ that a known effort follows, so a model's name may hold both.
func ParseSeat(s string) (Seat, error) {
	var seat Seat
	rest := s
	if i := strings.LastIndexByte(s, '@'); i >= 0 {
		if effort := strings.ToLower(strings.TrimSpace(s[i+1:])); slices.Contains(efforts, effort) {
			seat.Effort, rest = effort, s[:i]
		}
	}
	agent, model, hasModel := strings.Cut(rest, ":")
	seat.Agent, seat.Model = strings.ToLower(strings.TrimSpace(agent)), strings.TrimSpace(model)

	var fault string
	switch {
	case strings.Contains(agent, "@") || strings.HasSuffix(seat.Model, "@"):
		fault = "the effort comes last and is one of " + strings.Join(efforts, ", ")
	case !isName(strings.ReplaceAll(seat.Agent, ".", "_")) || seat.Agent[0] == '.':
		fault = "an agent's name is letters, digits, _, . and -, and does not start with - or ."
	case hasModel && seat.Model == "":
		fault = "no model follows the colon"
	case strings.HasPrefix(seat.Model, "-") || strings.ContainsFunc(seat.Model, notInModel):
		fault = "a model's name has no spaces or commas, and does not start with -"
	default:
		return seat, nil
	}
	return Seat{}, fmt.Errorf("seat %q is not agent[:model][@effort]: %s", s, fault)
}

func notInModel(r rune) bool { return r == ',' || unicode.IsSpace(r) || !unicode.IsPrint(r) }

// isName reports whether s is safe as a file name, in a git ref and as an argument.
func isName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && s[0] != '-' && strings.Trim(s, allowed) == ""
}

// String returns the seat as ParseSeat reads it.
func (s Seat) String() string {
	out := s.Agent
	if s.Model != "" {
		out += ":" + s.Model
	}
	if s.Effort != "" {
		out += "@" + s.Effort
	}
	return out
}

// JoinSeats returns the seats with sep between them.
func JoinSeats(seats []Seat, sep string) string {
	names := make([]string, len(seats))
	for i, s := range seats {
		names[i] = s.String()
	}
	return strings.Join(names, sep)
}

// IsZero reports whether no seat is named.
func (s Seat) IsZero() bool { return s == Seat{} }

// MarshalText implements encoding.TextMarshaler.
func (s Seat) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. Empty text is the zero seat.
func (s *Seat) UnmarshalText(data []byte) (err error) {
	if len(data) == 0 {
		*s = Seat{}
		return nil
	}
	*s, err = ParseSeat(string(data))
	return err
}

// MoreEffort returns the seat at its agent's next effort, or s and false if
// there is none. No effort counts as medium.
func (s Seat) MoreEffort() (Seat, bool) {
	i := slices.Index(efforts, cmp.Or(s.Effort, "medium"))
	if i < 0 || i >= slices.Index(efforts, builtin.TopEffort[s.Agent]) {
		return s, false
	}
	s.Effort = efforts[i+1]
	return s, true
}
