package step

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/local/proc"
)

// strays starts an orphan in its own session that ignores TERM and holds the
// output open, and an orphan without the token.
const strays = `("$SELF" setsid 'trap "" TERM; echo $$ >stubborn; exec sleep 600' &)
(env -i /bin/sh -c 'echo $$ >unmarked; exec /bin/sleep 600' &)
echo $$ >main; ` + hold

func TestTheWholeTreeDies(t *testing.T) {
	t.Parallel()
	// The cases share one wait for the grace to run out.
	var checks []func()
	for end, cause := range map[runner.End]func(*fixture, context.CancelFunc){
		runner.Exited:  func(f *fixture, _ context.CancelFunc) { f.touch("go") },
		runner.Stopped: func(_ *fixture, cancel context.CancelFunc) { cancel() },
		runner.Lost:    func(f *fixture, _ context.CancelFunc) { f.must(f.supervisor().Signal(syscall.SIGKILL)) },
	} {
		f := scripted(t, strays)
		ctx, cancel := context.WithCancel(t.Context())
		wait := f.start(ctx)
		tree := []proc.ID{f.process("main"), f.process("stubborn"), f.process("unmarked")}
		cause(f, cancel)
		checks = append(checks, func() {
			if exit := wait(); exit.End != end {
				t.Errorf("got %+v, want %s", exit, end)
			}
			f.wantDead(tree...)
		})
	}
	for _, check := range checks {
		check()
	}
}

func TestOrphanWithNeitherTokenNorSessionDies(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a subreaper")
	}
	f := newFixture(t, `(env -i "$SELF" setsid 'echo $$ >orphan; exec /bin/sleep 600' &); `+hold)
	wait := f.start(t.Context())
	orphan := f.process("orphan")
	f.touch("go")
	f.want(wait(), runner.Exited, 0)
	f.wantDead(orphan)
}

// Clearing the environment does here what macOS does to every /bin/sh: it hides the token.
func TestOrphanWithAHiddenTokenDiesWithoutASubreaper(t *testing.T) {
	f := newFixture(t, `(env -i "$SELF" setsid 'echo $$ >orphan; exec /bin/sleep 600' &); echo $$ >main; `+hold)
	wait := f.start(t.Context())
	tree := []proc.ID{f.process("orphan"), f.process("main")}
	f.must(f.supervisor().Signal(syscall.SIGKILL))
	f.want(wait(), runner.Lost, -1)
	f.wantDead(tree...)
}

func TestStopLetsTheProcessCleanUpEvenWhenFrozen(t *testing.T) {
	f := newFixture(t, `trap 'echo bye; exit 0' TERM; echo $$ >main; `+hold)
	ctx, cancel := context.WithCancel(t.Context())
	wait := f.start(ctx)
	f.must(f.process("main").Signal(syscall.SIGSTOP))
	f.must(f.supervisor().Signal(syscall.SIGSTOP))
	cancel()
	if f.want(wait(), runner.Stopped, -1); f.read(runner.Step(f.dir).Stdout()) != "bye\n" {
		t.Errorf("output: %q", f.read(runner.Step(f.dir).Stdout()))
	}
}

func TestKillZeroSparesTheSupervisor(t *testing.T) {
	f := newFixture(t, "kill -9 0")
	f.want(f.run(), runner.Exited, -1)
}

func TestAnInnerForemanIsTheOuterSteps(t *testing.T) {
	f := newFixture(t, `"$SELF" detach "$PWD/log" "echo \$\$ >'$PWD/scheduler'; exec sleep 600"
"$SELF" run "$INNER" "$SPEC" & echo $! >caller; `+hold)
	inner := scripted(t, "echo $$ >main; exec sleep 600")
	f.spec.Env = append(f.spec.Env, "INNER="+inner.dir, "SPEC="+inner.specJSON())
	wait := f.start(t.Context())
	tree := []proc.ID{f.process("scheduler"), inner.process("main")}
	// With the inner caller and both supervisors gone, only the token ties these to the outer step.
	f.must(f.process("caller").Signal(syscall.SIGKILL))
	f.must(inner.supervisor().Signal(syscall.SIGKILL))
	f.must(f.supervisor().Signal(syscall.SIGKILL))
	f.want(wait(), runner.Lost, -1)
	f.wantDead(tree...)
}

func TestRecycledPidIsNotSignalled(t *testing.T) {
	f := newFixture(t, "")
	stranger := exec.Command("/bin/sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	f.must(stranger.Start())
	defer func() { _ = stranger.Process.Kill(); _ = stranger.Wait() }()
	id, err := proc.Identify(stranger.Process.Pid)
	f.must(err)
	earlier, otherBoot := id, id
	earlier.Start--
	otherBoot.Boot = "another"
	for _, recorded := range []proc.ID{earlier, otherBoot} {
		f.must(os.RemoveAll(f.dir))
		f.must(os.MkdirAll(f.dir, 0o700))
		f.must(writeRecord(f.dir, runner.StartFile, start{Token: "unused", Supervisor: recorded}))
		remember(f.dir, recorded)
		f.must(recorded.Signal(syscall.SIGKILL))
		if f.want(f.run(), runner.Lost, -1); !id.Alive() {
			t.Fatalf("%+v was taken for %+v", id, recorded)
		}
	}
}

func TestOnlyAStepThatWasCutShortIsPutDownToAReboot(t *testing.T) {
	f := newFixture(t, "")
	thisBoot, err := proc.Identify(os.Getpid())
	f.must(err)
	earlierBoot := proc.ID{PID: thisBoot.PID, Start: 1, Boot: "another"}
	for exit, cutShort := range map[runner.Exit]bool{
		cut(runner.Lost, "power cut"): true, cut(runner.Stopped, "shutdown"): true, cut(runner.Exited, "signal: terminated"): true,
		cut(runner.TimedOut, "too slow"): false, {End: runner.Exited, Code: 1}: false, {End: runner.Exited}: false,
	} {
		for supervisor, want := range map[proc.ID]bool{thisBoot: false, earlierBoot: cutShort} {
			f.must(os.MkdirAll(f.dir, 0o700))
			f.must(writeRecord(f.dir, runner.StartFile, start{Supervisor: supervisor}))
			f.must(writeRecord(f.dir, runner.ExitFile, exit))
			if got := f.run(); got.Rebooted != want {
				t.Errorf("under the supervisor %+v, got %+v", supervisor, got)
			}
		}
	}
}
