package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

const configDirVar = "CLAUDE_CONFIG_DIR"

// ownSettings is what foreman reads of a settings.json.
type ownSettings struct {
	Permissions struct{ Allow, Deny []string }
	Sandbox     struct {
		ExcludedCommands []string
		Filesystem       struct{ DenyRead, DenyWrite []string }
		Network          struct{ AllowedDomains []string }
	}
	Hooks                  map[string]json.RawMessage
	DisableAllHooks        *bool
	EnabledPlugins         map[string]json.RawMessage
	DisabledMcpjsonServers []string
}

type serverList struct {
	MCPServers                                 map[string]json.RawMessage
	DisabledMcpServers, DisabledMcpjsonServers []string
}

// FindSetup implements adapter.SetupFinder.
func (Adapter) FindSetup(f *adapter.Finder) {
	dir := f.Folder(configDirVar, ".claude")
	var off []string
	var hooks []func()
	hooksOff, plugins := false, map[string]json.RawMessage{}
	for _, source := range []string{filepath.Join(dir, "settings.json"), ".claude/settings.json", ".claude/settings.local.json"} {
		s := adapter.ReadJSON[ownSettings](f, source)
		findDenials(f, source, s)
		hooks = append(hooks, func() { f.AddHooks(source, s.Hooks, adapter.Extra{}) })
		if s.DisableAllHooks != nil {
			hooksOff = *s.DisableAllHooks
		}
		off = append(off, s.DisabledMcpjsonServers...)
		maps.Copy(plugins, s.EnabledPlugins)
	}
	for _, add := range hooks {
		if !hooksOff {
			add()
		}
	}

	source := filepath.Join(f.Folder(configDirVar, ""), ".claude.json")
	state := adapter.ReadJSON[struct {
		serverList
		Projects map[string]serverList
	}](f, source)
	local := state.Projects[f.Checkout]
	off = slices.Concat(off, local.DisabledMcpServers, local.DisabledMcpjsonServers)
	add := func(source string, list serverList) {
		maps.DeleteFunc(list.MCPServers, func(name string, _ json.RawMessage) bool { return slices.Contains(off, name) })
		f.AddServers(source, list.MCPServers, "")
	}
	add(source, state.serverList)
	add(".mcp.json", adapter.ReadJSON[serverList](f, ".mcp.json"))
	add(source, local)

	findPlugins(f, dir, plugins)
	f.AddSkills(".claude/skills", filepath.Join(dir, "skills")) // the user's outranks the project's
}

// findPlugins adds the skills of the plugins that are on, and names the rest of each as left out.
func findPlugins(f *adapter.Finder, dir string, enabled map[string]json.RawMessage) {
	if len(enabled) == 0 {
		return
	}
	installed := adapter.ReadJSON[struct {
		Plugins map[string][]struct{ InstallPath string }
	}](f, filepath.Join(dir, "plugins", "installed_plugins.json"))
	const never = "it is a plugin's"
	for _, name := range slices.Sorted(maps.Keys(enabled)) {
		for _, p := range installed.Plugins[name] {
			if string(enabled[name]) == "false" || !filepath.IsAbs(p.InstallPath) {
				continue
			}
			f.AddSkills(filepath.Join(p.InstallPath, "skills"))
			hooks, servers := filepath.Join(p.InstallPath, "hooks", "hooks.json"), filepath.Join(p.InstallPath, ".mcp.json")
			f.AddHooks(hooks, adapter.ReadJSON[ownSettings](f, hooks).Hooks, adapter.Extra{Never: never})
			f.AddServers(servers, adapter.ReadJSON[serverList](f, servers).MCPServers, never)
		}
	}
}

