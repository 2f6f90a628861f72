package adapter

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// SetupFinder is an Adapter whose CLI has settings of the user's and the project's.
type SetupFinder interface {
	// FindSetup adds what those settings hold. It runs nothing.
	FindSetup(f *Finder)
}

// RuleKeeper is an Adapter whose CLI cannot be given deny rules for commands, but loads some by itself.
type RuleKeeper interface {
	Obeys(d ledger.Denial) bool
}

// Setup is what the user's own agents get from their settings.
type Setup struct {
	Denials    []ledger.Denial
	Extras     []Extra
	Unreadable []Unreadable
}

// Unreadable is a settings file that could not be read.
type Unreadable struct {
	Source string
	Err    error
	Denies bool // it may hold a deny rule
}

// Extra is a skill, an MCP server or a hook.
type Extra struct {
	Agent  string
	Part   config.Inheritance
	Name   string // for a hook, its event
	Source string // the file, or a skill's folder: from the top of the project unless it is absolute

	Command    string            // what a server or a hook runs or calls
	Definition json.RawMessage   // of a server or a hook, in its CLI's terms
	Scripts    map[string]string // the digests of the project's scripts that Command names, by path

	Dir   string // a skill's real folder
	About string // when to use a skill

	Never  string // why no worker can get it, if so
	Always bool   // its CLI cannot be kept from loading it
	Given  bool   // the call's agent gets it
}

// InProject reports whether the project supplies it, and not the user's home.
func (e Extra) InProject() bool { return !filepath.IsAbs(e.Source) }

// Sum is a digest of all that decides what it runs.
func (e Extra) Sum() string {
	return digest(fmt.Appendf(nil, "%q %q %q %q %q", e.Agent, e.Part, e.Name, e.Definition, e.Scripts))
}

// ScriptsIntact reports whether a worktree has the scripts that it names, as the user's checkout has them.
func (e Extra) ScriptsIntact(m Machine, worktree string) bool {
	for path, sum := range e.Scripts {
		path = filepath.Join(worktree, path)
		if info, err := m.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		if data, err := m.ReadFile(path); err != nil || digest(data) != sum {
			return false
		}
	}
	return true
}

func digest(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }

// Finder gathers one agent's part of a Setup, on the user's machine. A relative path is in the checkout.
type Finder struct {
	*Setup
	Agent    string
	Env      []string
	Checkout string // empty outside a repository
}

// Home returns a path in the user's home.
func (f *Finder) Home(name string) string {
	return filepath.Join("/", environ.Get(f.Env, "HOME"), name)
}

// Folder returns the folder that a variable names, or else one in the user's home.
func (f *Finder) Folder(variable, name string) string {
	return filepath.Join("/", cmp.Or(environ.Get(f.Env, variable), f.Home(name)))
}

// path returns where a source is, or "" for a project's file where there is no project.
func (f *Finder) path(source string) string {
	switch {
	case filepath.IsAbs(source):
		return source
	case f.Checkout == "":
		return ""
	}
	return filepath.Join(f.Checkout, source)
}

// List returns the sources in a folder whose names end so.
func (f *Finder) List(dir, suffix string) (sources []string) {
	entries, _ := os.ReadDir(f.path(dir)) // most are not there
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			sources = append(sources, filepath.Join(dir, entry.Name()))
		}
	}
	return sources
}

// maxSettings is generous, since Claude keeps a history of projects beside its MCP servers.
const maxSettings = 64 << 20

// Read passes a file's text to parse, unless the file is missing or blank. A failure is recorded.
func (f *Finder) Read(source string, parse func(text string) error) {
	data, err := readRegular(f.path(source), maxSettings)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return
	}
	decoded, denies := "", err != nil
	if err == nil {
		decoded, err = text.Decode(source, data, maxSettings)
	}
	if err == nil && strings.TrimSpace(decoded) != "" {
		err = parse(decoded)
	}
	if err != nil {
		all := decoded + string(data)
		f.Unreadable = append(f.Unreadable, Unreadable{source, err, denies || strings.Contains(all, "deny") || strings.Contains(all, "forbidden")})
	}
}

// readRegular takes what is no regular file for missing: a repository could link a name to a device.
func readRegular(path string, most int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fs.ErrNotExist
	case info.Size() > most:
		return nil, errors.New("the file is too large")
	}
	return os.ReadFile(path)
}

// ReadJSON decodes a file, which may have comments and trailing commas.
func ReadJSON[T any](f *Finder, source string) (value T) {
	f.Read(source, func(text string) error {
		data, err := hujson.Standardize([]byte(text + "\n"))
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &value)
	})
	return value
}

// Deny adds a rule.
func (f *Finder) Deny(source string, kind ledger.DenialKind, pattern string) {
	if d := (ledger.Denial{Kind: kind, Pattern: pattern, Agent: f.Agent, Source: source}); !slices.Contains(f.Denials, d) {
		f.Denials = append(f.Denials, d)
	}
}

