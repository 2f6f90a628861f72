package tui

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/verify"
)

// bigSizes are the terminals at which the big run is judged.
var bigSizes = [][2]int{{80, 24}, {120, 35}, {220, 60}}

// bigChanges are the big run's tickets, in the order in which they were proposed.
// A file is PATH:LINES, with the number of lines that the ticket adds to it.
var bigChanges = []struct {
	id, title    string
	state        ledger.State
	files, after string
}{
	{"booking-list-json-fields", "Add the organiser and the room to booking list --json", ledger.Integrated, "pkg/cmd/booking/list/list.go:14 pkg/cmd/booking/list/list_test.go:38", ""},
	{"bump-calendar-library", "Move to the next major version of the calendar library", ledger.Integrated, "go.mod:1 go.sum:60 internal/calendar/ical/encode.go:9", ""},
	{"auth-refresh-expired-token", "Refresh an expired token before the first request", ledger.Failed, "internal/authflow/refresh.go:31 internal/authflow/refresh_test.go:44", ""},
	{"room-view-show-equipment", "Show a room's equipment in room view", ledger.Integrated, "pkg/cmd/room/view/view.go:22 pkg/cmd/room/view/view_test.go:51 api/queries/room.pb.go:180", ""},
	{"booking-create-recurring", "Let booking create take a weekly rule", ledger.Dispatched, "pkg/cmd/booking/create/create.go:64 pkg/cmd/booking/create/rule.go:41 pkg/cmd/booking/create/create_test.go:90", ""},
	{"docs-exit-codes", "List the exit codes in the help", ledger.Integrated, "pkg/cmd/root/help_topic.go:18", ""},
	{"search-rooms-by-capacity", "Filter search rooms by the number of seats", ledger.Dispatched, "pkg/cmd/search/rooms/rooms.go:27 pkg/cmd/search/rooms/rooms_test.go:33", ""},
	{"auth-status-show-scopes", "Show the token's scopes in auth status", ledger.Pending, "pkg/cmd/auth/status/status.go:12", "auth-refresh-expired-token"},
	{"table-printer-wide-runes", "Keep columns straight when a name has wide characters", ledger.Integrated, "internal/tableprinter/width.go:16 internal/tableprinter/width_test.go:25", ""},
	{"booking-cancel-confirm", "Ask before cancelling a whole series", ledger.NeedsUser, "pkg/cmd/booking/cancel/cancel.go:19", ""},
	{"config-migrate-hosts-file", "Migrate the old hosts file on first use", ledger.Dispatched, "internal/config/migration/hosts.go:73 internal/config/migration/hosts_test.go:112", ""},
	{"api-retry-on-rate-limit", "Wait and retry when the server limits the rate", ledger.Integrated, "api/client/retry.go:47 api/client/retry_test.go:85", ""},
	{"web-dependencies-update", "Update the web page's dependencies", ledger.Integrated, "web/package.json:2 web/package-lock.json:240", ""},
	{"export-ical-time-zones", "Write time zones into exported calendars", ledger.Dispatched, "internal/calendar/ical/zones.go:58 internal/calendar/ical/testdata/zones.ics:30", "bump-calendar-library"},
	{"auth-switch-account", "Add auth switch, to change between accounts", ledger.Pending, "pkg/cmd/auth/switch/switch.go:80", "auth-status-show-scopes"},
	{"completion-room-names", "Complete room names in bash and zsh", ledger.Dispatched, "pkg/cmd/completion/rooms.go:35", ""},
	{"booking-edit-keep-guests", "Keep the guests when a booking is moved", ledger.Integrated, "pkg/cmd/booking/edit/edit.go:8 pkg/cmd/booking/edit/edit_test.go:29", ""},
	{"alias-import-from-stdin", "Read aliases from standard input", ledger.Dispatched, "pkg/cmd/alias/imports/import.go:21 pkg/cmd/alias/imports/import_test.go:40", ""},
	{"booking-list-by-building", "Filter booking list by building", ledger.Integrated, "pkg/cmd/booking/list/list.go:11 pkg/cmd/booking/shared/filters.go:26", "booking-list-json-fields"},
	{"status-hide-declined", "Leave declined meetings out of status", ledger.Dispatched, "pkg/cmd/status/status.go:6", ""},
	{"booking-create-dry-run", "Add --dry-run to booking create", ledger.Pending, "pkg/cmd/booking/create/create.go:15", ""},
	{"pager-broken-pipe", "Exit quietly when the pager is closed early", ledger.Integrated, "pkg/iostreams/pager.go:7 pkg/iostreams/pager_test.go:20", ""},
	{"extension-upgrade-pinned", "Skip pinned extensions in upgrade --all", ledger.Dispatched, "pkg/cmd/extension/manager.go:13 pkg/cmd/extension/manager_test.go:48", ""},
	{"room-list-sort-order", "Sort room list by floor, then by name", ledger.Pending, "pkg/cmd/room/list/list.go:10", ""},
	{"release-notes-template", "Group the release notes by command", ledger.Pending, "script/release/notes.tmpl:24", ""},
}

