//go:build realcli

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRealProjects runs testdata/projects: scripted agents on projects that use the real Python, pip, pytest, Node
// and lefthook. The Python is the system's, for which .ci/run installs those packages. Bubblewrap is not on PATH; $BWRAP names it.
func TestRealProjects(t *testing.T) {
	t.Parallel()
	params := scriptParams(t, "testdata/projects")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		for name, program := range map[string]string{
			"NODE": "node", "BWRAP": "bwrap", "PYTHON": "/usr/bin/python3",
			"LEFTHOOK_PROGRAM": filepath.Join(os.Getenv("FOREMAN_TEST_CLIS"), "..", "..", "lefthook", "node_modules", ".bin", "lefthook"),
		} {
			path, err := exec.LookPath(program)
			if err != nil {
				return err
			}
			env.Setenv(name, path)
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}
