package config

import (
	"cmp"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/internal/builtin"
	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxCrew        = 64
	maxGateRetries = 10
)

var (
	shells        = []Shell{Confined, Open}
	verifications = []tickets.Verification{tickets.Blind, tickets.Panel}
	revisions     = []tickets.Revision{tickets.ReviseNever, tickets.ReviseOnce}
	reviews       = []Review{reviewNone, ReviewCodex}
)

// Keys lists the top-level keys to which a file gave a value.
type Keys []string

// Has reports whether the file set key, even if to an empty list.
func (k Keys) Has(key string) bool { return slices.Contains(k, key) }

// Parse lays a config file over base, which it does not change. A key replaces
// base's value, except that budget, prices, seats, roles, env, agents and kubernetes merge by their
// own keys. Each line of an error is "name:line: cause".
func Parse(name string, data []byte, base Config) (Config, Keys, error) {
	src, err := text.Decode(name, data, form.MaxFile)
	if err != nil {
		return Config{}, nil, err
	}
	faults := &form.Faults{Name: name}
	r := reader{Config: base}
	var keys Keys
	for key, v := range form.Read(src, faults).Fields(keysOf[Config]()...) {
		keys = append(keys, key)
		r.read(key, v)
	}
	r.checkAgents()
	if err := faults.Err(); err != nil {
		return Config{}, nil, err
	}
	return r.Config, keys, nil
}

// keysOf returns the file's keys for a struct, which are those of its JSON form.
func keysOf[T any]() []string {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		keys = append(keys, keyOf(field))
	}
	return keys
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

type reader struct {
	Config
	mentions []agentMention // checked last, since agents may come later in the file
}

// agentMention is a seat's agent, and where the file names it.
type agentMention struct {
	agent string
	at    form.Value
}

func (r *reader) read(key string, v form.Value) {
	switch key {
	case "gates":
		r.Gates = v.Commands()
	case "final_gates":
		r.FinalGates = v.Commands()
	case "gate_jobs":
		r.GateJobs = int(v.Int(0, maxCrew))
	case "gate_retries":
		r.GateRetries = new(int(v.Int(0, maxGateRetries)))
	case "reports":
		r.Reports = paths(v)
	case "setup":
		r.Setup = v.Commands()
	case "notify":
		r.Notify = strings.Join(v.Commands(), " && ")
	case "teardown":
		r.Teardown = v.Commands()
	case "copy":
		r.Copy = paths(v)
	case "env":
		r.env(v)
	case "crew":
		r.Crew = int(v.Int(1, maxCrew))
	case "widen":
		r.Widen = word(v, widenings)
	case "shared":
		r.Shared = patterns(v)
	case "regenerate":
		r.Regenerate = generators(v)
	case "timeout":
		r.Timeout = duration(v)
	case "stall":
		r.Stall = duration(v)
	case "outages":
		r.Outages = word(v, outages)
	case "budget":
		r.budget(v)
	case "prices":
		r.prices(v)
	case "shell":
		r.Shell = word(v, shells)
	case "allow":
		r.Allow = v.Commands()
	case "network":
		r.Network = v.Bool()
	case "services":
		r.Services = nil
		for _, port := range v.Items() {
			r.Services = append(r.Services, int(port.Int(1, math.MaxUint16)))
		}
	case "inherit":
		r.inherit(v)
	case "verify":
		r.Verify = word(v, verifications)
	case "compare_tests":
		r.CompareTests = new(v.Bool())
	case "red_proof":
		r.RedProof = v.Bool()
	case "revise":
		r.Revise = word(v, revisions)
	case "review":
		r.Review = word(v, reviews)
	case "seats":
		for class, list := range v.Fields(keysOf[Seats]()...) {
			*r.Seats.of(tickets.Class(class)) = r.seats(list)
		}
	case "roles":
		for role, list := range v.Fields(keysOf[Roles]()...) {
			*r.Roles.of(tickets.Role(role)) = r.seats(list)
		}
	case "agents":
		r.agents(v)
	case "runner":
		if r.Runner = word(v, runners); r.Runner == runnerLocal {
			r.Runner = ""
		}
	case "image":
		r.Image = argument(v)
	case "kubernetes":
		r.kubernetes(v)
	}
}

func word[W ~string](v form.Value, words []W) W {
	w, err := form.OneOf(W(v.Text()), words...)
	if err != nil {
		v.Fail("%v", err)
	}
	return w
}

func duration(v form.Value) time.Duration {
	s := v.Text()
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(s, " ", "")))
	if err != nil || d <= 0 {
		v.Fail("%s is not a duration above zero with a unit; write 90s, 45m or 1h30m", form.Quote(s))
	}
	return d
}

