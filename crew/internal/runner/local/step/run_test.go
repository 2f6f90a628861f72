package step

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
)

func TestResultIsRecordedAndReplayed(t *testing.T) {
	f := newFixture(t, "cat; echo err >&2; exit 3")
	f.spec.Stdin, f.spec.Format = strings.Repeat("prompt\n", 50_000), "words"
	if info, err := runner.Step(f.dir).Inspect(); err != nil || info != (runner.Info{}) || runner.Step(f.dir).Started() {
		t.Fatalf("before the start: %+v, %v", info, err)
	}
	exit := f.run()
	f.want(exit, runner.Exited, 3)
	if f.read(runner.Step(f.dir).Stdout()) != f.spec.Stdin || f.read(runner.Step(f.dir).Prompt()) != f.spec.Stdin || f.read(runner.Step(f.dir).Stderr()) != "err\n" {
		t.Error("the saved streams differ from the real ones")
	}
	replayed, err := Run(t.Context(), f.dir, func() (Spec, error) { return Spec{}, errors.New("asked again") })
	if err != nil || replayed != exit {
		t.Errorf("replay: %+v, %v", replayed, err)
	}
	if info, err := runner.Step(f.dir).Inspect(); err != nil || info.Format != "words" || info.Started != exit.Started || *info.Exit != exit {
		t.Errorf("Inspect: %+v, %v", info, err)
	}
}

func TestMergeKeepsTheOrder(t *testing.T) {
	f := newFixture(t, "echo 1; echo 2 >&2; echo 3")
	f.spec.Merge = true
	if !f.run().OK() || f.read(runner.Step(f.dir).Stdout()) != "1\n2\n3\n" {
		t.Errorf("got %q", f.read(runner.Step(f.dir).Stdout()))
	}
}

func TestEnvironmentIsExactAndPrivate(t *testing.T) {
	f := newFixture(t, "env >env")
	f.spec.Env = append(f.spec.Env, "KEY=hush\xff")
	f.want(f.run(), runner.Exited, 0)
	env := "\n" + f.read("env")
	if !strings.Contains(env, "\nKEY=hush\xff\n") || !strings.Contains(env, "\nFOREMAN_STEP=") ||
		strings.Contains(env, "\nGO") || strings.Contains(env, "\nHOME=") {
		t.Errorf("environment: %s", env)
	}
	files, _ := filepath.Glob(filepath.Join(f.dir, "*"))
	for _, file := range append(files, f.dir) {
		info, err := os.Stat(file)
		f.must(err)
		if info.Mode()&0o077 != 0 || strings.Contains(f.read(file), "hush") {
			t.Errorf("%s (%v) gives something away", file, info.Mode())
		}
	}
}

func TestNoDescriptorIsInherited(t *testing.T) {
	f := newFixture(t, `for fd in 3 4 5 6 7 8 9; do if (: <&$fd) 2>/dev/null; then echo $fd; fi; done`)
	extra, err := os.Open(os.DevNull)
	f.must(err)
	caller := exec.Command(Self(), "run", f.dir, f.specJSON())
	caller.ExtraFiles = []*os.File{extra, extra, extra}
	f.must(errors.Join(caller.Run(), extra.Close()))
	if !f.run().OK() || f.read(runner.Step(f.dir).Stdout()) != "" {
		t.Errorf("open: %q", f.read(runner.Step(f.dir).Stdout()))
	}
}

func TestProgramsThatCannotStart(t *testing.T) {
	for want, change := range map[string]func(*fixture){
		"is not on PATH":    func(f *fixture) { f.spec.Env = []string{"PATH=bin:.:usr/bin"} },
		"gone: no such":     func(f *fixture) { f.spec.Dir = f.path("gone") },
		"permission denied": func(f *fixture) { f.touch("data"); f.spec.Argv = []string{"./data"} },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, "true")
			change(f)
			exit := f.run()
			if f.want(exit, runner.NotStarted, -1); !strings.Contains(exit.Detail, want) {
				t.Errorf("detail: %s", exit.Detail)
			}
		})
	}
}

