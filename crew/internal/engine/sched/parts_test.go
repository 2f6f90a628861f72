package sched

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/verify"
)

func TestPathsMissNoOverlap(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	segments := []string{"a", "A", "ab", "k", "\u212a", "\u00e9", "e\u0301", "*", "a*", "*b", "**"}
	writeSet := func() (ws tickets.WriteSet) {
		for range 1 + rng.IntN(2) {
			parts := make([]string, 1+rng.IntN(4))
			for i := range parts {
				parts[i] = segments[rng.IntN(len(segments))]
			}
			ws = append(ws, strings.Join(parts, "/"))
		}
		return ws
	}
	for range 20000 {
		r := &ledger.Run{}
		for i := range 3 {
			r.Tickets = append(r.Tickets, &ledger.Ticket{Ticket: tickets.Ticket{ID: strconv.Itoa(i), WriteSet: writeSet()}, Holds: true})
		}
		self, want := r.Tickets[0], writeSet()
		overlaps := slices.ContainsFunc(r.Tickets[1:], func(h *ledger.Ticket) bool { _, ok := h.WriteSet.Overlap(want); return ok })
		if why := heldPaths(r).clash(self, want); (why.Code != "") != overlaps {
			t.Fatalf("%v against %v and %v: overlap is %v, but the clash is %q", want, r.Tickets[1].WriteSet, r.Tickets[2].WriteSet, overlaps, why.Text)
		}
	}
}

func TestTheLeadsRepliesAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	triage := func(reply string) error { _, err := ParseTriage(reply); return err }
	revision := func(reply string) error { _, err := ParseRevision(reply); return err }
	for _, c := range []struct {
		parse             func(string) error
		word, block, want string
	}{
		{triage, "DONE", "cause: ' Outside '", ""},
		{triage, "DONE", "cause: ticket", "needs `context`"},
		{triage, "DONE", "cause: widen", "must be ticket, capability or outside"},
		{triage, "Hello", "cause: outside", "DONE"},
		{revision, "REVISE", "revision: Sort it.\ntest: TestSorted", ""},
		{revision, "REVISE", "critique: [Sort it.]", ""},
		{revision, "REVISE", "test: TestSorted", "`revision`"},
		{revision, "SHIP", "revision: Sort it.\ntest: TestSorted", "REVISE"},
	} {
		err := c.parse(c.word + "\n```yaml\n" + c.block + "\n```\n")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.word, c.block, err, c.want)
		}
	}
}

func TestOnlyCodeBesideTestsIsProved(t *testing.T) {
	t.Parallel()
	for change, want := range map[verify.Change]bool{
		{Path: "README.md"}: false, {Path: "Readme.MARKDOWN"}: false, {Path: "docs/a.adoc"}: false, {Path: "AGENTS.md"}: false,
		{Path: "CHANGELOG"}: false, {Path: "LICENSE.txt"}: false, {Path: "b.rst", From: "a.md"}: false,
		{Path: "a.go"}: true, {Path: "a.mdx"}: true, {Path: "requirements.txt"}: true, {Path: "history.go"}: true,
		{Path: "a.md", From: "a.go"}: true, {Path: "bin/news", Special: true}: true,
	} {
		if got := changesTestsAndCode([]verify.Change{{Path: "a_test.go"}, change}); got != want {
			t.Errorf("%+v: got %v", change, got)
		}
	}
}
