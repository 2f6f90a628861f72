package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
)

// codexOffline routes a sandbox's network through a proxy that allows no host.
// Turning the network off instead forbids every socket, and so breaks tests that
// listen on loopback and Node's child processes. Probe checks that it holds.
const codexOffline = "features.network_proxy={enabled=true,allow_local_binding=true}"

func prepareCodex(c Call, p *Process) error {
	if c.listed() {
		return errors.New("its sandbox does not work on this machine, and it cannot be held to a list of commands: " +
			"see `foreman doctor`, or set `shell: open`")
	}
	// A user's allow rule lifts a command out of the sandbox, hence --ignore-rules.
	p.Argv = append(p.Argv, "exec", "--json", "-C", c.Dir, "--ignore-rules")
	p.Argv = append(p.Argv, codexSeat(c.Seat)...)
	set := func(settings ...string) {
		for _, setting := range settings {
			p.Argv = append(p.Argv, "-c", setting)
		}
	}
	set("agents.enabled=false",
		"allow_login_shell=false", // a profile may replace PATH
		`approval_policy="never"`,
		"features.unbounded_connection_retries=false",
		"features.memories=false", // they would carry a worker's words to its verifier
		"features.goals=false",    // a goal starts turns of its own
	)
	// A worktree inherits the user's trust in the repository, and with it hooks and MCP servers.
	untrusted := toml(c.Dir) + `={trust_level="untrusted"}`
	if resolved, err := filepath.EvalSymlinks(c.Dir); err == nil && resolved != c.Dir {
		untrusted += "," + toml(resolved) + `={trust_level="untrusted"}`
	}
	set("projects={" + untrusted + "}")

	if c.Write && !confined(c.Shell) {
		p.Argv = append(p.Argv, "-s", "danger-full-access")
	} else {
		vars, err := c.sandboxDirs()
		if err != nil {
			return err
		}
		tmp := filepath.Join(c.Scratch, "tmp")
		if err := os.MkdirAll(tmp, 0o700); err != nil {
			return err
		}
		vars = append(vars, "TMPDIR="+tmp)
		p.Env = setEnv(p.Env, vars...)
		for _, entry := range vars {
			// The user's policy may keep the process's variables from commands.
			name, value, _ := strings.Cut(entry, "=")
			set("shell_environment_policy.set." + name + "=" + toml(value))
		}
		if c.Write {
			p.Argv = append(p.Argv, "-s", "workspace-write")
			set("sandbox_workspace_write.writable_roots=["+toml(tmp)+","+toml(c.cache())+"]",
				"sandbox_workspace_write.exclude_slash_tmp=true",
				"sandbox_workspace_write.network_access=true")
		} else {
			// Unlike -s read-only, a profile leaves room to build and run tests.
			set(`default_permissions="foreman"`,
				`permissions.foreman.filesystem={":root"="read",`+toml(tmp)+`="write",`+toml(c.cache())+`="write"}`,
				fmt.Sprintf("permissions.foreman.network.enabled=%t", c.Agent.Sandbox),
				"features.apps=false", "features.plugins=false")
		}
		if c.Write && c.Network {
			set("features.network_proxy=false")
		} else {
			set(codexOffline)
		}
	}

	// Every flag comes before the subcommand, which refuses some of them.
	prompt := c.Prompt
	switch r := c.Review; {
	case r != nil:
		target, err := reviewTarget(r, prompt)
		if err != nil {
			return err
		}
		if target != "-" && prompt != "" {
			set("developer_instructions=" + toml(prompt))
		}
		if c.Seat.Model != "" {
			set("review_model=" + toml(c.Seat.Model))
		}
		p.Argv, p.Stdin = append(p.Argv, "review", target), ""
		if target != "-" {
			return nil
		}
	case p.Resumed:
		p.Argv = append(p.Argv, "resume", c.Session.ID, "-")
	default:
		p.Argv = append(p.Argv, "-")
	}
	var err error
	p.Stdin, _, err = c.deliver(prompt, p.Resumed)
	return err
}

// reviewTarget returns the argument that names what to review.
func reviewTarget(r *ledger.CodexReview, prompt string) (string, error) {
	var args []string
	if r.Base != "" {
		args = append(args, "--base="+r.Base)
	}
	if r.Commit != "" {
		args = append(args, "--commit="+r.Commit)
	}
	if r.Uncommitted {
		args = append(args, "--uncommitted")
	}
	if len(args) == 0 && prompt != "" {
		args = append(args, "-")
	}
	if len(args) != 1 {
		return "", fmt.Errorf("a review has one target, not %d", len(args))
	}
	return args[0], nil
}

func codexSeat(seat tickets.Seat) (args []string) {
	if seat.Model != "" {
		args = append(args, "-m", seat.Model)
	}
	if seat.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+toml(seat.Effort))
	}
	return args
}

// toml returns s as a TOML string.
func toml(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r < ' ' || r == 0x7f || r == '"' || r == '\\' {
			fmt.Fprintf(&b, `\u%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
