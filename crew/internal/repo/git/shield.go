package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// sharedCommonDir is what git writes in the commondir file of a linked worktree.
const sharedCommonDir = "../..\n"

// Shield gives a linked worktree a config and hooks of its own, in the folder private, until Unshield.
// Whatever installs a hook or sets an option there then changes only those. Objects and refs stay the repository's.
// With runHooks, a commit there runs the hooks of this checkout.
//
// It works through the worktree's commondir file, not through variables, which
// would also apply to every repository that a test makes for itself.
func (r *Repo) Shield(ctx context.Context, worktree, private string, runHooks bool) error {
	pointer, ok := r.commonDirFile(worktree)
	if !ok {
		return nil
	}
	if err := r.Unshield(worktree); err != nil {
		return err
	}
	setting, err := r.In(worktree).setting(ctx, "path", "core.hooksPath")
	if err != nil {
		return err
	}
	hooks, inTree := r.hooksDir(setting), filepath.IsLocal(setting) && !strings.HasPrefix(filepath.Clean(setting)+"/", ".git/")
	if inTree {
		hooks = filepath.Join(worktree, setting)
	}
	ownHooks, extra := filepath.Join(private, "hooks"), ""
	if setting != "" && (runHooks || !inTree) {
		extra = "\n[core]\n\thooksPath = " + configValue(ownHooks) + "\n"
	}
	if err := errors.Join(r.mirror(private), r.copyConfig(private, extra, runHooks)); err != nil {
		return err
	}
	if runHooks {
		if err := wrapHooks(hooks, ownHooks); err != nil {
			return err
		}
	}
	return replaceFile(pointer, private+"\n")
}

// Unshield gives a linked worktree the repository's config and hooks again.
func (r *Repo) Unshield(worktree string) error {
	pointer, ok := r.commonDirFile(worktree)
	if now, _ := os.ReadFile(pointer); !ok || string(now) == sharedCommonDir {
		return nil
	}
	return replaceFile(pointer, sharedCommonDir)
}

// commonDirFile finds the file that ties a linked worktree to the repository, unless a command has cut that tie.
func (r *Repo) commonDirFile(worktree string) (path string, ok bool) {
	gitDir, _ := Dir(worktree)
	above, err := os.Stat(filepath.Dir(filepath.Dir(gitDir)))
	common, _ := os.Stat(r.Common)
	path = filepath.Join(gitDir, "commondir")
	return path, err == nil && os.SameFile(above, common) && exists(path)
}

func replaceFile(path, text string) error {
	return renameio.WriteFile(path, []byte(text), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// mirror makes private a git directory with no hooks, a copy of info, and links to all else but the config.
func (r *Repo) mirror(private string) (err error) {
	old, _ := os.ReadDir(private)
	for _, e := range old {
		if e.Name() != "config" && e.Name() != configOrigin {
			err = errors.Join(err, os.RemoveAll(filepath.Join(private, e.Name())))
		}
	}
	entries, readErr := os.ReadDir(r.Common)
	err = errors.Join(err, readErr, os.MkdirAll(filepath.Join(private, "hooks"), 0o700), os.Mkdir(filepath.Join(private, "info"), 0o700))
	// These two are linked even if they are missing: git gc would otherwise move the user's refs into a private file.
	linked := map[string]bool{"packed-refs": true, "shallow": true}
	for _, e := range entries {
		name := e.Name()
		linked[name] = name != "config" && name != "hooks" && name != "info" && !strings.HasSuffix(name, ".lock")
	}
	for name, link := range linked {
		if link {
			err = errors.Join(err, os.Symlink(filepath.Join(r.Common, name), filepath.Join(private, name)))
		}
	}
	info, _ := os.ReadDir(filepath.Join(r.Common, "info")) // a repository may have none
	for _, e := range info {
		if data, unreadable := os.ReadFile(filepath.Join(r.Common, "info", e.Name())); unreadable == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(private, "info", e.Name()), data, 0o600))
		}
	}
	return err
}

// configOrigin holds the private config as it was first written.
const configOrigin = "config.origin"

// copyConfig writes the repository's config into private, followed by extra. Unless fresh is set,
// a copy of the same config is kept, so that the gates see what the setup has set.
func (r *Repo) copyConfig(private, extra string, fresh bool) error {
	source := filepath.Join(r.Common, "config")
	config, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if bytes.Contains(bytes.ToLower(config), []byte("[include")) { // a relative path is found only from the file's own place
		config = fmt.Appendf(config, "\n[include]\n\tpath = %s\n", configValue(source))
	}
	config = append(config, extra...)
	if origin, _ := os.ReadFile(filepath.Join(private, configOrigin)); !fresh && bytes.Equal(origin, config) {
		return nil
	}
	return errors.Join(os.WriteFile(filepath.Join(private, "config"), config, 0o600), os.WriteFile(filepath.Join(private, configOrigin), config, 0o600))
}

func configValue(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s) + `"`
}

// wrapHooks puts in into a script for each hook in from, which runs it without the variables that git exports
// in a linked worktree. With those, a test's git init or git add in a folder of its own would act on this repository.
func wrapHooks(from, into string) error {
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && exists(from+"/") {
		return err
	}
	for _, e := range entries {
		hook := filepath.Join(from, e.Name())
		if info, err := os.Stat(hook); err != nil || info.IsDir() || info.Mode()&0o111 == 0 || filepath.Ext(hook) != "" {
			continue
		}
		script := "#!/bin/sh\nunset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE\nexec '" + strings.ReplaceAll(hook, "'", `'\''`) + "' \"$@\"\n"
		if err := os.WriteFile(filepath.Join(into, e.Name()), []byte(script), 0o700); err != nil {
			return err
		}
	}
	return nil
}
