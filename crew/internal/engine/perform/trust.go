package perform

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/foreman/foreman/crew/internal/repo/site"
)

// trust lets mise and direnv load the project's settings in this workspace. Both trust a project by its path.
// The trust lasts only as long as the command: their own records of it are the user's, and stay as they are.
func (e *executor) trust(env site.Env) (site.Env, error) {
	add := func(name string) site.Env {
		return env.With(name, strings.TrimPrefix(env.Get(name)+":"+e.dir(), ":"))
	}
	if e.foreign { // an agent that starts through mise's shim would otherwise fail here
		return add("MISE_IGNORED_CONFIG_PATHS"), nil
	}
	env = add("MISE_TRUSTED_CONFIG_PATHS")
	machine := e.workspace.Machine()
	if _, err := machine.Lstat(filepath.Join(e.dir(), ".envrc")); err != nil {
		return env, nil
	}
	own, dir := env.DirenvConfig(), e.scratch("direnv")
	settings := map[string]any{}
	if _, err := toml.DecodeFile(filepath.Join(own, "direnv.toml"), &settings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return env, nil // direnv itself reports what is wrong with the file
	}
	// A prefix is compared as text, so without the slash it would take in other worktrees.
	settings["whitelist"] = map[string][]string{"prefix": {e.dir() + "/"}}
	data, err := toml.Marshal(settings)
	if err != nil {
		return nil, err
	}
	// The user's own functions, such as nix-direnv's, stay within reach.
	var functions strings.Builder
	libraries, _ := fs.Glob(os.DirFS(own), "lib/*.sh")
	for _, name := range append(libraries, "direnvrc", filepath.Join(env.Get("HOME"), ".direnvrc")) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(own, name)
		}
		if _, err := machine.Lstat(name); err == nil {
			functions.WriteString("source '" + strings.ReplaceAll(name, "'", `'\''`) + "'\n")
		}
	}
	return env.With("DIRENV_CONFIG", dir), errors.Join(machine.MkdirAll(dir),
		machine.WriteFile(filepath.Join(dir, "direnv.toml"), data), machine.WriteFile(filepath.Join(dir, "direnvrc"), []byte(functions.String())))
}
