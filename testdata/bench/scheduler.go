package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	workers    = 10
	largeRepo  = 20_000
	smallRepo  = 100
	idleWindow = 10 * time.Second
)

// crewOfTen starts ten workers that play the part.
func (r *rig) crewOfTen(files int, part part) {
	r.project(files, fmt.Sprintf("crew: %d\n", workers))
	r.begin(r.tickets(workers, part, false)...)
}

// rest watches groups of processes that have nothing to do. It returns the percentage
// of a core that each group used, and whether any process was started meanwhile.
func (r *rig) rest(groups ...[]process) (percent []float64, started bool) {
	r.pause(2 * time.Second)
	before, began := r.offspring(), time.Now()
	var used []time.Duration
	for _, g := range groups {
		used = append(used, cpu(g...))
	}
	r.pause(idleWindow)
	for i, g := range groups {
		percent = append(percent, 100*(cpu(g...)-used[i]).Seconds()/time.Since(began).Seconds())
	}
	return percent, r.offspring() != before
}

// resting returns the figure of what rest saw of foreman and of the empty program.
func resting(what string, percent []float64, started bool, target float64) []figure {
	note := "no process started"
	if started {
		note = "processes started"
	}
	return []figure{{
		what: what, measured: ofCore(percent[0]), note: note, spoiled: started,
		against: emptyProgram, baseline: ofCore(percent[1]), target: target,
	}}
}

func idle(r *rig) []figure {
	r.crewOfTen(smallRepo, silent)
	empty := r.empty()
	percent, started := r.rest(r.background(workers), []process{empty.process})
	return resting("Idle CPU, 10 silent workers: scheduler and supervisors", percent, started, 0.05)
}

func warmStart(r *rig) []figure {
	const cold, warm = 2, 7 // git rereads the files of a new worktree once, so the second start is not warm yet
	r.project(largeRepo, "")
	r.finish(r.tickets(cold+warm, quick, true)...)
	var waits []time.Duration
	for _, t := range must(r.journal().Read()).Tickets[cold:] {
		started := must(time.Parse(time.RFC3339Nano, string(must(os.ReadFile(markPath(r.dir, t.ID, "worker"))))))
		// The line that integrates a ticket also dispatches the next, and bears the time at which it was begun.
		waits = append(waits, started.Sub(t.Attempts[0].Jobs[0].Queued))
	}
	slices.Sort(waits)
	var plain string
	add := median(sample(3, func() time.Duration {
		plain = must(os.MkdirTemp(r.dir, "plain"))
		syscall.Sync()
		return r.run("git", "worktree", "add", "--quiet", "--detach", plain)
	}))
	r.pause(time.Second)
	branch, back := must(r.journal().Read()).Branch, 0
	reuse := median(sample(warm, func() time.Duration {
		back++
		return r.run("git", "-C", plain, "checkout", "--quiet", "--force", "--detach", fmt.Sprintf("%s~%d", branch, back)) +
			r.run("git", "-C", plain, "clean", "-ffdxq")
	}))
	return []figure{{
		what: "Ready to agent started, warm worktree, 20,000 files", measured: ms(median(waits)), note: "a plain checkout and clean takes " + ms(reuse).String(),
		against: "`git worktree add`", baseline: ms(add), target: 0.1,
	}}
}

func fullCrew(r *rig) []figure {
	const count, crew = 24, 8
	r.project(smallRepo, fmt.Sprintf("crew: %d\n", crew))
	took, ideal := r.finish(r.tickets(count, steady, false)...), count/crew*workTime
	return []figure{{what: "24 tickets of 5 s, crew of 8, instant checks", measured: seconds(took), against: "the ideal", baseline: seconds(ideal), target: 1.1}}
}

func batch(r *rig) []figure {
	const count = 16
	r.project(smallRepo, fmt.Sprintf("crew: %d\nfinal_gates: ['echo run >>\"$HOME/gated\"; sleep 1']\n", count))
	r.begin(r.tickets(count, together, false)...)
	r.awaitMarks("verifier", count)
	r.release()
	r.awaitIntegrated()
	runs := strings.Count(string(must(os.ReadFile(filepath.Join(r.dir, "gated")))), "\n")
	return []figure{{
		what: "Runs of the gates for 16 verified tickets, all green together", measured: amount{float64(runs), "%.0f"},
		against: "one at a time", baseline: amount{count, "%.0f"}, target: 0.2,
	}}
}
