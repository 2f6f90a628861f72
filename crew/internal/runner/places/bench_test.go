//go:build runners

package places_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/places"
	"github.com/foreman/foreman/crew/internal/runner/remote"
)

func BenchmarkPodmanAttempt(b *testing.B)     { attempts(b, podman) }
func BenchmarkKubernetesAttempt(b *testing.B) { attempts(b, cluster) }
func BenchmarkPodmanCrew(b *testing.B)        { crew(b, podman) }
func BenchmarkKubernetesCrew(b *testing.B)    { crew(b, cluster) }

// tapped is a backend that copies all that is sent to its boxes into a file.
type tapped struct {
	remote.Backend
	file string
}

func (t tapped) Command(ctx context.Context, b remote.Box, terminal bool, argv ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", append([]string{"-c", `tee -a "$0" | "$@"`, t.file}, t.Backend.Command(ctx, b, terminal, argv...).Args...)...)
}

func check(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func agent(script string) func() (runner.Command, error) {
	return func() (runner.Command, error) {
		return runner.Command{Kind: runner.Agent, Argv: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}, nil
	}
}

// attempts measures, on 20,000 files, the time until a command has run and the bytes sent for a whole attempt.
// Each has a new commit and a new connection. The first also has a new box.
func attempts(b *testing.B, place runner.Place) {
	var files []string
	for i := range 20000 {
		files = append(files, fmt.Sprintf("d%d/f%d.txt", i/100, i), strings.Repeat(fmt.Sprintln("a line of file", i), 50))
	}
	repo, ctx, sent := gittest.New(b, files...), b.Context(), filepath.Join(b.TempDir(), "sent")
	var starts, sizes []float64
	for i := range 6 {
		head := repo.Commit("Change", "d0/f0.txt", strconv.Itoa(i))
		check(b, os.WriteFile(sent, nil, 0o600))
		pool := remote.New(repo.Open(), remote.Top, func(p runner.Place) remote.Backend { return tapped{places.Backend(os.Environ(), p), sent} })
		claim, began := runner.Claim{Owner: strconv.Itoa(i), Place: place}, time.Now()
		w, err := pool.Acquire(ctx, claim, runner.Work, "")
		check(b, err)
		check(b, w.Reset(ctx, runner.State{Head: head}))
		_, err = w.Run(ctx, runner.Step(b.TempDir()), agent("echo more >>d1/f100.txt"))
		check(b, err)
		starts = append(starts, time.Since(began).Seconds())
		_, err = w.Snapshot(ctx, runner.Snapshot{Base: head, Message: "Work"})
		check(b, err)
		check(b, pool.Release(ctx, claim))
		sizes = append(sizes, float64(len(repo.Read(sent)))/1000)
	}
	check(b, open(repo).Trim(ctx, 0))
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(starts[0], "cold-s")
	b.ReportMetric(sizes[0], "cold-kB")
	b.ReportMetric(median(starts[1:]), "warm-s")
	b.ReportMetric(median(sizes[1:]), "warm-kB")
}

// crew measures what this process and its children take for each of 32 workers that print a line a second.
func crew(b *testing.B, place runner.Place) {
	const workers, window = 32, 30 * time.Second
	repo, steps := gittest.New(b), b.TempDir()
	pool, head := open(repo), repo.Head()
	ctx, stop := context.WithCancel(b.Context())
	var all sync.WaitGroup
	for i := range workers {
		all.Go(func() {
			claim := runner.Claim{Owner: strconv.Itoa(i), Place: place, Wait: &runner.Wait{Stop: ctx, Tell: func(string) {}}}
			w, err := pool.Acquire(ctx, claim, runner.Work, "")
			if err == nil {
				err = w.Reset(ctx, runner.State{Head: head})
			}
			if err == nil {
				_, err = w.Run(ctx, runner.Step(filepath.Join(steps, claim.Owner)), agent("while sleep 1; do date | tee -a log; done"))
			}
			if err != nil {
				b.Error(err)
			}
			_ = pool.Release(b.Context(), claim)
		})
	}
	for len(runner.Steps(steps)) < workers && !b.Failed() {
		time.Sleep(time.Second)
	}
	time.Sleep(window) // until snapshots come at their usual pace
	_, before := usage(strconv.Itoa(os.Getpid()))
	time.Sleep(window)
	kilobytes, after := usage(strconv.Itoa(os.Getpid()))
	stop()
	all.Wait()
	check(b, pool.Trim(b.Context(), 0))
	b.ReportMetric(kilobytes/1000/workers, "MB/worker")
	b.ReportMetric((after-before)/window.Seconds()/workers, "%core/worker")
}

// usage returns the proportional memory of a process and its descendants, and their CPU time in hundredths of a second.
func usage(pid string) (kilobytes, ticks float64) {
	memory, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	if m := regexp.MustCompile(`Pss: +(\d+)`).FindSubmatch(memory); m != nil {
		kilobytes, _ = strconv.ParseFloat(string(m[1]), 64)
	}
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	if _, rest, ok := strings.Cut(string(stat), ") "); ok {
		for _, field := range strings.Fields(rest)[11:15] {
			n, _ := strconv.ParseFloat(field, 64)
			ticks += n
		}
	}
	others, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range others {
		stat, _ := os.ReadFile(file)
		if _, rest, ok := strings.Cut(string(stat), ") "); ok && strings.Fields(rest)[1] == pid {
			k, t := usage(filepath.Base(filepath.Dir(file)))
			kilobytes, ticks = kilobytes+k, ticks+t
		}
	}
	return kilobytes, ticks
}
