package gemini

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

const (
	editTools = `["write_file", "replace"]`
	shellTool = "run_shell_command"
)

// FindSetup implements adapter.SetupFinder.
func (Adapter) FindSetup(f *adapter.Finder) {
	home := filepath.Join(f.Folder("GEMINI_CLI_HOME", ""), ".gemini")
	f.AddSkills(filepath.Join(home, "skills"), f.Home(".agents/skills"), ".gemini/skills", ".agents/skills")
	for _, dir := range []string{home, ".gemini"} {
		source := filepath.Join(dir, "settings.json")
		s := adapter.ReadJSON[struct {
			MCPServers, Hooks map[string]json.RawMessage
			HooksConfig       struct{ Enabled *bool }
			Tools             struct{ Exclude []string }
			PolicyPaths       []string
		}](f, source)
		like := adapter.Extra{Always: true} // only an administrator's file outranks the user's
		if dir != home {
			like = adapter.Extra{Never: "Gemini takes it from a project only by trusting all of its files"}
		}
		f.AddServers(source, s.MCPServers, like.Never)
		if on := s.HooksConfig.Enabled; on == nil || *on {
			f.AddHooks(source, s.Hooks, like)
		}
		for _, excluded := range s.Tools.Exclude {
			if tool, prefix, found := strings.Cut(strings.TrimSuffix(excluded, ")"), "("); !found {
				f.Deny(source, ledger.DenyOther, "toolName = "+adapter.QuoteTOML(tool))
			} else if tool == shellTool || tool == "ShellTool" {
				f.Deny(source, ledger.DenyRun, prefix+" *")
			}
		}
		policies := f.List(filepath.Join(dir, "policies"), ".toml")
		for _, path := range s.PolicyPaths {
			if rest, found := strings.CutPrefix(path, "~/"); found {
				path = f.Home(rest)
			}
			policies = append(append(policies, path), f.List(path, ".toml")...)
		}
		for _, policy := range policies {
			f.Read(policy, func(text string) error { return findDenials(f, policy, text) })
		}
	}
}

// findDenials adds the deny rules of a policy file, since foreman's policy takes the place of the user's.
func findDenials(f *adapter.Finder, source, text string) error {
	var file struct{ Rule []map[string]any }
	if _, err := toml.Decode(text, &file); err != nil {
		return err
	}
	for _, rule := range file.Rule {
		if modes, ok := rule["modes"].([]any); rule["decision"] != "deny" || rule["interactive"] == true ||
			ok && !slices.Contains(modes, "default") && !slices.Contains(modes, "autoEdit") {
			continue
		}
		for _, key := range []string{"decision", "priority", "denyMessage", "deny_message", "interactive", "modes"} {
			delete(rule, key)
		}
		if prefixes := rule["commandPrefix"]; len(rule) == 2 && rule["toolName"] == shellTool && prefixes != nil {
			list, isList := prefixes.([]any)
			if !isList {
				list = []any{prefixes}
			}
			for _, prefix := range list {
				f.Deny(source, ledger.DenyRun, strings.TrimSpace(fmt.Sprint(prefix))+" *")
			}
			continue
		}
		if len(rule) == 1 && rule["toolName"] == "*" { // the start of a list of what is allowed, as foreman's own is
			continue
		}
		conditions, err := toml.Marshal(rule)
		if err != nil {
			return err
		}
		f.Deny(source, ledger.DenyOther, strings.TrimSpace(strings.ReplaceAll(string(conditions), "[toolAnnotations]", "[rule.toolAnnotations]")))
	}
	return nil
}

// denyPolicy returns the call's denials as rules that outrank all others.
func denyPolicy(c adapter.Call) string {
	var b strings.Builder
	deny := func(conditions string) {
		fmt.Fprintf(&b, "[[rule]]\ndecision = \"deny\"\npriority = 999\n%s\n\n", conditions)
	}
	files := func(tools, glob string) {
		deny("toolName = " + tools + "\nargsPattern = " + adapter.QuoteTOML(pathPattern(c, glob)))
	}
	for _, d := range c.Own.Denials {
		switch {
		case d.Kind == ledger.DenyRead:
			files(`["read_file", "write_file", "replace"]`, d.Pattern)
		case d.Kind == ledger.DenyEdit:
			files(editTools, d.Pattern)
		case d.Kind == ledger.DenyRun:
			command, open := strings.CutSuffix(d.Pattern, " *")
			pattern := strings.ReplaceAll(jsonPattern(command), `\*`, ".*")
			if open {
				pattern += `(?: .*|)`
			}
			deny("toolName = \"" + shellTool + "\"\ncommandRegex = " + adapter.QuoteTOML(pattern+`"`))
		case d.Agent == c.Agent.Name:
			deny(d.Pattern)
		}
	}
	if c.SearchLeaks() {
		deny(`toolName = "grep_search"`)
	}
	return b.String()
}

// pathPattern returns a pattern for a tool's file_path that a glob covers, whether the model gives it whole or from the worktree.
// Gemini skips a rule in which a group is repeated or optional, hence the empty alternatives.
func pathPattern(c adapter.Call, glob string) string {
	const slash, anyFolders = `/+(?:\./+|)`, `(?:[^"]*/|)`
	start := `(?:` + jsonPattern(c.Dir) + slash + `|\./+|` + anyFolders + `\.\./` + anyFolders + `|)`
	if filepath.IsAbs(glob) {
		start = ""
	}
	if strings.HasPrefix(glob, "/**/") {
		glob = glob[1:] // it covers a relative path too
	}
	var b strings.Builder
	for i, inBraces := 0, false; i < len(glob); i++ {
		switch rest := glob[i:]; {
		case strings.HasPrefix(rest, "**/"):
			b.WriteString(anyFolders)
			i += 2
		case rest[0] == '*':
			b.WriteString(`[^"/]*`)
		case rest[0] == '?':
			b.WriteString(`[^"/]`)
		case rest[0] == '/':
			b.WriteString(slash)
		case rest[0] == '[' && strings.Contains(rest, "]"): // any one character, which denies more
			b.WriteString(`[^"/]`)
			i += strings.Index(rest, "]")
		case rest[0] == '{' && !inBraces && strings.Contains(rest, "}"):
			b.WriteString("(?:")
			inBraces = true
		case rest[0] == ',' && inBraces:
			b.WriteString("|")
		case rest[0] == '}' && inBraces:
			b.WriteString(")")
			inBraces = false
		default:
			_, size := utf8.DecodeRuneInString(rest)
			b.WriteString(jsonPattern(rest[:size]))
			i += size - 1
		}
	}
	return `"file_path":"` + start + b.String() + `["/]`
}

// serverNames returns the MCP servers that the agent may start, as its flag takes them.
func serverNames(c adapter.Call) (names []string) {
	for _, server := range c.Own.Given(config.InheritMCP) {
		names = append(names, server.Name)
	}
	return names
}
