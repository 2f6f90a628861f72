package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

func save(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	adaptertest.WriteFile(t, path, content, 0o600)
}

func TestDenialsAreFound(t *testing.T) {
	for _, tc := range []struct{ file, content, want string }{
		{
			"repo/.claude/settings.json",
			"\uFEFF{\r\n// mine\r\n" + `"permissions": {"deny": ["Read(./.env)", "Read(/a/**)", "Edit(b/*.go)", "Read(//etc/x)", "Bash(git push:*)", "WebFetch",]}}`,
			"read **/.env|read a|edit b/*.go|read /etc/x|run git push *|other WebFetch",
		},
		{"home/.claude/settings.json", `{"permissions": {"deny": ["Read(~/.ssh/**)", "Read(/x)"]}}`, "read ~/.ssh|read ~/.claude/x"},
		{"repo/.claude/settings.json", `{"permissions": {"deny": ["Read(.env)"`, "unreadable"},
		{"repo/.claude/settings.json", `{"permissions": {"deny": ["Edit(//**)", "Edit(/**)"]}}`, "edit /**|edit **"},
		{"repo/.claude/settings.json", " \n", ""},
		{"home/.codex/rules/a.rules", `# prefix_rule(pattern=["a"], decision="forbidden")
			prefix_rule(pattern=["ls"], decision="allow")
			prefix_rule(
				decision = 'forbidden', justification = "not prefix_rule(",
				pattern = ["git", ["push", "tag"],],
			)`, "run git push *|run git tag *"},
		{"home/.codex/config.toml", `default_permissions = "p"
			[permissions.p.filesystem]
			"~/k" = "deny"
			":workspace_roots" = {"." = "write", "**/*.pem" = "deny"}
			[permissions.unused.filesystem]
			"/x" = "deny"`, "read **/*.pem|read ~/k"},
		{"home/.gemini/policies/a.toml", `rule = [
			{toolName = "run_shell_command", commandPrefix = ["rm -rf"], decision = "deny", priority = 1},
			{toolName = "glob", decision = "deny", priority = 1, modes = ["plan"]},
			{toolName = "replace", decision = "deny", priority = 1}]`, `run rm -rf *|other toolName = "replace"`},
	} {
		root := t.TempDir()
		save(t, root, tc.file, tc.content)
		s := FindSetup([]string{"HOME=" + root + "/home"}, root+"/repo", config.Default())
		var got []string
		for _, d := range s.Denials {
			got = append(got, string(d.Kind)+" "+strings.Replace(d.Pattern, root+"/home", "~", 1))
		}
		if len(s.Unreadable) > 0 && s.Unreadable[0].Denies {
			got = append(got, "unreadable")
		}
		if strings.Join(got, "|") != tc.want {
			t.Errorf("%s has %q, want %q", tc.file, got, tc.want)
		}
	}
}

func TestAFullPathInTheCheckoutCoversItsCopy(t *testing.T) {
	c, checkout := newCall(t, "claude"), t.TempDir()
	save(t, c.Dir, ".env", "")
	save(t, c.Dir, "a/.env", "")
	terms := &ledger.Terms{Denials: []ledger.Denial{{Kind: ledger.DenyRead, Pattern: checkout + "/.env"}}}
	own, _ := OwnFor(c, Setup{}, terms, checkout, os.DirFS(c.Dir))
	if !slices.Equal(own.Hidden, []string{filepath.Join(c.Dir, ".env")}) || !slices.Contains(own.Denied(ledger.DenyRead), ".env") {
		t.Errorf("%q is hidden, and %v denied", own.Hidden, own.Denials)
	}
}

