package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// ownConfig is what foreman reads of a config.toml.
type ownConfig struct {
	Servers     map[string]json.RawMessage `json:"mcp_servers"`
	Hooks       map[string]json.RawMessage
	Notify      []string
	Profile     string `json:"default_permissions"`
	Permissions map[string]struct {
		Extends    string
		Filesystem map[string]json.RawMessage
	}
	Skills struct {
		Config []struct {
			Path, Name string
			Enabled    bool
		}
	}
}

func readConfig(f *adapter.Finder, source string) (c ownConfig) {
	f.Read(source, func(text string) error {
		var tree map[string]any // by way of JSON, which is how all agents' servers and hooks are held
		if _, err := toml.Decode(text, &tree); err != nil {
			return err
		}
		data, err := json.Marshal(tree)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &c)
	})
	return c
}

// FindSetup implements adapter.SetupFinder.
func (Adapter) FindSetup(f *adapter.Finder) {
	home := f.Folder("CODEX_HOME", ".codex")
	f.AddSkills(filepath.Join(home, "skills"), f.Home(".agents/skills"), ".codex/skills", ".agents/skills")
	for _, dir := range []string{home, ".codex"} {
		source, hooks := filepath.Join(dir, "config.toml"), filepath.Join(dir, "hooks.json")
		c := readConfig(f, source)
		maps.DeleteFunc(c.Servers, func(_ string, raw json.RawMessage) bool {
			var s struct{ Enabled *bool }
			return json.Unmarshal(raw, &s) == nil && s.Enabled != nil && !*s.Enabled
		})
		var like adapter.Extra
		if dir != home {
			like.Never = "Codex runs a project's hooks only by trusting all of its files"
			// Codex would merge the two, and only the user's is ever loaded.
			maps.DeleteFunc(c.Servers, func(name string, _ json.RawMessage) bool {
				return slices.ContainsFunc(f.Extras, func(e adapter.Extra) bool { return e.Agent == f.Agent && e.Part == config.InheritMCP && e.Name == name })
			})
		} else if len(c.Notify) > 0 {
			line := adapter.CommandLine(c.Notify)
			f.Add(adapter.Extra{Part: config.InheritHooks, Name: "notify", Source: source, Command: line, Definition: []byte(line)})
		}
		f.AddServers(source, c.Servers, "")
		f.AddHooks(source, c.Hooks, like)
		f.AddHooks(hooks, adapter.ReadJSON[ownConfig](f, hooks).Hooks, like)
		for _, skill := range c.Skills.Config {
			f.Extras = slices.DeleteFunc(f.Extras, func(e adapter.Extra) bool {
				return !skill.Enabled && e.Agent == f.Agent && e.Part == config.InheritSkills &&
					(e.Name == skill.Name || slices.Contains([]string{e.Dir, e.Source}, strings.TrimSuffix(skill.Path, "/SKILL.md")))
			})
		}
		findDeniedPaths(f, source, c)
		for _, rules := range f.List(filepath.Join(dir, "rules"), ".rules") {
			f.Read(rules, func(text string) error { return findForbidden(f, rules, text) })
		}
	}
}

// findDeniedPaths adds what the config's own permission profile denies, since a call runs under foreman's.
func findDeniedPaths(f *adapter.Finder, source string, c ownConfig) {
	denies := func(raw json.RawMessage) bool { return string(raw) == `"deny"` || string(raw) == `"none"` }
	deny := func(path string) {
		if rest, found := strings.CutPrefix(path, "~/"); found {
			path = f.Home(rest)
		}
		if !strings.HasPrefix(path, ":") { // such as :root, which only makes sense with the profile's other entries
			f.Deny(source, ledger.DenyRead, filepath.Clean(path))
		}
	}
	name := c.Profile
	for range len(c.Permissions) { // the bound ends a circle of profiles
		profile := c.Permissions[name]
		for _, path := range slices.Sorted(maps.Keys(profile.Filesystem)) {
			var beneath map[string]json.RawMessage
			if raw := profile.Filesystem[path]; denies(raw) {
				deny(path)
			} else if json.Unmarshal(raw, &beneath) != nil {
				continue
			}
			if path == ":workspace_roots" || path == ":project_roots" {
				path = "."
			}
			for _, sub := range slices.Sorted(maps.Keys(beneath)) {
				if denies(beneath[sub]) {
					deny(filepath.Join(path, sub))
				}
			}
		}
		name = profile.Extends
	}
}

