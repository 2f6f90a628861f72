// Package runnertest is the conformance suite that every runner must pass.
package runnertest

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
)

// Run checks a runner in a place. open returns a new value for the same repository each time, as another
// process would get. Its workspaces need sh, git, cat, rm and sleep in /usr/bin or /bin.
func Run(t *testing.T, place runner.Place, open func(*gittest.Repo) runner.Runner) {
	for name, check := range map[string]func(*rig){
		"leases": leases, "reset and setup": resetAndSetup, "steps": steps, "adoption": adoption,
		"stopping": stopping, "snapshots": snapshots, "files": files, "supplies": supplies,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t, "a.txt", "one\n", ".gitignore", "ignored\n")
			r := &rig{T: t, ctx: t.Context(), repo: repo, place: place, open: func() runner.Runner { return open(repo) }, steps: t.TempDir()}
			defer r.tidy()
			check(r)
		})
	}
}

func leases(r *rig) {
	first, second := r.acquire("first", runner.Work, "").Lease(), r.acquire("second", runner.Work, "").Lease()
	r.equal("two owners share a slot or a token", first.Slot == second.Slot || first.Token == second.Token, false)
	r.equal("the lease that is acquired again", r.acquire("first", runner.Work, "").Lease(), first)
	old := must(r.open().Adopt(r.ctx, runner.Claim{Owner: "second", Dir: second.Dir}))
	r.equal("the adopted lease", old.Lease(), second)

	for _, owner := range []string{"first", "second", "second"} {
		r.release(owner)
	}
	_, err := r.open().Adopt(r.ctx, runner.Claim{Owner: "second"})
	r.equal("adopting a released workspace gives ErrNoLease", errors.Is(err, runner.ErrNoLease), true)
	check := r.acquire("check", runner.Check, second.Dir).Lease()
	r.equal("a check got a worker's slot", check.Slot == first.Slot || check.Slot == second.Slot, false)
	again := r.acquire("second", runner.Work, second.Dir)
	r.equal("the preferred folder", again.Lease().Dir, second.Dir)
	r.equal("the old lease is gone", old.Health(r.ctx).Gone, true)
	r.equal("the old lease cannot reset", errors.Is(old.Reset(r.ctx, runner.State{Head: r.repo.Head()}), runner.ErrNoLease), true)

	r.ok(r.open().Trim(r.ctx, 0))
	r.equal("leases after a trim", len(must(r.open().Leases(r.ctx))), 2)
	r.equal("a trim took a leased workspace", again.Health(r.ctx).Gone, false)
}

func resetAndSetup(r *rig) {
	setups := 0
	prepare := func(owner string) runner.Workspace {
		w := r.acquire(owner, runner.Work, "")
		r.ok(w.SetUp(r.ctx, []string{"install"}, nil, func() error {
			setups++
			r.sh(w, owner+"-setup", "echo made >made.txt; echo setup >a.txt")
			return nil
		}))
		return w
	}
	w := prepare("first")
	r.equal("what setup made", w.Supplied(), []string{"made.txt"})
	r.equal("setup counts as a change", must(w.Changed(r.ctx, "")), false)
	r.sh(w, "edit", "echo two >a.txt; echo x >new.txt; echo x >ignored")
	r.equal("an edit counts as a change", must(w.Changed(r.ctx, "")), true)
	r.equal("a.txt after the same reset again", r.sh(prepare("first"), "same", "cat a.txt"), "two\n")
	r.ok(w.Undo(r.ctx))
	r.equal("files after Undo", r.sh(w, "undone", "cat a.txt new.txt"), "one\nx\n")

	r.release("first")
	r.equal("the next owner's files", r.sh(prepare("second"), "list", "echo *"), "a.txt made.txt\n")
	r.equal("runs of setup", setups, 1)
}

