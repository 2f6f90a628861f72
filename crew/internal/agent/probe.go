package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Found is an agent that is installed or configured.
type Found struct {
	ledger.Agent
	LoggedIn bool     `json:"logged_in"`           // a hint: only a call proves a login
	Models   []string `json:"models,omitempty"`    // every model of the account, where the CLI lists them
	Problem  string   `json:"problem,omitempty"`   // why it cannot be used at all
	Cure     string   `json:"cure,omitempty"`      // what mends Problem
	NoReview string   `json:"no_review,omitempty"` // why Codex's review mode cannot be used
	Notes    []string `json:"notes,omitempty"`     // lesser faults, each with its cure
}

// How long an account's facts are believed. Someone who has no login may be making one.
const (
	goodFor = 6 * time.Hour
	badFor  = time.Minute
)

// Probe returns the built-in agents that are on env's PATH, then the custom
// ones, which it never runs. It calls no model. Answers are kept in cacheDir, so
// that a later probe starts no process unless fresh is set.
func Probe(ctx context.Context, cacheDir string, env []string, custom []config.Agent, fresh bool) []Found {
	slots := make([]Found, len(builtins))
	var wg sync.WaitGroup
	for i, b := range builtins {
		name := string(b.format)
		replaced := slices.ContainsFunc(custom, func(a config.Agent) bool { return a.Name == name })
		if program := lookPath(env, name); program != "" && !replaced {
			wg.Go(func() { slots[i] = b.probe(ctx, cacheDir, program, envFor(b.format, env), fresh) })
		}
	}
	wg.Wait()
	found := slices.DeleteFunc(slots, func(f Found) bool { return f.Name == "" })
	for _, a := range custom {
		found = append(found, findCustom(a, env))
	}
	return found
}

func findCustom(a config.Agent, env []string) Found {
	f := Found{Agent: ledger.Agent{Name: a.Name, Family: a.Family, Command: slices.Clone(a.Command), Custom: true}}
	for _, b := range builtins {
		// A wrapper around a built-in agent must not pass for another family.
		if strings.EqualFold(a.Family, string(b.format)) || strings.EqualFold(a.Family, b.family) {
			f.Family = b.family
		}
	}
	if f.Family == "" {
		f.Family = a.Name
	}
	switch {
	case len(a.Command) == 0:
		f.Problem, f.Cure = "agent "+a.Name+" has no command", "give it one in the config"
	case lookPath(env, a.Command[0]) == "":
		f.Problem = "the program " + text.Line(a.Command[0]) + " was not found, or is not executable"
		f.Cure = "install it, or mend agents." + a.Name + ".command in the config"
	default:
		f.LoggedIn, f.Command[0] = true, lookPath(env, a.Command[0])
	}
	return f
}

// shape is what a program says of itself, which holds until it is replaced.
type shape struct {
	Version  string   `json:"version"`
	Missing  []string `json:"missing"`
	NoReview []string `json:"no_review"`
}

// record is a cached probe.
type record struct {
	Program string    `json:"program"` // a digest of the file's identity and of what is asked of it
	Shape   shape     `json:"shape"`
	Setting string    `json:"setting"` // a digest of what in the environment bears on Account
	At      time.Time `json:"at"`
	Account account   `json:"account"`
}

func (b builtin) probe(ctx context.Context, cacheDir, program string, env []string, fresh bool) Found {
	f := Found{Agent: ledger.Agent{
		Name: string(b.format), Family: b.family, Command: []string{program},
		Metered: b.format == Claude, Consent: b.consent,
	}}
	path := filepath.Join(cacheDir, "probe-"+f.Name+".json")
	var old record
	if data, err := os.ReadFile(path); err != nil || fresh || cacheDir == "" || json.Unmarshal(data, &old) != nil {
		old = record{}
	}
	r := old
	r.Program, r.Setting = b.identity(program), b.setting(env)

	var wg sync.WaitGroup
	var err error
	if r.Program != old.Program {
		wg.Go(func() { r.Shape, err = b.askShape(ctx, program, env) })
	}
	life := goodFor
	if !old.Account.LoggedIn {
		life = badFor
	}
	age := time.Since(old.At)
	stale := r.Program != old.Program || r.Setting != old.Setting || age > life || age < 0
	if stale {
		r.Account, r.At = b.account(ctx, program, env), time.Now()
	}
	wg.Wait()
	if err != nil {
		f.Problem, f.Cure = fmt.Sprintf("%s does not start: %v", program, err), "install it again with `"+b.install()+"`"
		return f
	}
	if stale && cacheDir != "" && ctx.Err() == nil {
		// A cache that cannot be written costs only time.
		if data, err := json.Marshal(r); err == nil && os.MkdirAll(cacheDir, 0o700) == nil {
			_ = renameio.WriteFile(path, data, 0o600)
		}
	}

	f.Version, f.Billing, f.Sandbox = r.Shape.Version, r.Account.Billing, r.Account.Sandbox
	f.LoggedIn, f.Models, f.Notes = r.Account.LoggedIn, r.Account.Models, r.Account.Notes
	update := "update it with `" + b.install() + "`"
	if len(r.Shape.Missing) > 0 {
		f.Problem, f.Cure = fmt.Sprintf("%s %s lacks %s", f.Name, f.Version, strings.Join(r.Shape.Missing, ", ")), update
	}
	if len(r.Shape.NoReview) > 0 {
		f.NoReview = fmt.Sprintf("`codex exec review` lacks %s: %s", strings.Join(r.Shape.NoReview, ", "), update)
		f.Notes = append(f.Notes, f.NoReview)
	}
	return f
}

func (b builtin) identity(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	facts := []string{program, target, b.flags}
	if info, err := os.Stat(program); err == nil {
		facts = append(facts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
	return digest(facts)
}

// setting covers which of the family's variables are set, but no key's value.
func (b builtin) setting(env []string) string {
	facts := []string{environ.Get(env, "HOME"), lookPath(env, "bwrap"), lookPath(env, "socat")}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if owner(name) != b.format {
			continue
		}
		if strings.HasSuffix(name, "_HOME") || strings.HasSuffix(name, "_DIR") {
			name = entry
		}
		facts = append(facts, name)
	}
	slices.Sort(facts)
	return digest(facts)
}

func digest(facts []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(facts, "\x00"))))
}

var versionNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+\.\d+\.\d+[\w.+-]*`) })

func (b builtin) askShape(ctx context.Context, program string, env []string) (s shape, err error) {
	var wg sync.WaitGroup
	wg.Go(func() {
		out, _ := ask(ctx, env, program, "--version")
		s.Version = versionNumber().FindString(out)
	})
	if b.format == Codex {
		wg.Go(func() {
			out, _ := ask(ctx, env, program, "exec", "review", "--help")
			s.NoReview = missing(out, "--json --base --commit --uncommitted")
		})
	}
	help, err := ask(ctx, env, program, b.help...)
	wg.Wait()
	s.Missing = missing(help, b.flags)
	return s, err
}

// missing returns the flags that help does not hold as whole words.
func missing(help, flags string) []string {
	words := strings.FieldsFunc(text.Plain(help), func(r rune) bool { return strings.ContainsRune(" \t\n,=[]<>|()", r) })
	return slices.DeleteFunc(strings.Fields(flags), func(flag string) bool { return slices.Contains(words, flag) })
}
