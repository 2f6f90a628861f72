//go:build realcli

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRealGamedTests runs scripts whose gate is the real go test. Their agents are scripted.
func TestRealGamedTests(t *testing.T) {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	root, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	params := scriptParams(t, "testdata/gamed")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(root, "bin"))
		env.Setenv("GOCACHE", cache)
		return err
	}
	testscript.Run(t, params)
}
