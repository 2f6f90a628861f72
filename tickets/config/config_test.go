package config

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/tickets"
)

func mustParse(t *testing.T, src string, base Config) (Config, Keys) {
	t.Helper()
	c, keys, err := Parse("c.yaml", []byte(src), base)
	if err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	return c, keys
}

func TestOverlay(t *testing.T) {
	const user = "gates: make\nenv: {B: 1, A: x}\nbudget: {usd: $20}\nseats: {fast: codex@low, frontier: mine}\nagents: {Mine: {command: my-agent}}\n"
	base, _ := mustParse(t, user, Default())
	got, keys := mustParse(t, "\uFEFFGates: []\r\nsetup: true\r\nallow:\r\nenv: {B: 010, C: }\r\nTimeout: 1H 30m\r\nShell: OPEN\r\nred-proof: no\r\n"+
		"budget: {tokens: 5_000}\r\nseats:\r\n  Fast: claude:haiku, mine\r\nroles: {lead: [claude:opus@high]}\r\n", base)

	want, mine := Default(), tickets.Seat{Agent: "mine"}
	want.Setup, want.Timeout, want.Shell, want.RedProof = []string{"true"}, 90*time.Minute, Open, false
	want.Env, want.Budget = []Variable{{"B", "010"}, {"A", "x"}, {"C", ""}}, Budget{20, 5000}
	want.Seats = Seats{Fast: []tickets.Seat{{Agent: "claude", Model: "haiku"}, mine}, Frontier: []tickets.Seat{mine}}
	want.Roles.Lead = []tickets.Seat{{Agent: "claude", Model: "opus", Effort: "high"}}
	want.Agents = []Agent{{Name: "mine", Command: []string{"my-agent"}, Family: "mine"}}
	if !equal(got, want) || equal(got, base) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !keys.Has("gates") || keys.Has("allow") || keys.Has("crew") {
		t.Errorf("keys = %v", keys)
	}
	if fresh, _ := mustParse(t, user, Default()); !equal(base, fresh) {
		t.Error("Parse changed its base")
	}
	if s := fmt.Sprint(got.SeatsFor(tickets.RoleLead), got.SeatsFor(tickets.RoleVerifier), got.Seats.Of(tickets.Fast)); s != "[claude:opus@high] [mine] [claude:haiku mine]" {
		t.Error(s)
	}
}

func TestRefusals(t *testing.T) {
	for src, want := range map[string]string{
		"gate: x":                               `:2: unknown key "gate"; did you mean "gates"?`,
		"seats:\n  fats: codex":                 `:3: seats: unknown key "fats"; did you mean "fast"?`,
		"crew: 65":                              ":2: crew: 65 is over the limit of 64",
		"crew: 0":                               ":2: crew",
		"timeout: 45":                           "with a unit",
		"prices: {codex: {input: 1}}":           "needs input and output",
		"prices: {codx: {input: 1, output: 2}}": "unknown agent",
		"stall: -1m":                            "above zero",
		"budget: 20":                            ":2: budget: expected",
		"budget: {usd: NaN}":                    "dollars",
		"shell: closed":                         "confined, open",
		"gates:\n  - echo a: b":                 ":3: gates: expected text",
		"gates: echo a: b":                      ":2: not valid YAML",
		"gates: [a,\n  b]\ncopy: [x\n":          ":4: not valid YAML",
		"gates:\n\t- a":                         ":3: not valid YAML",
		"gates:\n  - ! grep x y":                ":3: gates: YAML drops a leading !",
		"gates: [ -f x ]":                       "is not a command",
		"copy: ../.env":                         "not a file of the project",
		"env: {A=1}":                            "NAME: value",
		"roles: {lead: opus}":                   `unknown agent "opus"`,
		"agents: {codex: {command: x}}":         "already an agent",
		"agents: {a: {family: x}}":              "no command",
		"agents: {a: {command: x --fast}}":      "[x, --fast]",
		"Network: true":                         ":2: network: already set on line 1",
		"---\ncrew: 2":                          "second YAML document",
		strings.Repeat("#", 1<<20):              "1 MiB",
	} {
		if _, _, err := Parse("c.yaml", []byte("network: false\n"+src), Default()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", src, err, want)
		}
	}
}