func steps(r *rig) {
	w := r.acquire("owner", runner.Check, "")
	c := shell(`cat; echo "$SECRET" >seen; echo warning >&2; exit 3`)
	c.Stdin, c.Env = "input\n", append(c.Env, "SECRET=opensesame")
	exit := must(w.Run(r.ctx, r.step("gate"), just(c)))
	r.equal("the exit", []any{exit.End, exit.Code, r.step("gate").Tail(100)}, []any{runner.Exited, 3, "input\nwarning\n"})
	r.equal("the variable", r.sh(w, "seen", "cat seen"), "opensesame\n")
	r.equal("the recorded result", must(w.Run(r.ctx, r.step("gate"), r.never)), exit)
	for _, file := range must(filepath.Glob(filepath.Join(string(r.step("gate")), "*"))) {
		data, _ := os.ReadFile(file) // it may be a folder
		r.equal(file+" holds a variable's value", strings.Contains(string(data), "opensesame"), false)
	}

	c.Kind, c.Format = runner.Agent, "words"
	must(w.Run(r.ctx, r.step("agent"), just(c)))
	r.equal("an agent's output", r.step("agent").Tail(100), "input\n")
	r.equal("an agent's errors", string(must(os.ReadFile(r.step("agent").Stderr()))), "warning\n")
	r.equal("an agent's format", must(r.step("agent").Inspect()).Format, "words")

	c.Argv = []string{"no-such-program"}
	r.equal("a missing program", must(w.Run(r.ctx, r.step("missing"), just(c))).End, runner.NotStarted)
	c = shell("sleep 600")
	c.Timeout = 50 * time.Millisecond
	r.equal("a slow program", must(w.Run(r.ctx, r.step("slow"), just(c))).End, runner.TimedOut)
	r.equal("the user's own command", string(must(w.Terminal(shell("cat a.txt")).Output())), "one\n")
}

func adoption(r *rig) {
	first := r.background(r.ctx, r.acquire("owner", runner.Work, ""), "work")
	w := must(r.open().Adopt(r.ctx, runner.Claim{Owner: "owner"}))
	r.equal("the running step has an exit", must(r.step("work").Inspect()).Exit != nil, false)
	go func() { _ = w.Machine().WriteFile(path.Join(w.Lease().Dir, "go"), nil) }()
	r.equal("the adopted step succeeded", must(w.Run(r.ctx, r.step("work"), r.never)).OK(), true)
	r.equal("its first caller agrees", (<-first).OK(), true)
	r.equal("its output", r.step("work").Tail(100), "started\n")
}

func stopping(r *rig) {
	w := r.acquire("owner", runner.Work, "")
	ctx, cancel := context.WithCancel(r.ctx)
	cancelled, stopped := r.background(ctx, w, "cancelled"), r.background(r.ctx, w, "stopped")
	cancel()
	r.ok(r.open().Stop(r.ctx, r.step("stopped")))
	r.equal("the ends", []runner.End{(<-cancelled).End, (<-stopped).End}, []runner.End{runner.Stopped, runner.Stopped})
	r.equal("a step that is cancelled beforehand", must(w.Run(ctx, r.step("late"), just(shell("true")))).End, runner.Stopped)
	r.equal("it counts as started", r.step("late").Started(), false)
}

func snapshots(r *rig) {
	w, base := r.acquire("owner", runner.Work, ""), r.repo.Head()
	saved := func(live bool) string {
		snap := must(w.Snapshot(r.ctx, runner.Snapshot{Base: base, Exclude: []string{"private"}, Message: "Work", Live: live}))
		return r.repo.Git("diff", "--name-status", base, snap.Commit)
	}
	r.sh(w, "edit", `echo two >a.txt; git -c user.name=A -c user.email=a@example.com commit -qam Own; for f in new private ignored; do echo x >$f; done`)
	r.equal("the workspace's own commit", r.repo.Git("log", "-1", "--format=%s", must(w.Head(r.ctx))), "Own")
	r.equal("the live snapshot", saved(true), "M\ta.txt\nA\tnew")
	r.equal("the index after it", r.sh(w, "index", "git diff --cached --name-only"), "")
	r.equal("damaged", w.Health(r.ctx).Damaged, false)

	r.sh(w, "damage", "rm -rf .git")
	health := w.Health(r.ctx)
	r.equal("damaged and gone", []bool{health.Damaged, health.Gone}, []bool{true, false})
	r.equal("the snapshot of a damaged workspace", saved(false), "M\ta.txt\nA\tnew")
	r.equal("the user's checkout", r.repo.Git("status", "--porcelain")+r.repo.Head(), base)
}

