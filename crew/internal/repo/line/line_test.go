package line_test

import (
	"slices"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/repo/line"
	"github.com/foreman/foreman/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The run has four commits: one and two write the same line, back takes back a part of wide, and the user takes some of them.
func TestArrivedFindsWorkByItsContent(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	repo := gittest.New(t, "keep", "").Open()
	commit := func(parent, subject string, files ...string) string {
		tree := must(repo.Tree(ctx, parent))
		for pair := range slices.Chunk(files, 2) {
			tree = must(repo.WithFile(ctx, tree, pair[0], []byte(pair[1]+"\n")))
		}
		return must(repo.CommitTree(ctx, tree, []string{parent}, subject, false))
	}
	base := commit(must(repo.Resolve(ctx, "HEAD")), "base", "f", "0", "g", "0")
	one := commit(base, "one", "f", "1")
	two := commit(one, "two", "f", "2")
	wide := commit(two, "wide", "g", "1", "h", "1")
	tx := ledger.Begin(&ledger.Run{}, time.Now())
	tx.Add(&ledger.RunOpened{Baseline: base}, &ledger.RunAdvanced{Tip: commit(wide, "back", "g", "0")})
	work := must(line.Unlanded(ctx, repo, tx.Run))
	for name, c := range map[string]struct {
		head string
		want []string
	}{
		"a merge":                   {two, []string{"one", "two"}},
		"a cherry-pick":             {commit(base, "mine", "f", "1"), []string{"one"}},
		"a squash, changed later":   {commit(commit(base, "mine", "f", "2"), "later", "f", "9"), []string{"one", "two"}},
		"a squash of a taken back":  {commit(base, "mine", "h", "1"), []string{"wide", "back"}},
		"an edited cherry-pick -x":  {commit(base, "mine\n\n(cherry picked from commit "+one+")", "f", "9"), []string{"one"}},
		"an edited squash":          {commit(base, "Squashed commit of the following:\n\ncommit "+two+"\n\ncommit "+one, "f", "9"), []string{"one", "two"}},
		"other work in these files": {commit(base, "mine", "f", "9", "h", "9"), nil},
	} {
		var got []string
		for _, change := range must(line.Arrived(ctx, repo, tx.Run, work, base, c.head)) {
			got = append(got, change.Subject)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("after %s, %v arrived, want %v", name, got, c.want)
		}
	}
}
