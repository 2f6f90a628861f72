package isolate

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVariablesPointAtTheWorktree(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	for _, dir := range []string{"app/lib", "app/my lib", "app/data", "app/.git", "app/.venv/bin", "app2", "pool/1/lib"} {
		must(t, os.MkdirAll(filepath.Join(top, dir), 0o700))
	}
	must(t, os.Symlink("app", filepath.Join(top, "link")))
	m := Worktree{Repo: &git.Repo{Root: top + "/app", Common: top + "/app/.git"}, Checkout: top + "/app", Dir: top + "/pool/1"}.mover()
	venv := layer{Dir: top + "/layer", Venv: top + "/app/.venv", Scripts: []string{top + "/app/.venv/bin"}}
	spell := strings.NewReplacer("@", top).Replace
	for _, c := range []struct {
		kind                runner.Kind
		from, want, missing string
	}{
		{runner.Gate, "PYTHONPATH=@/app/lib:/usr/lib:@/app", "PYTHONPATH=@/pool/1/lib:/usr/lib:@/pool/1", ""},
		{runner.Gate, "X=@/link/lib/", "X=@/pool/1/lib/", ""},
		{runner.Gate, "X=@/app2/../app/not/yet", "X=@/pool/1/not/yet", ""},
		{runner.Gate, "X=@/app/my lib", "X=@/pool/1/my lib", "my lib (in X)"},
		{runner.Gate, "X=@/app2:@/app/.git:lib", "", ""},
		{runner.Gate, "X=--require @/app/lib -I@/app/lib --to=@/app/lib", "X=--require @/pool/1/lib -I@/pool/1/lib --to=@/pool/1/lib", ""},
		{runner.Gate, "X=sqlite:///@/app/data", "X=sqlite:///@/pool/1/data", "data (in X)"},
		{runner.Gate, "X=https:/@/app/lib", "", ""},
		{runner.Gate, "LITERAL=@/app/data:@/app/lib", "LITERAL=@/app/data:@/pool/1/lib", ""},
		{runner.Gate, "XDG_CACHE_HOME=@/app/data", "", ""},
		{runner.Setup, "PYTHON=@/app/.venv/bin/python", "PYTHON=@/layer/bin/python", ""},
		{runner.Setup, "VIRTUAL_ENV=@/app/.venv", "VIRTUAL_ENV=@/layer", ""},
		{runner.Hook, "PATH=/a:@/app/.venv/bin:/b", "PATH=/a:@/pool/1/.venv/bin:@/layer/bin:/b", ""},
		{runner.Agent, "PATH=@/app/.venv/bin:@/app/data:@/app/lib", "PATH=@/layer/bin:@/app/.venv/bin:@/app/data:@/pool/1/lib", ""},
		{runner.Agent, "AGENT_HOME=@/app/lib", "", ""},
	} {
		if c.want == "" {
			c.want = c.from
		}
		env, missing := m.environment(runner.Command{Kind: c.kind, Env: []string{spell(c.from)}, Literal: []string{"LITERAL"}}, venv)
		if env = venv.activate(env, m); !slices.Contains(env, spell(c.want)) || strings.Join(missing, ", ") != c.missing {
			t.Errorf("%s for a %s became %q, with %q missing; want %s, with %q", c.from, c.kind, env, missing, c.want, c.missing)
		}
	}
}

func TestEachWorktreeKeepsPortsOfItsOwn(t *testing.T) {
	t.Parallel()
	registry, pool := t.TempDir(), t.TempDir()
	owners := map[int]string{}
	for i := range 80 { // enough for two hashes to meet
		worktree := filepath.Join(pool, strconv.Itoa(i))
		port := Ports(registry, worktree)
		if other, taken := owners[port]; taken || port%blockSize != 0 {
			t.Fatalf("%s got port %d, and so did %q", worktree, port, other)
		}
		owners[port] = worktree
	}
	for port, worktree := range owners {
		if again := Ports(registry, worktree); again != port {
			t.Errorf("%s had port %d, and now has %d", worktree, port, again)
		}
	}
}

func TestWhichConnectionsVoidAGate(t *testing.T) {
	t.Parallel()
	const earlier, browser, fresh = "tcp4 0 0 127.0.0.1.3000 127.0.0.1.50001 TIME_WAIT\n",
		"tcp6 0 0 ::1.50002 ::1.3000 ESTABLISHED\n", "tcp4 0 0 127.0.0.1.50003 127.0.0.1.3000 TIME_WAIT\n"
	for name, c := range map[string]struct {
		during, after string
		named         []int
		void          bool
	}{
		"none is new":                    {after: earlier + browser + "tcp4 0 0 *.3000 *.* LISTEN\n", named: []int{3000}},
		"one to another port":            {after: "tcp4 0 0 127.0.0.1.50003 127.0.0.1.5432 TIME_WAIT\n"},
		"a new one":                      {after: earlier + fresh, void: true},
		"one that is no longer listed":   {during: fresh, void: true},
		"perhaps the browser's":          {after: browser + fresh},
		"the same, but the tests say so": {after: browser + fresh, named: []int{3000}, void: true},
	} {
		w := watch{Servers: []server{{PID: 7, Name: "node", Port: 3000}}, Before: readNetstat(earlier + browser), Named: c.named}
		w.update(readNetstat(c.during), false)
		w.update(readNetstat(c.after), true)
		if strings.Contains(w.Verdict, "(node, pid 7, port 3000)") != c.void {
			t.Errorf("%s: the verdict is %q", name, w.Verdict)
		}
	}
}

// This process stands in for a dev server, and its folder for the checkout.
func TestAServerAndItsClientAreSeen(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	port := l.Addr().(*net.TCPAddr).Port
	here := mover{from: statAll(".")}
	wanted := func(dir string) bool { _, ok := here.within(dir); return ok }
	ways := map[string][]server{"this system's": listeners(t.Context(), wanted)}
	if lsof, err := exec.LookPath("lsof"); err == nil {
		ways["lsof"] = lsofListeners(t.Context(), lsof, wanted)
	}
	for way, servers := range ways {
		if !slices.ContainsFunc(servers, func(s server) bool { return s.PID == os.Getpid() && s.Port == port }) {
			t.Errorf("%s: port %d is not among %v", way, port, servers)
		}
	}
	if others := listeners(t.Context(), func(string) bool { return false }); len(others) > 0 {
		t.Errorf("servers of other folders are listed: %v", others)
	}
	w := watch{Servers: []server{{Port: port}}, Before: connections(t.Context())}
	client, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	must(t, client.Close())
	if w.update(connections(t.Context()), true); w.Verdict == "" {
		t.Error("a connection that has closed was missed")
	}
}