// newBigRun is a run of a realistic size, 40 minutes in: 25 tickets with long ids, and a crew of 8 who are all at work.
// Ten tickets are integrated, one has failed and strands two, one asks a question, and three more wait for their turn.
// No agent reports a cost.
func newBigRun(tb testing.TB) *story {
	s := &story{
		tb: tb, run: &ledger.Run{}, now: opened, diffs: map[string]string{}, waits: map[string]ledger.Reason{},
		pulses: map[string]feed.Pulse{}, edits: map[string]feed.Edits{},
	}
	s.add(&ledger.RunOpened{ID: "r1", Target: "main", Branch: "foreman/r1", Baseline: "1a2b3c4d", Checkout: "/src/rooms"},
		&ledger.RunAgreed{Terms: ledger.Terms{
			Config: config.Config{Crew: 8, Gates: []string{"go test ./..."}, Seats: config.Seats{Workhorse: []tickets.Seat{sonnet, codex}}},
			Agents: []ledger.Agent{{Name: "claude"}, {Name: "codex"}},
		}})
	for _, c := range bigChanges {
		t := tickets.Ticket{ID: c.id, Title: c.title, Kind: tickets.Build, Class: tickets.Workhorse, After: strings.Fields(c.after), Body: "## TASK\n" + c.title + "."}
		for _, change := range bigFiles(c.files) {
			t.WriteSet = append(t.WriteSet, change.Path)
		}
		s.add(&ledger.TicketProposed{Ticket: t, Origin: ledger.Origin{Goal: "Clear the backlog for the next release"}})
		s.move(c.id, ledger.Pending)
	}
	for i, c := range bigChanges {
		at, changes, seat := i*70, bigFiles(c.files), []tickets.Seat{sonnet, codex}[i%2]
		work := &ledger.Result{Word: "DONE", Changes: changes, Snapshot: "5c", Wrote: true, Usage: ledger.Usage{Calls: 1, Tokens: 42000, UnknownUSD: 1}}
		if c.state != ledger.Pending {
			s.diffs[c.id] = bigDiff(changes)
		}
		switch c.state {
		case ledger.Integrated:
			s.integrate(c.id, seat, at, work)
			s.diff += s.diffs[c.id]
		case ledger.Dispatched:
			s.job(c.id, ledger.StageWork, seat, 1800+i*20, 0, nil)
			s.move(c.id, c.state)
			s.pulses[c.id+"/1/work"] = feed.Pulse{}.After(bigSteps(changes)[:3+i%4]...)
			s.edits[c.id+"/1/work"] = feed.Edits{Changes: changes}
		case ledger.Failed:
			s.job(c.id, ledger.StageWork, seat, at, at+200, work)
			s.job(c.id, ledger.StageWork, seat, at+230, at+500, work)
			why := ledger.NewReason(ledger.GateRed, "TestRefreshKeepsScopes fails (2 attempts)", ledger.Action{Kind: ledger.ActionRetry, Target: c.id})
			s.add(&ledger.TicketMoved{Ticket: c.id, To: c.state, Reason: why})
		case ledger.NeedsUser:
			work.Word = "NEEDS_CONTEXT"
			s.job(c.id, ledger.StageWork, seat, at, at+600, work)
			s.park(c.id, ledger.NewReason(ledger.NeedsContext, "the worker asks: should --yes also skip the question for a series that has guests?",
				ledger.Action{Kind: ledger.ActionTell, Target: c.id}))
		default:
			s.waits[c.id] = ledger.Reason{Code: ledger.CrewFull, Text: "the crew is full"}
			if c.after != "" {
				s.waits[c.id] = ledger.Reason{Code: ledger.After, Text: "after " + c.after}
			}
		}
	}
	s.waits["booking-create-dry-run"] = ledger.Reason{Code: ledger.PathHeld, Text: "booking-create-recurring holds pkg/cmd/booking/create/create.go"}
	s.now = opened.Add(40 * time.Minute)
	return s
}

