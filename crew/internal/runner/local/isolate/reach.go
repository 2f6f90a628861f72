package isolate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/runner"
)

// guard deals with a setup or gate that reaches the checkout by a way that no variable changes: it names
// the user's venv or checkout by its path, or its program is a link into the checkout, as npm link makes.
// A gate then runs with the worktree mounted over the checkout. Where that cannot be done, it is refused.
func (w Worktree) guard(ctx context.Context, c runner.Command, m mover) ([]string, error) {
	if c.Kind != runner.Gate && c.Kind != runner.Setup {
		return c.Argv, nil
	}
	line := c.Argv[len(c.Argv)-1]
	for _, path := range reachedBy(line, c.Env) {
		target, err := filepath.EvalSymlinks(path.name)
		if err != nil {
			continue
		}
		var why string
		venv := venvOf(target, path.name)
		rel, inCheckout := m.within(target)
		if path.argument {
			venv = "" // nothing says that it is run
		}
		switch {
		case strings.HasPrefix(venv, w.Private) || strings.HasPrefix(venv, w.Dir+"/"):
			continue
		case venv != "" && !path.searched && installsEditable(line):
			return nil, runner.Leak(fmt.Sprintf("`%s` would point your Python environment at a worktree.\n"+
				"Activate %s before you start foreman, and name the program without its path.", line, venv))
		case c.Kind != runner.Gate:
			continue
		case venv != "" && importsCheckout(venv, m):
			why = "its Python environment imports your checkout.\nActivate " + venv + " before you start foreman, and name the program without its path."
		case inCheckout && path.entered:
			why = "it changes to " + path.name + ".\nWrite that path from the repository's root."
		case inCheckout && path.searched && !strings.HasPrefix(path.name, filepath.Dir(target)+"/"):
			why = path.name + " is a link into it\nName the project's own script by its path from the repository's root."
		case inCheckout && !path.searched && exists(filepath.Join(w.Dir, rel)) && venvOf(target, path.name) == "":
			why = "it names " + path.name + ".\nWrite that path from the repository's root."
		default:
			continue
		}
		if mounted := w.mountOverCheckout(ctx, c.Env, venv); mounted != nil {
			return slices.Concat(mounted, c.Argv), nil
		}
		return nil, runner.Leak(fmt.Sprintf("`%s` would test your checkout: %s", line, why))
	}
	return c.Argv, nil
}

// reached is an absolute path that a command line runs, sources, changes to or hands to a program.
type reached struct {
	name     string
	searched bool // it was found on PATH
	entered  bool // by cd
	argument bool // as in make -C PATH or --prefix=PATH
}

func reachedBy(line string, env []string) (paths []reached) {
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil // the shell will say what is wrong with it
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		var words []string
		for _, arg := range call.Args {
			fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron(env...)}, arg)
			if err != nil {
				fields = []string{""} // only the shell can know it
			}
			words = append(words, fields...)
		}
		if len(words) == 0 {
			return true
		}
		path := reached{name: words[0], entered: words[0] == "cd"}
		if len(words) > 1 && slices.Contains([]string{"cd", ".", "source", "exec"}, words[0]) {
			path.name = words[1]
		} else if !strings.Contains(words[0], "/") {
			path.name, path.searched = environ.LookPath(env, words[0]), true
		}
		if filepath.IsAbs(path.name) {
			paths = append(paths, path)
		}
		for _, word := range words[1:] {
			eachPath(word, func(name string) string {
				if filepath.IsAbs(name) {
					paths = append(paths, reached{name: name, argument: true})
				}
				return name
			})
		}
		return true
	})
	return paths
}

// venvOf returns the virtual environment whose bin holds one of the programs, if any.
func venvOf(programs ...string) string {
	for _, program := range programs {
		if venv := filepath.Dir(filepath.Dir(program)); exists(filepath.Join(venv, "pyvenv.cfg")) {
			return venv
		}
	}
	return ""
}

func installsEditable(line string) bool {
	return regexp.MustCompile(`\binstall\b[^;&|]*\s(-e|--editable)\b|\bdevelop\b`).MatchString(line)
}

// importsCheckout reports whether a virtual environment has an editable install of a checkout.
func importsCheckout(venv string, m mover) (found bool) {
	files := os.DirFS(venv)
	for _, pattern := range []string{"*.pth", "_*editable*.py"} {
		names, _ := fs.Glob(files, "lib/*/site-packages/"+pattern)
		for _, name := range names {
			data, _ := fs.ReadFile(files, name)
			for _, word := range strings.FieldsFunc(string(data), func(r rune) bool { return strings.ContainsRune("'\"\r\n", r) }) {
				_, inCheckout := m.within(word)
				found = found || inCheckout && !strings.HasPrefix(word, venv+"/")
			}
		}
	}
	return found
}

// mountOverCheckout returns the start of a command line under which the checkouts hold the worktree's files,
// beside the git directory and venv. It returns nil unless bubblewrap works here, so always on macOS.
// This is not done for every gate, since sudo and rootless containers do not work beneath it.
func (w Worktree) mountOverCheckout(ctx context.Context, env []string, venv string) []string {
	bwrap := environ.LookPath(env, "bwrap")
	entries, err := os.ReadDir(w.Dir)
	if bwrap == "" || err != nil {
		return nil
	}
	argv := []string{bwrap, "--dev-bind", "/", "/"}
	for _, checkout := range slices.Compact([]string{w.Repo.Root, w.Checkout}) {
		argv = append(argv, "--tmpfs", checkout)
		for _, e := range entries {
			from, to := filepath.Join(w.Dir, e.Name()), filepath.Join(checkout, e.Name())
			if target, err := os.Readlink(from); err == nil {
				argv = append(argv, "--symlink", target, to)
			} else if to != w.Repo.Common {
				argv = append(argv, "--bind", from, to)
			}
		}
	}
	kept, _ := filepath.EvalSymlinks(cmp.Or(venv, w.Repo.Common)) // if it is gone, the trial below fails
	argv = append(argv, "--bind", w.Repo.Common, w.Repo.Common, "--bind", kept, kept, "--chdir", w.Dir, "--")
	if exec.CommandContext(ctx, bwrap, slices.Concat(argv[1:], []string{"/bin/sh", "-c", ":"})...).Run() != nil {
		return nil
	}
	return argv
}