func TestTemplate(t *testing.T) {
	want := Default()
	want.Gates, want.Setup, want.Copy = []string{"go test ./...", "! grep 'a: b' #x", "null", "a,b\nc"}, []string{"npm ci"}, []string{".env"}
	if got, keys := mustParse(t, Template(want), Default()); !equal(got, want) || len(keys) != 3 {
		t.Errorf("got %+v, keys %v", got, keys)
	}
	uncommented := regexp.MustCompile(`(?m)^# ( *[a-z_]+:)`).ReplaceAllString(Template(Default()), "$1")
	if _, keys := mustParse(t, uncommented, Default()); !slices.Equal(keys, keysOf[Config]()) {
		t.Errorf("the examples set %v", keys)
	}
}

func TestSetRole(t *testing.T) {
	seats := []tickets.Seat{{Agent: "claude", Model: "opus"}}
	for in, want := range map[string]string{
		"":                                     "roles:\n  lead: claude:opus\n",
		"# only a comment":                     "# only a comment\nroles:\n  lead: claude:opus\n",
		"crew:   2 # few\r\n":                  "crew:   2 # few\r\nroles:\r\n  lead: claude:opus\r\n",
		"roles:\n\n# c\ncrew: 2\n":             "roles:\n  lead: claude:opus\n\n# c\ncrew: 2\n",
		"roles: # who\n":                       "roles: # who\n  lead: claude:opus\n",
		"{crew: 2}\n":                          "{crew: 2, roles: {lead: 'claude:opus'}}\n",
		"roles:\n  lead:\n    - codex # why\n": "roles:\n  lead: claude:opus # why\n",
		"# a\nRoles:\n  # b\n  Lead: codex # c\n  author: codex\n\n# d\ncrew:  2\n": "# a\nRoles:\n  # b\n  Lead: claude:opus # c\n  author: codex\n\n# d\ncrew:  2\n",
	} {
		got, err := SetRole([]byte(in), tickets.RoleLead, seats)
		if err != nil || string(got) != want {
			t.Errorf("%q became %q, %v", in, got, err)
		}
		if c, _ := mustParse(t, string(got), Default()); !slices.Equal(c.Roles.Lead, seats) {
			t.Errorf("%q has lead %v", got, c.Roles.Lead)
		}
	}
	if _, err := SetRole(nil, tickets.RoleScout, seats); err == nil {
		t.Error("a scout was given seats")
	}
	if _, err := SetRole([]byte("roles: [x]"), tickets.RoleLead, seats); err == nil {
		t.Error("a malformed roles key was overwritten")
	}
}

func TestSetRoleWithNoSeatsTakesTheSettingOut(t *testing.T) {
	for in, want := range map[string]string{
		"":                                  "",
		"crew: 2\n":                         "crew: 2\n",
		"roles: {lead: codex}\ncrew: 2\n":   "crew: 2\n",
		"{crew: 2, roles: {lead: codex}}\n": "{crew: 2}\n",
		"# a\nroles: # b\n  # c\n  Lead: codex # d\n": "# a\n# b\n# c\n# d\n",
		"roles:\n  lead: []\n  author: codex # why\n": "roles:\n  author: codex # why\n",
	} {
		if got, err := SetRole([]byte(in), tickets.RoleLead, nil); err != nil || string(got) != want {
			t.Errorf("%q became %q, %v", in, got, err)
		}
	}
}

// equal reports whether two configs would be stored alike, so an empty list equals none.
func equal(c, o Config) bool {
	a, errA := json.Marshal(c)
	b, errB := json.Marshal(o)
	return errA == nil && errB == nil && slices.Equal(a, b)
}
