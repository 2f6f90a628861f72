package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// huskyDir holds husky's ignored stubs, each of which runs the tracked script one folder up.
const huskyDir = ".husky/_"

// Hooks describes what a commit would run.
type Hooks struct {
	Names   []string // in the order that git runs them
	Dir     string   // the folder that holds them
	Setting string   // core.hooksPath
	Sum     string   // of all that decides them outside the tracked files
	InTree  bool     // each checkout has its own, so another commit may have more
	Dirs    []string // folders of the checkout whose untracked files a worktree needs, or git silently skips the hooks there
}

// Hooks returns the commit hooks of the checkout.
func (r *Repo) Hooks(ctx context.Context) (Hooks, error) {
	setting, err := r.setting(ctx, "path", "core.hooksPath")
	if err != nil {
		return Hooks{}, err
	}
	dir := r.hooksDir(setting)
	hooks := Hooks{Dir: dir, Setting: setting, InTree: filepath.IsLocal(setting), Dirs: []string{huskyDir}}
	if own := filepath.Clean(setting); hooks.InTree && own != "." && own != huskyDir && !strings.HasPrefix(own+"/", ".git/") {
		hooks.Dirs = append(hooks.Dirs, own)
	}
	for _, name := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
			continue
		}
		if !strings.HasSuffix(dir, "/"+huskyDir) || exists(filepath.Join(filepath.Dir(dir), name)) {
			hooks.Names = append(hooks.Names, name)
		}
	}
	h := sha256.New()
	fmt.Fprintf(h, "%q\n", setting)
	for _, dir := range []string{dir, filepath.Join(r.Root, huskyDir)} {
		names, err := r.untrackedIn(ctx, dir)
		if err != nil {
			return Hooks{}, err
		}
		for _, name := range names {
			// Stat and ReadFile follow a symlink to the script that would run.
			info, err := os.Stat(filepath.Join(dir, name))
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return Hooks{}, err
			}
			fmt.Fprintf(h, "%q %t %x\n", name, info.Mode()&0o111 != 0, sha256.Sum256(data))
		}
	}
	hooks.Sum = hex.EncodeToString(h.Sum(nil))
	return hooks, nil
}

// hooksDir returns the checkout's folder of hooks, given its core.hooksPath.
func (r *Repo) hooksDir(setting string) string {
	if setting == "" {
		return filepath.Join(r.Common, "hooks")
	}
	return resolvePath(r.Root, setting)
}

// untrackedIn lists the files beneath dir, relative to it, other than samples and tracked ones.
func (r *Repo) untrackedIn(ctx context.Context, dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasSuffix(name, ".sample") {
			names = append(names, name)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	inside, ok := strings.CutPrefix(dir, r.Root+"/")
	if !ok || len(names) == 0 || strings.HasPrefix(dir, r.Common+"/") {
		return names, nil
	}
	tracked, err := r.list(ctx, "ls-files", "-z", "--", inside)
	skip := newPathSet(tracked)
	var untracked []string
	for _, name := range names {
		if !skip[inside+"/"+name] {
			untracked = append(untracked, name)
		}
	}
	return untracked, err
}
