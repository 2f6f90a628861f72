package trees_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/runner"
)

// BenchmarkWarm takes a used worktree of 20,000 files to another commit, beside git worktree add.
// Only the latter grows with the size of the files, so there are two sizes.
func BenchmarkWarm(b *testing.B) {
	for _, size := range []int{500, 10000} {
		b.Run(fmt.Sprintf("%dB", size), func(b *testing.B) { benchmarkWarm(b, size) })
	}
}

func benchmarkWarm(b *testing.B, size int) {
	r := gittest.Empty(b)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		var code strings.Builder
		for code.Len() < size {
			fmt.Fprintf(&code, "\tif err := step%d(ctx, value%d); err != nil {\n", random.IntN(1000), random.IntN(1000))
		}
		r.Write(fmt.Sprintf("pkg%d/dir%d/file%d.go", i/500, i/20, i), code.String())
	}
	heads := []string{r.Commit("Start"), r.Commit("Next", "pkg0/dir0/file0.go", "", "new.go", "")}
	r.Git("repack", "-adq", "--window=0")
	start := time.Now()
	r.Git("worktree", "add", "--quiet", "--detach", "../plain")
	add := time.Since(start)
	ctx, p, repo, plain := b.Context(), pool(r), r.Open(), r.In("../plain")
	_, w := next(b, r, runner.Work, runner.State{Head: heads[0]})
	// git rereads the files that are as young as the index, so a tree is warm only after a second.
	time.Sleep(time.Second)
	next(b, r, runner.Work, runner.State{Head: heads[1]})
	plain.Git("checkout", "--quiet", heads[0])

	measure := func(name string, w *gittest.Repo, f func(head string)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				w.Write("pkg1/dir25/file500.go", "edited", "stray", "")
				f(heads[i%2])
			}
			b.ReportMetric(float64(add.Milliseconds()), "worktree-add-ms")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/add.Seconds(), "of-worktree-add")
		})
	}
	measure("reset", w, func(head string) {
		ok(b, p.Release("owner"))
		ok(b, must(p.Acquire(ctx, "owner", runner.Work, "")).Reset(ctx, runner.State{Head: head}))
	})
	measure("checkout-and-clean", plain, func(head string) {
		plain.Git("checkout", "--quiet", "--force", head)
		plain.Git("clean", "-ffdxq")
	})
	measure("snapshot", w, func(head string) { must(repo.Snapshot(ctx, w.Dir, head, nil, "Attempt")) })
}
