// Package gemini is the adapter for Gemini CLI's headless mode and its stream-json output.
package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// Adapter is the adapter for Gemini CLI.
type Adapter struct{}

// Capabilities implements adapter.Adapter.
func (Adapter) Capabilities() adapter.Capabilities {
	return adapter.Capabilities{ReportsActivity: true, Confinable: true, CommandList: true, DeniesInTools: true}
}

// CanResume implements adapter.Adapter. Gemini keeps its sessions by folder.
func (Adapter) CanResume(s ledger.Session, dir string) bool {
	return adapter.IsUUID(s.ID) && s.Dir == dir
}

// NewStream implements adapter.Adapter.
func (Adapter) NewStream() adapter.Stream { return &stream{} }

// Prepare implements adapter.Adapter.
func (Adapter) Prepare(c adapter.Call, p *adapter.Process) error {
	if err := checkDotEnv(c, p.Env); err != nil {
		return err
	}
	stdin, read, err := c.Stdin(adapter.PromptHandling{
		RulesFile: "GEMINI.md",
		Attaches:  func(text string) bool { return strings.Contains(text, "@") }, // it takes the word for part of a name
	})
	if err != nil {
		return err
	}
	policy, err := c.Save("gemini-policy.toml", []byte(toolPolicy(c, read)+denyPolicy(c)))
	if err != nil {
		return err
	}
	// Gemini splits these at commas, and ignores a policy file that it cannot find.
	for _, path := range append([]string{policy}, read...) {
		if strings.Contains(path, ",") {
			return fmt.Errorf("it cannot be given a path with a comma: %s", path)
		}
	}
	mode := "default"
	if c.Write {
		mode = "auto_edit"
	}
	p.Argv = append(p.Argv, "--output-format", "stream-json", "--skip-trust", "--approval-mode", mode,
		"--policy", policy, "--extensions", "none", "--allowed-mcp-server-names", cmp.Or(strings.Join(serverNames(c), ","), "none"))
	p.Argv = append(p.Argv, seatFlags(c.Seat)...)
	for _, dir := range read {
		p.Argv = append(p.Argv, "--include-directories", dir)
	}
	if c.Session != nil {
		p.Argv = append(p.Argv, "--resume", c.Session.ID)
	}
	p.Stdin = stdin
	p.Env = environ.Set(p.Env,
		"GEMINI_CLI_NO_RELAUNCH=true",     // one process, which hears signals
		"GEMINI_PROMPT_AGENTSKILLS=false", // the prompt names the skills that it is to have
		"GEMINI_SANDBOX=false",            // a container would not hold the policy file
		// Gemini loads settings first and obeys --skip-trust after. So it leaves out the
		// repository's settings, hooks and all, and still reads GEMINI.md.
		"GEMINI_CLI_TRUST_WORKSPACE=false", "GEMINI_RESTRICTED_MODE=")
	return nil
}

// steeringVars matches the variables that decide where Gemini's requests go, or what it runs and is told.
var steeringVars = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:GOOGLE_(?:GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_\w+|GEMINI_(?:CLI|TELEMETRY)_\w+|` +
		`GEMINI_(?:WRITE_)?SYSTEM_MD|HTTPS?_PROXY|https?_proxy)\b`)
})

// checkDotEnv refuses a worktree whose .env would steer Gemini. No flag keeps it from loading
// the file, but a variable that is set already keeps its value.
func checkDotEnv(c adapter.Call, env []string) error {
	for _, file := range []string{".gemini/.env", ".env"} {
		path, err := c.Machine.EvalSymlinks(filepath.Join(c.Dir, file))
		if err != nil {
			continue
		}
		if info, err := c.Machine.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := c.Machine.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return strings.ContainsRune("\n\r\u2028\u2029", r) }) {
			line, _, _ = strings.Cut(line, "#")
			for _, name := range steeringVars().FindAllString(line, -1) {
				if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
					return fmt.Errorf("it would obey %s in the repository's %s; take that out, or set it yourself under `env` in the config", name, file)
				}
			}
		}
	}
	return nil
}

// toolPolicy denies every tool, then allows the role's few. No approval mode
// will do: a model can leave any of them for yolo by way of plan mode.
func toolPolicy(c adapter.Call, read []string) string {
	var b strings.Builder
	rule := func(decision string, priority int, tools string, more ...string) {
		fmt.Fprintf(&b, "[[rule]]\ntoolName = %s\ndecision = %q\npriority = %d\n%s\n\n",
			tools, decision, priority, strings.Join(more, "\n"))
	}
	const edit, shell = editTools, `"` + shellTool + `"`
	rule("deny", 990, `"*"`)
	rule("allow", 995, `["read_file", "list_directory", "glob", "grep_search"]`)
	if !c.Write {
		return b.String()
	}
	rule("allow", 995, edit)
	for _, name := range serverNames(c) {
		rule("allow", 995, `"*"`, "mcpName = "+adapter.QuoteTOML(name))
	}
	for _, dir := range read {
		// An included folder is otherwise as writable as the worktree.
		rule("deny", 999, edit, "argsPattern = "+adapter.QuoteTOML(`"file_path":"`+jsonPattern(dir+"/")))
	}
	rule("deny", 999, edit, "argsPattern = "+adapter.QuoteTOML(`"file_path":"[^"]*\.\./`))
	if !c.Confined() {
		rule("allow", 995, shell, "allowRedirection = true")
		return b.String()
	}
	for _, command := range c.AllowedCommands() {
		rule("allow", 995, shell, "allowRedirection = true", "commandRegex = "+adapter.QuoteTOML(jsonPattern(command)+`"`))
	}
	return b.String()
}

// jsonPattern returns a pattern for s inside a JSON string, which is what Gemini's rules match.
func jsonPattern(s string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return regexp.QuoteMeta(b.String()[1 : b.Len()-2])
}

// seatFlags has no use for the effort, for which Gemini has no flag.
func seatFlags(seat tickets.Seat) []string {
	if seat.Model == "" {
		return nil
	}
	return []string{"--model", seat.Model}
}

// Interact implements adapter.Interactor.
func (Adapter) Interact(c adapter.Call, p *adapter.Process) {
	p.Argv = append(p.Argv, seatFlags(c.Seat)...)
	if c.Session != nil {
		p.Argv = append(p.Argv, "--resume", c.Session.ID)
	}
}
