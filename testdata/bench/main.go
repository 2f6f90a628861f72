// Bench builds foreman and prints its speed table as Markdown, each figure beside
// its target and a baseline from the same run:
//
//	go run ./testdata/bench [-rows idle,status] [-binary FILE] [-beside FILE] [-history GIT_FOLDER]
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

// row is one scenario, which gives one or more figures.
type row struct {
	name    string
	measure func(*rig) []figure
	recent  bool // the first release cannot play it, so -beside passes over it
}

var rows = []row{
	{name: "idle", measure: idle},
	{name: "watch", measure: watchBoard},
	{name: "crewwatch", measure: watchCrew, recent: true},
	{name: "frame", measure: firstFrame},
	{name: "keys", measure: boardKeys},
	{name: "crewkeys", measure: crewKeys, recent: true},
	{name: "diff", measure: bigDiff},
	{name: "status", measure: status},
	{name: "memory", measure: memory},
	{name: "start", measure: warmStart},
	{name: "crew", measure: fullCrew},
	{name: "batch", measure: batch},
	{name: "history", measure: realHistory, recent: true},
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
	beside := flag.String("beside", "", "also measure this earlier foreman `program`, row by row")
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
	if err := run(chosen, *binary, *beside); err != nil {
		log.Fatal(err)
	}
}

// run prints the table. A missed target is a result; only a row that cannot be measured is an error.
func run(chosen []row, binary, beside string) (err error) {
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
	bin, earlierBin := filepath.Join(dir, "bin"), filepath.Join(dir, "old")
	if err := install(ctx, bin, binary); err != nil {
		return err
	}
	head := heading
	if beside != "" {
		if err := install(ctx, earlierBin, beside); err != nil {
			return err
		}
		head += " Earlier build |"
	}
	fmt.Printf("%s\n\n%s\n%s|\n", machine(), head, strings.Repeat("|---", strings.Count(head, "|")-1))
	play := func(r row, bin string) []figure {
		began := time.Now()
		figures, failure := measure(ctx, bin, filepath.Join(dir, r.name), r.measure)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s was not measured: %w", r.name, failure))
		}
		log.Printf("%s took %.0f s", r.name, time.Since(began).Seconds())
		return figures
	}
	for _, r := range chosen {
		figures := play(r, bin)
		var earlier []figure
		if beside != "" && !r.recent {
			earlier = play(r, earlierBin)
		}
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		for i, f := range figures {
			switch {
			case earlier != nil:
				fmt.Printf("%s %s (%.3g) |\n", f.cells(), earlier[i].measured, earlier[i].ratio())
			case beside != "":
				fmt.Println(f.cells(), "|")
			default:
				fmt.Println(f.cells())
			}
		}
	}
	return err
}

// install fills the only folder on the rows' PATH, so that no real agent can be found.
func install(ctx context.Context, bin, binary string) error {
	// Every program is copied there, since the way that a file was written changes how much of it counts as resident.
	built, packages := bin+".built", []string{module + "/testdata/bench/empty"}
	if binary == "" {
		binary, packages = filepath.Join(built, "foreman"), append(packages, module+"/cmd/foreman")
	}
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-o", built + "/"}, packages...)...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("go build: %w", err)
	}
	self, err := os.Executable()
	if err := errors.Join(err, os.Mkdir(bin, 0o755)); err != nil {
		return err
	}
	for name, from := range map[string]string{agentName: self, "foreman": binary, "empty": filepath.Join(built, "empty")} {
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