func paths(v form.Value) []string {
	var out []string
	for _, item := range v.Items() {
		p := item.Text()
		clean := filepath.Clean(p)
		top, _, _ := strings.Cut(strings.ToLower(clean), "/")
		if !filepath.IsLocal(p) || slices.Contains([]string{".", "~", ".git", ".foreman"}, top) || text.Line(p) != p {
			item.Fail("%s is not a file of the project; write its path from the repository's root", form.Quote(p))
		}
		out = append(out, clean)
	}
	return out
}

func (r *reader) budget(v form.Value) {
	for key, amount := range v.Fields(keysOf[Budget]()...) {
		if key == "tokens" {
			r.Budget.Tokens = amount.Int(0, math.MaxInt64)
			continue
		}
		r.Budget.USD = dollars(amount)
	}
}

// overlay returns a copy of base with more added. An item replaces the one of the same name, if there is one.
func overlay[T any](base, more []T, name func(T) string) []T {
	out, at := slices.Clone(base), map[string]int{}
	for i, item := range out {
		at[name(item)] = i
	}
	for _, item := range more {
		if i, ok := at[name(item)]; ok {
			out[i] = item
		} else {
			at[name(item)] = len(out)
			out = append(out, item)
		}
	}
	return out
}

func (r *reader) env(v form.Value) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	var vars []Variable
	for name, value := range v.Pairs() {
		switch {
		case strings.IndexAny(name, letters) != 0 || strings.Trim(name, letters+"0123456789") != "":
			value.Fail("write NAME: value, where the name is letters, digits and _")
		case slices.Contains([]string{"FOREMAN_SLOT", "FOREMAN_STEP", "FOREMAN_ROLE", "FOREMAN_TICKET", "FOREMAN_ATTEMPT"}, name):
			value.Fail("foreman sets this variable itself; remove it")
		}
		vars = append(vars, Variable{Name: name, Value: value.Raw()})
	}
	r.Env = overlay(r.Env, vars, func(v Variable) string { return v.Name })
}

func (r *reader) seats(v form.Value) []tickets.Seat {
	var seats []tickets.Seat
	for _, item := range v.Items() {
		for s := range strings.SplitSeq(item.Phrase(), ",") {
			seat, err := tickets.ParseSeat(s)
			if err != nil {
				item.Fail("%v", err)
				continue
			}
			seats = append(seats, seat)
			r.mentions = append(r.mentions, agentMention{seat.Agent, item})
		}
	}
	return seats
}

func (r *reader) agents(v form.Value) {
	var agents []Agent
	seen := map[string]bool{}
	for name, fields := range v.Pairs() {
		agent := Agent{Name: strings.ToLower(name)}
		if seat, err := tickets.ParseSeat(name); err != nil || seat.Agent != agent.Name {
			fields.Fail("an agent's name is letters, digits, _, . and -, and does not start with - or .")
		} else if builtin.Reserved(agent.Name) || seen[agent.Name] {
			fields.Fail("there is already an agent of this name; choose another")
		}
		for key, value := range fields.Fields("command", "family", "protocol") {
			if key == "protocol" {
				agent.Protocol = word(value, protocols)
				continue
			}
			if key == "family" {
				agent.Family = strings.ToLower(text.Line(value.Text()))
				continue
			}
			for _, arg := range value.Items() {
				agent.Command = append(agent.Command, arg.Raw())
			}
			if !value.IsList() && strings.Contains(agent.Command[0], " ") {
				value.Fail("no shell splits this command; write it as a list, such as %s", text.Clip(form.List(strings.Fields(agent.Command[0])), 200))
			}
		}
		if len(agent.Command) == 0 || strings.TrimSpace(agent.Command[0]) == "" {
			fields.Fail("there is no command; write command: [program, argument, ...]")
		}
		if agent.Protocol != ACP {
			agent.Protocol, agent.Family = "", cmp.Or(agent.Family, agent.Name)
		}
		agents = append(agents, agent)
		seen[agent.Name] = true
	}
	r.Agents = overlay(r.Agents, agents, func(a Agent) string { return a.Name })
}

func (r *reader) checkAgents() {
	names := builtin.Names()
	for _, agent := range r.Agents {
		names = append(names, agent.Name)
	}
	slices.Sort(names)
	for _, s := range r.mentions {
		if _, ok := slices.BinarySearch(names, s.agent); !ok {
			s.at.Fail("unknown agent %s; a seat is agent[:model][@effort], and its agent is %s or one defined under agents",
				form.Quote(s.agent), strings.Join(builtin.Names(), ", "))
		}
	}
}
