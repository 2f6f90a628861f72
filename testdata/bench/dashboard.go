package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// title is on the board once its tickets are.
const title = "Refuse clashes in T"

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

func watchBoard(r *rig) figure { return watch(r, r.dashboard) }
func watchCrew(r *rig) figure  { return watch(r, r.crewView) }
func boardKeys(r *rig) figure  { return keys(r, r.dashboard) }
func crewKeys(r *rig) figure   { return keys(r, r.crewView) }

func watch(r *rig, open func() *terminal) figure {
	r.crewOfTen(largeRepo, silent)
	board, empty := open(), r.empty()
	// The dashboard pictures each worktree once when it opens.
	r.await("the dashboard to settle", func() bool {
		before := r.offspring()
		r.pause(3 * time.Second)
		return r.offspring() == before
	})
	percent, started := r.rest(append(r.background(workers), board.process), []process{empty.process})
	return figure{
		fmt.Sprintf("%.2f%%, %s", percent[0], starts(started)),
		fmt.Sprintf("empty Bubble Tea program: %.2f%%", percent[1]), percent[0] <= 2 && !started,
	}
}

func firstFrame(r *rig) figure {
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
	took := first("foreman", title)
	return figure{ms(took), "empty Bubble Tea program: " + ms(first("empty", "0 keys")), took <= 35*time.Millisecond}
}

func keys(r *rig, open func() *terminal) figure {
	const presses = 200
	r.crewOfTen(smallRepo, chatty)
	// The pauses are uneven, so that keys do not fall in step with frames.
	typing := func(press func(n int) time.Duration) []time.Duration {
		n := 0
		return sample(presses, func() time.Duration {
			r.pause(20*time.Millisecond + rand.N(40*time.Millisecond))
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
	return figure{ms(p95(took)), "empty Bubble Tea program, same load: " + ms(p95(base)), p95(took) <= 25*time.Millisecond}
}

// selected is what the screen shows only while the cursor is on that row.
func selected(row int) string { return fmt.Sprintf("%d of %d", row, workers) }

func bigDiff(r *rig) figure {
	r.project(smallRepo, "")
	r.finish(r.tickets(1, sprawl, false)...)
	took := median(sample(9, func() time.Duration {
		board := r.dashboard()
		defer board.quit()
		r.pause(300 * time.Millisecond)
		return board.press("2").shows("// adds up")
	}))
	branch := must(r.journal().Read()).Branch
	base := median(sample(9, func() time.Duration { return r.run("git", "diff", "main", branch) }))
	return figure{ms(took), "`git diff`: " + ms(base), took <= 100*time.Millisecond}
}

func memory(r *rig) figure {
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
	dashboard, scheduler := board.peak(), background[0].peak()
	return figure{
		fmt.Sprintf("dashboard %.0f MB, scheduler %.0f MB, supervisor %.1f MB (%.0f MB while it starts)", dashboard, scheduler, supervisor, starting),
		fmt.Sprintf("empty Bubble Tea program: %.1f MB", empty.peak()), dashboard <= 80 && scheduler <= 40 && supervisor <= 12,
	}
}
