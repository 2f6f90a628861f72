package tickets

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func node(id, paths string, after ...string) Ticket {
	return Ticket{ID: id, WriteSet: strings.Fields(paths), After: after}
}

func TestCheck(t *testing.T) {
	file := func(name, after string) Ticket {
		return mustParse(t, name, "---\nwrite_set: a\nafter: ["+after+"]\n---\nx")
	}
	existing := []Ticket{node("A", "a"), node("B", "b", "A")}
	if err := Check(existing, []Ticket{file("b.md", ""), file("a.md", "B")}); err != nil {
		t.Errorf("revisions that reverse a link: %v", err)
	}
	err := Check(existing, []Ticket{file("a.md", "b"), file("x/C.md", "Z"), file("y/c.md", ""), node("D", "d", "d")})
	for _, want := range []string{"a.md:3: after: a cycle", "a -> B -> a", `x/C.md:3: after: unknown ticket "Z"`, "y/c.md:1: the id c is repeated: x/C.md", "ticket D: after: a cycle"} {
		wantError(t, err, want)
	}
	if err := Check(nil, plan(2000, "")); err != nil {
		t.Error(err)
	}
	wantError(t, Check(existing, plan(1999, "")), "limit of 2,000")
}

func plan(n int, common string) []Ticket {
	ts := make([]Ticket, n)
	for i := range ts {
		ts[i] = node(fmt.Sprint("T", i), fmt.Sprintf("p%d/a.go p%d/**/*_test.go docs/%d.md %s", i, i, i, common))
	}
	return ts
}

func TestWavesAndChains(t *testing.T) {
	ts := []Ticket{node("A", "api/*.go"), node("B", "API/new.go"), node("C", "c/**", "b", "done"), node("D", "d/**"), node("E", "", "C")}
	if got := fmt.Sprint(Waves(ts), Chains(ts)); got != "[[B D] [A C] [E]] map[A:0 B:2 C:1 D:0 E:0]" {
		t.Error(got)
	}
}

func TestWavesRespectOrderAndOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var ts []Ticket
		for i, p := range rapid.SliceOfN(patternGen("a", "b", "c", "*"), 1, 12).Draw(t, "patterns") {
			ts = append(ts, node(fmt.Sprint(i), p, fmt.Sprint(rapid.IntRange(i+1, 20).Draw(t, "after"))))
		}
		wave := map[string]int{}
		for n, ids := range Waves(ts) {
			for _, id := range ids {
				wave[id] = n + 1
			}
		}
		for i, a := range ts {
			if wave[a.ID] <= wave[a.After[0]] {
				t.Fatalf("%s is not after %s", a.ID, a.After[0])
			}
			for _, b := range ts[:i] {
				if _, ok := a.WriteSet.Overlap(b.WriteSet); ok && wave[a.ID] == wave[b.ID] {
					t.Fatalf("%s and %s overlap in one wave", a.ID, b.ID)
				}
			}
		}
	})
}

func TestWarnings(t *testing.T) {
	exists := func(path string) bool { return path == "go.sum" || path == "pnpm-lock.yaml" }
	got := strings.Join(Warnings([]Ticket{node("A", "go.mod go.sum x"), node("B", "web/package.json x Cargo.toml")}, exists), "\n")
	if strings.Count(got, "\n") != 1 || !strings.Contains(got, "B may change web/package.json but not its lockfile pnpm-lock.yaml") || !strings.Contains(got, "serial: A and B") {
		t.Error(got)
	}
	if got := Warnings([]Ticket{node("A", "a.go"), node("B", "b.txt **/*.go")}, exists); len(got) != 1 || !strings.Contains(got[0], "a.go and **/*.go") {
		t.Errorf("the wide pattern is not named: %q", got)
	}
	if got := Warnings([]Ticket{node("A", "x"), node("B", "x", "A")}, exists); got != nil {
		t.Errorf("a plan that is serial by after: %q", got)
	}
}

func BenchmarkWaves(b *testing.B) {
	for name, ts := range map[string][]Ticket{"disjoint": plan(2000, ""), "serial": plan(2000, "go.mod")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Waves(ts)
			}
		})
	}
}
