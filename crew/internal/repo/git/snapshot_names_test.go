package git_test

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

// This test means most where the temporary folder ignores letter case, as on macOS.
func TestARenameOfLetterCaseIsSavedAndLands(t *testing.T) {
	t.Parallel()
	r := gittest.New(t, "button.js", "1", "lib/a", "1", "edited", "1")
	repo, base, w := r.Open(), r.Head(), linked(r, "work")
	for from, to := range map[string]string{"button.js": "Button.js", "lib": "Lib", "edited": "EDITED"} {
		ok(t, os.Rename(w.Path(from), w.Path("moving")))
		ok(t, os.Rename(w.Path("moving"), w.Path(to)))
	}
	if repo.Untouched(t.Context(), w.Dir, w.Git("rev-parse", "--path-format=absolute", "--git-path", "index"), nil) {
		t.Error("the renamed files count as untouched")
	}
	w.Write("EDITED", "2", "Lib/new", "")
	snap := must(repo.Snapshot(t.Context(), w.Dir, base, nil, "Work"))
	want := []string{"Button.js", "EDITED", "Lib/a", "Lib/new"}
	if got := must(repo.Files(t.Context(), snap.Commit)); !slices.Equal(got, want) {
		t.Fatalf("the snapshot holds %q, want %q", got, want)
	}
	ok(t, repo.Land(t.Context(), "main", snap.Commit))
	if must(repo.Differs(t.Context(), r.Dir, snap.Tree, nil)) || r.Read("EDITED") != "2" {
		t.Error("the landed files are not those of the snapshot")
	}
}

func TestSnapshotNamesUnreadableFolders(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		// Root reads every folder, so the test runs again as nobody, from a copy that nobody may start.
		dir := must(os.MkdirTemp("", "foreman-test-")) //nolint:usetesting // only its owner may enter the parent of t.TempDir
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		ok(t, os.Chmod(dir, 0o777))
		ok(t, os.WriteFile(dir+"/test", must(os.ReadFile(must(os.Executable()))), 0o755))
		// The shell's start keeps clear of "text file busy", which a parallel test's fork can cause.
		cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", `cp test again && exec ./again "$0"`, "-test.run=^"+t.Name()+"$")
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if out, err := cmd.CombinedOutput(); cmd.Process == nil {
			t.Skipf("there is no other user to run as: %v", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	r := gittest.New(t, "tracked/a", "1", ".gitignore", "ignored\n")
	r.Write("tracked/a", "2", "new/it's\nhere/a", "", "ignored/a", "", "excluded/a", "", "b", "")
	for _, dir := range []string{"tracked", "new/it's\nhere", "ignored", "excluded"} {
		ok(t, os.Chmod(r.Path(dir), 0))
		t.Cleanup(func() { _ = os.Chmod(r.Path(dir), 0o755) })
	}
	snap := must(r.Open().Snapshot(t.Context(), r.Dir, "HEAD", []string{"excluded"}, "Work"))
	if want := []string{"new/it's\nhere", "tracked"}; !slices.Equal(snap.Unreadable, want) {
		t.Errorf("unreadable are %q, want %q", snap.Unreadable, want)
	}
	if got := changed(r, "HEAD", snap.Commit); got != "A b" {
		t.Errorf("the snapshot changes %q, want only the readable file", got)
	}
}