// ruleParts matches, in a rules file, comments and strings to pass over, and the start of each rule, pattern and decision.
var ruleParts = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	const words = `(?:` + quoted + `|#.*|[\s,])*`
	return regexp.MustCompile(`#.*|` + quoted + `|(prefix_rule)\s*\(|pattern\s*=\s*(\[(?:` + words + `|\[` + words + `\])*\])|decision\s*=\s*["'](\w+)["']`)
})

// findForbidden adds the commands that a rules file forbids. The file is a program, of which literal rules are understood.
func findForbidden(f *adapter.Finder, source, text string) error {
	type rule struct{ pattern, decision string }
	rules := []rule{{}}
	for _, m := range ruleParts().FindAllStringSubmatch(text, -1) {
		switch last := &rules[len(rules)-1]; {
		case m[1] != "":
			rules = append(rules, rule{})
		case m[2] != "":
			last.pattern = m[2]
		case m[3] != "":
			last.decision = m[3]
		}
	}
	for i, r := range rules {
		if r.decision != "forbidden" {
			continue
		}
		var places []yaml.Node // each is a word, or a list of words that may stand there
		if err := yaml.Unmarshal([]byte(r.pattern), &places); err != nil || len(places) == 0 {
			f.Deny(source, ledger.DenyOther, fmt.Sprintf("rule %d of %s", i, filepath.Base(source)))
			continue
		}
		for _, command := range commandsOf(places) {
			f.Deny(source, ledger.DenyRun, command)
		}
	}
	return nil
}

func commandsOf(places []yaml.Node) (commands []string) {
	if len(places) == 0 {
		return []string{"*"}
	}
	choices := places[0].Content
	if places[0].Kind == yaml.ScalarNode {
		choices = []*yaml.Node{&places[0]}
	}
	const most = 1000 // choices multiply
	rests := commandsOf(places[1:])
	for _, word := range choices {
		for _, rest := range rests[:min(len(rests), most-len(commands))] {
			commands = append(commands, word.Value+" "+rest)
		}
	}
	return commands
}

// Obeys reports whether Codex holds to a rule for commands by itself. No flag gives it one, so that is so only of the user's own rules files.
func (Adapter) Obeys(d ledger.Denial) bool {
	return filepath.Ext(d.Source) == ".rules" && filepath.IsAbs(d.Source)
}

// inherit turns off all that would reach past the sandbox, except what the worker is given.
func inherit(c adapter.Call, p *adapter.Process) error {
	configure(p, "features.apps=false", "features.plugins=false", // the user's connected services
		"skills.include_instructions=false", "features.skill_mcp_dependency_install=false")
	if !c.Online() {
		configure(p, `web_search="disabled"`, "features.image_generation=false")
	}
	if !c.Own.GetsHooks() {
		configure(p, "features.hooks=false", "notify=[]")
	}
	servers := map[string]map[string]any{}
	for _, e := range c.Own.Extras {
		if e.Part != config.InheritMCP || !e.Given && e.InProject() {
			continue
		}
		var own map[string]any
		_ = json.Unmarshal(e.Definition, &own) // Codex refuses a malformed one by itself
		set := map[string]any{"enabled": e.Given}
		switch {
		case e.InProject():
			maps.Copy(set, own)
		case !e.Given && own["url"] != nil: // a machine that lacks the user's config needs the whole of a server, even to turn it off
			set["url"] = "http://127.0.0.1"
		case !e.Given:
			set["command"] = "false"
		}
		if e.Given && own["default_tools_approval_mode"] == nil {
			set["default_tools_approval_mode"] = "approve" // nobody is there to ask
		}
		servers[e.Name] = set
	}
	if len(servers) == 0 {
		return nil
	}
	data, err := json.Marshal(servers)
	configure(p, "mcp_servers="+inlineTOML(data))
	return err
}

// inlineTOML rewrites JSON that has no null as one TOML value.
func inlineTOML(raw json.RawMessage) string {
	var (
		table map[string]json.RawMessage
		list  []json.RawMessage
		text  string
		parts []string
	)
	switch {
	case json.Unmarshal(raw, &table) == nil:
		for _, key := range slices.Sorted(maps.Keys(table)) {
			parts = append(parts, adapter.QuoteTOML(key)+"="+inlineTOML(table[key]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case json.Unmarshal(raw, &list) == nil:
		for _, item := range list {
			parts = append(parts, inlineTOML(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case json.Unmarshal(raw, &text) == nil:
		return adapter.QuoteTOML(text)
	}
	return string(raw)
}
