//go:build upgrade

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestUpgrade runs testdata/upgrade once for each release, whose program is $RELEASE.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("../../testdata/releases/*/commit")
	if len(releases) == 0 {
		t.Fatal("testdata/releases holds no release")
	}
	for _, path := range releases {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			program := buildRelease(t, strings.TrimSpace(string(mustRead(t, path))))
			params := scriptParams(t, "testdata/upgrade")
			setUp := params.Setup
			params.Setup = func(env *testscript.Env) error {
				env.Setenv("RELEASE", program)
				return setUp(env)
			}
			testscript.Run(t, params)
		})
	}
}

func buildRelease(t *testing.T, commit string) (program string) {
	run := func(dir string, args ...string) bool {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GIT_TERMINAL_PROMPT=0")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Logf("%s: %v\n%s", cmd, err, out)
		}
		return err == nil
	}
	const root = "../.."
	present := func() bool { return run(root, "git", "cat-file", "-e", commit+"^{commit}") }
	fetch := func(args ...string) bool {
		return run(root, append([]string{"git", "fetch", "-q"}, args...)...) && present()
	}
	if !present() && !fetch("--unshallow") && !fetch("origin", commit) {
		t.Skipf("THE UPGRADE IS NOT TESTED: commit %s is not in this checkout, and could not be fetched", commit)
	}
	source := t.TempDir()
	program = filepath.Join(t.TempDir(), "foreman")
	if !run(root, "git", "archive", "-o", filepath.Join(source, "source.tar"), commit) || !run(source, "tar", "-xf", "source.tar") ||
		!run(source, "go", "build", "-trimpath", "-buildvcs=false", "-o", program, "./cmd/foreman") {
		t.Fatal("the release could not be built")
	}
	return program
}
