package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxAsks     = 20
	maxRunsRead = 50
	minWord     = 4 // shorter words say little of a subject
)

// earlierAsks returns what the user has asked for in this repository's latest runs.
func (d *desk) earlierAsks() ([]string, error) {
	entries, err := d.f.Site.Store.Runs()
	var runs []*ledger.Run
	for _, e := range entries[max(len(entries)-maxRunsRead, 0):] {
		if run, err := d.f.Site.Store.Journal(e.ID).Read(); err == nil { // a damaged run is reported to whoever asks for it
			runs = append(runs, run)
		}
	}
	return nearest(runs, d.Topic), err
}

// nearest lists the goals and tickets of the runs: those that share most words with the topic first, and then the newest.
func nearest(runs []*ledger.Run, topic string) (asks []string) {
	wanted, shared := wordsOf(strings.ToLower(topic)), map[string]int{}
	add := func(ask, outcome string) {
		line := text.Clip(text.Line(ask), 300) + " (" + outcome + ")"
		if _, seen := shared[line]; seen || ask == "" {
			return
		}
		shared[line], asks = 0, append(asks, line)
		for word := range wordsOf(strings.ToLower(ask)) {
			if len(word) >= minWord && wanted[word] > 0 {
				shared[line]++
			}
		}
	}
	for _, run := range slices.Backward(runs) {
		for _, t := range slices.Backward(run.Tickets) {
			add(cmp.Or(t.Goal, t.Title), "a ticket for it is "+string(t.State))
		}
		for _, f := range slices.Backward(run.Flows) {
			if f.End != nil && f.End.Ending != ledger.Completed {
				add(f.Title, "a "+f.Kind+" that did not finish")
			}
		}
	}
	slices.SortStableFunc(asks, func(a, b string) int { return shared[b] - shared[a] })
	return asks[:min(len(asks), maxAsks)]
}
