package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// title is on the board once its tickets are.
const title = "Refuse clashes in T"

const emptyProgram = "empty program"

func (r *rig) dashboard() *terminal {
	t := r.open("foreman")
	t.shows(title)
	return t
}

// crewView opens the dashboard on the workers' tiles.
func (r *rig) crewView() *terminal {
	t := r.dashboard()
	t.press("0").shows("esc back")
	return t
}

func watchBoard(r *rig) []figure {
	return watch(r, "The same with the dashboard open, 20,000 files", r.dashboard)
}
func watchCrew(r *rig) []figure { return watch(r, "The same in the crew view", r.crewView) }
func boardKeys(r *rig) []figure {
	return keys(r, "Key to screen at p95, 10 workers each writing 100 events a second", r.dashboard)
}
func crewKeys(r *rig) []figure { return keys(r, "The same in the crew view", r.crewView) }

func watch(r *rig, what string, open func() *terminal) []figure {
	r.crewOfTen(largeRepo, silent)
	board, empty := open(), r.empty()
	// The dashboard pictures each worktree once when it opens.
	r.await("the dashboard to settle", func() bool {
		before := r.offspring()
		r.pause(3 * time.Second)
		return r.offspring() == before
	})
	percent, started := r.rest(append(r.background(workers), board.process), []process{empty.process})
	return resting(what, percent, started, 1.5)
}

func firstFrame(r *rig) []figure {
	r.record().repeat(100, 5000)
	r.run("foreman", "status")
	first := func(program, text string) time.Duration {
		return median(sample(21, func() time.Duration {
			r.await("the scheduler to leave", func() bool { return len(r.processes()) == 0 })
			t := r.open(program)
			defer t.quit()
			return t.shows(text)
		}))
	}
	return []figure{{
		what: "First frame, 100 tickets", measured: ms(first("foreman", title)),
		against: emptyProgram, baseline: ms(first("empty", "0 keys")), target: 1.4,
	}}
}

func keys(r *rig, what string, open func() *terminal) []figure {
	const presses = 200
	r.crewOfTen(smallRepo, chatty)
	typing := func(press func(n int) time.Duration) []time.Duration {
		n := 0
		return sample(presses, func() time.Duration {
			r.pause(uneven(20 * time.Millisecond))
			n++
			return press(n)
		})
	}
	board := open()
	r.pause(time.Second)
	took := typing(func(n int) time.Duration {
		if n%2 == 1 {
			return board.press("j").shows(selected(2))
		}
		return board.press("k").shows(selected(1))
	})
	board.quit()
	empty := r.empty()
	defer empty.quit()
	base := typing(func(n int) time.Duration { return empty.press("j").shows(fmt.Sprintf("%d keys", n)) })
	return []figure{{what: what, measured: ms(p95(took)), against: emptyProgram, baseline: ms(p95(base)), target: 1.5}}
}

// uneven lengthens a pause by up to 40 ms, so that keys do not fall in step with frames.
func uneven(pause time.Duration) time.Duration { return pause + rand.N(40*time.Millisecond) }

// selected is what the screen shows only while the cursor is on that row.
func selected(row int) string { return fmt.Sprintf("%d of %d", row, workers) }

func bigDiff(r *rig) []figure {
	r.project(smallRepo, "")
	r.finish(r.tickets(1, sprawl, false)...)
	took := median(sample(21, func() time.Duration {
		board := r.dashboard()
		defer board.quit()
		r.pause(uneven(300 * time.Millisecond))
		return board.press("2").shows("// adds up")
	}))
	branch := must(r.journal().Read()).Branch
	base := median(sample(9, func() time.Duration { return r.run("git", "diff", "main", branch) }))
	return []figure{{what: "Opening a 100,000-line diff", measured: ms(took), against: "`git diff`", baseline: ms(base), target: 1.6}}
}

func memory(r *rig) []figure {
	r.crewOfTen(smallRepo, flood)
	board, empty := r.dashboard(), r.empty()
	// A supervisor gives back the shared pages that start-up touched, so it has two figures.
	r.pause(500 * time.Millisecond)
	background := r.background(workers)
	var supervisor, starting float64
	r.await("all the output", func() bool {
		for _, p := range background[1:] {
			supervisor, starting = max(supervisor, p.resident()), max(starting, p.peak())
		}
		return r.marks("flooded") == workers
	})
	r.release()
	r.awaitIntegrated() // by then the scheduler has read all the output
	base := size(empty.peak())
	return []figure{
		{what: "Memory with 10 workers and 500 MB of output: the dashboard", measured: size(board.peak()), against: emptyProgram, baseline: base, target: 21},
		{what: "The scheduler", measured: size(background[0].peak()), against: emptyProgram, baseline: base, target: 11},
		{
			what: "Each supervisor", measured: size(supervisor), note: size(starting).String() + " while it starts",
			against: emptyProgram, baseline: base, target: 3.2,
		},
	}
}
