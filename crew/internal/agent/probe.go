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

	"github.com/foreman/foreman/crew/internal/agent/adapter"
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
	Hidden   []string `json:"hidden,omitempty"`    // those of them that a seat may name, but that are never a default
	Problem  string   `json:"problem,omitempty"`   // why it cannot be used at all
	Cure     string   `json:"cure,omitempty"`      // how to fix Problem
	NoReview string   `json:"no_review,omitempty"` // why its review mode cannot be used
	Notes    []string `json:"notes,omitempty"`     // lesser faults, each with its cure
}

// How long a cached account is believed. It is short with no login, since the user may be about to log in.
const (
	loggedInLife  = 6 * time.Hour
	loggedOutLife = time.Minute
)

// Probe returns the built-in agents that are on env's PATH, then the custom
// ones, which it never runs. It calls no model. Answers are kept in cacheDir, so
// that a later probe starts no process unless fresh is set.
func Probe(ctx context.Context, cacheDir string, env []string, custom []config.Agent, fresh bool) []Found {
	slots := make([]Found, len(builtins))
	var wg sync.WaitGroup
	for i, b := range builtins {
		if program := environ.LookPath(env, b.name); program != "" && !replaced(b, custom) {
			wg.Go(func() { slots[i] = b.probe(ctx, cacheDir, program, env, fresh) })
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
	f := Found{Agent: ledger.Agent{Name: a.Name, Family: a.Family, Command: slices.Clone(a.Command), Custom: true, Protocol: a.Protocol}}
	for _, b := range builtins {
		// A wrapper around a built-in agent must not pass for another family.
		if !b.anyModel() && (strings.EqualFold(a.Family, b.name) || strings.EqualFold(a.Family, b.family)) {
			f.Family = b.family
		}
	}
	if f.AnyModel = f.Family == "" && a.Protocol == config.ACP; f.Family == "" && !f.AnyModel {
		f.Family = a.Name
	}
	switch {
	case len(a.Command) == 0:
		f.Problem, f.Cure = "agent "+a.Name+" has no command", "give it one in the config"
	case environ.LookPath(env, a.Command[0]) == "":
		f.Problem = "the program " + text.Line(a.Command[0]) + " was not found, or is not executable"
		f.Cure = "install it, or mend agents." + a.Name + ".command in the config"
	default:
		f.LoggedIn, f.Command[0] = true, environ.LookPath(env, a.Command[0])
	}
	return f
}

// features is what a program says of itself, which holds until it is replaced.
type features struct {
	Version  string   `json:"version"`
	Missing  []string `json:"missing"`
	NoReview []string `json:"no_review"`
	Ignored  []string `json:"ignored,omitempty"` // settings that confine it
}

// cachedProbe is what is kept of one agent's probe.
type cachedProbe struct {
	Program     string          `json:"program"` // from programDigest
	Features    features        `json:"shape"`
	Environment string          `json:"setting"` // from environmentDigest
	At          time.Time       `json:"at"`
	Account     adapter.Account `json:"account"`
}

func (b builtin) probe(ctx context.Context, cacheDir, program string, env []string, fresh bool) Found {
	f := Found{Agent: ledger.Agent{
		Name: b.name, Family: b.family, AnyModel: b.anyModel(), Command: []string{program},
		Metered: b.adapter.Capabilities().ReportsCost, Consent: b.consent,
	}}
	cli := adapter.CLI{Machine: adapter.Local, Argv: f.Command, Env: envFor(f.Agent, env)}
	path := filepath.Join(cacheDir, "probe-"+f.Name+".json")
	var old cachedProbe
	if data, err := os.ReadFile(path); err != nil || fresh || cacheDir == "" || json.Unmarshal(data, &old) != nil {
		old = cachedProbe{}
	}
	r := old
	r.Program, r.Environment = b.programDigest(program), b.environmentDigest(cli.Env)

	var wg sync.WaitGroup
	var err error
	if r.Program != old.Program {
		wg.Go(func() { r.Features, err = b.askFeatures(ctx, cli) })
	}
	life := loggedInLife
	if !old.Account.LoggedIn {
		life = loggedOutLife
	}
	age := time.Since(old.At)
	stale := r.Program != old.Program || r.Environment != old.Environment || age > life || age < 0
	if stale {
		r.Account, r.At = b.adapter.Account(ctx, cli), time.Now()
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

	b.describe(&f, r.Features, r.Account)
	return f
}

// describe fills in what a probe has learned.
func (b builtin) describe(f *Found, has features, account adapter.Account) {
	f.Version, f.Billing, f.Sandbox = has.Version, account.Billing, account.Sandbox
	f.LoggedIn, f.Model, f.Notes = account.LoggedIn, account.Model, account.Notes
	f.Models, f.Hidden = account.Models, account.Hidden
	update := "update it with `" + b.install() + "`"
	if len(has.Missing) > 0 {
		f.Problem, f.Cure = fmt.Sprintf("%s %s lacks %s", f.Name, f.Version, strings.Join(has.Missing, ", ")), update
	} else if len(has.Ignored) > 0 {
		f.Problem = fmt.Sprintf("%s %s ignores %s, which foreman needs to confine it", f.Name, f.Version, strings.Join(has.Ignored, ", "))
		f.Cure = "update foreman, or install a tested version with `" + b.install() + "@" + b.tested[1] + "`"
	}
	if len(has.NoReview) > 0 {
		subcommand := strings.Join(b.adapter.Requirements().Review.Subcommand, " ")
		f.NoReview = fmt.Sprintf("`%s %s` lacks %s: %s", b.name, subcommand, strings.Join(has.NoReview, ", "), update)
		f.Notes = append(f.Notes, f.NoReview)
	}
}

// programDigest changes when the program is replaced, or more is required of it.
func (b builtin) programDigest(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	facts := []string{program, target, fmt.Sprint(b.adapter.Requirements())}
	if info, err := os.Stat(program); err == nil {
		facts = append(facts, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
	}
	return digest(facts)
}

// environmentDigest covers which of the family's variables are set, but no key's value.
func (b builtin) environmentDigest(env []string) string {
	facts := []string{environ.Get(env, "HOME")}
	for _, program := range b.adapter.Requirements().Programs {
		facts = append(facts, environ.LookPath(env, program))
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if b.anyModel() && strings.HasSuffix(name, "_MODEL") {
			facts = append(facts, entry)
		}
		if !hasPrefix(name, b.vars...) {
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

func (b builtin) askFeatures(ctx context.Context, cli adapter.CLI) (f features, err error) {
	needs := b.adapter.Requirements()
	var wg sync.WaitGroup
	wg.Go(func() {
		out, _ := cli.Ask(ctx, "--version")
		f.Version = versionNumber().FindString(out)
	})
	if needs.Review.Names != "" {
		wg.Go(func() { f.NoReview, _ = missingFlags(ctx, cli, needs.Review) }) // a help that fails lacks them all
	}
	if checker, ok := b.adapter.(adapter.SettingChecker); ok {
		wg.Go(func() { f.Ignored = checker.UnknownSettings(ctx, cli) })
	}
	f.Missing, err = missingFlags(ctx, cli, needs.Call)
	wg.Wait()
	return f, err
}

// missingFlags returns the flags that the CLI's help does not hold as whole words.
func missingFlags(ctx context.Context, cli adapter.CLI, flags adapter.Flags) ([]string, error) {
	help, err := cli.Ask(ctx, append(flags.Subcommand, "--help")...)
	words := strings.FieldsFunc(text.Plain(help), func(r rune) bool { return strings.ContainsRune(" \t\n,=[]<>|()", r) })
	return slices.DeleteFunc(strings.Fields(flags.Names), func(flag string) bool { return slices.Contains(words, flag) }), err
}