func files(r *rig) {
	w := r.acquire("owner", runner.Work, "")
	scratch := w.Lease().Scratch
	r.repo.Write("attached/deep/b.txt", "copied\n")
	r.ok(w.Machine().MkdirAll(path.Join(scratch, "out")))
	r.ok(w.Machine().WriteFile(path.Join(scratch, "a.txt"), []byte("written\n")))
	r.ok(w.CopyIn(r.ctx, path.Join(scratch, "folder"), r.repo.Path("attached")))
	r.sh(w, "use", `cd "$1" && cat a.txt folder/deep/b.txt >out/both`, scratch)
	r.equal("what the command wrote", string(must(w.Machine().ReadFile(path.Join(scratch, "out", "both")))), "written\ncopied\n")

	r.release("owner")
	_, err := r.acquire("owner", runner.Work, "").Machine().ReadFile(path.Join(scratch, "out", "both"))
	r.equal("the scratch folder went with its lease", errors.Is(err, os.ErrNotExist), true)
}

// supplies checks what a workspace gets besides a commit, and that none of it, nor any litter, reaches the next owner.
func supplies(r *rig) {
	base := r.repo.Head()
	r.repo.Write("secret.env", "copied\n")
	r.repo.Git("update-index", "--add", "--cacheinfo", "100644,"+r.repo.Git("rev-parse", "HEAD:a.txt")+",carried.txt")
	tree := r.repo.Git("write-tree")
	setups := 0
	prepare := func(owner string, state runner.State) runner.Workspace {
		w := must(r.open().Acquire(r.ctx, runner.Claim{Owner: owner, Place: r.place}, runner.Check, ""))
		r.ok(w.Reset(r.ctx, state))
		r.ok(w.SetUp(r.ctx, []string{"install"}, nil, func() error {
			setups++
			r.sh(w, owner+"-setup", "mkdir -p ignored/lib; echo pure >ignored/lib/code")
			return nil
		}))
		return w
	}
	state := runner.State{Head: base, Tree: tree, Copy: []string{"*.env"}}
	w := prepare("first", state)
	r.equal("what is supplied", w.Supplied(), []string{"secret.env", "ignored"})
	r.equal("the state", r.sh(w, "status", "git status --porcelain; cat secret.env"), "?? carried.txt\n?? secret.env\ncopied\n")
	r.sh(w, "litter", `rm a.txt; mkdir a.txt; echo x >"a.txt/it's
odd"; git init -q nested; echo x >nested/b; echo x >ignored/lib/added; mkdir -p locked/in; chmod 500 locked`)
	snap := must(w.Snapshot(r.ctx, runner.Snapshot{Base: base, Exclude: w.Supplied(), Message: "Work"}))
	r.equal("the snapshot", r.repo.Git("ls-tree", "-rz", "--name-only", snap.Commit), ".gitignore\x00a.txt/it's\nodd\x00carried.txt\x00nested/b\x00")

	r.release("first")
	state.Staged = true
	w = prepare("second", state)
	r.equal("the next owner's files", r.sh(w, "list", "echo * ignored/*/*; git diff --cached --name-only"), "a.txt carried.txt ignored secret.env ignored/lib/code\ncarried.txt\n")
	r.equal("runs of setup", setups, 1)
	r.sh(w, "tamper", "sleep 1; echo tampered >ignored/lib/code") // some tools know only whole seconds

	r.release("second")
	r.equal("what setup made, after an edit", r.sh(prepare("third", state), "pure", "cat ignored/lib/code"), "pure\n")
	r.release("third")
	r.equal("a copy that is no longer asked for", r.sh(prepare("fourth", runner.State{Head: base}), "plain", "echo *"), "a.txt ignored\n")
}
