// Bench builds foreman and prints its speed table as Markdown, each figure beside
// its target and a baseline from the same run:
//
//	go run ./testdata/bench [-rows idle,status] [-binary FILE] [-history GIT_FOLDER]
//
// Agents are scripted, and every row has its own empty environment, PATH, home and
// repository. It measures through /proc, so it runs on Linux only.
// docs/performance.md gives the method of each row.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const module = "github.com/foreman/foreman"

// row is one line of the table.
type row struct {
	name, what, target string
	measure            func(*rig) figure
}

// figure is what a row measured.
type figure struct {
	measured, baseline string
	holds              bool
}

var rows = []row{
	{"idle", "Idle CPU, 10 silent workers: scheduler and supervisors", "0.1% of a core, no process started", idle},
	{"watch", "The same with the dashboard open, 20,000 files", "2%", watchBoard},
	{"crewwatch", "The same in the crew view", "2%", watchCrew},
	{"frame", "First frame, 100 tickets", "35 ms", firstFrame},
	{"keys", "Key to screen at p95, 10 workers each writing 100 events a second", "25 ms", boardKeys},
	{"crewkeys", "The same in the crew view", "25 ms", crewKeys},
	{"diff", "Opening a 100,000-line diff", "first screen in 100 ms", bigDiff},
	{"status", "`status --json`, 1,000 tickets and 50,000 events", "150 ms; at most 12 times that at ten times the events", status},
	{"memory", "Memory, 10 workers and 500 MB of output", "dashboard 80 MB, scheduler 40 MB, supervisor 12 MB each", memory},
	{"start", "Ready to agent started, warm worktree, 20,000 files", "a tenth of `git worktree add`", warmStart},
	{"crew", "24 tickets of 5 s, crew of 8, instant checks", "1.1 times the ideal", fullCrew},
	{"batch", "16 verified tickets waiting, all green together", "at most 3 runs of the gates", batch},
	{"history", "A real history as tickets of 5 s, crew of 8, every path shared", "1.25 times what true conflicts allow", realHistory},
}

func main() {
	log.SetFlags(0)
	if filepath.Base(os.Args[0]) == agentName {
		if err := play(os.Args[1:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	picked := flag.String("rows", strings.Join(names, ","), "the `rows` to measure")
	binary := flag.String("binary", "", "measure this foreman `program` instead of building one")
	flag.Parse()
	var chosen []row
	for name := range strings.SplitSeq(*picked, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			log.Fatalf("there is no row %q; the rows are %s", name, strings.Join(names, ", "))
		}
		if rows[i].name == "history" && *historyDir == "" {
			log.Print("the history row is left out; give it a git folder with -history")
			continue
		}
		chosen = append(chosen, rows[i])
	}
	if runtime.GOOS != "linux" {
		log.Fatal("the benchmark reads /proc, so it needs Linux")
	}
	if err := run(chosen, *binary); err != nil {
		log.Fatal(err)
	}
}

// run prints the table. A missed target is a result; only a row that cannot be measured is an error.
func run(chosen []row, binary string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	dir, err := os.MkdirTemp("", "foreman-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	if err := install(ctx, bin, binary); err != nil {
		return err
	}
	fmt.Printf("%s\n\n| What | Measured | Target | Holds | Baseline |\n|---|---|---|---|---|\n", machine())
	for _, r := range chosen {
		began := time.Now()
		f, failure := measure(ctx, bin, filepath.Join(dir, r.name), r.measure)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		holds := map[bool]string{true: "yes", false: "**no**"}[f.holds]
		if failure != nil {
			f.measured, holds, err = "not measured", "", errors.Join(err, fmt.Errorf("%s: %w", r.name, failure))
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", r.what, f.measured, r.target, holds, f.baseline)
		log.Printf("%s took %.0f s", r.name, time.Since(began).Seconds())
	}
	return err
}

// install fills the only folder on the rows' PATH, so that no real agent can be found.
func install(ctx context.Context, bin, binary string) error {
	packages := []string{module + "/testdata/bench/empty"}
	if binary == "" {
		packages = append(packages, module+"/cmd/foreman")
	}
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-o", bin + "/"}, packages...)...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("go build: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for name, from := range map[string]string{agentName: self, "foreman": binary} {
		if from == "" {
			continue
		}
		if out, err := exec.Command("cp", "--", from, filepath.Join(bin, name)).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	for _, tool := range []string{"git", "sleep", "cat"} {
		path, err := exec.LookPath(tool)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, tool))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// machine describes what the figures were measured on.
func machine() string {
	git, _ := exec.Command("git", "--version").Output()
	load, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(load), " ")
	return fmt.Sprintf("%s, %d cores, %.0f GB, %s/%s, %s, %s. Load average at the start: %s.",
		procValue("/proc/cpuinfo", "model name"), runtime.NumCPU(), megabytes("/proc/meminfo", "MemTotal")/1000,
		runtime.GOOS, runtime.GOARCH, strings.Replace(strings.TrimSpace(string(git)), " version", "", 1), runtime.Version(), lastMinute)
}
