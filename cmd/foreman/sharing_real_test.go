//go:build realcli

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Two tickets each add a dependency with the project's own tool, under the config that init proposes.
// The dependencies are files on this machine, so no registry is asked.
func TestRealTicketsAddDependenciesAtOnce(t *testing.T) {
	for _, c := range []struct{ name, project, paths, worker, lockfile string }{
		{
			"go", `
			printf 'module sample\n\ngo 1.21\n' >go.mod; echo 'package sample' >sample.go
			for n in a b; do
				to=$HOME/proxy/example.com/$n/@v; mkdir -p "$to" "$HOME/$n"; echo v1.0.0 >"$to/list"; echo '{"Version": "v1.0.0"}' >"$to/v1.0.0.info"
				echo "module example.com/$n" | tee "$to/v1.0.0.mod" >"$HOME/$n/go.mod"; echo "package $n" >"$HOME/$n/$n.go"
				(cd "$HOME/$n" && git init -q && git add -A && git archive --prefix=example.com/$n@v1.0.0/ -o "$to/v1.0.0.zip" $(git write-tree))
			done
			go env -w GOPROXY="file://$HOME/proxy" GOSUMDB=off GOFLAGS=-modcacherw`,
			"go.mod, go.sum", `printf 'package sample\n\nimport _ "example.com/%s"\n' $n >$n.go && go mod tidy`, "go.sum",
		},
		{
			"pnpm", `
			printf '{\n  "name": "sample"\n}\n' >package.json; echo node_modules >.gitignore
			for n in a b; do
				mkdir "$HOME/package"; echo "{\"name\": \"dep-$n\", \"version\": \"1.0.0\"}" >"$HOME/package/package.json"
				tar -czf $n.tgz -C "$HOME" package; rm -r "$HOME/package"
			done
			printf 'offline=true\nupdate-notifier=false\n' >"$HOME/.npmrc"; pnpm install`,
			"package.json, pnpm-lock.yaml", `pnpm add ./$n.tgz >&2`, "pnpm-lock.yaml",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			home, bin := t.TempDir(), toolbox(t)
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			for _, tool := range []string{"go", "gofmt", "node", "tar", "gzip", filepath.Join(os.Getenv("FOREMAN_TEST_CLIS"), ".bin", "pnpm")} {
				path, err := exec.LookPath(tool)
				must(err)
				must(os.Symlink(path, filepath.Join(bin, filepath.Base(tool))))
			}
			cache, err := exec.Command("go", "env", "GOCACHE").Output()
			must(err)
			story := exec.CommandContext(t.Context(), "sh", "-exc", `
				mkdir -p repo agents .config/foreman; echo "$CONFIG" >.config/foreman/config.yaml
				git config --global user.name Test; git config --global user.email test@example.com
				echo 'n=$FOREMAN_TICKET;' "$WORKER" '&& echo DONE' >agents/worker
				for n in a b; do printf 'TASK: Use %s\nWRITE SET: %s.go, %s\n' $n $n "$PATHS" >$n.md; done
				cd repo; git init -q; `+c.project+`
				git add -A; git commit -qm start
				foreman init; git add -A; git commit -qm config
				trap 'foreman close --yes || true' EXIT
				foreman run --yes ../a.md ../b.md
				foreman show a >../shown; foreman show b >>../shown; grep 'or remade' ../shown
				foreman land --yes
				test $(grep -c worker ../calls) = 2
				grep -E '(dep-|com/)a' $LOCKFILE; grep -E '(dep-|com/)b' $LOCKFILE`)
			story.Dir, story.Env = home, []string{
				"HOME=" + home, "WORK=" + home, "PATH=" + bin, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0", "GOCACHE=" + strings.TrimSpace(string(cache)),
				"CONFIG=" + userConfig, "WORKER=" + c.worker, "PATHS=" + c.paths, "LOCKFILE=" + c.lockfile,
			}
			out, err := story.CombinedOutput()
			t.Log(string(out))
			must(err)
			if !eventually(func() bool { return !locked(filepath.Join(home, "repo", ".git", "foreman", "scheduler.lock")) }) {
				t.Error("the scheduler did not leave")
			}
		})
	}
}