func TestOnlyWhatWasApprovedIsInherited(t *testing.T) {
	const settings = `{"permissions": {"deny": ["Read(.env)"]}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh ./hook.sh"}]}]}}`
	inherit := config.Config{Inherit: &[]config.Inheritance{config.InheritHooks}}
	for _, tc := range []struct {
		place, file, content string
		given                bool
	}{
		{"worktree", ".claude/settings.json", strings.Replace(settings, "sh ./hook.sh", "other", 1), true},
		{"worktree", "hook.sh", "other", false},
		{"checkout", "hook.sh", "other", false},
		{"checkout", ".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "other"}]}]}}`, false},
		{"home", ".claude/settings.json", strings.Replace(settings, "sh ./hook.sh", "other", 1), false},
	} {
		c := newCall(t, "claude")
		c.Write, c.Machine = true, adapter.Local
		places := map[string]string{"worktree": c.Dir, "checkout": t.TempDir(), "home": t.TempDir()}
		for _, dir := range []string{c.Dir, places["checkout"]} {
			save(t, dir, ".claude/settings.json", settings)
			save(t, dir, "hook.sh", "true")
		}
		save(t, c.Dir, "a/.env", "")
		find := func() Setup { return FindSetup([]string{"HOME=" + places["home"]}, places["checkout"], inherit) }
		terms := &ledger.Terms{Denials: find().Denials, Inherited: Inherited(find())}
		save(t, places[tc.place], tc.file, tc.content)

		own, changed := OwnFor(c, find(), terms, places["checkout"], os.DirFS(c.Dir))
		given := own.Given(config.InheritHooks)
		if (len(given) > 0) != tc.given || (len(changed) == 0) != tc.given || tc.given && given[0].Command != "sh ./hook.sh" {
			t.Errorf("after a change to the %s's %s, %v is given and %v is not", tc.place, tc.file, given, changed)
		}
		if !slices.Equal(own.Hidden, []string{filepath.Join(c.Dir, "a/.env")}) {
			t.Errorf("after a change to the %s's %s, %q is hidden", tc.place, tc.file, own.Hidden)
		}
	}
}

func TestHowFarARuleHolds(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	read := func(pattern string) ledger.Denial { return ledger.Denial{Kind: ledger.DenyRead, Pattern: pattern} }
	forbidden := ledger.Denial{Kind: ledger.DenyRun, Pattern: "git push *", Source: "/home/me/.codex/rules/a.rules"}
	claude, codex := ledger.Agent{Name: "claude", Sandbox: true}, ledger.Agent{Name: "codex", Sandbox: true}
	for _, tc := range []struct {
		who  ledger.Agent
		rule ledger.Denial
		want Hold
	}{
		{claude, read("**/.env"), Held},
		{codex, read("**/.env"), FoundOnly},
		{codex, read("/home/me/.aws/**/key"), FoundOnly},
		{codex, read("/home/me/**/*.pem"), ProjectOnly},
		{claude, read("/**/.env"), ProjectOnly},
		{codex, forbidden, Held},
		{ledger.Agent{Name: "codex"}, forbidden, NotHeld},
		{ledger.Agent{Name: "qwen"}, forbidden, Held},
		{ledger.Agent{Name: "opencode"}, read("**/.env"), ToolsOnly},
		{ledger.Agent{Name: "opencode", Custom: true, Protocol: config.ACP}, read("**/.env"), NotHeld},
	} {
		if got := Holds(tc.who, config.Confined, tc.rule); got != tc.want {
			t.Errorf("%+v is held to %s as far as %d, not %d", tc.who, tc.rule.Pattern, got, tc.want)
		}
	}
}

func TestARuleHoldsAmongPackagesOnlyIfItNamesThem(t *testing.T) {
	c := newCall(t, "codex")
	save(t, c.Dir, "node_modules/a/build/index.js", "")
	save(t, c.Dir, "node_modules/a/token", "")
	terms := &ledger.Terms{Denials: []ledger.Denial{{Kind: ledger.DenyRead, Pattern: "**/build"}, {Kind: ledger.DenyRead, Pattern: "node_modules/*/token"}}}
	if own, _ := OwnFor(c, Setup{}, terms, t.TempDir(), os.DirFS(c.Dir)); !slices.Equal(own.Hidden, []string{filepath.Join(c.Dir, "node_modules/a/token")}) {
		t.Errorf("%q is hidden", own.Hidden)
	}
}