func findDenials(f *adapter.Finder, source string, s ownSettings) {
	// A leading slash means the project, or in the user's own settings their folder.
	denyPath := func(kind ledger.DenialKind, path string) {
		switch whole := strings.TrimSuffix(strings.TrimSuffix(path, "/**"), "/"); {
		case strings.HasPrefix(path, "//"):
			f.Deny(source, kind, cmp.Or(strings.TrimPrefix(whole, "/"), "/**"))
		case strings.HasPrefix(path, "~/"):
			f.Deny(source, kind, f.Home(whole[1:]))
		case strings.HasPrefix(path, "/") && filepath.IsAbs(source):
			f.Deny(source, kind, filepath.Join(filepath.Dir(source), whole))
		case path == "/**":
			f.Deny(source, kind, "**")
		case strings.HasPrefix(path, "../") && f.Checkout != "":
			f.Deny(source, kind, filepath.Join(f.Checkout, whole))
		default:
			f.DenyIgnored(source, kind, strings.TrimPrefix(path, "./"))
		}
	}
	for _, rule := range s.Permissions.Deny {
		tool, rest, _ := strings.Cut(strings.TrimSpace(rule), "(")
		content, closed := strings.CutSuffix(rest, ")")
		content = strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(content)
		switch {
		case !closed || content == "":
			f.Deny(source, ledger.DenyOther, rule)
		case tool == "Read":
			denyPath(ledger.DenyRead, content)
		case tool == "Edit" || tool == "Write":
			denyPath(ledger.DenyEdit, content)
		case tool == "Bash":
			f.Deny(source, ledger.DenyRun, commandPattern(content))
		default:
			f.Deny(source, ledger.DenyOther, rule)
		}
	}
	// In the sandbox's lists, one slash is enough for an absolute path.
	denyPaths := func(kind ledger.DenialKind, paths []string) {
		for _, path := range paths {
			if strings.HasPrefix(path, "/") {
				path = "//" + strings.TrimLeft(path, "/")
			}
			denyPath(kind, path)
		}
	}
	if !filepath.IsAbs(source) { // Claude loads the user's by itself, with the exceptions that go with them
		denyPaths(ledger.DenyRead, s.Sandbox.Filesystem.DenyRead)
		denyPaths(ledger.DenyEdit, s.Sandbox.Filesystem.DenyWrite)
	}
}

// commandPattern rewrites the older way to say "with any arguments".
func commandPattern(rule string) string {
	if prefix, found := strings.CutSuffix(rule, ":*"); found {
		return prefix + " *"
	}
	return rule
}

// userSettings returns the settings that the CLI will load beside foreman's. One that cannot be read it ignores too.
func userSettings(c adapter.Call) (s ownSettings) {
	dir := cmp.Or(environ.Get(c.Env, configDirVar), filepath.Join("/", environ.Get(c.Env, "HOME"), ".claude"))
	data, _ := c.Machine.ReadFile(filepath.Join(dir, "settings.json"))
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &s)
	return s
}

// denyRules returns the call's denials as Claude's rules. A rule for files must come with a path that is absolute.
func denyRules(c adapter.Call) (rules []string) {
	files := func(tool, pattern string) {
		if filepath.IsAbs(pattern) {
			rules = append(rules, rule(tool, "/"+pattern))
			return
		}
		for _, root := range []string{c.Dir, c.Own.Checkout} {
			if root != "" {
				rules = append(rules, rule(tool, "/"+root+"/"+pattern))
			}
		}
	}
	for _, d := range c.Own.Denials {
		switch {
		case d.Kind == ledger.DenyRead:
			files("Read", d.Pattern)
		case d.Kind == ledger.DenyEdit:
			files("Edit", d.Pattern)
		case d.Kind == ledger.DenyRun:
			rules = append(rules, rule("Bash", d.Pattern))
		case d.Agent == c.Agent.Name:
			rules = append(rules, d.Pattern)
		}
	}
	for _, path := range c.Scripts() {
		files("Edit", path)
	}
	return rules
}

func rule(tool, content string) string {
	return tool + "(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(content) + ")"
}

// inherit puts the worker's hooks and MCP servers in its settings, turns off the rest, and returns more arguments.
func inherit(c adapter.Call, user ownSettings, s *settingsFile) ([]string, error) {
	s.NoHooks, s.Hooks, s.Plugins = !c.Own.GetsHooks(), map[string][]json.RawMessage{}, map[string]bool{}
	for name := range user.EnabledPlugins {
		s.Plugins[name] = false // their hooks would run with the user's, unapproved
	}
	for _, hook := range c.Own.Given(config.InheritHooks) {
		if hook.InProject() { // Claude loads the user's by itself
			s.Hooks[hook.Name] = append(s.Hooks[hook.Name], hook.Definition)
		}
	}
	servers := map[string]json.RawMessage{}
	for _, server := range c.Own.Given(config.InheritMCP) {
		servers[server.Name] = server.Definition
		s.Permissions.Allow = append(s.Permissions.Allow, "mcp__"+strings.Map(toolNameRune, server.Name))
	}
	if len(servers) == 0 {
		return nil, nil
	}
	data, err := json.Marshal(map[string]map[string]json.RawMessage{"mcpServers": servers})
	if err != nil {
		return nil, err
	}
	path, err := c.Save("claude-mcp.json", data)
	return []string{"--mcp-config", path}, err
}

// toolNameRune is how Claude spells a server's name in the names of its tools.
func toolNameRune(r rune) rune {
	if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}