func TestAStepThatDidNotStartStillCan(t *testing.T) {
	f := newFixture(t, "true")
	broken := errors.New("no spec")
	if _, err := Run(t.Context(), f.dir, func() (Spec, error) { return Spec{}, broken }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range 2 { // cancelled while the spec is made, then beforehand
		exit, err := Run(ctx, f.dir, func() (Spec, error) { cancel(); return f.spec, nil })
		if f.want(exit, runner.Stopped, -1); err != nil || !exit.Started.IsZero() || runner.Step(f.dir).Started() {
			t.Fatalf("got %+v, %v", exit, err)
		}
	}
	f.want(f.run(), runner.Exited, 0)
}

func TestDamagedRecordIsAnError(t *testing.T) {
	f := newFixture(t, "echo ran >>runs")
	f.run()
	for _, name := range []string{runner.ExitFile, runner.StartFile} {
		f.must(os.Truncate(filepath.Join(f.dir, name), 5))
		if _, err := Run(t.Context(), f.dir, just(f.spec)); err == nil || f.read("runs") != "ran\n" {
			t.Errorf("%s: %v, runs %q", name, err, f.read("runs"))
		}
		f.must(os.Remove(filepath.Join(f.dir, name)))
	}
}

func TestLiveStepIsAdopted(t *testing.T) {
	f := newFixture(t, "echo ran >>runs; "+hold+"; exit 4")
	caller := exec.Command(Self(), "run", f.dir, f.specJSON())
	f.must(caller.Start())
	f.supervisor()
	f.must(caller.Process.Kill())
	_ = caller.Wait()
	first, second := f.start(t.Context()), f.start(t.Context())
	f.touch("go")
	f.want(first(), runner.Exited, 4)
	if f.want(second(), runner.Exited, 4); f.read("runs") != "ran\n" {
		t.Errorf("runs: %q", f.read("runs"))
	}
}

func TestAtMostOnceWheneverItIsKilled(t *testing.T) {
	t.Parallel()
	var span time.Duration // of the first round, which is not killed
	const rounds = 40
	for round := range rounds {
		f := scripted(t, "echo ran >>runs")
		began := time.Now()
		caller := exec.Command(Self(), "run", f.dir, f.specJSON())
		f.must(caller.Start())
		if round > 0 {
			time.Sleep(span * time.Duration(round) / rounds)
			_ = caller.Process.Kill()
		}
		both := round%2 == 1 && runner.Step(f.dir).Started()
		if both {
			f.must(f.supervisor().Signal(syscall.SIGKILL))
		}
		if _ = caller.Wait(); round == 0 {
			span = min(time.Since(began), 200*time.Millisecond)
		}
		exit, runs := f.run(), strings.Count(f.read("runs"), "\n")
		if once, lost := exit.OK() && runs == 1, both && exit.End == runner.Lost && runs <= 1; !once && !lost {
			t.Errorf("round %d: %d runs, %+v", round, runs, exit)
		}
	}
}

func TestStepsStartAfterTheBinaryIsRemoved(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can execute a removed file")
	}
	f := newFixture(t, "exit 5")
	copied := f.path("foreman")
	f.must(exec.Command("/bin/cp", Self(), copied).Run())
	if out, err := exec.Command(copied, "run", f.dir, f.specJSON(), copied).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f.want(f.run(), runner.Exited, 5)
}

func TestOutputThatCannotBeSavedEndsTheStep(t *testing.T) {
	f := newFixture(t, "yes")
	// A limit on file size fails a write as a full disk does, and needs no rights.
	f.must(exec.Command("/bin/sh", "-c", `ulimit -f 64; exec "$@"`, "sh", Self(), "run", f.dir, f.specJSON()).Run())
	exit := f.run()
	if f.want(exit, runner.DiskFull, -1); !strings.Contains(exit.Detail, "file too large") {
		t.Errorf("detail: %s", exit.Detail)
	}
}

func TestSupervisorRefusesToBeRunByHand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := exec.Command(Self(), Word, dir)
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 2 || runner.Step(dir).Started() {
		t.Errorf("got %v", cmd.ProcessState)
	}
}

func TestKeepAwakeEndsWithItsHolder(t *testing.T) {
	f := newFixture(t, "")
	// The shell writes the tools, so that no fork of this process holds them open for writing.
	write := exec.Command("/bin/sh", "-c", `printf '#!/bin/sh\necho $$ >"$OUT"\nexec /bin/cat\n' | tee caffeinate >systemd-inhibit; chmod +x *`)
	write.Dir = f.spec.Dir
	f.must(write.Run())
	holder := exec.Command(Self(), "awake", "now")
	holder.Env = []string{"PATH=" + f.spec.Dir, "OUT=" + f.path("tool")}
	f.must(holder.Start())
	t.Cleanup(func() { _ = holder.Process.Kill(); _ = holder.Wait() })
	tool := f.process("tool")
	f.must(holder.Process.Kill())
	f.until("the tool to end", func() bool { return !tool.Alive() })
}
