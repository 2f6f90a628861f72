package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// model is the id of the real ticket whose journal lines are repeated.
const model = "MODEL"

// line is a journal line without its checksum.
type line struct {
	Format int               `json:"format"`
	Seq    int               `json:"seq"`
	At     time.Time         `json:"at"`
	Events []json.RawMessage `json:"events"`
}

// history is the journal of a real run, cut into the parts that can be repeated.
// Recording a long one for real would take an hour.
type history struct {
	path                    string
	opening                 []line // the run, its baseline and a first ticket
	proposal, failure, pass []line // of the model ticket, which passes on its second attempt
}

func (r *rig) record() history {
	r.project(smallRepo, "")
	r.finish(r.tickets(1, stubborn, false)...)
	r.finish(r.ticket(model, ""))
	r.await("the scheduler to leave", func() bool { return len(r.processes()) == 0 })
	h := history{path: filepath.Join(r.journal().Dir(), "journal.jsonl")}
	part := &h.opening
	for raw := range strings.Lines(string(must(os.ReadFile(h.path)))) {
		var l line
		check(json.Unmarshal([]byte(raw), &l))
		if part == &h.opening && strings.Contains(raw, model) {
			part = &h.proposal
		}
		*part = append(*part, l)
		if part == &h.proposal && strings.Contains(raw, model+"/1/") {
			part = &h.failure
		} else if part == &h.failure && strings.Contains(raw, model+"/2/") {
			part = &h.pass
		}
	}
	return h
}

// repeat rewrites the journal with that many tickets, which fail as often as it takes to reach that many events.
func (h history) repeat(tickets, events int) {
	var out bytes.Buffer
	seq, written := 0, 0
	put := func(lines []line, renames ...string) {
		rename := strings.NewReplacer(renames...)
		for _, l := range lines {
			seq, written = seq+1, written+len(l.Events)
			l.Seq = seq
			body := rename.Replace(strings.TrimSuffix(string(must(json.Marshal(l))), "}"))
			fmt.Fprintf(&out, `%s,"sum":"%08x"}`+"\n", body, crc32.ChecksumIEEE([]byte(body)))
		}
	}
	closing := 0
	for _, l := range h.pass {
		closing += len(l.Events)
	}
	put(h.opening)
	for n := 2; n <= tickets; n++ {
		id, attempt := fmt.Sprintf("T%d", n), 1
		renumber := func(from, to int) []string {
			return []string{
				fmt.Sprintf("%s/%d/", model, from), fmt.Sprintf("%s/%d/", id, to),
				fmt.Sprintf(`"attempt":%d`, from), fmt.Sprintf(`"attempt":%d`, to),
			}
		}
		put(h.proposal, model, id)
		for ; written+closing < events*n/tickets; attempt++ {
			put(h.failure, slices.Concat(renumber(1, attempt), renumber(2, attempt+1), []string{model, id})...)
		}
		put(h.pass, append(renumber(2, attempt), model, id, "run.integrate/", "run.integrate/"+id, "run.advance/", "run.advance/"+id)...)
	}
	check(os.WriteFile(h.path, out.Bytes(), 0o600))
}

func status(r *rig) []figure {
	const tickets, events = 1000, 50_000
	h := r.record()
	var took, read []time.Duration
	for _, scale := range []int{1, 10} {
		h.repeat(tickets, scale*events)
		// The first call also brings ledger.md up to date, as the scheduler would have.
		var shown struct {
			Tickets  []struct{ State string }
			Warnings []string
		}
		check(json.Unmarshal(must(r.command("foreman", "status", "--json").Output()), &shown))
		if len(shown.Tickets) != tickets ||
			slices.ContainsFunc(shown.Tickets, func(t struct{ State string }) bool { return t.State != "INTEGRATED" }) {
			check(fmt.Errorf("status shows %d tickets, not %d integrated ones; warnings: %q", len(shown.Tickets), tickets, shown.Warnings))
		}
		took = append(took, median(sample(9, func() time.Duration { return r.run("foreman", "status", "--json") })))
		read = append(read, median(sample(9, func() time.Duration { return r.run("cat", h.path) })))
	}
	return []figure{
		{what: "`status --json`, 1,000 tickets and 50,000 events", measured: ms(took[0]), against: "`cat` of the journal", baseline: ms(read[0]), target: 38},
		{what: "The same with ten times the events", measured: ms(took[1]), against: "the line above", baseline: ms(took[0]), target: 12},
	}
}
