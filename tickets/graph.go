package tickets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

// MaxTickets is the most tickets that a run can hold.
const MaxTickets = 2000

// graph holds, for each ticket's position, the positions of those in its after.
// Ids that are not in the list are left out.
type graph [][]int

func positions(ts []Ticket) map[string]int {
	at := make(map[string]int, len(ts))
	for i, t := range ts {
		at[foldID(t.ID)] = i
	}
	return at
}

func graphOf(ts []Ticket) graph {
	at, g := positions(ts), make(graph, len(ts))
	for i, t := range ts {
		for _, id := range t.After {
			if j, ok := at[foldID(id)]; ok {
				g[i] = append(g[i], j)
			}
		}
	}
	return g
}

// sorted returns every position, each after those it waits for, and one cycle
// for each ticket at which a cycle was found to close.
func (g graph) sorted() (order []int, cycles [][]int) {
	const unseen, done = 0, -1
	depth := make([]int, len(g)) // from 1, while on the path
	var path []int
	var visit func(i int)
	visit = func(i int) {
		path = append(path, i)
		depth[i] = len(path)
		closed := false
		for _, j := range g[i] {
			if depth[j] == unseen {
				visit(j)
			} else if depth[j] != done && !closed {
				cycles, closed = append(cycles, slices.Clone(path[depth[j]-1:])), true
			}
		}
		path, depth[i], order = path[:len(path)-1], done, append(order, i)
	}
	for i := range g {
		if depth[i] == unseen {
			visit(i)
		}
	}
	return order, cycles
}

func (g graph) chains() []int {
	order, _ := g.sorted()
	chains := make([]int, len(g))
	for _, i := range slices.Backward(order) {
		for _, j := range g[i] {
			chains[j] = max(chains[j], chains[i]+1)
		}
	}
	return chains
}

// Check reports why added cannot join a run that holds existing: a repeated id,
// an unknown id in after, a cycle, or too many tickets. An added ticket replaces
// an existing one with its id. Ids match in any letter case.
func Check(existing, added []Ticket) error {
	var faults form.Faults
	fail := func(t Ticket, line int, format string, args ...any) {
		if faults.Name = t.origin.file; faults.Name == "" {
			faults.Name, line = "ticket "+t.ID, 0
		}
		faults.Add(line, format, args...)
	}
	var all []Ticket // the added come first, so that a cycle is told from one of them
	at := map[string]int{}
	for _, t := range added {
		if i, ok := at[foldID(t.ID)]; ok {
			fail(t, 1, "the id %s is repeated: %s has it too, and letter case does not count; rename one",
				t.ID, cmp.Or(all[i].origin.file, "ticket "+all[i].ID))
			continue
		}
		at[foldID(t.ID)], all = len(all), append(all, t)
	}
	for _, t := range existing {
		if _, ok := at[foldID(t.ID)]; !ok {
			at[foldID(t.ID)], all = len(all), append(all, t)
		}
	}
	if len(all) > MaxTickets {
		faults.Name = "tickets"
		faults.Add(0, "%d are over the limit of 2,000 in a run; add the rest to a later run", len(all))
		return faults.Err()
	}
	for _, t := range added {
		for _, id := range t.After {
			if _, ok := at[foldID(id)]; !ok {
				fail(t, t.origin.after, "after: unknown ticket %s; add it too, or correct the id; if it landed in an earlier run, leave it out", form.Quote(id))
			}
		}
	}
	_, cycles := graphOf(all).sorted()
	for _, cycle := range cycles {
		start := slices.Index(cycle, slices.Min(cycle))
		var ids []string
		for _, i := range slices.Concat(cycle[start:], cycle[:start+1]) {
			ids = append(ids, all[i].ID)
		}
		t := all[cycle[start]]
		fail(t, t.origin.after, "after: a cycle, in which none can start: %s; remove one link", text.Clip(strings.Join(ids, " -> "), 400))
	}
	return faults.Err()
}

// Chains returns, by id, the length of the longest chain of tickets that wait
// for each ticket. It is zero for one that nothing waits for.
func Chains(ts []Ticket) map[string]int {
	out := make(map[string]int, len(ts))
	for i, n := range graphOf(ts).chains() {
		out[ts[i].ID] = n
	}
	return out
}

// Waves groups ids into those that can run at once, given a large enough crew.
// Of two tickets that overlap, the one with the longer chain goes first, else the
// earlier. Ids in after that are not in ts count as done.
func Waves(ts []Ticket) [][]string {
	g := graphOf(ts)
	chains := g.chains()
	order := make([]int, len(ts))
	for i := range order {
		order[i] = i
	}
	// A ticket's chain is longer than its dependents', so this order also respects after.
	slices.SortStableFunc(order, func(a, b int) int { return chains[b] - chains[a] })

	var held []*index // by wave
	waveOf := make([]int, len(ts))
	for _, i := range order {
		wave, shapes := 0, ts[i].Held(nil).shapes(nil)
		for _, j := range g[i] {
			wave = min(max(wave, waveOf[j]+1), len(held))
		}
		for ; wave < len(held); wave++ {
			k := slices.IndexFunc(shapes, held[wave].meets)
			if k < 0 {
				break
			}
			shapes[0], shapes[k] = shapes[k], shapes[0] // it will probably meet the next wave too
		}
		if wave == len(held) {
			held = append(held, &index{})
		}
		held[wave].add(shapes)
		waveOf[i] = wave
	}
	waves := make([][]string, len(held))
	for i, t := range ts {
		waves[waveOf[i]] = append(waves[waveOf[i]], t.ID)
	}
	return waves
}