// DenyIgnored adds rules for a pattern that is written as in a .gitignore at the top of the project.
func (f *Finder) DenyIgnored(source string, kind ledger.DenialKind, pattern string) {
	pattern = strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/") // a folder covers what is in it
	switch {
	case pattern == "" || pattern[0] == '!': // an exception is not carried over, which denies more
	case strings.Contains(pattern, "/"):
		f.Deny(source, kind, strings.TrimPrefix(pattern, "/"))
	default:
		f.Deny(source, kind, "**/"+pattern)
	}
}

// Add adds an extra of the agent's. A server or a skill replaces an earlier one of its name.
func (f *Finder) Add(e Extra) {
	e.Agent, e.Scripts = f.Agent, f.scripts(e.Command)
	f.Extras = slices.DeleteFunc(f.Extras, func(o Extra) bool {
		return e.Part != config.InheritHooks && e.Never == "" && o.Agent == e.Agent && o.Part == e.Part && o.Name == e.Name
	})
	f.Extras = append(f.Extras, e)
}

// scripts returns the digests of the project's programs and scripts that a command names.
func (f *Finder) scripts(command string) (sums map[string]string) {
	bare := strings.NewReplacer(`"`, "", "'", "", "${CLAUDE_PROJECT_DIR}", ".", "${CLAUDE_PROJECT_DIR:-.}", ".", "$CLAUDE_PROJECT_DIR", ".",
		"$(git rev-parse --show-toplevel)", ".", "$PWD", ".").Replace(command)
	for word := range strings.FieldsFuncSeq(bare, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()=", r) }) {
		info, err := os.Lstat(f.path(word))
		if !filepath.IsLocal(word) || err != nil || !info.Mode().IsRegular() ||
			info.Mode()&0o100 == 0 && !slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .php .go"), filepath.Ext(word)) {
			continue
		}
		if sums == nil {
			sums = map[string]string{}
		}
		data, _ := readRegular(f.path(word), maxSettings) // one that cannot be read matches no worktree's
		sums[filepath.Clean(word)] = digest(data)
	}
	return sums
}

// AddServers adds MCP servers in the shape that all the CLIs share. Never is as in Extra.
func (f *Finder) AddServers(source string, servers map[string]json.RawMessage, never string) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var s struct {
			Command, URL, HTTPURL, Cwd, HeadersHelper string

			Args []string
			Env  map[string]json.RawMessage
		}
		e := Extra{Part: config.InheritMCP, Name: name, Source: source, Definition: compact(servers[name]), Never: never}
		if err := json.Unmarshal(servers[name], &s); err != nil {
			e.Never = "its settings are malformed"
		}
		argv := append([]string{cmp.Or(s.Command, s.HTTPURL, s.URL)}, s.Args...)
		if e.Command = CommandLine(argv); len(s.Env) > 0 {
			e.Command += " (with " + strings.Join(slices.Sorted(maps.Keys(s.Env)), ", ") + " set)"
		}
		if s.HeadersHelper != "" {
			e.Command += " (with headers from " + s.HeadersHelper + ")"
		}
		if s.Cwd != "" {
			e.Command += " (in " + s.Cwd + ")"
		}
		if words := strings.Fields(strings.Join(argv, " ")); slices.Contains(words, "mcp") &&
			slices.ContainsFunc(words, func(w string) bool { return filepath.Base(w) == "foreman" }) {
			e.Never = "it is foreman's own"
		}
		f.Add(e)
	}
}

// CommandLine joins a program and its arguments, quoting those that are not one plain word.
func CommandLine(argv []string) string {
	words := slices.Clone(argv)
	for i, w := range words {
		if w == "" || strings.ContainsAny(w, " \"'") {
			words[i] = strconv.Quote(w)
		}
	}
	return strings.Join(words, " ")
}

// AddHooks adds hooks in the shape that all the CLIs share: for each event, groups of commands.
// Each group becomes an extra, with the Never and Always of like.
func (f *Finder) AddHooks(source string, events map[string]json.RawMessage, like Extra) {
	for _, event := range slices.Sorted(maps.Keys(events)) {
		var groups []json.RawMessage
		_ = json.Unmarshal(events[event], &groups) // other settings stand beside the events
		for _, raw := range groups {
			var group struct {
				Hooks []struct {
					Type, Command, URL, Prompt string

					Args []string
				}
			}
			_ = json.Unmarshal(raw, &group) // what is malformed runs nothing
			var commands []string
			for _, h := range group.Hooks {
				commands = append(commands, strings.TrimSpace(cmp.Or(h.Command, h.URL, h.Type+": "+h.Prompt)+" "+CommandLine(h.Args)))
			}
			if len(commands) > 0 {
				like.Part, like.Name, like.Source = config.InheritHooks, event, source
				like.Command, like.Definition = strings.Join(commands, " ; "), compact(raw)
				f.Add(like)
			}
		}
	}
}

func compact(raw json.RawMessage) json.RawMessage {
	var b bytes.Buffer
	_ = json.Compact(&b, raw) // it was decoded, so it is valid
	return b.Bytes()
}
