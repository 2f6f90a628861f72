//go:build crashtest

package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestKillAtEveryAppend runs testdata/crash with a build in which a process can be told to die after its Nth journal append.
func TestKillAtEveryAppend(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "foreman")
	if out, err := exec.Command("go", "build", "-tags", "crashtest", "-buildvcs=false", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	params := scriptParams(t, "testdata/crash")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("MORTAL", program)
		return setUp(env)
	}
	testscript.Run(t, params)
}
