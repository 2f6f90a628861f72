package isolate

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/runner"
)

//go:embed layer.py
var layerScript string

// layerFailed is the script's exit status when Python ran it, and it could not do its job.
const layerFailed = 86

// layer is a worktree's own Python environment, laid over the user's. It sees the user's packages,
// with editable installs of the checkout pointed at the worktree, and takes in whatever is installed.
type layer struct {
	Dir     string   // empty if there is none
	Venv    string   // the user's environment, if it is a virtual one
	Scripts []string // the folders on PATH that it stands in for
	Lease   string   // for which it was last brought up to date
	Setup   string   // the lease whose setup installed into it
}

// python returns the layer for a command, and brings it up to date once in each lease.
func (w Worktree) python(ctx context.Context, c runner.Command) (l layer, err error) {
	program := cmp.Or(environ.LookPath(c.Env, "python3"), environ.LookPath(c.Env, "python"))
	if program == "" || !w.usesPython(c.Env) {
		return layer{}, nil
	}
	dir, record := filepath.Join(w.Private, "python"), filepath.Join(w.Private, "python.json")
	if data, err := os.ReadFile(record); err == nil {
		_ = json.Unmarshal(data, &l) // a torn record only has the layer made again
	}
	if c.Kind == runner.Setup && l.Setup != w.Lease { // what another commit's setup installed must not help this one
		if l = (layer{Setup: w.Lease}); os.RemoveAll(dir) != nil {
			return l, fmt.Errorf("cannot empty %s: delete it", dir)
		}
	}
	if l.Lease == w.Lease {
		return l, nil
	}
	cmd := exec.CommandContext(ctx, program, "-B", "-c", layerScript, dir, w.Dir, w.Checkout, w.Repo.Root)
	var stderr bytes.Buffer
	// A version manager chooses the Python by the folder.
	cmd.Dir, cmd.Env, cmd.Stderr = w.Checkout, environ.Set(c.Env, "PYTHONPATH="), &stderr
	out, err := cmd.Output()
	l = layer{Lease: w.Lease, Setup: l.Setup}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && exit.ExitCode() != layerFailed {
		return l, nil // a Python that does not start, such as a shim for a missing version, can test and change nothing
	}
	if err == nil { // the last line, since a site hook may print too
		err = json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &l)
	}
	if err != nil {
		return l, fmt.Errorf("%s could not make the worktree's Python environment: %w\n%s", program, err, &stderr)
	}
	l.Scripts = append(l.Scripts, filepath.Dir(program))
	data, err := json.Marshal(l)
	return l, errors.Join(err, os.WriteFile(record, data, 0o600))
}

// usesPython reports whether a venv is active, or the worktree holds a Python project near its top.
func (w Worktree) usesPython(env []string) bool {
	return environ.Get(env, "VIRTUAL_ENV") != "" || slices.ContainsFunc([]string{
		"pyproject.toml", "setup.py", "requirements*.txt", "*/pyproject.toml", "*/setup.py", "*/*/pyproject.toml",
	}, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(w.Dir), pattern)
		return len(found) > 0
	})
}

// within returns path relative to the user's virtual environment, if it lies there.
func (l layer) within(path string) (rel string, ok bool) {
	rel, ok = strings.CutPrefix(path+"/", l.Venv+"/")
	return strings.TrimSuffix(rel, "/"), ok && l.Venv != ""
}

// activate puts the layer in the place of the user's environment. If that lies in
// the checkout, one that the setup makes at the same place in the worktree comes first.
func (l layer) activate(env []string, m mover) []string {
	if l.Dir == "" {
		return env
	}
	path := filepath.SplitList(environ.Get(env, "PATH"))
	at := slices.IndexFunc(path, func(dir string) bool { return slices.Contains(l.Scripts, filepath.Clean(dir)) })
	for _, dir := range l.Scripts {
		rel, ok := m.within(dir)
		if i := slices.Index(path, filepath.Join(m.worktree, rel)); ok && i >= 0 && (at < 0 || i < at) {
			at = i + 1
		}
	}
	path = slices.Insert(path, max(at, 0), filepath.Join(l.Dir, "bin"))
	env = environ.Set(env, "PATH="+strings.Join(path, ":"))
	if environ.Get(env, "VIRTUAL_ENV")+environ.Get(env, "CONDA_PREFIX") != "" { // uv and poetry install where these say
		env = environ.Set(env, "VIRTUAL_ENV="+l.Dir)
	}
	return env
}
