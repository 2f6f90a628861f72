package codex

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
)

// offline routes a sandbox's network through a proxy that allows no host.
// Turning the network off instead forbids every socket, and so breaks tests that
// listen on loopback and Node's child processes. Probe checks that it holds.
const offline = "features.network_proxy={enabled=true,allow_local_binding=true}"

// confine puts the call's commands in Codex's sandbox.
func confine(c adapter.Call, p *adapter.Process) error {
	tmp := filepath.Join(c.Scratch, "tmp")
	if err := errors.Join(c.Machine.MkdirAll(tmp), c.Machine.MkdirAll(c.Cache)); err != nil {
		return err
	}
	tmp, c.Cache = withRealParent(c.Machine, tmp), withRealParent(c.Machine, c.Cache)
	vars, err := c.SandboxVars()
	if err != nil {
		return err
	}
	vars = append(vars, "TMPDIR="+tmp)
	p.Env = environ.Set(p.Env, vars...)
	for _, entry := range vars {
		// The user's policy may keep the process's variables from commands.
		name, value, _ := strings.Cut(entry, "=")
		configure(p, "shell_environment_policy.set."+name+"="+adapter.QuoteTOML(value))
	}
	if c.Write {
		p.Argv = append(p.Argv, "-s", "workspace-write")
		configure(p, "sandbox_workspace_write.writable_roots=["+adapter.QuoteTOML(tmp)+","+adapter.QuoteTOML(c.Cache)+"]",
			"sandbox_workspace_write.exclude_slash_tmp=true",
			"sandbox_workspace_write.network_access=true")
	} else {
		// Unlike -s read-only, a profile leaves room to build and run tests.
		configure(p, `default_permissions="foreman"`,
			`permissions.foreman.filesystem={":root"="read",`+adapter.QuoteTOML(tmp)+`="write",`+adapter.QuoteTOML(c.Cache)+`="write"}`,
			fmt.Sprintf("permissions.foreman.network.enabled=%t", c.Agent.Sandbox),
			"features.apps=false", "features.plugins=false")
	}
	if c.Write && c.Network {
		configure(p, "features.network_proxy=false")
	} else {
		configure(p, offline)
	}
	return nil
}

// withRealParent resolves the symlinks above dir, since on macOS Codex refuses a
// writable folder with one in its path. Dir itself is left for Codex to refuse:
// a link there could have been made by an earlier sandboxed command.
func withRealParent(m adapter.Machine, dir string) string {
	parent, err := m.EvalSymlinks(filepath.Dir(dir))
	if err != nil {
		return dir
	}
	return filepath.Join(parent, filepath.Base(dir))
}
