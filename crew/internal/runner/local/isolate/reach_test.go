package isolate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// linkedProject makes a checkout whose program is installed as npm link does it. Its PATH has no bubblewrap.
func linkedProject(t *testing.T) (w Worktree, env []string) {
	t.Helper()
	top := t.TempDir()
	for _, dir := range []string{"app/.git", "app/models", "pool/1", "npm/bin", "npm/lib/node_modules"} {
		must(t, os.MkdirAll(filepath.Join(top, dir), 0o700))
	}
	must(t, os.WriteFile(top+"/app/cli.js", nil, 0o700))
	must(t, os.WriteFile(top+"/pool/1/cli.js", nil, 0o700))
	must(t, os.Symlink(top+"/app", top+"/npm/lib/node_modules/shop"))
	must(t, os.Symlink("../lib/node_modules/shop/cli.js", top+"/npm/bin/shop"))
	repo := &git.Repo{Root: top + "/app", Common: top + "/app/.git"}
	return Worktree{Repo: repo, Checkout: repo.Root, Dir: top + "/pool/1", Private: top + "/private"}, []string{"HOME=" + top, "PATH=" + top + "/npm/bin"}
}

func TestWhichGatesWouldTestTheCheckout(t *testing.T) {
	t.Parallel()
	w, env := linkedProject(t)
	for line, want := range map[string]bool{
		"cd ~/app && make": true, "make -j $(nproc) -C ~/app test": true, "npm --prefix=$HOME/app test": true,
		"node ~/app/cli.js": true, "~/app/cli.js": true, "shop check": true,
		"make -C . test >/dev/null": false, "pytest --models ~/app/models": false, "cat ~/app/.git ~/npm": false,
	} {
		if _, err := w.guard(t.Context(), runner.Command{Kind: runner.Gate, Argv: []string{"sh", "-c", line}, Env: env}, w.mover()); (err != nil) != want {
			t.Errorf("%s: refused should be %v, and the error is %v", line, want, err)
		}
	}
}

func TestALinkedProgramIsTheWorktrees(t *testing.T) {
	t.Parallel()
	w, env := linkedProject(t)
	env, err := w.relink(env, w.mover())
	must(t, err)
	if got, _ := filepath.EvalSymlinks(environ.LookPath(env, "shop")); !strings.HasSuffix(got, "/pool/1/cli.js") {
		t.Errorf("shop is %q", got)
	}
}
