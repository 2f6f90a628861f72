package adapter

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/base/environ"
)

// downloadVars gives package managers somewhere to put what they fetch, so that a sandboxed worker can add a dependency.
func (c Call) downloadVars() ([]string, error) {
	at := func(dir string) string { return filepath.Join(c.Cache, dir) }
	vars := []string{
		"GOMODCACHE=" + at("go-mod"), "GOFLAGS=" + strings.TrimSpace(environ.Get(c.Env, "GOFLAGS")+" -modcacherw"),
		"GOPATH=" + at("go-path"), // Go keeps the checksum database's state there
		"CARGO_HOME=" + at("cargo"),
		"PNPM_HOME=" + at("pnpm"), "pnpm_config_store_dir=" + at("pnpm/store"), "pnpm_config_cache_dir=" + at("pnpm/cache"),
		"YARN_GLOBAL_FOLDER=" + at("yarn"),
	}
	if c.inWorktree("pnpm-lock.yaml") != "" { // pnpm reads these before version 11, and npm warns of them
		vars = append(vars, "npm_config_store_dir="+at("pnpm/store"), "npm_config_cache_dir="+at("pnpm/cache"))
	}
	return vars, errors.Join(c.copyCargoConfig(at("cargo")), c.movePnpmStore(at("pnpm/store")))
}

// copyCargoConfig brings the user's registries and mirrors to another home for Cargo. Their credentials stay behind.
func (c Call) copyCargoConfig(to string) error {
	from := cmp.Or(environ.Get(c.Env, "CARGO_HOME"), filepath.Join("/", environ.Get(c.Env, "HOME"), ".cargo"))
	data, err := c.Machine.ReadFile(filepath.Join(from, "config.toml"))
	if err != nil {
		data, _ = c.Machine.ReadFile(filepath.Join(from, "config")) // most users have neither
	}
	path := filepath.Join(to, "config.toml")
	// A sandboxed command could have left a link here, which a write would follow.
	for _, name := range []string{to, path} {
		if info, err := c.Machine.Lstat(name); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return errors.New(name + " is a link or a special file; remove it")
		}
	}
	if old, _ := c.Machine.ReadFile(path); string(old) == string(data) {
		return nil
	}
	return errors.Join(c.Machine.MkdirAll(to), c.Machine.WriteFile(path, data))
}

// storeLine matches where pnpm records its store, in YAML or in JSON: the key, the path, and the version at its end.
var storeLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(\s*"?storeDir"?: ).*/(v\d+)["']?`)
})

// movePnpmStore points the worktree's node_modules at another store. pnpm refuses to add to a folder that
// setup filled from the user's store, although the files there are links or copies that no longer need it.
func (c Call) movePnpmStore(store string) error {
	path := c.inWorktree("node_modules/.modules.yaml")
	if info, err := c.Machine.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := c.Machine.ReadFile(path)
	if err != nil {
		return err
	}
	return c.Machine.WriteFile(path, storeLine().ReplaceAllFunc(data, func(line []byte) []byte {
		m := storeLine().FindSubmatch(line)
		return []byte(string(m[1]) + strconv.Quote(filepath.Join(store, string(m[2]))))
	}))
}
