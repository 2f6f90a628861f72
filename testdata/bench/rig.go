package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/ledger"
)

// patience is how long any one thing may take on a very busy machine.
const patience = 5 * time.Minute

// rig is one row's own home and repository.
type rig struct {
	ctx            context.Context
	bin, dir, repo string
	env            []string
	held           *os.File // agents that wait go on once this is closed
}

// failure ends a row early, as a test's Fatal does.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// measure runs a row, then ends its processes and deletes its files.
func measure(ctx context.Context, bin, dir string, row func(*rig) []figure) (f []figure, err error) {
	r := &rig{ctx: ctx, bin: bin, dir: dir, repo: filepath.Join(dir, "repo"), env: []string{
		"PATH=" + bin, "HOME=" + dir, "TMPDIR=" + dir, "TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}}
	defer func() {
		cause := recover()
		err = errors.Join(r.end(), os.RemoveAll(dir))
		if failed, ok := cause.(failure); ok {
			err = errors.Join(failed, err)
		} else if cause != nil {
			panic(cause)
		}
	}()
	r.write(".gitconfig", "[user]\n\tname = Bench\n\temail = bench@example.com\n")
	r.held = must(os.Create(filepath.Join(dir, holdFile)))
	check(syscall.Flock(int(r.held.Fd()), syscall.LOCK_EX))
	return row(r), nil
}

// release lets the waiting agents finish.
func (r *rig) release() { check(r.held.Close()) }

func (r *rig) write(name, content string) string {
	path := filepath.Join(r.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, filepath.Join(r.bin, program), args...)
	cmd.Dir, cmd.Env = r.repo, r.env
	return cmd
}

// run returns how long a command took. Its output is thrown away.
func (r *rig) run(program string, args ...string) time.Duration {
	return timed(r.command(program, args...))
}

func timed(cmd *exec.Cmd) time.Duration {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), cmd.Args[1:min(2, len(cmd.Args))], err, &stderr))
	}
	return time.Since(began)
}

// code returns lines of something like a program, about 45 bytes each.
func code(random *rand.Rand, lines int) []byte {
	var text []byte
	for range lines {
		text = fmt.Appendf(text, "\ttotal%d := step%d(ctx, value%d) // adds up\n", random.IntN(100), random.IntN(1000), random.IntN(1000))
	}
	return text
}

// project makes the repository, of files with 200 lines each and 20 to a folder, and foreman's config.
func (r *rig) project(files int, config string) {
	var history bytes.Buffer
	history.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 5\nStart\n")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range files {
		text := code(random, 200)
		fmt.Fprintf(&history, "M 100644 inline pkg%d/dir%d/file%d.go\ndata %d\n%s\n", i/500, i/20, i, len(text), text)
	}
	check(os.MkdirAll(r.repo, 0o700))
	r.run("git", "init", "--quiet", "--initial-branch=main")
	load := r.command("git", "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0")
	load.Stdin = &history
	timed(load)
	r.run("git", "reset", "--quiet", "--hard")
	// git rereads the files that are as young as the index, which in a checkout in use are few.
	r.pause(time.Second)
	r.run("git", "update-index", "--refresh", "--force-write-index")
	r.write(".config/foreman/config.yaml", "seats: {workhorse: claude, frontier: claude}\ngates: ['true']\n"+config)
}

// tickets writes ticket files whose workers will play the part, and returns their paths.
func (r *rig) tickets(count int, part part, chained bool) (paths []string) {
	r.env = append(r.env, partVariable+"="+string(part))
	for n := 1; n <= count; n++ {
		after := ""
		if chained && n > 1 {
			after = fmt.Sprintf("T%d", n-1)
		}
		paths = append(paths, r.ticket(fmt.Sprintf("T%d", n), after))
	}
	return paths
}

func (r *rig) ticket(id, after string) string {
	return r.write("tickets/"+id+".md", fmt.Sprintf("---\ntitle: Refuse clashes in %s\nwrite_set: [work/%[1]s]\nafter: [%s]\n---\n## TASK\n%s", id, after, prose(12)))
}

// finish runs the tickets until all are integrated, and returns how long that took.
func (r *rig) finish(tickets ...string) time.Duration {
	return r.run("foreman", append([]string{"run", "--yes"}, tickets...)...)
}

// begin approves the tickets, and returns once all their workers are at work.
func (r *rig) begin(tickets ...string) {
	r.run("foreman", append([]string{"add"}, tickets...)...)
	r.run("foreman", "approve", "--yes")
	r.awaitMarks("worker", len(tickets))
}

func (r *rig) awaitMarks(kind string, count int) {
	r.await(fmt.Sprintf("%d marks of %s", count, kind), func() bool { return r.marks(kind) >= count })
}

func (r *rig) marks(kind string) int { return len(must(filepath.Glob(markPath(r.dir, "*", kind)))) }

func (r *rig) journal() *ledger.Journal {
	return must(ledger.NewStore(filepath.Join(r.repo, ".git", "foreman")).Latest("main"))
}

func (r *rig) awaitIntegrated() {
	j := r.journal()
	r.await("all tickets to be integrated", func() bool {
		return !slices.ContainsFunc(must(j.Read()).Tickets, func(t *ledger.Ticket) bool { return t.State != ledger.Integrated })
	})
}

func (r *rig) await(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); r.pause(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			said, _ := r.command("foreman", "status").CombinedOutput()
			check(fmt.Errorf("waited %v for %s\n%s", patience, what, said))
		}
	}
}

func (r *rig) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.ctx.Done():
		check(r.ctx.Err())
	}
}

// sample returns what n calls measured, least first.
func sample(n int, once func() time.Duration) []time.Duration {
	all := make([]time.Duration, n)
	for i := range all {
		all[i] = once()
	}
	slices.Sort(all)
	return all
}

func median(sorted []time.Duration) time.Duration { return sorted[len(sorted)/2] }

func p95(sorted []time.Duration) time.Duration { return sorted[(len(sorted)*95+99)/100-1] }

func prose(lines int) string {
	return strings.Repeat("The booking store refuses a \"clash\" when two stays overlap — see store/overlap.go.\n", lines)
}
