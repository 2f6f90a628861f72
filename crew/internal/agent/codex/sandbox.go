package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
)

// offline routes a sandbox's network through a proxy that allows no host.
// Turning the network off instead forbids every socket, and so breaks tests that
// listen on loopback and Node's child processes. Probe checks that it holds.
const offline = "features.network_proxy={enabled=true,allow_local_binding=true}"

// maxArgument is a little under what Linux allows in one argument.
const maxArgument = 120 << 10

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
	vars = append(vars, "TMPDIR="+tmp, "FOREMAN_ROLE="+environ.Get(c.Env, "FOREMAN_ROLE"))
	p.Env = environ.Set(p.Env, vars...)
	for _, entry := range vars {
		// The user's policy may keep the process's variables from commands.
		name, value, _ := strings.Cut(entry, "=")
		configure(p, "shell_environment_policy.set."+name+"="+adapter.QuoteTOML(value))
	}
	// Unlike -s, a profile can hide paths, and leaves a reader room to build and run tests.
	access := map[string]string{":root": "read", tmp: "write", c.Cache: "write"}
	if c.Write {
		access[withRealParent(c.Machine, c.Dir)] = "write"
	}
	for _, path := range slices.Concat(c.Own.Frozen, c.Scripts()) {
		access[withRealParent(c.Machine, path)] = "read"
	}
	for _, path := range c.Own.Hidden {
		access[withRealParent(c.Machine, path)] = "deny"
	}
	paths, err := json.Marshal(access)
	if err != nil {
		return err
	}
	if len(paths) > maxArgument {
		return fmt.Errorf("your deny rules cover %d files one by one, too many for its sandbox; deny their folders instead", len(c.Own.Hidden)+len(c.Own.Frozen))
	}
	configure(p, `default_permissions="foreman"`, "permissions.foreman.filesystem="+inlineTOML(paths),
		fmt.Sprintf("permissions.foreman.network.enabled=%t", c.Agent.Sandbox))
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