// integrate takes a ticket through its checks and onto the run branch. Two of the big run's tickets deserve a closer look.
func (s *story) integrate(id string, seat tickets.Seat, at int, work *ledger.Result) {
	commit, review := &ledger.Result{Changes: work.Changes}, &verify.Review{Verdict: verify.Pass, Summary: "It does what is asked."}
	switch id {
	case "table-printer-wide-runes":
		commit.Flags = []verify.Flag{{Kind: "added_skip", Path: "internal/tableprinter/width_test.go", Line: 24}}
	case "api-retry-on-rate-limit":
		review.Verdict = verify.PassWithNotes
		review.Findings = []verify.Finding{{Key: "wait", Severity: "low", Target: "api/client/retry.go:5", Reason: "The wait has no upper limit."}} // outside the hunk
	}
	s.job(id, ledger.StageWork, seat, at, at+180, work)
	s.job(id, ledger.StageCommit, tickets.Seat{}, at+180, at+181, commit)
	s.job(id, ledger.StageGates, tickets.Seat{}, at+181, at+220, &ledger.Result{Gates: []ledger.Gate{{Command: "go test ./...", Step: "g", Took: 39 * time.Second}}})
	s.job(id, ledger.StageVerify, codex, at+220, at+260, &ledger.Result{Review: review, Usage: work.Usage})
	tip := fmt.Sprintf("%08x", uint32(at+1)*2654435761)
	s.add(&ledger.AttemptJudged{Ticket: id, Review: review, Assurance: verify.CrossFamily},
		&ledger.RunAdvanced{Tip: tip, Picks: []ledger.Pick{{Ticket: id, Attempt: 1, Commit: tip}}})
	s.move(id, ledger.Integrated)
}

// bigSteps is what a worker does on its way to the changes.
func bigSteps(changes []verify.Change) []ledger.Activity {
	first, last := changes[0].Path, changes[len(changes)-1].Path
	test := "go test ./" + path.Dir(first)
	return []ledger.Activity{
		{Kind: ledger.Looked, Text: first},
		{Kind: ledger.Said, Text: "I start with a test that fails."},
		{Kind: ledger.Edited, Text: last},
		{Kind: ledger.Running, Text: test},
		{Kind: ledger.Ran, Text: test, Exit: new(1)},
		{Kind: ledger.Edited, Text: first},
	}
}

func bigFiles(files string) (changes []verify.Change) {
	for file := range strings.FieldsSeq(files) {
		c := verify.Change{Kind: verify.Modified, Minus: 1}
		name, lines, _ := strings.Cut(file, ":")
		c.Path = name
		_, _ = fmt.Sscan(lines, &c.Plus)
		changes = append(changes, c)
	}
	return changes
}

// bigDiff makes up a patch for the changes: in each file, line 21 gives way to the new lines.
func bigDiff(changes []verify.Change) string {
	var b strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&b, "diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -20,3 +20,%d @@\n func run(opts *Options) error {\n-\treturn nil\n", c.Path, c.Plus+2)
		for n := range c.Plus {
			fmt.Fprintf(&b, "+\topts.Add(%q, %d)\n", path.Base(c.Path), n)
		}
		b.WriteString(" }\n")
	}
	return b.String()
}

// bigSheet is the fan-out that the big run began with.
func (s *story) bigSheet() *crew.Sheet {
	sheet := &crew.Sheet{Waves: make([][]string, 3), Facts: []crew.Fact{
		{Label: "Setup", Lines: []string{"go mod download"}},
		{Label: "Gates", Lines: []string{"go vet ./...", "go test ./..."}},
		{Label: "Verifier", Lines: []string{"codex@high, claude:opus (blind, cross-family)"}},
		{Label: "Crew", Lines: []string{"8 at once"}},
		{Label: "Agents", Lines: []string{"claude: bills an API key; sandboxed, with no network", "codex: bills an API key; sandboxed, with no network"}},
		{Label: "Budget", Lines: []string{"none"}},
		{Label: "Estimate", Lines: []string{"50 to 100 calls"}},
	}}
	wave := map[string]int{"booking-create-dry-run": 1}
	for _, t := range s.run.Tickets {
		for _, id := range t.After {
			wave[t.ID] = wave[id] + 1
		}
		sheet.Tickets = append(sheet.Tickets, crew.SheetTicket{Ticket: t.Ticket, Seats: []tickets.Seat{sonnet, codex}, Why: "workhorse class"})
		sheet.Waves[wave[t.ID]] = append(sheet.Waves[wave[t.ID]], t.ID)
	}
	return sheet
}
